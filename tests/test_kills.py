"""SIGKILL in the middle of large loads."""

import random

import pytest

from scenarios.patterns import ALL, SETTINGS
from support.killing import kill_dbt

SIZE = 200_000
# Each generation changes a third of the rows, drops some and adds some.
SNAPSHOT = f"""
select id, date '2026-01-01' + (id % 3)::int as d, generation, md5(id || '/' || generation) as payload
from (
    select id, current - (current + id) % 3 as generation
    from CONTROL, range(current * {SIZE // 100}, current * {SIZE // 100} + {SIZE}) as ids (id)
)
"""
APPENDS = f"select id, md5(id::text) as payload from CONTROL, range(current * {SIZE // 2}) as ids (id)"


def model(pattern):
    settings = SETTINGS[pattern] | {
        "watermark_insert": {"watermark": "id"},
        "cdc_apply": {"version_by": "generation"},
    }.get(pattern, {})
    top = {name: settings.pop(name) for name in ("unique_key", "event_time") if name in settings}
    sql = APPENDS if pattern == "watermark_insert" else SNAPSHOT
    sql = sql.replace("CONTROL", "{{ target.database }}.main.control")
    return f"{{{{ config({ {'materialized': pattern, **top, 'meta': settings} }) }}}}\n{sql}"


def state(engine, pattern):
    table, log = engine.relation(f"m_{pattern}"), engine.relation(f"m_{pattern}__log", "main__idem")
    rows = f"select count(*), sum(hash(id, payload{', is_deleted' * ('soft' in pattern)})) from {table}"
    return engine.query(f"select * from ({rows}), (select max(version) from {log})")[0]


def kill_points(count):
    """Where in the load to start a short fuse. The first two make sure that both outcomes occur."""
    rng = random.Random(1)
    triggers = ["create temp view", *["insert into"] * 3, *["COMMIT"] * 3, "NodeFinished"]
    return [("COMMIT", 0), ("NodeFinished", 0)] + [
        (rng.choice(triggers), rng.random() ** 2 / 8) for _ in range(count - 2)
    ]


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake")
def test_a_killed_load_leaves_the_old_rows_or_the_new(project, engine):
    points = kill_points(20 if engine.name == "duckdb" else 4)
    patterns = ALL if engine.name == "duckdb" else ["truncate_insert", "soft_delete_sync"]
    project.write({f"models/m_{pattern}.sql": model(pattern) for pattern in patterns})
    engine.query(f"create table {engine.relation('control')} as select 1 as current")
    project.dbt("run")

    survived = []
    for number, (trigger, delay) in enumerate(points):
        pattern = patterns[number % len(patterns)]
        engine.query(f"update {engine.relation('control')} set current = current + 1")
        *old_rows, old_version = state(engine, pattern)
        kill_dbt(project, ["run", "--select", f"m_{pattern}"], trigger, delay)
        *found_rows, found_version = state(engine, pattern)
        project.dbt("run", "--select", f"m_{pattern}")
        *new_rows, new_version = state(engine, pattern)

        assert new_rows != old_rows
        assert (found_rows, found_version) in [(old_rows, old_version), (new_rows, old_version + 1)]
        assert new_version == found_version + 1
        survived.append(found_rows == new_rows)
    assert survived[:2] == [False, True]

    if engine.name == "lake":
        before = [state(engine, pattern) for pattern in patterns]
        assert "files left by killed loads" in project.operation("vacuum").output()
        assert "killed loads" not in project.operation("vacuum").output()
        assert [state(engine, pattern) for pattern in patterns] == before
