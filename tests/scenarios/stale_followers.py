"""Followers whose days are not their upstream's days. The main model is the follower, unless it has no `follows`."""

from scenarios.patterns import HUNDREDFOLD, UNFILTERED, span
from support.literals import day, utc
from support.scenario import Model, Run, Scenario

OFFERS_BY = r"\bby\b"


def upstream(columns, **settings):
    return Model("hard_delete_sync", columns, unique_key="id", **settings)


def follower(sql, follows, **settings):
    return Model("lookback_delete_insert", sql=sql, event_time="d", follows=follows, **settings)


def by_day(column):
    return {"partition_by": {"field": column, "data_type": "date"}}


def totals(*pairs):
    return [(day(number), v) for number, v in pairs]


def orders(*triples):
    return {"orders": [(id, day(number), v) for id, number, v in triples]}


ORDERS = {"orders": upstream("id int, d date, v int", event_time="d")}
SEGMENTS = """
select o.d, c.segment
from {{ ref('<>_orders') }} as o inner join {{ ref('<>_customers') }} as c on c.id = o.v
where {{ idem.window('o.d') }}
"""
SCENARIOS = [
    Scenario(
        f"h45_a_dimension_changes_{name}",
        follower(SEGMENTS, ["<>_orders", "<>_customers"]),
        [
            Run(
                totals((5, "new"), (40, "new")),
                sources=orders((1, 5, 7), (2, 40, 7)) | {"customers": [(7, day(1), "new")]},
                may_warn=OFFERS_BY,
            ),
            Run(totals((5, "loyal"), (40, "loyal")), sources={"customers": [(7, day(1), "loyal")]}, **warning),
        ],
        others=ORDERS | {"customers": upstream(f"id int, {column} date, segment text", **settings)},
    )
    for name, (column, settings, warning) in {
        "partitioned_by_signup": ("signed_up", by_day("signed_up"), {"warns": OFFERS_BY}),
        "with_an_event_time": ("signed_up", {"event_time": "signed_up"}, {"warns": OFFERS_BY}),
        "partitioned_by_the_same_name": ("d", by_day("d"), {"warns": OFFERS_BY}),
        "with_no_time": ("signed_up", {}, {"may_warn": OFFERS_BY}),
    }.items()
]

SHIPMENTS = {"orders": upstream("id int, ordered date, shipped date", event_time="ordered")}
BY_SHIP_DATE = (
    "select shipped as d, count(*) as v from {{ ref('<>_orders') }} where {{ idem.window('shipped') }} group by 1"
)


def shipped(*pairs):
    return {"orders": [(id, day(ordered), day(left)) for id, (ordered, left) in enumerate(pairs)]}


RUNNING = "select d, sum(v) over (order by d) as v from {{ ref('<>_orders') }}"
ONES, HUNDRED_FIRST = orders((1, 1, 1), (2, 20, 1), (3, 40, 1)), orders((1, 1, 100), (2, 20, 1), (3, 40, 1))
RUNNING_TOTALS = [
    Run(totals((1, 1), (20, 2), (40, 3)), sources=ONES),
    Run(totals((1, 100), (20, 101), (40, 102)), sources=HUNDRED_FIRST),
]
MONTH = "cast({{ dbt.date_trunc('month', 'o.d') }} as date)"
MONTHLY = f"""
select {MONTH} as d, sum(v) as v from {{{{ ref('<>_orders') }}}} as o where {{{{ idem.window('o.d') }}}} group by 1
"""
SHARE_OF_MONTH = f"""
select o.d, months.v
from {{{{ ref('<>_orders') }}}} as o inner join {{{{ ref('<>_monthly') }}}} as months on months.d = {MONTH}
where {{{{ idem.window('o.d') }}}}
"""

SCENARIOS += [
    Scenario(
        "h46_totals_by_another_day",
        follower(BY_SHIP_DATE, "<>_orders"),
        [
            Run(totals((8, 1), (40, 1)), sources=shipped((6, 8), (39, 40)), may_warn=OFFERS_BY),
            Run(totals((8, 2), (40, 1)), sources=shipped((6, 8), (39, 40), (5, 8)), warns="by.*shipped"),
        ],
        others=SHIPMENTS,
    ),
    Scenario(
        "h46_by_names_the_other_day",
        follower(BY_SHIP_DATE, [{"model": "<>_orders", "by": {"shipped": "d"}}]),
        [
            Run(totals((8, 1), (40, 1)), sources=shipped((6, 8), (39, 40))),
            Run(
                totals((12, 1), (40, 1)),
                sources=shipped((6, 12), (39, 40)),
                windows={"": "2026-01-08, 2026-01-12, from 2026-02-06"},
            ),
        ],
        others=SHIPMENTS,
    ),
    Scenario("h47_a_running_total_with_no_filter", follower(RUNNING, "<>_orders"), RUNNING_TOTALS, others=ORDERS),
    Scenario(
        "h47_a_follower_with_its_own_filter",
        follower(
            RUNNING + " {% if idem.is_incremental() %} where d >= (select max(d) from {{ this }}) {% endif %}",
            "<>_orders",
        ),
        RUNNING_TOTALS,
        others=ORDERS,
    ),
    Scenario(
        "h47_a_running_total_follows_onward",
        follower(
            f"select * from ({RUNNING}) as running where {{{{ idem.window('d') }}}}",
            [{"model": "<>_orders", "by": "d", "onward": True}],
        ),
        RUNNING_TOTALS,
        others=ORDERS,
    ),
    Scenario(
        "h48_days_follow_a_month",
        follower(SHARE_OF_MONTH, ["<>_orders", "<>_monthly"]),
        [
            Run(totals((5, 2), (20, 2), (59, 1)), sources=orders((1, 5, 1), (2, 20, 1), (3, 59, 1))),
            Run(totals((5, 8), (20, 8), (59, 1)), sources=orders((1, 5, 7), (2, 20, 1), (3, 59, 1))),
        ],
        others=ORDERS | {"monthly": follower(MONTHLY, "<>_orders", window_grain="month")},
    ),
]

IN_LOS_ANGELES = "set time zone 'America/Los_Angeles'"
DAILY = "select cast(ts as date) as d, sum(v) as v from {{ ref('<>_orders') }} where {{ idem.window('ts') }} group by 1"

SCENARIOS += [
    Scenario(
        f"h50_a_pre_hook_sets_the_zone_{name}",
        follower(DAILY, "<>_orders", pre_hook=own_hook),
        [
            Run(totals((early_day, v), (40, 1)), sources={"orders": [(1, utc(10, 3), v), (2, utc(40, 12), 1)]})
            for v in (1, 7)
        ],
        others={"orders": upstream("id int, ts instant, v int", event_time="ts", pre_hook=upstream_hook)},
        engines=("duckdb", "lake", "delta"),  # on BigQuery a hook is a job of its own, and what it sets ends with it
    )
    for name, (own_hook, upstream_hook, early_day) in {
        "of_the_follower": (IN_LOS_ANGELES, None, 9),
        "of_the_upstream": (None, IN_LOS_ANGELES, 10),
    }.items()
]

SCALED = "select d, v * {{ factor }} as v from {{ ref('<>_orders') }} where {{ idem.window('d', pad_days=1) }}"
ASKS = {
    "run_query": "{% set factor = run_query('select 2 as asked_once')[0][0] if execute else 0 %}",
    "statement": "{% call statement('factor', fetch_result=true) %} select 2 as asked_once {% endcall %}"
    "{% set factor = load_result('factor').data[0][0] if execute else 0 %}",
}


def asks_once(seen):
    assert sum("asked_once" in sql for sql in seen.sql) == 1


SCENARIOS += [
    Scenario(
        f"h51_a_follower_asks_the_warehouse_{name}",
        follower(ask + SCALED, "<>_orders"),
        [
            Run(totals((1, 2), (20, 2), (40, 2)), sources=ONES, check=asks_once),
            Run(totals((1, 200), (20, 2), (40, 2)), sources=HUNDRED_FIRST, check=asks_once),
        ],
        others=ORDERS,
    )
    for name, ask in ASKS.items()
]

EVERY_ORDER = "select * from {{ ref('<>_orders') }} where {{ idem.window('d') }}"
MANY_ORDERS = {"orders": ORDERS["orders"].changed(sql=f"select * from {HUNDREDFOLD}")}


def holding(count, rows, **options):
    return Run([(count,)], read="count(*)", sources={"orders": rows}, **options)


SCENARIOS += [
    Scenario(
        "h59_an_upstream_purges_its_oldest_days",
        follower(EVERY_ORDER, "<>_orders"),
        [holding(3000, span(1, 30)), holding(2000, span(11, 30)), holding(2000, span(12, 31))],
        others=MANY_ORDERS,
    ),
    Scenario(
        "h59_an_upstream_removes_the_whole_window",
        follower(EVERY_ORDER, "<>_orders"),
        [holding(3000, span(1, 30)), holding(2600, span(1, 26))],
        others=MANY_ORDERS,
    ),
    Scenario(
        "h59_a_loss_that_no_upstream_explains_is_refused",
        follower(EVERY_ORDER + " and exists (select 1 from {{ ref('<>_rates') }})", "<>_orders"),
        [
            Run([(3000,)], read="count(*)", sources={"orders": span(1, 30), "rates": [(1,)]}),
            Run([], refused="idem_allow_deletes", sources={"orders": span(2, 30), "rates": []}),
        ],
        others=MANY_ORDERS | {"rates": Model("table", "id int", UNFILTERED)},
    ),
]

ORDERS_BY_NAME = SEGMENTS.replace("ref('<>_orders')", "this.incorporate(path={'identifier': '<>_orders'})")

SCENARIOS += [
    Scenario(
        "h31_a_dimension_does_not_vouch_for_a_table_read_by_name",
        follower(ORDERS_BY_NAME, [{"model": "<>_customers", "by": []}]),
        [
            Run([], only=["orders"], sources=orders((1, 5, 7), (2, 40, 7)) | {"customers": [(7, "new")]}),
            Run(totals((5, "new"), (40, "new")), only=["", "customers"]),
            Run([], only=["orders"], sources=orders((2, 40, 7)) | {"customers": [(7, "loyal")]}),
            Run(totals((5, "new"), (40, "loyal")), only=["", "customers"], warns="2026-01-05"),
        ],
        others={"orders": Model("table", "id int, d date, v int"), "customers": upstream("id int, segment text")},
    )
]
