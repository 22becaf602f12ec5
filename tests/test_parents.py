"""Followers of real sources, seeds and snapshots."""

import pytest

from support.literals import day

SOURCES = """
sources:
  - name: shop
    schema: main
    tables: [{name: orders}, {name: clicks, config: {meta: {external_location: "read_csv('%s')"}}}]
"""
DAILY = """
{{ config(materialized='lookback_delete_insert', event_time='d', meta={'follows': [%s]}) }}
select d, sum(v) as v from %s where {{ idem.window('d') }} group by d
"""
FILES = {
    "seeds/names.csv": "id,name\n1,Ann\n2,Bo\n",
    "snapshots/kept.sql": "{% snapshot kept %}{{ config(unique_key='id', strategy='check', check_cols='all') }}"
    "select * from {{ source('shop', 'orders') }}{% endsnapshot %}",
    "models/staged.sql": "select * from {{ source('shop', 'orders') }}",
    "models/spent.sql": "{{ config(materialized='recompute_changed') }} select name, sum(v) as v "
    "from {{ ref('staged') }} join {{ ref('names') }} using (id) group by name",
    "models/versions.sql": "{{ config(materialized='recompute_changed') }} "
    "select id, count(*) as n from {{ ref('kept') }} group by id",
    "models/daily.sql": DAILY % ("{'source': ['shop', 'orders'], 'by': 'd'}", "{{ ref('staged') }}"),
    "models/clicked.sql": DAILY % ("{'source': ['shop', 'clicks'], 'by': 'd'}", "{{ source('shop', 'clicks') }}"),
}


@pytest.mark.engines("duckdb", "lake", slow=["lake"])
def test_each_kind_of_parent_is_followed(project, engine):
    def build():
        invocation = project.dbt("build")
        assert not invocation.warnings()
        return [invocation.results[name].adapter_response["recomputed"] for name in ("spent", "versions")]

    orders, clicks = engine.relation("orders"), project.folder / "clicks.csv"
    engine.query(
        f"create table {orders} as from (values (1, date '{day(-400)}', 1), (2, date '{day(-300)}', 1)) t (id, d, v)"
    )
    project.write(
        FILES | {"models/sources.yml": SOURCES % clicks, "clicks.csv": f"d,v\n{day(-400)},1\n{day(-300)},1\n"}
    )
    assert build() == ["everything", "everything"]
    assert build() == ["nothing", "nothing"]

    engine.query(f"update {orders} set v = 5 where id = 1")
    project.write({"seeds/names.csv": "id,name\n1,Ann\n2,Bob\n", "clicks.csv": f"d,v\n{day(-400)},7\n{day(-300)},1\n"})
    assert build() == ["part", "part"]
    assert project.rows("spent") == [("Ann", 5), ("Bob", 1)]
    assert project.rows("versions") == [(1, 2), (2, 1)]
    assert project.rows("daily") == [(day(-400), 5), (day(-300), 1)]
    assert project.rows("clicked") == [(day(-400), 7), (day(-300), 1)]

    project.write({"models/daily.sql": DAILY % ("'orders'", "{{ ref('staged') }}")})
    assert "{'source': ['shop', 'orders']}" in project.attempt("run", "--select", "daily").output()
