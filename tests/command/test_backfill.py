"""`idem backfill` ends where a rebuild would, however often it is stopped."""

import os
import signal
import subprocess
import sys
from datetime import date

import pytest

from dbt_idem.backfill.pieces import Request
from support import ROOT
from support.arrivals import Arrivals, day, windowed

DUCKDB = pytest.mark.engines("duckdb")
SALES = "{{ ref('sales') }}"
# From Saturday 1 March to Thursday 3 April: six weeks, the first and the last of them short.
DAYS = 34
WEEKS = ["--from", day(0), "--to", day(DAYS - 1), "--chunk", "week"]
MODELS = {
    "sales": windowed(),
    "orders": windowed(materialized="merge_upsert", watermark="day"),
    "by_id": "{{ config(materialized='watermark_insert', meta={'watermark': 'id'}) }} "
    "select * from {{ source('raw', 'events') }} where {{ idem.window('id') }}",
    "monthly": windowed(
        SALES,
        "cast(date_trunc('month', day) as date) as day, sum(amount) as amount",
        "group by 1",
        window_grain="month",
        follows=["sales"],
    ),
    # It reads its parent's next day, which a later piece loads.
    "tomorrows": "{{ config(materialized='lookback_delete_insert', event_time='day') }} "
    f"select day, lead(amount) over (order by day) as amount from {SALES} "
    "where {{ idem.window('day', pad_days=1) }}",
    "by_amount": "{{ config(materialized='recompute_changed') }} "
    f"select amount, count(*) as n from {SALES} group by amount",
    "total": f"{{{{ config(materialized='table') }}}} select sum(amount) as amount from {SALES}",
}


def start(project, *names):
    project.write({f"models/{name}.sql": MODELS[name] for name in names})
    source = Arrivals(project, days=DAYS + 1)
    source.deliver(DAYS - 1)
    return source


def windows(engine, model):
    log = engine.relation(f"{model}__log", f"{engine.schema}__idem")
    return [window for (window,) in engine.query(f"select load_window from {log} order by version")]


def runs(outcome):
    assert outcome.code == 0, outcome.err
    return {name: (each["runs"], each["pieces_loaded_earlier"]) for name, each in outcome.by_model.items()}


@pytest.mark.parametrize(
    ("chunk", "grain", "expected"),
    [
        ("month", "day", ["2024-01-30..2024-01-31", "2024-02-01..2024-02-29", "2024-03-01"]),
        ("day", "month", ["2024-01-30..2024-01-31", "2024-02-01..2024-02-29", "2024-03-01"]),
        ("month", "week", ["2024-01-30..2024-02-25", "2024-02-26..2024-03-01"]),
        ("week", "year", ["2024-01-30..2024-03-01"]),
    ],
)
def test_pieces_follow_the_calendar_and_the_grain(chunk, grain, expected):
    assert list(map(str, Request(date(2024, 1, 30), date(2024, 3, 1), chunk).pieces(grain))) == expected


@DUCKDB
def test_after_filling_a_new_table_the_next_run_reads_its_window(idem, project, engine):
    source = start(project, "sales")

    outcome = idem("backfill", *project.location(), "--from", day(0), "--to", day(DAYS - 1))
    assert outcome.code == 0, outcome.err
    source.run(DAYS)

    assert windows(engine, "sales") == ["2025-03-01..2025-03-31", "2025-04-01..2025-04-03", "from 2025-03-31"]
    assert project.rows("sales") == project.rows("events")


@pytest.mark.slow
@pytest.mark.engines("lake", "bigquery", on_request=["bigquery"])
def test_on_the_other_engines(idem, project, engine):
    test_after_filling_a_new_table_the_next_run_reads_its_window(idem, project, engine)


@pytest.mark.slow
@DUCKDB
def test_killed_midway_and_resumed_it_equals_a_rebuild(idem, project, engine, tmp_path):
    source = start(project, *MODELS)
    command = [sys.executable, "-m", "dbt_idem", "backfill", *project.location(), *map(str, WEEKS)]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src"), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("[4/"))
        process.kill()
    assert process.returncode == -signal.SIGKILL
    loaded = len(windows(engine, "sales"))
    assert 3 <= loaded < 6

    resumed = runs(idem("backfill", *project.location(), *WEEKS, "--json"))

    assert (resumed["sales"], resumed["monthly"], resumed["total"]) == ((6 - loaded, loaded), (1, 0), (1, 0))
    assert (len(windows(engine, "sales")), len(windows(engine, "by_id"))) == (6, 1)
    backfilled = {name: project.rows(name) for name in MODELS}
    source.run(DAYS - 1)
    assert "everything" not in [windows(engine, name)[-1] for name in ("sales", "orders", "monthly", "tomorrows")]
    # It changes no row, so by_amount logs nothing, which must not pass for having been left out.
    for _ in range(2):
        again = idem("backfill", *project.location(), *WEEKS, "--chunk", "month", "-s", "sales", "by_amount", "--json")
        assert runs(again)["sales"] == (2, 0)
    source.run(DAYS - 1, "--full-refresh")
    assert backfilled == {name: project.rows(name) for name in MODELS}


@pytest.mark.slow
@DUCKDB
def test_what_is_carried_on_and_what_is_done_again(idem, project, engine):
    start(project)
    fails_in_april = "and if(day >= '2025-04-01' and (select count(*) from main.fault) > 0, error('broken'), true)"
    project.write({"models/sales.sql": windowed(rest=fails_in_april)})

    def backfill(*options, broken=False):
        engine.query(f"create or replace table main.fault as select 1 where {broken}")
        outcome = idem("backfill", *project.location(), "--from", day(0), "--to", day(DAYS - 1), "--json", *options)
        if not broken:
            return runs(outcome)["sales"]
        assert outcome.code == 2
        assert "sales failed on 2025-04-01..2025-04-03" in outcome.err

    backfill(broken=True)
    assert backfill("--vars", "{idem_allow_deletes: true}") == (1, 1)
    assert backfill() == (2, 0), "a finished backfill runs again"
    backfill(broken=True)
    assert backfill("--restart") == (2, 0)
    backfill(broken=True)
    engine.query("drop table main.sales")
    assert backfill() == (2, 0), "its pieces went with the table"
    backfill(broken=True)
    project.write({"models/sales.sql": windowed(select="* replace (0 as amount)")})
    assert backfill() == (2, 0), "its pieces were made by other logic"
    assert project.rows("sales", "count(*), sum(amount)") == [(DAYS, 0)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "2025-03-02", "--to", "2025-03-01"], "--from 2025-03-02 is after --to 2025-03-01"),
        ([*WEEKS, "--vars", "{idem_start: 2025-03-01}"], "backfill sets the var idem_start itself"),
        ([*WEEKS, "--vars", "{idem_plan: true}"], "With idem_plan nothing is loaded"),
    ],
)
def test_bad_options(idem, options, cause):
    outcome = idem("backfill", "--project-dir", ROOT, *options)
    assert outcome.code == 2
    assert cause in outcome.err
