"""Queries that no key confines are split, and equal a rebuild whatever happens to their parents and side tables."""

import re
from collections import Counter

import pytest
import yaml

from dbt_idem.analyser import proof

PART = {"idem_recompute": "part"}
# Ids on both sides of zero, where division rounds the other way, and days that have no number.
ROWS = {
    "duckdb": """
        select i - 40 as id, i % 9 as customer_id, cast(i * 1.25 as decimal(9, 2)) as amount,
            date '2024-01-01' + i::int as day
        from range(100) as ids (i) union all values (null, null, 7, null), (70, 1, 3, date 'infinity')""",
    "bigquery": """
        select i - 40 as id, mod(i, 9) as customer_id, cast(i * 1.25 as numeric) as amount,
            date_add(date '2024-01-01', interval div(i, 10) day) as day
        from unnest(generate_array(0, 99)) as i union all select null, null, 7, null""",
    "delta": """
        select id - 40 as id, id % 9 as customer_id, cast(id * 1.25 as decimal(9, 2)) as amount,
            date '2024-01-01' + int(id / 25) as day
        from range(0, 100, 1, 1) union all select null, null, cast(7 as decimal(9, 2)), null""",
}
# Nothing tells dbt how these are laid out.
LAYOUTS = {
    "duckdb": {"orders": "", "events": "", "visits": ""},
    "bigquery": {"orders": "cluster by id", "events": "", "visits": "partition by day"},
    "delta": {"orders": "using delta", "events": "using delta", "visits": "using delta partitioned by (day)"},
}
SOURCES = [{"name": "orders"}, {"name": "events", "config": {"event_time": "day"}}, {"name": "visits"}]
MODELS = {
    "top": "select customer_id, sum(amount) as Spent, count(*) from {orders} group by 1 order by 2 desc, 1 limit 3",
    "total": "select count(*) as n, sum(id) as ids, min(amount) as least, avg(amount) as mean, "
    "count(distinct customer_id) as customers from {orders}",
    "by_day": "select max(amount) as most, count(*) filter (where customer_id = 1) as n from {events}",
    "ages": "select customer_id, max(day) < current_date as is_past from {orders} group by 1",
    "joint": "select 'o' as kind, sum(amount) as total from {orders} union all select 'e', max(amount) from {events}",
}
# What BigQuery and Spark both take. A capital and a NULL must survive, and each average has a type of its own.
PORTABLE = {
    "top": "select customer_id, sum(amount) as Spent, count(*) / sum(count(*)) over () as share from {visits} "
    "group by 1 order by 2 desc, 1 limit 3",
    "total": "select count(*) as n, sum(amount) as total, min(amount) as least, avg(id) as mean, "
    "count(distinct customer_id) as customers from {orders}",
    "joint": "select 'o' as kind, sum(amount) as total from {orders} union all select 'v', max(amount) from {visits}",
    "ages": "select day, max(day) < current_date as is_past, avg(ifnull(id, 0) / 4) as mean from {visits} group by 1",
}
CHANGES = """
delete from {{{0}}} where id in (-40, 59) or id is null;
update {{{0}}} set amount = amount + 900, customer_id = 4 where id in (-14, 0, 70);
insert into {{{0}}} values (400, 11, 5000, date '2030-01-01')
"""


class Shop:
    def __init__(self, project, models):
        self.project, self.engine, self.models = project, project.engine, {}
        self.tables = {each["name"]: self.engine.relation(each["name"]) for each in SOURCES}
        raw = {"name": "main", "schema": self.engine.schema, "tables": SOURCES}
        project.write({"models/raw.yml": yaml.safe_dump({"sources": [raw]})})
        self.checker = None
        if self.engine.name == "bigquery":
            from support.sqlcheck import Checker

            self.checker = Checker()
        self.write(**models)
        for name, layout in self.engine.in_dialect(LAYOUTS).items():
            self.change(f"create table {{{name}}} {layout} as {self.engine.in_dialect(ROWS)}")

    def write(self, materialized="recompute_changed", **models):
        self.models |= models
        calls = {name: f"{{{{ source('main', '{name}') }}}}" for name in self.tables}
        config = f"{{{{ config(materialized='{materialized}', meta={{'max_delete_ratio': 1}}) }}}}\n"
        self.project.write({f"models/{name}.sql": config + sql.format(**calls) for name, sql in models.items()})

    def change(self, sql):
        with self.engine.session() as query:
            for statement in sql.format(**self.tables).split(";"):
                query(statement)
                if self.checker:
                    self.checker.check(statement)  # only so that it learns of the table

    def run(self, vars=PART, is_faulty=False):
        """Checks every model against its plain query, and gives their result lines."""
        self.invocation = self.project.dbt("run", vars=vars)
        results = self.invocation.results
        findings = [each for sql in self.invocation.sql() if self.checker for each in self.checker.check(sql)]
        assert not findings or is_faulty, findings[0]
        with self.engine.session():
            for name, sql in self.models.items():
                stored, plain = f"select * from {self.engine.relation(name)}", sql.format(**self.tables)
                assert self.result(stored) == self.result(plain), results[name].message
        self.recomputed = {name: results[name].adapter_response.get("recomputed") for name in self.models}
        return {name: results[name].message for name in self.models}

    def result(self, sql):
        """The rows, and the names and types of the columns, by the engine itself."""
        if self.engine.name == "bigquery":
            rows = self.engine.client.query_and_wait(sql)
            return Counter(map(tuple, rows)), [(field.name, field.field_type) for field in rows.schema]
        query = self.engine.spark if self.engine.name == "delta" else self.engine.query
        describe = "describe query" if self.engine.name == "delta" else "describe"
        # A lake would round a HUGEINT, so idem stores a decimal there.
        stored = {"HUGEINT": "DECIMAL(38,0)"} if self.engine.name == "lake" else {}
        return Counter(query(sql)), [(name, stored.get(kind, kind)) for name, kind, *_ in query(f"{describe} {sql}")]

    def parts(self):
        return [name for name in self.engine.tables(f"{self.engine.schema}__idem") if "__part_" in name]


@pytest.mark.engines("duckdb", "lake", slow=("lake",))
def test_a_split_follows_its_parents(project):
    shop = Shop(project, MODELS)
    shop.run()
    assert shop.parts() == sorted([*(f"{name}__part_1" for name in MODELS), "joint__part_2"])

    shop.change(CHANGES.format("orders"))
    lines = shop.run()
    assert shop.recomputed == dict.fromkeys(MODELS, "part") | {"by_day": "nothing"}
    assert "only the rows that follow changes in orders by customer_id, and the finish" in lines["top"]
    assert "only the changed slices of orders by id, and the finish" in lines["total"]

    shop.change(CHANGES.format("events"))
    lines = shop.run()
    assert "only the changed slices of events by day" in lines["by_day"]
    assert "recomputed only the finish of its query" in lines["ages"]
    assert shop.recomputed["top"] == "nothing"

    shop.change("delete from {orders} where id < 400; update {orders} set amount = null")
    shop.run()
    shop.change("delete from {orders} where id = 400")
    shop.run()
    assert shop.recomputed["total"] == "part"
    assert project.rows("total") == [(0, None, None, None, 0)]


@pytest.mark.engines("bigquery", "delta", slow=("bigquery",))
def test_a_warehouse_recomputes_the_slices_that_it_can_skip_to(project, engine):
    shop = Shop(project, PORTABLE)
    assert not [line for line in shop.run().values() if "not split" in line]
    assert shop.parts() == sorted([*(f"{name}__part_1" for name in PORTABLE), "joint__part_2"])

    shop.change(CHANGES.format("visits"))
    lines = shop.run()
    assert shop.recomputed == dict.fromkeys(PORTABLE, "part") | {"total": "nothing"}
    assert "only the changed slices of visits by day, and the finish" in lines["top"]
    assert ".day < '2030-01-0" in "".join(shop.invocation.sql("top"))

    edited = engine.relation("joint__part_1", f"{engine.schema}__idem")
    shop.change(f"{CHANGES.format('orders')}; update {edited} set _idem_slice = 77 where _idem_slice = 1")
    shop.write(top="select customer_id, sum(amount) as spent from {visits} group by 1 limit 99")
    lines = shop.run()
    assert "only the changed slices of orders by id, and the finish" in lines["total"]
    assert "recomputed only the finish of its query" in lines["ages"]
    assert "a side table of its split was lost or changed" in lines["joint"]
    assert "top__part_1" not in shop.parts()


@pytest.mark.slow
@pytest.mark.engines("bigquery", "delta")
def test_sql_that_the_warehouse_refuses_is_not_used(project, monkeypatch):
    split_of = proof.split_of

    def faulty(*arguments, **options):
        split = split_of(*arguments, **options)
        (part,) = split["parts"]
        return split | {
            "parts": [part | {"sql": part["sql"].replace("MIN(", "MIN(lost + ")}],
            "finish": split["finish"].replace("MAX(", "NO_SUCH_FUNCTION("),
        }

    monkeypatch.setattr(proof, "split_of", faulty)
    shop = Shop(project, {f"by_{call}": f"select {call}(amount) as n from {{orders}}" for call in ("min", "max")})
    for line in shop.run(is_faulty=True).values():
        assert "cannot run or store its split" in line
    assert shop.parts() == []


@pytest.mark.slow
@pytest.mark.engines("bigquery")
def test_bigquery_keeps_no_part_that_would_not_pay_or_would_show_protected_values(project):
    sql = "select sum(amount) as total from {%s}"
    shop = Shop(project, {"flat": sql % "events", "guarded": sql % "visits"})
    shop.change("insert into {events} select i, 1, 1, null from unnest(generate_array(100, 50100)) as i")
    assert "is not partitioned or clustered by a column that would confine" in shop.run(vars=None)["flat"]
    shop.run()
    assert shop.parts() == ["flat__part_1", "guarded__part_1"]
    shop.change("create row access policy p on {visits} grant to ('allUsers') filter using (true)")
    shop.change(CHANGES.format("visits"))
    assert "side tables would not protect the values of visits" in shop.run()["guarded"]
    assert shop.parts() == ["flat__part_1"]


@pytest.mark.slow
@pytest.mark.engines("bigquery")
def test_bytes_decide_where_they_are_billed(project, monkeypatch):
    """The emulator bills nothing, so each model's plain query and its later slices are given a price."""
    from dbt.adapters.bigquery.connections import BigQueryConnectionManager

    prices = {"kept__idem_stage_plain": 10**12, "cheap__idem_stage_plain": 10**8, "dear__idem_stage_plain": 10**10}
    execute = BigQueryConnectionManager.execute

    def billed(self, sql, *arguments, **options):
        response, table = execute(self, sql, *arguments, **options)
        response.bytes_billed = next(
            (price for name, price in prices.items() if re.search(f"create table .*{name}", sql)), 1
        )
        return response, table

    monkeypatch.setattr(BigQueryConnectionManager, "execute", billed)
    shop = Shop(project, dict.fromkeys(("kept", "cheap", "dear"), "select sum(amount) as total from {visits}"))
    shop.change("insert into {visits} select i, 1, 1, date '2023-12-01' from unnest(generate_array(100, 50100)) as i")
    assert "not split, because it would bill too much" in shop.run(vars=None)["cheap"]
    prices["dear__idem_stage_part"] = 2 * 10**10
    for number in range(3):
        assert shop.parts() == ["dear__part_1", "kept__part_1"]
        shop.change(f"delete from {{visits}} where id = {number}")
        lines = shop.run(vars=None)
    assert "its last two runs cost more than a rebuild" in lines["dear"]
    assert (shop.parts(), shop.recomputed["kept"]) == (["kept__part_1"], "part")


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake")
def test_side_tables_are_made_again_when_lost_and_go_when_unused(project):
    shop = Shop(project, {name: MODELS[name] for name in ("top", "total", "joint")})
    shop.run()
    top, total = (project.engine.relation(f"{name}__part_1", "main__idem") for name in ("top", "total"))
    shop.change(f"drop table {top}; update {total} set customer_id = 77")
    shop.change(CHANGES.format("orders"))
    lines = shop.run()
    assert all("a side table of its split was lost or changed" in lines[name] for name in ("top", "total"))
    assert shop.recomputed["joint"] == "part"

    shop.write(top="select customer_id, sum(amount) as spent from {orders} group by 1")
    shop.write(joint="select max(amount) as most from {orders} where customer_id = 2")
    shop.write("replace", total=MODELS["total"])
    shop.run()
    assert shop.parts() == ["joint__part_1"]
    shop.change("delete from {orders} where id > 30")
    assert "recomputed everything" in shop.run(vars={"idem_recompute": "everything"})["joint"]
    assert shop.parts() == []

    # Nobody asks for a split now, and so few rows do not pay for one.
    shop.change("delete from {orders} where id > 20")
    assert "a change in orders can reach any row" in shop.run(vars=None)["joint"]
    assert shop.parts() == []


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_top_n_by_a_cast_keeps_rows_that_come_after_its_bound_is_known(project):
    sql = "select day, cast(count(*) as int) as n from {orders} group by 1 order by n desc, day limit 3"
    shop = Shop(project, {"busiest": sql})
    shop.run()
    shop.change("insert into {orders} select 500 + i, 1, 1, null from range(3) as ids (i)")
    shop.run()
    assert shop.recomputed == {"busiest": "part"}


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_many_keys_are_read_a_cluster_at_a_time(project):
    shop = Shop(
        project, {"largest": "select id, sum(amount) as total from {orders} group by 1 order by 2, 1 limit 900"}
    )
    shop.change("insert into {orders} select i, 1, i, null from range(100, 9000) as ids (i)")
    shop.run()
    shop.change("update {orders} set amount = -amount where id < 200 or id > 8800 or id is null")
    shop.run()
    sent = (project.folder / "target/run/consumer/models/largest.sql").read_text(encoding="utf-8")
    assert all(f'where "id" {test}' in sent for test in ("between -39 and 199", "between 8801 and 8999", "is null"))


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_subquery_is_narrowed_to_the_changed_slices_only_where_its_rows_belong_to_them(project):
    counted = "select count(*) as n from {orders} where %s in (select %s from {events} where amount > 40)"
    shop = Shop(project, {"own": counted % ("id", "id"), "other": counted % ("customer_id", "id // 9")})
    shop.run()
    for table in ("orders", "events"):
        shop.change(CHANGES.format(table))
        shop.run()
        assert shop.recomputed == {"own": "part", "other": "part"}
        assert {
            name for name in shop.models if '"events" where "id" between' in "".join(shop.invocation.sql(name))
        } == {"own"}


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_a_restored_split_catches_up(project):
    shop = Shop(project, {"total": MODELS["total"]})
    shop.run()
    first = project.rows("total")
    shop.change(CHANGES.format("orders"))
    shop.run()
    assert project.operation("restore", model="total", version=1).success
    assert project.rows("total") == first
    shop.run()
    shop.change("delete from {orders} where id = 3")
    shop.run()
    assert shop.recomputed == {"total": "part"}


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_split_that_differs_from_the_plain_query_is_not_used(project, monkeypatch):
    """The analyser is given faults. The one in `late` shows only once there are rows."""
    faults = {"LIMIT 3": "LIMIT 2", "MIN(_idem_from": "MAX(_idem_from", "AS BIGINT)": "AS INT)", " + 0.5": " + 0.50001"}
    split_of = proof.split_of

    def faulty(*arguments, **options):
        split = split_of(*arguments, **options)
        right = next(text for text in faults if text in split["finish"])
        return split | {"finish": split["finish"].replace(right, faults[right])}

    monkeypatch.setattr(proof, "split_of", faulty)
    models = {
        "top": MODELS["top"],
        "late": "select min(amount) as least from {orders} where amount > 800",
        "typed": "select count(*) as n from {orders}",
        "rounded": "select sum(cast(amount as double)) / 1000 + 0.5 as n from {orders}",
    }
    shop = Shop(project, models)
    lines = shop.run()
    assert "not split, because its split gave other columns than the plain query" in lines["typed"]
    assert shop.parts() == ["late__part_1"]
    shop.change(CHANGES.format("orders"))
    assert all("not split, because its split gave other" in line for line in shop.run().values())
    assert shop.parts() == []


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_a_split_that_cannot_pay_is_not_kept(project):
    models = {
        "pairs": "select median(a.amount + b.amount) as middle from {orders} a join {events} b using (customer_id)",
        "many": "select cast(amount as int) as size, count(*) as n from {orders} group by 1",
    }
    shop = Shop(project, models)
    shop.change("insert into {orders} select i, i % 9, i, null from range(100, 50100) as ids (i)")
    lines = shop.run(vars=None)
    assert "not split, because" in lines["pairs"]
    assert "its groups are small enough" in lines["many"]
    assert shop.parts() == []
