"""The record that a refused load leaves beside its log."""

import pytest

ORDERS = "{{ config(materialized='merge_upsert', unique_key='id'%s) }} {{ var('rows') }}"
GOOD = {"rows": "select 'first' as id, 1 as amount"}
BAD = {"rows": "select 'secret' as id, 1 as amount union all select 'secret', 2"}


def bookkeeping(engine):
    return engine.tables(f"{engine.schema}__idem")


def read(engine, table, columns="*"):
    return engine.query(f"select {columns} from {engine.relation(table, f'{engine.schema}__idem')}")


@pytest.mark.engines("duckdb", "lake", slow=["lake"])
def test_the_record_outlives_the_rollback_and_ends_with_a_load(project, engine):
    calls = engine.relation("calls")
    engine.query(f"create table {calls} (n int)")
    project.write({"models/orders.sql": ORDERS % f", pre_hook='insert into {calls} values (1)'"})
    project.dbt("run", vars=GOOD)

    project.refusal("run", vars=BAD | {"idem_plan": True})
    assert bookkeeping(engine) == ["orders__log"]

    assert "secret" in project.refusal("run", vars=BAD)
    (record,) = map(str, read(engine, "orders__refusal", "cause, way_out, scope"))
    assert "duplicate rows that differ for 1 key" in record
    assert "secret" not in record
    assert (project.rows("calls"), read(engine, "orders__log", "version")) == ([(1,)], [(1,)])

    project.dbt("run", vars=GOOD | {"idem_plan": True})
    assert "orders__refusal" in bookkeeping(engine)
    project.dbt("run", vars=GOOD)
    assert bookkeeping(engine) == ["orders__log"]
    assert sorted(read(engine, "orders__log", "version")) == [(1,), (2,)]


@pytest.mark.engines("duckdb")
def test_a_record_that_cannot_be_written_hides_nothing(project, engine):
    engine.query("create schema main__idem; create view main__idem.orders__refusal as select 1")
    project.write({"models/orders.sql": ORDERS % ""})

    message = project.attempt("run", vars=BAD).results["orders"].message

    for words in ("idem refused orders: the result has duplicate rows", "secret", "could not be recorded"):
        assert words in message
