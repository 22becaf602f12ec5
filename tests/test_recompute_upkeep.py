"""A follower by key, across restores and idem.vacuum, and when following does not pay."""

import json

import pytest

from support.literals import rows_as_sql

ORDERS = "{{ config(materialized='hard_delete_sync', unique_key='id') }} select * from {{ env_var('ORDERS') }}"
TOTALS = """
{{ config(materialized='recompute_changed', meta={'follows': [{'model': 'orders', 'by': 'customer'}]}) }}
select customer, sum(v) as v from {{ ref('orders') }} group by customer
"""


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_changed_rows_survive_a_restore_and_are_cleared_once_seen(project, engine, monkeypatch):
    def load(first, *selection):
        monkeypatch.setenv("ORDERS", rows_as_sql("id int, customer text, v int", [first, (2, "b", 2)], engine.name))
        results = project.dbt("run", *selection).results
        return results["totals"].message if "totals" in results else None

    def recorded():
        return engine.query("select distinct _idem_version from lake.main__idem.orders__changed_rows order by 1")

    project.write({"models/orders.sql": ORDERS, "models/totals.sql": TOTALS})
    load((1, "a", 1))
    load((1, "c", 5))
    assert recorded() == [(2,)]
    assert "cleared the changed rows of 1 loads" in project.operation("vacuum").output()
    assert recorded() == []
    assert project.operation("restore", model="orders", version=1).success
    assert project.operation("vacuum").success
    assert recorded() == [(3,)]

    assert "only the rows" in load((1, "a", 1), "--select", "totals")
    assert project.rows("totals") == [("a", 1), ("b", 2)]

    # Put back to before the rows that were cleared, the follower cannot know what it missed.
    assert project.operation("restore", model="totals", version=1).success
    assert "recomputed everything" in load((1, "d", 9))
    assert project.rows("totals") == [("b", 2), ("d", 9)]


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_model_that_is_quicker_to_rebuild_stops_looking_for_changes(project, engine, monkeypatch):
    def load(first, **variables):
        monkeypatch.setenv("ORDERS", rows_as_sql("id int, customer text, v int", [(1, "a", first)], engine.name))
        run = project.dbt("run", vars=variables)
        assert project.rows("totals") == [("a", first)]
        return run.results["totals"].message, "hash(" in " ".join(run.sql("totals"))

    project.write({"models/orders.sql": ORDERS, "models/totals.sql": TOTALS})
    load(1)
    load(2)
    # The times are planted, so that the machine's speed decides nothing.
    costs = {
        "everything": {"seconds": 10, "looking": 0, "version": 1, "bytes": 0},
        "part": {"seconds": 9, "looking": 8, "share": 0.01, "version": 2, "bytes": 0},
    }
    engine.query(f"update main__idem.totals__log set state = json_merge_patch(state, '{json.dumps({'costs': costs})}')")

    line, has_hashed = load(3)
    assert ("looking for changes cost more than a rebuild" in line, has_hashed) == (True, False)
    assert "its last run kept no digest" in load(4, idem_recompute="part")[0]
    assert "only the rows" in load(5, idem_recompute="part")[0]


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_digests_by_key_are_kept_only_for_a_query_that_takes_longer_than_they_would(project, engine):
    """Five million keys are priced at five seconds, and half a million at almost none beyond the allowance."""
    hashed = "md5(" * 20 + "cast(v as varchar)" + ")" * 20
    queries = {
        "few": "select id, v from {many} where v = 7",
        "top": "select id, sum(v) as v from {many} where v < 99 group by id order by 2 desc, id limit 2",
        "top_too": "select id, sum(v) as v from {many} where v < 99 group by id order by 2, id limit 2",
        "joined": "select id, a.v + b.v as v from {many} a join {tiny} b using (id)",
        "slow": f"select id, {hashed} as v from {{fewer}}",
    }
    sizes = {"many": 5_000_000, "fewer": 550_000, "tiny": 100}
    calls = {name: f"{{{{ source('main', '{name}') }}}}" for name in sizes}
    project.write(
        {"models/raw.yml": json.dumps({"sources": [{"name": "main", "tables": [{"name": name} for name in sizes]}]})}
        | {
            f"models/{name}.sql": "{{ config(materialized='recompute_changed') }}" + sql.format(**calls)
            for name, sql in queries.items()
        }
    )
    for name, size in sizes.items():
        engine.query(f"create table {name} as select range as id, range as v from range({size})")

    assert project.dbt("run").success
    tables = engine.query("select table_name from information_schema.tables where table_schema = 'main__idem'")
    assert sorted(name.split("__")[0] for (name,) in tables if not name.endswith("__log")) == ["joined", "slow"]

    engine.query("update tiny set v = 0 where id = 5; update fewer set v = 7 where id = 98")
    run = project.dbt("run", "--select", "joined", "slow")
    assert all("only the rows" in run.results[name].message for name in ("joined", "slow"))
    assert engine.query("select v from joined where id = 5") == [(5,)]

    for key in (97, 98):
        engine.query(f"update many set v = 7 where id = {key}")
        run = project.dbt("run")
    for name in ("few", "top", "top_too"):
        assert "looking for changes costs too much" in run.results[name].message
        assert "hash(" not in " ".join(run.sql(name))
    assert (project.rows("few"), project.rows("top")) == ([(7, 7), (97, 7), (98, 7)], [(95, 95), (96, 96)])
    assert engine.query("select count(distinct v) from slow where id in (7, 98)") == [(1,)]
