"""What the Delta benchmark loads, and with what."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.bench_cases import BUILT_IN_WINDOW
from benchmarks.bench_data import DAYS
from benchmarks.scratch import config

COLUMNS = "id, day, happened_at, customer_id, quantity, amount, distance, is_paid, reference, category, city, note"
# The shape of bench_data's rows. Each also knows in which delivery it changes, and in which it goes.
ROWS = """
select
    id,
    date '2025-01-01' + int(id div {per_day}) as day,
    timestamp(day) + make_dt_interval(0, 0, 0, pmod(hash(id, 1), 86400)) as happened_at,
    pmod(hash(id, 2), 500000) as customer_id,
    pmod(hash(id, 3), 20) as quantity,
    cast(pmod(hash(id, 4), 100000) / 100 as decimal(12, 2)) as amount,
    pmod(hash(id, 5), 1000000) / 7 as distance,
    pmod(hash(id, 6), 2) = 0 as is_paid,
    md5(string(id)) as reference,
    'category ' || pmod(hash(id, 7), 12) as category,
    'city number ' || pmod(hash(id, 8), 3000) as city,
    'note ' || pmod(hash(id, 9), 1000000) as note,
    pmod(hash(id, 10), 100) + 1 as changes_in,
    pmod(hash(id, 11), 1000) + 1 as goes_in
from range(0, {size}, 1, 8)
"""


def deliveries(size: int, count: int) -> Iterator[str]:
    """Statements that make deliveries 0 to `count`. Each changes another 1% of the rows, all over the table."""
    yield "create schema data"
    yield f"create table data.base using delta as {ROWS.format(per_day=size // DAYS + 1, size=size)}"
    for number in range(count + 1):
        columns = COLUMNS.replace("quantity", f"quantity + int(changes_in <= {number}) as quantity")
        rows = f"select {columns} from data.base"
        yield f"create view data.everything_{number} as {rows}"
        yield f"create view data.remaining_{number} as {rows} where goes_in > {number}"
        if number:
            yield f"create table data.changed_{number} using delta as {rows} where changes_in = {number}"
        else:
            yield f"create view data.changed_0 as {rows}"


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    sql: str
    is_live: str = "true"
    is_snapshot: bool = False

    def file(self) -> tuple[str, str]:
        if self.is_snapshot:
            return f"snapshots/{self.name}.sql", f"{{% snapshot {self.name} %}}{self.sql}\n{{% endsnapshot %}}"
        return f"models/{self.name}.sql", self.sql


@dataclass(frozen=True)
class Case:
    key: str
    title: str
    idem: Model
    beside: list[Model]  # the target for bytes applies to the first

    def models(self) -> list[Model]:
        return [self.idem, *self.beside]


def reading(delivery: str, **settings: object) -> str:
    source = f"data.{delivery}_{{{{ env_var('BENCH_DELIVERY') }}}}"
    return config(file_format="delta", **settings) + f"select * from {source}"


def incremental(strategy: str, delivery: str, **settings: object) -> str:
    return reading(delivery, materialized="incremental", incremental_strategy=strategy, **settings)


WITH_VECTORS = {"delta.enableDeletionVectors": "true"}
LOOKBACK = reading(
    "everything",
    materialized="lookback_delete_insert",
    event_time="day",
    partition_by="day",
    meta={"lookback_days": 30},
)
OVERWRITE = incremental("insert_overwrite", "everything", partition_by="day")
SNAPSHOT = reading("remaining", unique_key="id", strategy="check", check_cols="all", hard_deletes="invalidate")
CASES = [
    Case(
        "upsert",
        "upsert of a scattered 1% of the keys",
        Model("upsert", "merge_upsert", reading("changed", materialized="merge_upsert", unique_key="id")),
        [
            Model("upsert_merge", "merge", incremental("merge", "changed", unique_key="id")),
            Model(
                "upsert_vectors",
                "merge, with deletion vectors",
                incremental("merge", "changed", unique_key="id", tblproperties=WITH_VECTORS),
            ),
        ],
    ),
    Case(
        "lookback",
        "30-day lookback, 1% changed",
        Model("lookback", "lookback_delete_insert", LOOKBACK + " where {{ idem.window('day') }}"),
        [Model("lookback_overwrite", "insert_overwrite", OVERWRITE + BUILT_IN_WINDOW.replace("DAYS", "30"))],
    ),
    Case(
        "sync",
        "soft-delete sync, 1% changed, 0.1% gone",
        Model(
            "sync",
            "soft_delete_sync",
            reading("remaining", materialized="soft_delete_sync", unique_key="id"),
            "not is_deleted",
        ),
        [Model("sync_snapshot", "snapshot", SNAPSHOT, "dbt_valid_to is null", is_snapshot=True)],
    ),
]
