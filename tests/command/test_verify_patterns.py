"""`idem verify` knows what each pattern may keep that a rebuild would not, and still finds real drift."""

import pytest
import yaml

from support.arrivals import Arrivals, day

EVENTS = "{{ source('raw', 'events') }}"
# One row for each delay: its latest state, and when that began.
LATEST = f"select delay as id, max(id) as state, max(day) as changed_on from {EVENTS} group by delay"


def model(select, materialized, meta=None, **config):
    settings = "".join(f", {name}={value!r}" for name, value in config.items())
    return f"{{{{ config(materialized='{materialized}', meta={meta or {}!r}{settings}) }}}} {select}"


def tenants(**meta):
    rows = f"select * from {EVENTS} where delay = {{{{ var('delay', 0) }}}} and {{{{ idem.window('day') }}}}"
    sql = model(rows, "lookback_delete_insert", {"scope": {"delay": "VAR"}, **meta}, event_time="day")
    return sql.replace("'VAR'", "var('delay', 0)")


RIGHT = {
    "orders": model(f"select * from {EVENTS}", "hard_delete_sync", unique_key="id", event_time="day"),
    "by_delay": model(
        "select delay, sum(amount) as amount from {{ ref('orders') }} group by delay",
        "recompute_changed",
    ),
    "snapshots": model(LATEST, "scd2_history", {"valid_to_column": "ended"}, unique_key="id"),
    "versions": model(LATEST, "scd2_history", {"version_by": "changed_on"}, unique_key="id"),
    "groups": model(f"select * from {EVENTS}", "merge_upsert", {"replace_groups": True}, unique_key="day"),
    "tenants": tenants(lookback_days=9),
}
WRONG = {
    # A version that comes late is behind the watermark.
    "versions_late": model(
        f"select 1 as id, id as state, day, id as v from {EVENTS} where {{{{ idem.window('day') }}}}",
        "scd2_history",
        {"version_by": "v", "watermark": "day"},
        unique_key="id",
    ),
    "tenants_drifted": tenants(lookback_days=0),
}


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_right_models_pass_and_wrong_ones_do_not(idem, project, engine):
    project.write({f"models/{name}.sql": sql for name, sql in (RIGHT | WRONG).items()})
    source = Arrivals(project, days=10, delays=(0, 4))
    source.run(7, delay=0)
    source.run(8, delay=4)
    source.deliver(9)
    engine.query(f"update {engine.relation('events')} set amount = 100 where day = '{day(1)}'")

    outcome = idem("verify", *project.location(), "--vars", "{delay: 4}", "--json")

    assert outcome.code == 1, outcome.err
    assert {name for name, each in outcome.by_model.items() if each["finding"]} == set(WRONG)
    drift = outcome.by_model["tenants_drifted"]["rebuild"]
    assert (drift["only_loaded"], drift["only_rebuild"], drift["days"]) == (1, 1, [str(day(1))])


@pytest.mark.engines("duckdb")
@pytest.mark.parametrize("kind", ["spark", "databricks"])
def test_a_delta_target_is_refused(idem, project, kind):
    output = {"type": kind, "method": "thrift", "host": "127.0.0.1", "schema": "main"}
    project.write({"profiles.yml": yaml.safe_dump({"consumer": {"outputs": {"delta": output}}})})

    outcome = idem("verify", *project.location(), "--target", "delta")

    assert outcome.code == 2
    assert f"verify works on DuckDB, DuckLake and BigQuery, and this target is {kind}." in outcome.err
