"""What the Delta tables look like, and tables that dbt-spark made."""

from support.literals import at, day

COLUMNS = "id int, d date, v int"
UPSERT = {"materialized": "merge_upsert", "unique_key": "id"}


def test_layout_and_properties_follow_the_settings(project, engine):
    by_day = {"partition_by": {"field": "d", "data_type": "date"}}
    project.model("clustered", **UPSERT, **by_day, cluster_by="id", tblproperties={"team": "it's ours"})
    project.model("partitioned", **UPSERT, partition_by=["d"])
    project.model("plain", **UPSERT, tblproperties={"delta.enableDeletionVectors": "false"})
    project.deliver(COLUMNS, [(1, day(1), 1), (2, day(2), 1)])
    project.dbt("run")
    assert project.detail("clustered")["clustered"] == '["d","id"]'
    assert project.detail("partitioned")["partitioned"] == '["d"]'
    assert '"delta.enableDeletionVectors":"true"' in project.detail("clustered")["properties"]
    assert '"delta.enableDeletionVectors":"false"' in project.detail("plain")["properties"]

    # A wider type rewrites the table, in one commit that keeps what was set on it by any means.
    engine.spark(f"alter table {engine.schema}.clustered set tblproperties ('by hand' = 'a \"b\", c')")
    engine.spark(f"alter table {engine.schema}.clustered add constraint positive check (v > 0)")
    commits = project.commits("clustered")
    project.deliver("id int, d date, v float", [(2, day(3), 1.5)])
    project.dbt("run", "--select", "clustered", "partitioned")
    assert project.rows("clustered") == project.rows("partitioned") == [(1, day(1), 1), (2, day(3), 1.5)]
    assert project.commits("clustered") == [*commits, "CREATE OR REPLACE TABLE AS SELECT"]
    properties = dict(engine.spark(f"show tblproperties {engine.schema}.clustered"))
    assert (properties["team"], properties["by hand"]) == ("it's ours", 'a "b", c')
    assert properties["delta.constraints.positive"] == "v > 0"
    assert project.detail("clustered")["clustered"] == '["d","id"]'
    assert project.detail("partitioned")["partitioned"] == '["d"]'


def test_a_delta_table_is_adopted_and_another_format_is_refused(project):
    built_in = {"materialized": "incremental", "partition_by": "d"}
    project.model("adopted", **built_in, file_format="delta")
    project.model("parquet", **built_in, file_format="parquet")
    project.model("was_a_view", materialized="view")
    project.deliver("id int, v int, d date", [(1, 1, day(1)), (2, 1, day(2))])
    project.dbt("run")

    project.model("adopted", **UPSERT, partition_by="d", file_format="delta")
    project.model("parquet", **UPSERT)
    project.model("was_a_view", **UPSERT)
    project.model("asks_for_orc", **UPSERT, file_format="orc")
    project.deliver("id int, v int, d date", [(2, 2, day(3))])
    results = project.attempt("run").results
    assert project.rows("adopted") == [(1, 1, day(1)), (2, 2, day(3))]
    assert project.commits("adopted")[1:] == ["MERGE"]
    assert project.rows("was_a_view") == [(2, 2, day(3))]
    assert "is a parquet table" in results["parquet"].message
    assert "convert to delta" in results["parquet"].message
    assert project.rows("parquet") == [(1, 1, day(1)), (2, 1, day(2))]
    assert "file_format is orc" in results["asks_for_orc"].message


def test_a_live_table_gains_columns_that_need_new_features(project):
    for name, settings in {"upserted": UPSERT, "replaced": {"materialized": "replace"}}.items():
        project.model(name, "select 1 as id", **settings)
    project.dbt("run")
    gained = "select 1 as id, timestamp_ntz '2026-01-01' as t, parse_json('[1]') as j, 2 as `two words`"
    for name, settings in {"upserted": UPSERT, "replaced": {"materialized": "replace"}}.items():
        project.model(name, gained, **settings)
    project.dbt("run")
    for name in ("upserted", "replaced"):
        rows = project.engine.spark(f"select year(t), to_json(j), `two words` from {project.engine.schema}.{name}")
        assert rows == [(2026, "[1]", 2)]


def test_sparks_own_types_are_compared_exactly(project):
    fields = ", ".join(f"{n} as f{n}" for n in range(30))
    sql = f"""
        select id, t, text, null as nothing, array() as empty, struct({fields}, v as last) as wide,
            if(v = 1, map('a', 1, 'b', m), map('b', m, 'a', 1)) as pairs,
            array(struct(map('k', n) as inner)) as nested
        from SOURCE
    """
    columns = "id int, t datetime, text text, v int, m int, n int"
    project.model("typed", sql, **UPSERT)
    same = (at(1, 0, 1), "${java.version}", 1, 1, 1)
    project.deliver(columns, [(id, *same) for id in range(5)])
    project.dbt("run")
    changed = [(at(1, 0, 2), *same[1:]), (*same[:2], 2, 1, 1), (*same[:3], 2, 1), (*same[:4], 2), same]
    project.deliver(columns, [(id, *row) for id, row in enumerate(changed)])
    assert "updated 4" in project.dbt("run").results["typed"].message
    assert project.rows("typed", "id, t, text, wide.last")[:2] == [(0, *changed[0][:3]), (1, *changed[1][:3])]

    project.model("typed", "select id, interval 1 day as span from SOURCE", materialized="replace")
    assert "Delta cannot store" in project.attempt("run").results["typed"].message
    assert not project.staging()
