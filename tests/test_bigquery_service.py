"""What Google's service refuses: changes to columns in each role, table options, and reading two times at once."""

import re
from dataclasses import fields
from itertools import product

import pytest
import yaml
from dbt.adapters.bigquery.impl import BigqueryConfig
from google.cloud.bigquery import PolicyTagList, SchemaField

from scenarios.patterns import SETTINGS
from support.emulator.planting import sent_through
from support.runner import Runner
from support.scenario import BY_IDEM, FULL_REFRESH, Model, Run, Scenario, Sql
from support.sqlcheck import Checker

pytestmark = [pytest.mark.engines("bigquery"), pytest.mark.slow]

BY_TENS = {"field": "c", "data_type": "int64", "range": {"start": 0, "end": 100, "interval": 10}}
# How the column `c` is declared, what else the table has, and the settings that say so.
ROLES = {
    "partition": ("c int64) partition by range_bucket(c, generate_array(0, 100, 10))", {"partition_by": BY_TENS}),
    "cluster": ("c int64) cluster by c", {"cluster_by": "c"}),
    "key": ("c int64, primary key (c) not enforced)", {}),
    "required": ("c int64 not null)", {}),
    "policy": ("c int64)", {}),
}
# The model's columns afterwards, and its row.
CHANGES = {
    "dropped": ("id int", (1,)),
    "widened": ("id int, c decimal", (1, 1.5)),
    "retyped": ("id int, c text", (1, "x")),
    "added": ("id int, c int, e int", (1, 5, 6)),
}
LOADS = {
    "upsert": (Model("merge_upsert", unique_key="id", on_schema_change="sync_all_columns"), ()),
    "swap": (Model("truncate_insert"), FULL_REFRESH),
}
REFUSED = {
    *product(["upsert"], ["retyped"], ROLES),
    *product(LOADS, ["dropped", "widened", "retyped"], ["partition"]),  # partition_by no longer fits
    *product(LOADS, ["dropped"], ["cluster", "policy"]),
    ("upsert", "dropped", "key"),
    *product(["upsert"], ["widened"], ["key", "required"]),
    ("swap", "retyped", "policy"),
}


def is_as_it_was(seen):
    assert seen.query(f"select * from {seen.table}") == [(1, 5)]


def column_change(load, change, role):
    (declared, settings), (columns, row), (loader, flags) = ROLES[role], CHANGES[change], LOADS[load]
    setup = [Sql(f"create table {{this}} (id int64, {declared}; insert into {{this}} values (1, 5)")]
    setup += [Sql("create row access policy everyone on {this} grant to ('allUsers') filter using (true)")] * (
        role == "policy"
    )
    is_refused = (load, change, role) in REFUSED
    run = Run([row], refused=BY_IDEM, check=is_as_it_was, flags=flags) if is_refused else Run([row], flags=flags)
    return Scenario(
        f"a_{role}_column_{change}_by_{load}",
        loader.changed(columns=columns, **settings),
        [*setup, run],
        # Only the service can tell of a row policy, so the load asks it with a statement that may be refused.
        has_broken_sql=is_refused and role == "policy",
    )


COLUMN_CHANGES = [
    column_change(load, change, role)
    for load, change, role in product(LOADS, CHANGES, ROLES)
    if change != "added" or (load, role) == ("upsert", "policy")
]


def test_each_change_to_a_column_in_each_role_is_made_or_refused(engine, tmp_path):
    failures = Runner(tmp_path, engine).play(COLUMN_CHANGES)
    assert {name: failure for name, failure in failures.items() if failure} == {}


# For each option, a value and what the table's DDL must then hold.
HONOURED = {
    "partition_by": ({"field": "d", "data_type": "date"}, "partition by `d`"),
    "cluster_by": ("id", "cluster by `id`"),
    "kms_key_name": ("key", "kms_key_name='key'"),
    "labels": ({"team": "data"}, "labels=[('team', 'data')]"),
    "resource_tags": ({"p/env": "test"}, "tags=[('p/env', 'test')]"),
    "hours_to_expiration": (48, "INTERVAL 48 hour"),
    "require_partition_filter": (True, "require_partition_filter=True"),
    "partition_expiration_days": (36500, "partition_expiration_days=36500"),
}
NOT_HONOURED = {"enable_change_history": True, "catalog_name": "managed_iceberg"}
OF_JOBS = {"job_execution_timeout_seconds", "reservation"}  # which dbt itself puts on every job of the model
OF_OTHER_MATERIALIZATIONS = {
    *("partitions", "merge_update_columns", "grant_access_to", "enable_refresh", "refresh_interval_minutes"),
    *("max_staleness", "enable_list_inference", "intermediate_format", "submission_method", "notebook_template_id"),
}


def model_text(sql, pattern="merge_upsert", **config):
    return f"{{{{ config({dict(config, materialized=pattern, unique_key='id')!r}) }}}}{sql}"


def test_every_table_option_is_honoured_or_refused(project):
    known = {"_extra", *HONOURED, *NOT_HONOURED, *OF_JOBS, *OF_OTHER_MATERIALIZATIONS}
    assert {field.name for field in fields(BigqueryConfig)} <= known
    sql, options = "select 1 as id, date '2026-01-01' as d", {name: value for name, (value, _) in HONOURED.items()}
    project.write({f"models/{name}.sql": model_text(sql, name, **options) for name in ("merge_upsert", "replace")})
    project.write({f"models/{name}.sql": model_text(sql, **{name: value}) for name, value in NOT_HONOURED.items()})
    run = project.attempt("run")
    assert run.results, run.output()
    for name in ("merge_upsert", "replace"):
        assert run.results[name].status == "success", run.results[name].message
        assert [words for _, words in HONOURED.values() if words not in "".join(run.sql(name))] == []
    for name in NOT_HONOURED:
        assert re.search(rf"with these settings:\s+- {name}", run.results[name].message)


def test_a_table_that_is_not_recomputed_takes_new_options_and_a_later_expiry(project):
    def run(**options):
        project.write(
            {"models/child.sql": model_text("select * from {{ ref('parent') }}", "recompute_changed", **options)}
        )
        message = project.dbt("run").results["child"].message
        return message, project.engine.client.get_table(f"{project.engine.schema}.child")

    project.write({"models/parent.sql": model_text("select 1 as id")})
    _, before = run(hours_to_expiration=48, labels={"team": "data"})
    message, after = run(hours_to_expiration=48, labels={"team": "sales"})
    assert "the query was not run" in message
    assert (after.labels, after.expires > before.expires) == ({"team": "sales"}, True)


def test_a_large_unpartitioned_upsert_is_read_whole_only_if_it_might_not_be_written(project):
    def load(rows):
        """Gives the result line, and whether any statement read the table's values."""
        project.engine.query(f"create or replace table {project.engine.relation('batch')} as {rows}")
        run = project.dbt("run")
        return run.results["orders"].message, "_idem_target.`v` as `v`" in "".join(run.sql("orders"))

    sql = f"select * from {project.engine.relation('batch')}"
    project.write({"models/orders.sql": model_text(sql, meta={"version_by": "n"})})
    load("select id, 1 as n, 'old' as v from unnest(generate_array(1, 50000)) as id")
    newer, older = "select 1 as id, 2 as n, 'new' as v", "select 3 as id, 0 as n, 'late' as v"
    tied = "select 2 as id, 1 as n, cast(null as string) as v"

    line, was_read = load(f"{newer} union all {older} union all {tied}")
    assert ("inserted 0, updated 2" in line, was_read) == (True, False), line
    line, was_read = load(f"{newer} union all {older} union all {tied}")
    assert ("inserted 0, updated 0" in line, was_read) == (True, True), line
    stored = project.engine.query(f"select * from {project.engine.relation('orders')} where id < 5 order by id")
    assert stored == [(1, 2, "new"), (2, 1, None), (3, 1, "old"), (4, 1, "old")]


def test_a_recursive_model_loads_under_every_pattern_with_a_contract(project):
    recursive = """-- Counts up from each of the parent's rows.
        with /* a comment */ recursive steps as (
            select id, d, 1 as v from {{ ref('parent') }} union all select id, d, v + 1 from steps where v < 2
        )
        select id * 10 + v as id, d, v from steps"""
    patterns = SETTINGS | {
        "scd2_history": {"unique_key": "id"},
        "recompute_changed": {"follows": [{"model": "parent", "by": ["d"], "trust": True}]},
    }
    columns = [{"name": name, "data_type": kind} for name, kind in [("id", "int64"), ("d", "date"), ("v", "int64")]]
    for pattern, settings in patterns.items():
        config = Model(pattern, **settings).config() | {"contract": {"enforced": True}, "on_schema_change": "fail"}
        project.write({f"models/{pattern}.sql": f"{{{{ config({config!r}) }}}}{recursive}"})
    project.write({"models/all.yml": yaml.safe_dump({"models": [{"name": p, "columns": columns} for p in patterns]})})
    checker = Checker()
    for last in (1, 2):
        parent = f"select id, date_add(date '2026-01-01', interval id day) as d from unnest({[1, 2][:last]}) as id"
        project.write({"models/parent.sql": model_text(parent)})
        run = project.dbt("run")
        assert [finding for pattern in run.results for sql in run.sql(pattern) for finding in checker.check(sql)] == []
    assert "only the rows" in run.results["recompute_changed"].message
    for pattern in patterns:
        assert project.rows(pattern, "id, v") == [(11, 1), (12, 2), (21, 1), (22, 2)], pattern

    project.write({"models/replace.sql": model_text(recursive, "replace", cluster_by=list("abcde"))})
    assert "BigQuery allows four" in project.attempt("run", "--select", "replace").output()


def test_a_struct_gains_fields_at_any_depth_and_keeps_its_rows(project):
    def event(id, outer, inner, item):
        return f"select {id} as id, struct({outer}, struct({inner}) as geo) as s, [struct({item})] as items"

    project.write({"models/events.sql": model_text(event(1, "1 as a", "'x' as city", "5 as n"))})
    project.dbt("run")
    grown = event(2, "'new' as b, 2 as a", "7 as zip, 'y' as city", "6 as n, true as gift")
    project.write({"models/events.sql": model_text(grown)})
    project.dbt("run")
    rows = project.rows("events", "id, s.a, s.b, s.geo.city, s.geo.zip, items[offset(0)].n, items[offset(0)].gift")
    assert rows == [(1, 1, None, "x", None, 5, None), (2, 2, "new", "y", 7, 6, True)]
    rerun = project.dbt("run")
    assert rerun.results["events"].adapter_response["rows_affected"] == 0
    checker = Checker(lambda *name: project.engine.client.get_table(".".join(name)))
    assert [finding for sql in rerun.sql("events") for finding in checker.check(sql)] == []

    project.write({"models/events.sql": model_text(event(3, "3 as a", "'z' as city", "7 as n"))})
    assert "no longer returns all its fields" in project.attempt("run").output()


def test_a_masked_account_cannot_store_its_masks(project):
    def as_a_masked_account(_model, sql, execute):
        """BigQuery refuses it a DELETE that names the column."""
        denied = "select error('Access Denied: email');"
        return execute(re.sub(r"delete from [^;]*`email`[^;]*;", denied, sql))

    both, client = "select 1 as id, 'a@b' as email union all select 2, 'c@d'", project.engine.client
    project.write({"models/people.sql": model_text(both, "soft_delete_sync")})
    project.dbt("run")
    table = client.get_table(f"{project.engine.schema}.people")
    tagged = SchemaField("email", "STRING", policy_tags=PolicyTagList(["projects/p/locations/us/taxonomies/1/tags/2"]))
    table.schema = [tagged if field.name == "email" else field for field in table.schema]
    client.update_table(table, ["schema"])
    project.write({"models/people.sql": model_text(both.split(" union")[0], "soft_delete_sync")})
    with sent_through(as_a_masked_account):
        assert "Access Denied" in project.attempt("run").results["people"].message
    project.dbt("run")
    assert project.rows("people", "email, is_deleted") == [("a@b", False), ("c@d", True)]


def test_a_model_joins_a_table_to_its_own_past_as_far_back_as_the_dataset_keeps_it(project, engine):
    def keeping_two_days(_model, sql, execute):
        return execute(re.sub(r"(?s)select max.trim.*?max_time_travel_hours.", "select 48", sql))

    joined = "select id, now.v - past.v as growth from {{ ref('events') }} as now join %s as past using (id)"
    for v in (1, 5):
        project.write({"models/events.sql": model_text(f"select 1 as id, {v} as v")})
        project.dbt("run")
    project.write({"models/growth.sql": model_text(joined % "{{ idem.as_of(ref('events'), version=1) }}", "replace")})
    checker = Checker(lambda *name: engine.client.get_table(".".join(name)))
    sent = project.dbt("run", "--select", "growth").sql()
    assert [finding for sql in sent for finding in checker.check(sql)] == []
    assert project.rows("growth") == [(1, 4)]

    log = engine.relation("events__log", f"{engine.schema}__idem")
    engine.query(f"update {log} set loaded_at = timestamp_sub(loaded_at, interval 3 day) where true")
    with sent_through(keeping_two_days):
        assert "past retention" in project.operation("restore", model="events", version=1).output()
