"""What the benchmark loads, and with what."""

from dataclasses import dataclass, field, replace

from benchmarks.bench_data import SHARES
from benchmarks.scratch import config

# The delivery to read is named by an environment variable, since a change of vars would make dbt parse again.
DELIVERY = "{{ env_var('BENCH_DELIVERY') }}"
SOURCE = f"data.main.{DELIVERY}"
EVERYTHING = f"select * from {SOURCE}"
# Followed by the number of days. Like idem.window, it gives DuckDB a literal.
BUILT_IN_WINDOW = """
{% if is_incremental() %}
where day >= '{{ run_query("select max(day) - DAYS from " ~ this)[0][0] }}'
{% endif %}
"""
GOLD = """
select day, category, count(*) as sales, sum(quantity) as quantity, sum(amount) as amount,
    count(distinct customer_id) as customers, median(amount) as median_amount
from {{ ref('silver') }} WINDOW group by day, category
"""


@dataclass(frozen=True)
class Contender:
    name: str
    sql: str
    live_rows: str = "select * from measured"
    others: tuple[tuple[str, str], ...] = ()  # models by name, loaded in the same invocation but not timed
    is_snapshot: bool = False
    tested_columns: str = ""  # YAML for the model's `columns`
    # Tables that a loader fills, outside dbt: each with its name, its first rows and the statement that changes it.
    sources: tuple[tuple[str, str, str], ...] = ()
    on_lake: bool = False


@dataclass(frozen=True)
class Case:
    key: str
    title: str
    idem: Contender
    delivery: str
    beside: list[Contender] = field(default_factory=list)  # the ratio is to the first, or to the fastest
    target: float | None = None
    to_fastest: bool = False
    start: str = "base"
    copies: int = 1
    memory_limit: str | None = None  # for idem alone


def idem(pattern: str, sql: str = EVERYTHING, **settings: object) -> Contender:
    top = {name: settings.pop(name) for name in ("unique_key", "event_time") if name in settings}
    return Contender(pattern, config(materialized=pattern, **top, meta=settings) + sql)


def incremental(strategy: str, key: str = "id", sql: str = EVERYTHING) -> Contender:
    return Contender(strategy, config(materialized="incremental", incremental_strategy=strategy, unique_key=key) + sql)


def lookback(days: int, **settings: object) -> Contender:
    sql = EVERYTHING + " where {{ idem.window('day') }}"
    return idem("lookback_delete_insert", sql, event_time="day", lookback_days=days, **settings)


CATEGORIES = [f"category {number}" for number in range(12)]
UPSERT = idem("merge_upsert", unique_key="id")
AUDITED = replace(
    idem("merge_upsert", unique_key="id", audit=True),
    tested_columns=f"""[
        {{name: id, data_tests: [unique]}},
        {{name: amount, data_tests: [not_null]}},
        {{name: category, data_tests: [accepted_values: {{arguments: {{values: {CATEGORIES}}}}}]}}
    ]""",
)
WATERMARK = idem("watermark_insert", EVERYTHING + " where {{ idem.window('id') }}", watermark="id")
SOFT_SYNC = replace(
    idem("soft_delete_sync", unique_key="id"),
    live_rows="select * exclude (is_deleted, deleted_at) from measured where not is_deleted",
)
HISTORY = replace(
    idem("scd2_history", unique_key="id"),
    live_rows="select * exclude (valid_from, valid_to) from measured where valid_to is null",
)
UPSERTS = [incremental("merge"), incremental("delete+insert")]
BY_DAY = incremental("delete+insert", "day", EVERYTHING + BUILT_IN_WINDOW.replace("DAYS", "30"))
TABLE = Contender("table", config(materialized="table") + EVERYTHING)
SNAPSHOT = Contender(
    "snapshot",
    config(unique_key="id", strategy="check", check_cols="all", hard_deletes="invalidate") + EVERYTHING,
    "select columns(lambda name: name not like 'dbt_%') from measured where dbt_valid_to is null",
    is_snapshot=True,
)
SILVER = idem("merge_upsert", unique_key="id", event_time="day").sql
FOLLOWER = idem(
    "lookback_delete_insert",
    GOLD.replace("WINDOW", "where {{ idem.window('day') }}"),
    event_time="day",
    follows="silver",
)
WIDE_LOOKBACK = incremental("delete+insert", "day", GOLD.replace("WINDOW", BUILT_IN_WINDOW.replace("DAYS", "300")))
# Every value of v differs from one delivery to the next.
TINY = "select id, '{{ env_var('BENCH_DELIVERY') }}' as v from range(10) as ids (id)"

LIFETIME = """
select customer_id, count(*) as orders, sum(quantity) as quantity, sum(amount) as amount,
    min(day) as first_day, max(day) as last_day
from {{ ref('silver') }} group by customer_id
"""
LATEST = """
select *, row_number() over (partition by customer_id order by happened_at desc, id desc) = 1 as is_latest
from {{ ref('silver') }}
"""
JOINED = """
select orders.*, customers.segment
from {{ ref('silver') }} as orders left join {{ ref('silver_customers') }} as customers
    on customers.id = orders.customer_id
"""
TWO_JOINS = """
select orders.*, regions.zone
from {{ ref('silver') }} as orders
join {{ ref('silver_customers') }} as customers on customers.id = orders.customer_id
join {{ ref('silver_regions') }} as regions on regions.id = customers.region_id
"""
AS_BUILT = "{% if idem.is_incremental() %} limit 0 {% endif %}"


def dimension(columns: str, rest: str = "") -> str:
    return idem("merge_upsert", f"select {columns} from {SOURCE} group by all {rest}", unique_key="id").sql


# The parents of each query. The delivery changes only the last, and the others stay as they were built.
PARENTS = {
    LIFETIME: {"silver": UPSERT.sql},
    LATEST: {"silver": UPSERT.sql},
    JOINED: {
        "silver": f"{UPSERT.sql} {AS_BUILT}",
        "silver_customers": dimension("customer_id as id, max(quantity) as segment"),
    },
    TWO_JOINS: {
        "silver": f"{UPSERT.sql} {AS_BUILT}",
        "silver_customers": dimension("customer_id as id, customer_id % 500 as region_id", AS_BUILT),
        "silver_regions": dimension("customer_id % 500 as id, max(quantity) as zone"),
    },
}
CUSTOMERS = f"select customer_id as id, max(quantity) as segment from {SOURCE} group by all"
# The same tables as sources.
SOURCES = {
    LATEST: (
        (
            "silver",
            EVERYTHING,
            f"update silver set quantity = new.quantity from {SOURCE} as new where silver.id = new.id",
        ),
    ),
    JOINED: (
        ("silver", EVERYTHING, ""),
        (
            "silver_customers",
            CUSTOMERS,
            f"update silver_customers set segment = 100 where id in (select id from ({CUSTOMERS}))",
        ),
    ),
}
SOLE_WRITER = config(meta={"sole_writer": True})
FOLLOWED_BY_KEY = idem("recompute_changed", LIFETIME.replace("silver", "measured"))


def recomputed(key: str, title: str, sql: str, delivery: str = "few_customers", target: float = 0.15) -> Case:
    """The two models differ only in their materialization."""
    ours, table = (
        Contender(name, config(materialized=name) + sql, others=tuple(PARENTS[sql].items()))
        for name in ("recompute_changed", "table")
    )
    return Case(key, title, ours, delivery, [table], target)


def with_sole_writers(case: Case) -> Case:
    others = tuple((name, f"{sql}\n{SOLE_WRITER}") for name, sql in case.idem.others)
    ours = replace(case.idem, sql=case.idem.sql + SOLE_WRITER, others=others)
    return replace(case, key=f"{case.key}-sole", title=f"{case.title}, with sole_writer", idem=ours)


def over_sources(key: str, title: str, sql: str, on_lake: bool) -> Case:
    reads_sources = sql.replace("ref(", "source('raw', ")
    ours, table = (
        Contender(name, config(materialized=name) + reads_sources, sources=SOURCES[sql], on_lake=on_lake)
        for name in ("recompute_changed", "table")
    )
    place, target = ("lake", 0.2) if on_lake else ("file", 0.4)
    title = f"{title} straight over a source in a {place}, 0.1% of customers changed"
    return Case(f"{key}-source-{place}", title, ours, "customers_0_1", [table], target)


SHAPES = [
    recomputed("lifetime", "lifetime value, 1,000 customers changed", LIFETIME),
    recomputed("joined", "a fact joined to its dimension, 1,000 customers changed", JOINED),
    recomputed("latest", "a latest-row flag, 1,000 customers changed", LATEST),
    recomputed("two-joins", "a fact two joins from its region, 1 of 500 regions changed", TWO_JOINS, "one_order", 0.2),
]
BY_SHARE = [
    recomputed(
        "half" if percent == 50 else f"share-{percent}",
        f"lifetime value, {percent}% of customers changed",
        LIFETIME,
        delivery,
        1.3,
    )
    for delivery, percent in SHARES.items()
]
# The cases of recompute_changed, by the name that picks them together.
GROUPS = {
    "shapes": SHAPES,
    "sole-writer": [with_sole_writers(case) for case in SHAPES],
    "shares": BY_SHARE,
    "sources": [
        over_sources(key, title, sql, on_lake)
        for on_lake in (False, True)
        for key, title, sql in (("joined", "a join", JOINED), ("latest", "a latest-row flag", LATEST))
    ],
}
RACES = [
    Case("recent", "upsert 100,000 recent keys, half new", UPSERT, "recent", UPSERTS, 1.2),
    Case("scattered", "upsert 100,000 scattered keys, half new", UPSERT, "scattered", UPSERTS, 0.9),
    Case("million", "upsert 1 million rows, 1% changed", UPSERT, "last_tenth_changed", UPSERTS, 0.9, to_fastest=True),
    Case("lookback", "30-day lookback, 1% changed", lookback(30, unique_key="id"), "changed", [BY_DAY], 0.45),
    Case("keyless", "30-day lookback, 1% changed, no key", lookback(30), "changed", [BY_DAY], 0.45),
    Case("sync", "soft-delete sync, 1% changed, 0.1% gone", SOFT_SYNC, "changed_and_gone", [SNAPSHOT], 0.3),
    Case("history", "history, 1% changed, idem alone in 2 GB", HISTORY, "changed", [SNAPSHOT], 0.4, memory_limit="2GB"),
    Case("replace", "replace, no layout", idem("replace"), "changed", [TABLE], 1.15),
    Case("truncate", "truncate_insert, no layout", idem("truncate_insert"), "changed", [TABLE], 1.15),
    Case(
        "follows",
        "gold after one correction 300 days old",
        replace(FOLLOWER, others=(("silver", SILVER),)),
        "correction",
        [replace(WIDE_LOOKBACK, others=(("silver", SILVER),))],
        0.25,
    ),
    *(case for group in GROUPS.values() for case in group),
    Case(
        "recording",
        "an upsert that records 1,000 changed customers",
        replace(UPSERT, others=(("follower", FOLLOWED_BY_KEY.sql),)),
        "few_customers",
        [replace(UPSERT, name="the same, not followed")],
        1.15,
    ),
    *(
        Case(
            f"audit-{keys}",
            f"three tests before an upsert of 100,000 {keys} keys",
            AUDITED,
            keys,
            [replace(UPSERT, name="the same, not audited")],
            1.15,
        )
        for keys in ("recent", "scattered")
    ),
    Case(
        "tiny",
        "50 tiny models",
        idem("merge_upsert", TINY, unique_key="id"),
        "changed",
        [incremental("delete+insert", sql=TINY)],
        2,
        copies=50,
    ),
]
# Each is timed on the whole table and on its last tenth.
SCALING = [
    Case("scale-lookback", "3-day lookback", lookback(3, unique_key="id"), "changed"),
    Case("scale-watermark", "watermark, 100,000 new rows", WATERMARK, "appended"),
    Case("scale-upsert", "upsert 100,000 recent keys", UPSERT, "recent"),
]
# Each is built and then loaded under the memory limit.
LIMITED = [
    Case(f"limit-{each.name}", each.name, each, delivery)
    for each, delivery in [
        (idem("replace"), "changed"),
        (idem("truncate_insert"), "changed"),
        (WATERMARK, "appended"),
        (lookback(30), "changed"),
        (UPSERT, "changed"),
        (SOFT_SYNC, "changed_and_gone"),
        (HISTORY, "changed_and_gone"),
        (idem("hard_delete_sync", unique_key="id"), "changed_and_gone"),
        (idem("cdc_apply", unique_key="id", version_by="quantity", delete_when="quantity = 20"), "changed"),
    ]
] + [Case("limit-wide", "merge_upsert, 500 columns, 100,000 rows", UPSERT, "wide_changed", start="wide")]
