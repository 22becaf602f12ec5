"""as_of, restore, optimize and vacuum, on Delta's own history."""

from datetime import UTC, datetime

from support.literals import day

COLUMNS = "id int, d date, lsn int, v int"
GOOD = [(1, day(1), 1, 10), (2, day(30), 2, 20), (3, day(5), 3, -1)]
# It deletes key 1, revives key 3, sends the mark far ahead and adds a column.
BAD = [(1, day(1), 900, -1, 0), (3, day(5), 901, 666, 0)]
TOTALS = "select d, sum(v) as v from {{ ref('events') }} where {{ idem.window('d') }} group by d"


def test_a_bad_load_is_undone_and_later_loads_carry_on(project):
    feed = {"version_by": "lsn", "delete_when": "v < 0", "watermark": "lsn"}
    project.model("events", materialized="cdc_apply", unique_key="id", event_time="d", meta=feed)
    project.model("totals", TOTALS, materialized="lookback_delete_insert", event_time="d", meta={"follows": "events"})
    project.deliver(COLUMNS, GOOD)
    project.dbt("run")
    between = datetime.now(UTC).isoformat()
    project.deliver(COLUMNS + ", junk int", BAD)
    project.dbt("run")
    assert project.rows("totals") == [(day(30), 20), (day(5), 666)]

    for name, moment in {"by_version": "version=1", "by_time": f"timestamp='{between}'"}.items():
        project.model(name, f"select id, v from {{{{ idem.as_of(ref('events'), {moment}) }}}}", materialized="table")
    project.dbt("run", "--select", "by_version", "by_time")
    assert project.rows("by_version") == project.rows("by_time") == [(1, 10), (2, 20)]

    restored = project.operation("restore", model="events", version=1)
    assert "Restored events to version 1, as version 3: 2 rows" in restored.output()
    assert project.commits("events")[-1] == "CREATE OR REPLACE TABLE AS SELECT"
    assert project.rows("events") == GOOD[:2]

    # The mark is back, key 1's tombstone is gone and key 3's has returned.
    project.deliver(COLUMNS, [(1, day(1), 4, 11), (3, day(5), 2, 30)])
    project.dbt("run", "--select", "events", "totals")
    assert project.rows("events") == [(1, day(1), 4, 11), GOOD[1]]
    assert project.rows("totals") == [(day(1), 11), (day(30), 20)]
    lines = project.operation("history", model="events").output().splitlines()
    assert [line.split()[4] for line in lines[-4:]] == ["build", "load", "restore", "load"]


def test_optimize_compacts_and_vacuum_deletes_what_is_past_retention(project, engine):
    project.model("events", materialized="merge_upsert", unique_key="id", cluster_by="id")
    for id in (1, 2):
        project.deliver("id int", [(id,)])
        project.dbt("run")
    loaded = project.data_files("events")
    assert "rewrote 2 files as 1" in project.operation("optimize", model="events").output()
    abandoned = "events__idem_stage_result_20260101000000_0123456789abcdef"
    engine.spark(f"create table {engine.schema}__idem.{abandoned} as select 1 as id")

    assert "would drop 1 staging" in project.operation("vacuum", retain_days=0, force=True, dry_run=True).output()
    assert project.staging() == [abandoned]
    assert project.operation("vacuum").success
    assert not project.staging()
    assert project.data_files("events") > loaded

    assert project.operation("vacuum", retain_days=0, force=True).success
    assert not project.data_files("events") & loaded
    assert project.rows("events") == [(1,), (2,)]
    refusal = project.operation("restore", model="events", version=1)
    assert "past retention" in refusal.output()
    assert project.log("events") == [(1, "done"), (2, "done")]
