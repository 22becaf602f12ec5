"""The operation idem.erase: what it refuses, what it does when it is stopped, and what keeps people out afterwards."""

import json
import shlex

import duckdb
import pytest
import yaml

from support.erasing import (
    ANN,
    BOB,
    CY,
    FEED,
    TELLTALE,
    bookkeeping,
    deliver,
    erase_with_a_stop_at_each_write,
    files_with_ann,
    model,
    receipt_of,
    tables_with_ann,
    write_models,
)
from support.killing import kill_dbt
from support.literals import day

ROWS = [(1, ANN, 1, 10), (2, BOB, 1, 20), (3, ANN, 2, 30), (4, CY, 2, 40)]
ORDERS = model("merge_upsert", unique_key="id")
HERS = {"column": "email", "values": [ANN], "confirm": True}
OTHERS = [(2,), (4,)]


def loaded(project, models, rows=ROWS, **variables):
    write_models(project, models)
    deliver(project, rows)
    return project.dbt("run", vars=variables)


def side_table(project, name):
    return project.engine.relation(name, f"{project.engine.schema}__idem")


@pytest.mark.engines("duckdb")
def test_a_mistaken_request_deletes_nothing(project):
    loaded(project, {"orders": ORDERS, "texts": model("replace", f"select id || '' as id, [v] as vs from {FEED}")})

    for arguments, cause in [
        ({"column": "emial"}, "has a column emial. Did you mean email?"),
        (
            {"column": "id", "values": ["1", "3 or true"]},
            "id is BIGINT in orders, and value 2 is no value of that type",
        ),
        ({"column": "id", "values": [1]}, "value 1 is not in quotes"),
        ({"column": "vs"}, "vs is BIGINT[] in texts"),
        ({"also": ["texts.mail"]}, "texts has no column mail"),
    ]:
        outcome = project.operation("erase", **HERS | arguments)
        assert not outcome.success
        assert cause in outcome.output()
    assert len(project.rows("orders")) == len(project.rows("texts")) == 4
    assert project.engine.tables("main__idem") == ["orders__log", "texts__log"]


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", "bigquery", "delta", on_request=["lake"])
def test_an_erasure_that_is_stopped_at_any_write_ends_right(project, engine):
    events = {"version_by": "d", "delete_when": "v < 0", "watermark": "email"}
    total = model("recompute_changed", "select d, count(distinct email) as n from {{ ref('applied') }} group by d")
    loaded(project, {"applied": model("cdc_apply", meta=events, unique_key=["id", "email"]), "total": total})
    loaded(project, {}, [*ROWS, (3, ANN, 3, -1)])
    assert tables_with_ann(project) == {"applied", "applied__tombstones", "applied__changed_rows", "applied__log"}

    assert len(erase_with_a_stop_at_each_write(project, **HERS)) >= 3

    assert not tables_with_ann(project)
    assert bookkeeping(project, "applied__log", "status, action, deleted").count(("done", "erase", 1)) == 1
    assert len(bookkeeping(project, "applied__erased")) == 1
    if engine.name in ("lake", "delta"):
        assert project.operation("vacuum", retain_days=0, force=True, whole_lake=True).success
        assert not files_with_ann(project)
    project.dbt("run")
    assert project.rows("applied", "id") == OTHERS
    assert project.rows("total") == [(day(1), 1), (day(2), 1)]


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_a_killed_erasure_leaves_no_file_of_the_person(project, engine):
    # Small writes go into the catalog, as they do by default. The first delivery is too large for that.
    engine.query("call lake.set_option('data_inlining_row_limit', 3)")
    labels = model("hard_delete_sync", "select id, 'to ' || email as label from {{ ref('orders') }}", unique_key="id")
    loaded(project, {"orders": ORDERS, "flagged": model("soft_delete_sync", unique_key="id"), "labels": labels})
    loaded(project, {}, [*ROWS, (5, ANN, 3, 50)])
    assert "orders" in files_with_ann(project)
    assert inlined_with_ann(engine)
    for trigger in ("COMMIT", "rewrite_data_files"):
        kill_dbt(project, ["run-operation", "idem.erase", "--args", json.dumps(HERS)], trigger, 0)
        assert tables_with_ann(project)

    receipt = receipt_of(project, **HERS)
    for command in [*receipt["commands"], receipt["history"]["command"]]:
        project.dbt(*shlex.split(command)[1:])

    assert not files_with_ann(project)
    assert not inlined_with_ann(engine)
    assert project.rows("orders", "id") == project.rows("flagged", "id") == project.rows("labels", "id") == OTHERS


def inlined_with_ann(engine):
    """The catalog's tables that hold her, but for the source's and those of statistics."""
    with duckdb.connect(engine.path, read_only=True) as catalog:
        sources = [
            key for (key,) in catalog.sql("select table_id from ducklake_table where table_name = 'feed'").fetchall()
        ]
        return [
            name
            for (name,) in catalog.sql("show tables").fetchall()
            if not name.endswith("_stats")
            and not name.startswith(tuple(f"ducklake_inlined_data_{key}_" for key in sources))
            and TELLTALE in repr(catalog.table(name).fetchall())
        ]


@pytest.mark.slow
@pytest.mark.engines("bigquery")
def test_bigquery_would_take_the_statements(project, engine):
    """ZetaSQL checks them, for a table that demands a filter on its partitions and has a policy."""
    from support.sqlcheck import Checker

    layout = {"partition_by": {"field": "d", "data_type": "date"}, "require_partition_filter": True}
    meta = {"version_by": "d", "delete_when": "v < 0", "keep_if_null": ["v"], "watermark": "id"}
    loaded(project, {"orders": model("cdc_apply", meta=meta, unique_key="id", **layout)}, [*ROWS, (1, ANN, 3, None)])
    engine.query(f"create row access policy p on {engine.relation('orders')} grant to ('allUsers') filter using (true)")
    checker = Checker(lambda *name: engine.client.get_table(".".join(name)))

    erasure = project.operation("erase", **HERS)
    assert erasure.success, erasure.output()
    rerun = project.dbt("run")

    assert [finding for sql in erasure.sql() + rerun.sql("orders") for finding in checker.check(sql)] == []
    assert sorted(engine.query(f"select id from {engine.relation('orders')} where d > '2000-01-01'")) == OTHERS
    assert bookkeeping(project, "orders__origins") == []
    policies = f"`{engine.database}`.`{engine.schema}__idem`.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES"
    assert ("orders__erased",) in engine.query(f"select table_name from {policies}")


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", "bigquery", "delta", on_request=["lake"])
def test_a_number_stays_out_in_every_type(project, engine):
    def typed(*kinds):
        names = [engine.in_dialect({"duckdb": kind.split()[0], "bigquery": kind.split()[-1]}) for kind in kinds]
        names = [name.replace("numeric", "decimal(38,9)") if engine.name == "delta" else name for name in names]
        columns = ", ".join(
            f"cast(v * 10000000 as {name}) as {alias}" for name, alias in zip(names, "abc", strict=True)
        )
        return {"typed": model("replace", f"select id, {columns} from {FEED}")}

    kinds = ["bigint int64", "decimal(18,2) numeric", "double float64"]
    loaded(project, typed(*kinds))
    for column, value in [("a", "0100000000"), ("b", "200000000.0"), ("c", "300000000")]:
        assert [
            each["rows"] for each in receipt_of(project, column=column, values=[value], confirm=True)["tables"]
        ] == [1]

    write_models(project, typed(*kinds[1:], kinds[0]))
    project.dbt("run")
    assert project.rows("typed", "id") == [(4,)]


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", "bigquery", "delta", on_request=["lake", "bigquery"])
def test_a_refusal_that_names_the_person_stays_on_record_without_them(project):
    write_models(project, {"orders": model("merge_upsert", meta={"scope": {"email": ANN}}, unique_key="id")})
    deliver(project, ROWS[:1])
    project.dbt("run")
    deliver(project, ROWS)
    assert "outside meta.scope" in project.refusal("run")
    (refusal,) = tables_with_ann(project) - {"orders", "orders__log"}
    when = bookkeeping(project, refusal, "refused_at")

    assert receipt_of(project, **HERS)["is_complete"]

    assert not tables_with_ann(project)
    assert bookkeeping(project, refusal, "refused_at") == when


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_nobody_comes_back_by_a_lost_table_or_an_edit(project, engine):
    unerased = loaded(project, {"orders": ORDERS}).sql() + project.dbt("run").sql()
    assert "erased" not in str(unerased)
    erasure = project.operation("erase", **HERS)
    assert erasure.success
    assert TELLTALE not in str(erasure.sql()) + erasure.output()
    assert project.operation("erase", **HERS).success
    assert bookkeeping(project, "orders__log", "version, action")[2:] == [(3, "erase")]

    engine.query(f"drop table {side_table(project, 'orders__log')}")
    for _ in range(2):
        project.dbt("run", "--full-refresh")
        assert project.rows("orders", "id") == OTHERS

    write_models(project, {"orders": ORDERS.replace("*", "id, email as address")})
    refusal = project.refusal("run", "--full-refresh")
    assert "people were erased from it by email" in refusal
    engine.query(refusal.split("new name, run: ")[1].splitlines()[0].replace("new_name", "address"))
    project.dbt("run", "--full-refresh")
    assert project.rows("orders", "id") == OTHERS

    engine.query(f"drop table {side_table(project, 'orders__erased')}")
    assert "would come back" in project.refusal("run")
    receipt_of(project, **HERS | {"column": "address", "forget": True})
    project.dbt("run")
    assert len(project.rows("orders")) == 4


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", on_request=["lake"])
def test_refused_rows_origins_scopes_and_side_tables_of_any_name(project, engine):
    scoped = f"select * from {FEED} where id = {{{{ var('id') }}}}"
    folded = {"version_by": "d", "delete_when": "v < 0", "keep_if_null": ["v"]}
    tests = [{"name": name, "columns": [{"name": "v", "data_tests": ["not_null"]}]} for name in ("audited", "never")]
    project.write({"models/tests.yml": yaml.safe_dump({"models": tests})})
    models = {
        "audited": model("merge_upsert", meta={"audit": True}, unique_key="id"),
        "folded": model("cdc_apply", meta=folded, unique_key="id"),
        "tenants": model("hard_delete_sync", scoped, {"scope": {"email": "WHO"}}, unique_key="id")
        .replace("'WHO'", "var('who', '')")
        .replace("var('id')", "var('id', 0)"),
        "spans": model(
            "scd2_history", f"select 1 as id, max(email) as email from {FEED} where id < 3", unique_key="id"
        ),
        "by_day": model("recompute_changed", f"select d, sum(v) as v from {FEED} group by d"),
    }
    loaded(project, models, who=ANN, id=1)
    write_models(project, {"never": models["audited"]})
    deliver(project, [(3, ANN, 3, None), (4, CY, 3, None)])
    assert not project.attempt("run", vars={"who": CY, "id": 4}).success
    engine.query(
        f"create table {side_table(project, 'by_day__novel')} as select email as x from {engine.relation('feed')}"
    )
    assert tables_with_ann(project) >= {"audited__refused_rows", "never__refused_rows", "tenants__log", "by_day__novel"}
    assert bookkeeping(project, "folded__origins", "id") == [(3,), (4,)]

    receipt = receipt_of(project, **HERS)

    assert not tables_with_ann(project)
    assert (
        bookkeeping(project, "audited__refused_rows", "id") == bookkeeping(project, "folded__origins", "id") == [(4,)]
    )
    gaps = {each["model"]: each["why"] for each in receipt["not_covered"]}
    assert gaps.keys() == {"by_day", "never", "spans"}
    assert "other versions of the same keys have another email, and stay: 1" in gaps["spans"]
    assert "made from shop.feed, where the person remains" in gaps["by_day"]
    project.dbt("run", "--select", "folded", "tenants", vars={"who": CY, "id": 4})
    assert project.rows("folded", "id, v") == [(2, 20), (4, 40)]
    assert project.rows("tenants", "id") == [(4,)]
