"""The generated tables that the benchmark loads from."""

from math import log
from pathlib import Path

import duckdb

from benchmarks.scratch import OFFLINE

DAYS = 365
# The shares of all customers that a delivery can touch, in percent, by the name of that delivery.
SHARES = {"customers_0_1": 0.1, "customers_1": 1, "customers_10": 10, "customers_50": 50}
# Twelve columns, four of them strings. Ids rise with time, as in most tables that are loaded incrementally.
ROWS = """
select
    id,
    date '2025-01-01' + (id // {per_day})::int as day,
    day + to_seconds(hash(id, 1) % 86400) as happened_at,
    (hash(id, 2) % {customers})::int as customer_id,
    (hash(id, 3) % 20)::int + {bump} as quantity,
    ((hash(id, 4) % 100000) / 100)::decimal(12, 2) as amount,
    (hash(id, 5) % 1000000) / 7 as distance,
    hash(id, 6) % 2 = 0 as is_paid,
    md5(id::text) as reference,
    'category ' || hash(id, 7) % 12 as category,
    'city number ' || hash(id, 8) % 3000 as city,
    'note ' || (hash(id, 9) % 1000000 + {bump}) as note
from range({first}, {end}) as ids (id)
where {keep}
"""
ONE_IN_100 = "(hash(id, 10) % 100 = 0)::int"


def generate(path: Path, size: int, wanted: set[str]) -> None:
    """The wanted tables: `size` rows in `base`, and deliveries to load on top of it. Each has a small `_sample`."""
    per_day, batch, customers = size // DAYS + 1, size // 100, size // 20

    def rows(first: int, end: int, bump: str = "0", keep: str = "true") -> str:
        return ROWS.format(per_day=per_day, customers=customers, first=first, end=end, bump=bump, keep=keep)

    half_new = rows(size, size + batch // 2)
    wide = ", ".join(f"(hash(id, {n}) % 1000){'::text' if n % 3 == 0 else '::int'} as c{n}" for n in range(499))
    tables = {
        "base": rows(0, size),
        "last_tenth": rows(size - size // 10, size),
        "recent": f"{rows(size - batch // 2, size, '1')} union all {half_new}",
        "scattered": f"{rows(0, size, '1', 'id % 200 = 0')} union all {half_new}",
        "last_tenth_changed": rows(size - size // 10, size, ONE_IN_100),
        "changed": rows(0, size, ONE_IN_100),
        "changed_and_gone": rows(0, size, ONE_IN_100, "hash(id, 11) % 1000 != 0"),
        "appended": rows(size - 1, size + batch),
        "correction": rows(per_day * (DAYS - 300), per_day * (DAYS - 300) + 1, "1"),
        "one_order": rows(0, 1, "100"),
        # One order changes for each of about 1,000 customers in 500,000.
        "few_customers": rows(0, size, "100", "id % 10000 = 0"),
        # Orders fall on customers at random, so n of them touch a share of 1 - exp(-n / customers).
        **{
            name: rows(size - max(1, round(-log(1 - percent / 100) * customers)), size, "100")
            for name, percent in SHARES.items()
        },
        "wide": f"select id, {wide} from range({batch}) as ids (id)",
        "wide_changed": f"select * replace (c1 + {ONE_IN_100} as c1) from wide",
    }
    with duckdb.connect(path, config=OFFLINE) as connection:
        for name, query in ((name, query) for name, query in tables.items() if name in wanted):
            connection.execute(f"create table {name} as {query}")
            connection.execute(f"create table {name}_sample as select * from {name} order by id desc limit 1000")
