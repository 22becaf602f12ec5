"""history, as_of and restore."""

from datetime import UTC, datetime

import pytest

from support.literals import day, rows_as_sql

MODELS = {
    "events": "{{ config(materialized='cdc_apply', unique_key='id', require_partition_filter=true, "
    "partition_by={'field': 'd', 'data_type': 'date'}, "
    "meta={'version_by': 'lsn', 'delete_when': 'v < 0', 'watermark': 'lsn', 'lookback_days': 0}) }} select * from %s",
    "totals": "{{ config(materialized='lookback_delete_insert', event_time='d', meta={'follows': 'events'}) }} "
    "select d, sum(v) as v from {{ ref('events') }} where {{ idem.window('d') }} group by d",
}
COLUMNS = "id int, d date, lsn int, v int"
GOOD = [(1, day(1), 1, 10), (2, day(30), 2, 20), (3, day(5), 3, -1)]
# It deletes key 1, revives key 3, sends the mark far ahead and adds a column.
BAD = [(1, day(1), 900, -1, 0), (3, day(5), 901, 666, 0)]


def deliver(project, rows, columns=COLUMNS):
    project.write({"models/events.sql": MODELS["events"] % rows_as_sql(columns, rows, project.engine.name)})


def events(project):
    return sorted(project.engine.query(f"select * from {project.engine.relation('events')} where d > '2000-01-01'"))


def checked(checker, invocation):
    """On BigQuery, ZetaSQL must pass all that was sent."""
    assert invocation.success, invocation.output()
    for sql in invocation.sql() if checker else []:
        assert not checker.check(sql)
    return invocation


@pytest.fixture
def checker(engine):
    from support.sqlcheck import Checker

    return Checker() if engine.name == "bigquery" else None


@pytest.mark.engines("lake", "bigquery", slow=["bigquery"])
def test_a_bad_load_is_undone_and_later_loads_carry_on(project, engine, checker):
    project.write({"models/totals.sql": MODELS["totals"]})
    deliver(project, GOOD)
    checked(checker, project.attempt("run"))
    between = datetime.now(UTC).isoformat()
    deliver(project, BAD, COLUMNS + ", junk int")
    checked(checker, project.attempt("run"))
    assert project.rows("totals") == [(day(30), 20), (day(5), 666)]

    for name, moment in {"by_version": "version=1", "by_time": f"timestamp='{between}'"}.items():
        sql = f"select id, v from {{{{ idem.as_of(ref('events'), {moment}) }}}} as past where d > '2000-01-01'"
        project.write({f"models/{name}.sql": "{{ config(materialized='replace') }}" + sql})
    checked(checker, project.attempt("run", "--select", "by_version", "by_time"))
    assert project.rows("by_version") == project.rows("by_time") == [(1, 10), (2, 20)]

    restored = checked(checker, project.operation("restore", model="events", version=1))
    assert "Restored events to version 1, as version 3: 2 rows" in restored.output()
    assert events(project) == GOOD[:2]

    # The mark is back, key 1's tombstone is gone and key 3's has returned.
    deliver(project, [(1, day(1), 4, 11), (3, day(5), 2, 30)])
    checked(checker, project.attempt("run", "--select", "events", "totals"))
    assert events(project) == [(1, day(1), 4, 11), GOOD[1]]
    assert project.rows("totals") == [(day(1), 11), (day(30), 20)]

    # A follower put back in time catches up again.
    checked(checker, project.operation("restore", model="totals", timestamp=between))
    assert project.rows("totals") == [(day(1), 10), (day(30), 20)]
    checked(checker, project.attempt("run", "--select", "totals"))
    assert project.rows("totals") == [(day(1), 11), (day(30), 20)]

    lines = project.operation("history", model="events").output().splitlines()
    assert [line.split()[4] for line in lines[-4:]] == ["build", "load", "restore", "load"]
    assert lines[-1].split()[5:] == ["from", "3", "0", "1", "0", "2026-01-01"]


@pytest.mark.engines("lake", "bigquery", slow=["bigquery"])
def test_a_version_past_retention_is_refused(project, engine):
    for lsn in (1, 2, 3):
        deliver(project, [(1, day(1), lsn, lsn)])
        project.dbt("run")
    if engine.name == "lake":
        # A later snapshot of something else, so that vacuum takes the current version's own as well.
        engine.query("create table lake.main.other as select 1 as id")
        assert project.operation("vacuum", retain_days=0, force=True).success
    else:
        log = engine.relation("events__log", f"{engine.schema}__idem")
        engine.query(f"update {log} set loaded_at = timestamp_sub(loaded_at, interval 8 day) where true")

    for arguments in ({"version": 1}, {"timestamp": "2026-01-01"}):
        refusal = project.operation("restore", model="events", **arguments)
        assert not refusal.success
        assert "past retention" in refusal.output()
        assert "The oldest that is left is version 3" in refusal.output()
    assert (
        "no version 9. Its versions run from 1 to 3" in project.operation("restore", model="events", version=9).output()
    )
    assert project.operation("restore", model="events", version=3).success
    assert events(project) == [(1, day(1), 3, 3)]


@pytest.mark.engines("duckdb")
def test_operations_explain_what_they_cannot_do(project):
    deliver(project, GOOD)
    project.write({"models/plain.sql": "select 1 as id"})
    assert "no load of events is logged" in project.operation("history", model="events").output()
    project.dbt("run")

    for operation, arguments, message in [
        ("restore", {"model": "events", "version": 1}, "plain DuckDB file, which keeps no old versions"),
        ("restore", {"model": "events"}, "give either version or timestamp"),
        ("history", {"model": "event"}, "no model named event. Did you mean events?"),
        ("optimize", {"model": "plain"}, "materialized as view"),
        ("vacuum", {"retain_days": 1}, "Add force: true"),
        ("vacuum", {"retain_days": -1, "force": True}, "whole number of days"),
    ]:
        refusal = project.operation(operation, **arguments)
        assert not refusal.success
        assert message in refusal.output()
    assert "cdc_apply  build" in project.operation("history", model="events").output()
    assert "nothing to do" in project.operation("vacuum").output()
