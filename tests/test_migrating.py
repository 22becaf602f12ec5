"""Each recipe in docs/migrating.md, beside the built-in model that it replaces, over ten daily runs."""

import re
import shlex
from unittest.mock import patch

import pytest

from support import ROOT
from support.literals import at, day, multiset, rows_as_sql, utc

PAGE = (ROOT / "docs" / "migrating.md").read_text(encoding="utf-8")
RECIPES = {
    (name, side): sql for name, side, sql in re.findall(r"(?s)```sql\n-- models/(\w+)\.sql, (\w+)\n(.*?)```", PAGE)
}
ON_BIGQUERY = ["partitioned_orders"]
ON_DUCKDB = [name for name, side in RECIPES if side == "before" and name not in ON_BIGQUERY]
DAYS, MOVES_ON, MOVES_BACK = range(1, 11), 4, 9
DAYS_KEPT = 5  # the least that the page allows for a lookback of three days


def orders(today):
    """Each day has three orders. One is corrected two days on, and a fourth arrives a day late."""
    rows = []
    for number in range(max(1, today - DAYS_KEPT + 1), today + 1):
        is_corrected = today >= number + 2
        rows += [(number * 10 + each, each, day(number), day(number), 10) for each in (1, 2)]
        rows.append((number * 10 + 3, number, day(number), day(number + 2 * is_corrected), 10 + is_corrected))
        rows += [(number * 10 + 4, 1, day(number), day(number), 5)] * (today > number)
    return rows


def sources(today, engine):
    columns = "id int, customer int, ordered_on date, updated_on date, amount int"
    clicks = [(at(row[0] // 10, row[0] % 10), "home") for row in orders(today) if row[0] % 10 < 4]
    delivered = [row for row in orders(today) if row[2] in (day(today), day(today - 2))]
    for name, config, rows in [
        ("stg_orders", "event_time='ordered_on'", (columns, orders(today))),
        ("stg_clicks", "", ("clicked_at datetime, page text", clicks)),
        ("stg_last_delivery", "", (columns, delivered)),
    ]:
        sql = f"{{{{ config(materialized='table', {config}) }}}} select * from {rows_as_sql(*rows, engine.name)}"
        yield name, sql


def run_day(project, today, names):
    side = "after" if MOVES_ON <= today < MOVES_BACK else "before"
    read = "".join(RECIPES[name, "before"] + RECIPES[name, "after"] for name in names)
    project.write({f"models/{name}.sql": sql for name, sql in sources(today, project.engine) if name in read})
    for name in names:
        project.write(
            {
                f"models/{name}_built_in.sql": RECIPES[name, "before"],
                f"models/{name}_from_the_start.sql": RECIPES[name, "after"],
                f"models/{name}.sql": RECIPES[name, side],
            }
        )
    # microbatch has no setting for its clock.
    with patch("dbt.task.run.get_invocation_started_at", return_value=utc(today, 12)):
        return project.dbt("run", vars={"idem_now": str(utc(today, 12))})


@pytest.mark.slow
@pytest.mark.engines("duckdb", "bigquery")
def test_each_recipe_keeps_the_rows_that_the_built_in_keeps(project, engine):
    names = ON_BIGQUERY if engine.name == "bigquery" else ON_DUCKDB
    for today in DAYS:
        assert not run_day(project, today, names).warnings()
        with engine.session():
            for name in names:
                built_in = multiset(project.rows(f"{name}_built_in"))
                assert multiset(project.rows(name)) == built_in, f"{name} on day {today}"
                assert multiset(project.rows(f"{name}_from_the_start")) == built_in, f"{name} on day {today}"
        if today == MOVES_ON and "orders" in names:
            plan, load = (shlex.split(line)[1:] for line in re.search(r"(?s)```sh\n(.*?)\n```", PAGE)[1].splitlines())
            assert "deleted 0" in project.dbt(*plan).output()
            project.dbt(*load)
    # The source has long since expired the first day.
    assert all(
        any(day(1) in row or at(1, 1) in row for row in project.rows(name))
        for name in names
        if name != "customer_totals"
    )
