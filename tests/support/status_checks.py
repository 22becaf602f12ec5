"""What `idem status` must make of real logs, on any engine."""

import io
import json
from contextlib import redirect_stdout

from dbt_idem.cli import main

RECOMPUTED = "{{ config(materialized='recompute_changed') }} "
MODELS = {
    "models/orders.sql": "{{ config(materialized='merge_upsert', unique_key='id') }} {{ var('rows') }}",
    "models/totals.sql": RECOMPUTED + "select id, sum(amount) as amount from {{ ref('orders') }} group by id",
}


def orders(*amounts, also=""):
    rows = (f"select {id} as id, {amount} as amount" for id, amount in enumerate(amounts))
    return {"rows": " union all ".join(rows) + also}


def statuses(project, *arguments):
    """The exit code, and each model's JSON."""
    with redirect_stdout(io.StringIO()) as out:
        code = main(["status", "--json", *project.location(), *arguments])
    return code, {each["model"]: each for each in json.loads(out.getvalue())}


def check_a_refusal_and_a_recompute(project):
    project.write(MODELS)
    project.dbt("run", vars=orders(1, 2, 3))
    project.refusal("run", vars=orders(1, 2, 3, also=" union all select 2, 4"))

    code, models = statuses(project)
    (finding,) = models["orders"]["findings"]
    assert (code, finding["kind"], models["orders"]["last_load"]["version"]) == (1, "refused", 1)
    assert "duplicate rows that differ for 1 key" in finding["message"]
    builds = {name: each["last_load"]["cost"] for name, each in models.items()}

    printed = project.dbt("run", vars=orders(1, 2, 9)).results["totals"].message

    code, models = statuses(project)
    assert (code, [each["findings"] for each in models.values()]) == (0, [[], []])
    last = models["totals"]["last_load"]
    assert (last["recomputed"], last["full_cost"]) == ("part", builds["totals"])
    assert f"recomputed {last['reason']}" in printed
    for cost in (*builds.values(), last["cost"]):
        assert cost["seconds"] > 0
    assert "orders__refusal" not in project.engine.tables(f"{project.engine.schema}__idem")
    return last
