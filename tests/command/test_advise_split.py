"""A split gives the plain query's rows and types, and each of its parts is confined as its proof says. No dbt is run.

IDEM_ADVISE_QUERIES sets how many random queries, and `--seed` the first.
"""

import os
import random
import re
import subprocess
import sys
from collections import Counter

import duckdb
import pytest

from support import ROOT
from support.engines import OFFLINE
from support.proofs import is_always_partial, is_reached, proof_of, reached
from support.random_queries import TABLES, change_a_row, difference, fill, random_rows, runnable_query

NAMES = {name: name for name in TABLES}
# For each part of the split, the column that it can be sliced by, or None if it can only be kept by key.
SHAPES = {
    "select id, sum(amount) as total from {lines} group by 1 order by 2 desc, 1 limit 3": [None],
    "select customer, sum(amount) as spent from {orders} group by 1 order by 2 desc, 1 limit 3": ["id"],
    "select customer, sum(amount) / sum(sum(amount)) over () as Share from {orders} group by all": ["id"],
    "select customer, median(amount), rank() over (order by median(amount)) from {orders} group by 1": [None],
    "select customer, current_date > max(day) as is_past from {orders} group by 1": ["id"],
    "select count(*), sum(amount), min(day), max(paid), avg(amount), count(distinct payer) from {orders}": ["id"],
    "select avg(amount * 0.1) filter (payer > 2), count(distinct payer) filter (amount > 1) from {orders}": ["id"],
    "select count(*) as n, sum(amount) as total, bool_or(payer > 1) as paid from {orders} where id > 99": ["id"],
    "select count_if(payer > 1) as n from {orders} where id > 99": ["id"],
    "select segment, count(*) as n from {customers} group by 1": ["id"],
    "select payer, customer, grouping(payer) as g, count(distinct payer) as n from {orders} group by cube (1, 2)": [
        "id"
    ],
    "with paid as (select amount from {orders} where payer > 1) select sum(amount) as total from paid": ["id"],
    "select sum(amount) as total from {orders} union all select count(*) from {lines}": ["id", "id"],
    "select id from {orders} where payer > 0 and amount > (select avg(amount) from {lines})": [None, "id"],
    "with spent as (select customer, sum(amount * 1e0) as total from {orders} group by 1)"
    " select customer from spent where total = (select max(total) from spent)": ["id"],
}
LEFT_ALONE = [
    "select cast(max(amount, 2) as text) as greatest_two from {orders}",
    "select median(amount) as middle from {orders}",
    "select id from {orders} order by amount, id limit 3",
    "select customer, count(*) as n from {orders} group by 1 limit 3",
    "select customer, row_number() over () as n from {orders} group by 1",
    "select list(n) as sizes from (select customer, count(*) as n from {orders} group by 1)",
    "select customer, sum(amount) + random() as n from {orders} group by 1",
    "select sum(amount) as amount from {orders} having amount > 3",
    "select count(*) as n from {customers} where segment != '_idem_part_1'",
]


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config=OFFLINE | {"threads": 1}) as database:
        yield database


def on_tables(split, sql, way=None):
    """Each value of the sliced column is a slice of its own here."""
    sql = re.sub(r"(_idem_\d+)\._idem_table", lambda found: split["tables"][found[1]], sql)
    value = way["slice"]["value"] if way and way["slice"] else "cast(0 as bigint)"
    return sql.replace("_idem_slice_of_row", value).replace("_idem_in_slices", "true")


def check_split(rng, database, sql, split):
    """Returns how many rows of its parts changed."""
    tables, ways = random_rows(rng), [rng.choice(part["ways"]) for part in split["parts"]]

    def parts_now():
        for name, rows in tables.items():
            fill(database, name, rows)
        for number, (part, way) in enumerate(zip(split["parts"], ways, strict=True), 1):
            database.execute(f"create or replace table _idem_part_{number} as {on_tables(split, part['sql'], way)}")
        plain, finish = database.sql(sql.format(**NAMES)), database.sql(on_tables(split, split["finish"]))
        assert finish.types == plain.types
        assert Counter(finish.fetchall()) == Counter(plain.fetchall()), f"{sql}\n{split['finish']}"
        stored = [database.table(f"_idem_part_{number + 1}") for number in range(len(ways))]
        return [(table.columns, table.fetchall()) for table in stored]

    parts, count = parts_now(), 0
    for _ in range(3):
        before, earlier = {name: list(rows) for name, rows in tables.items()}, parts
        for name in rng.sample(sorted(TABLES), rng.randint(1, 3)):
            change_a_row(rng, name, tables[name])
        parts = parts_now()
        for way, (columns, old), (_, new) in zip(ways, earlier, parts, strict=True):
            altered = [dict(zip(columns, row, strict=True)) for row in difference(old, new)]
            routes = reached(database, way, before, tables) if altered else []
            routes = [(route | {"by": ["_idem_slice"]} if way["slice"] else route, rows) for route, rows in routes]
            assert all(is_reached(row, routes) for row in altered), f"{sql}\n{routes}\n{altered}"
            count += len(altered)
    return count


@pytest.mark.parametrize(("sql", "slices"), SHAPES.items())
def test_each_kind_of_query_is_split(sql, slices, database):
    split = proof_of(sql, TABLES)["split"]
    assert [(part["ways"][0]["slice"] or {}).get("column") for part in split["parts"]] == slices
    assert not split["finish_reads"]
    check_split(random.Random(0), database, sql, split)


@pytest.mark.parametrize("sql", LEFT_ALONE)
def test_what_cannot_be_split_exactly_or_to_any_gain_is_left_alone(sql):
    assert proof_of(sql, TABLES)["split"] is None


def test_distinct_texts_are_counted_as_the_plain_query_counts_them_under_a_collation(database):
    database.execute("create or replace table names (id int, name text collate nocase)")
    database.execute("insert into names values (1, 'a'), (1, 'A')")
    sql = "select count(distinct name) as n from {names}"
    split = proof_of(sql, {"names": {"id": "int", "name": "text"}})["split"]
    (part,) = split["parts"]
    database.execute(f"create or replace table _idem_part_1 as {on_tables(split, part['sql'], part['ways'][0])}")
    assert database.sql(split["finish"]).fetchall() == database.sql(sql.format(names="names")).fetchall()


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("bigquery", "select max(amount having max day) as last from {orders}"),
        ("spark", "select avg(amount * 1.5) as mean from {orders}"),
        ("spark", "select count(*) as n from {orders} where log10(amount) > 1"),
    ],
)
def test_what_a_warehouse_could_not_combine_or_would_get_in_other_words_is_left_alone(dialect, sql):
    assert proof_of(sql, TABLES, dialect=dialect)["split"] is None
    assert proof_of("select avg(amount) as mean from {orders}", TABLES, dialect=dialect)["split"]


def test_the_analyser_needs_no_duckdb_for_another_warehouse():
    code = "import sys; sys.modules['duckdb'] = None; import dbt_idem.analyser.proof"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "src", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_random_splits_equal_their_queries(request, database):
    first, count = request.config.getoption("seed"), int(os.environ.get("IDEM_ADVISE_QUERIES", 8))
    tally = Counter()
    for seed in range(first, first + count):
        rng = random.Random(seed)
        sql = runnable_query(rng, database).sql
        proof = proof_of(sql, TABLES)
        tally.update(confined=is_always_partial(proof | {"split": None}), with_splits=is_always_partial(proof))
        if proof["split"]:
            tally.update(split=1, changed_rows=check_split(rng, database, sql, proof["split"]))
    print(f"\n{dict(tally)}")
    assert tally["changed_rows"] > count / 4, "too little was split for this test to mean much"
