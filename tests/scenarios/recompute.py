"""recompute_changed. The main model is the follower; `orders` and `customers` are its parents."""

from decimal import Decimal

from scenarios.patterns import ALL, BY_DAY, model
from support.literals import at, day, utc
from support.scenario import ALLOW_DELETES, FULL_REFRESH, Model, Run, Scenario, Sql

BY_KEY, IDLE = "recomputed only the rows", "the query was not run"
LIFETIME = "select customer, sum(v) as v from {{ ref('<>_orders') }} group by customer"
FROM_ORDERS = "from {{ ref('<>_orders') }}"
MONTH = {"duckdb": "cast(date_trunc('month', d) as date)", "bigquery": "date_trunc(d, month)"}
AT_RATES = (
    "select customer, sum(v * rate) as v from {{ ref('<>_orders') }} as o, %s as r "
    "group by customer -- after {{ ref('<>_first') }}"
)
ORDERS = [(1, 1, 10), (2, 1, 20), (3, 2, 5), (4, None, 7)]
TOTALS = [(1, 30), (2, 5), (None, 7)]


def orders(pattern="hard_delete_sync", columns="id int, customer int, v int", **settings):
    return Model(pattern, columns, **({"unique_key": "id", "max_delete_ratio": 1} | settings))


def follower(sql=LIFETIME, follows=None, **settings):
    return Model("recompute_changed", sql=sql, follows=follows, **settings)


def run(rows, expect, says=None, **options):
    return Run([], expect, says=says, sources={"orders": rows} | options.pop("sources", {}), **options)


def everything(reason):
    return f"recomputed everything: .*{reason}"


def sends_no_query(seen):
    assert not [sql for sql in seen.sql if "idem: model" in sql]


def scenario(name, main, steps, **others):
    return Scenario(f"recompute_{name}", main, steps, others={"orders": orders()} | others)


SCENARIOS = [
    scenario(
        "only_changed_keys",
        follower(),
        [
            run(ORDERS, TOTALS),
            run(ORDERS, TOTALS, IDLE, check=sends_no_query),
            # An order moves from one customer to another: the old value counts as much as the new.
            run([(1, 3, 10), *ORDERS[1:]], [(1, 20), (2, 5), (3, 10), (None, 7)], BY_KEY),
            run([(1, 3, 10), (2, 1, 20), (4, None, 8)], [(1, 20), (3, 10), (None, 8)], BY_KEY),
            run([], [], BY_KEY),
        ],
    ),
    scenario(
        "missed_loads_and_a_lost_record",
        follower(),
        [
            run(ORDERS, TOTALS),
            run([(1, 1, 11), *ORDERS[1:]], None, only=["orders"]),
            run([(1, 1, 11), ORDERS[1], (3, 2, 6), ORDERS[3]], None, only=["orders"]),
            run([(1, 1, 11), ORDERS[1], (3, 2, 6), ORDERS[3]], [(1, 31), (2, 6), (None, 7)], BY_KEY),
            run(ORDERS, None, only=["orders"]),
            Sql("drop table {orders_log}"),
            run(ORDERS, TOTALS, everything("not the one last seen")),
        ],
    ),
    scenario(
        "changes_that_no_log_shows",
        follower(),
        [
            run(ORDERS, TOTALS),
            Sql("delete from {orders} where id = 3"),
            run(ORDERS, [(1, 30), (None, 7)], everything("changed outside idem"), only=[""]),
            run(ORDERS, TOTALS),
            Sql("delete from {this} where customer = 1"),
            run(ORDERS, TOTALS, everything("the table was changed outside idem")),
        ],
    ),
    scenario(
        "edits_mean_everything",
        follower(),
        [
            run(ORDERS, TOTALS),
            run(ORDERS, TOTALS, IDLE, change={"sql": f"-- totals\n{LIFETIME}".replace(" from", "\n  from")}),
            run(
                ORDERS,
                [(1, 60), (2, 10), (None, 14)],
                everything("logic"),
                change={"sql": LIFETIME.replace("sum(v)", "sum(v) * {{ var('factor', 2) }}")},
            ),
            run(ORDERS, TOTALS, everything("vars"), vars={"factor": 1}),
        ],
    ),
    scenario(
        "a_new_column_upstream",
        follower("select * from {{ ref('<>_orders') }}"),
        [
            run(ORDERS, ORDERS),
            run(
                [(*row, None) for row in ORDERS],
                [(*row, None) for row in ORDERS],
                everything("columns"),
                change_others={"orders": {"columns": "id int, customer int, v int, note text"}},
            ),
        ],
    ),
    scenario(
        "a_parent_is_refreshed",
        follower(),
        [
            run(ORDERS, TOTALS),
            run(ORDERS[:2], None, only=["orders"], flags=FULL_REFRESH),
            run(ORDERS[:2], TOTALS[:1], everything("was rebuilt")),
            run(ORDERS[:3], None, only=["orders"]),
            Sql("delete from {orders_changed_rows} where true"),
            run(ORDERS[:3], TOTALS[:2], everything("not on record")),
            run(ORDERS, TOTALS, everything("idem_recompute"), vars={"idem_recompute": "everything"}),
        ],
    ),
    scenario(
        "a_fact_and_its_dimension",
        follower(
            "select o.id, o.customer, c.segment from {{ ref('<>_staged') }} as o "
            "left join {{ ref('<>_customers') }} as c on c.id = o.customer",
            unique_key="id",
        ),
        [
            run(ORDERS[:3], [(1, 1, "a"), (2, 1, "a"), (3, 2, None)], sources={"customers": [(1, "a")]}),
            run(ORDERS[:3], [(1, 1, "a"), (2, 1, "a"), (3, 2, None)], IDLE),
            run(
                [(1, 2, 10), *ORDERS[1:3]],
                [(1, 2, "b"), (2, 1, "a"), (3, 2, "b")],
                BY_KEY,
                sources={"customers": [(1, "a"), (2, "b")]},
                written=2,
            ),
            run(
                ORDERS[:3],
                [(1, 1, "a"), (2, 1, "a")],
                everything("logic"),
                change_others={"staged": {"sql": "select * from {{ ref('<>_orders') }} where v > 5"}},
            ),
        ],
        customers=Model("replace", "id int, segment text"),
        staged=Model("view", sql="select * from {{ ref('<>_orders') }}"),
    ),
    Scenario(
        "recompute_a_parent_without_a_log",
        follower(),
        [
            run(ORDERS, TOTALS),
            run(ORDERS[:3], TOTALS[:2]),
            run([], None, refused="result is empty"),
            run([], [], vars=ALLOW_DELETES),
        ],
        others={"orders": Model("table", "id int, customer int, v int")},
    ),
    scenario(
        "the_clock_in_a_view",
        follower(LIFETIME.replace("_orders", "_recent")),
        [run(ORDERS, TOTALS), run(ORDERS, TOTALS, everything("(?i:current_date)"))],
        recent=Model("view", sql="select * from {{ ref('<>_orders') }} where current_date > date '2001-01-01'"),
    ),
    scenario(
        "a_table_named_in_the_sql",
        follower(
            {
                "duckdb": AT_RATES % "{{ this.database }}.{{ this.schema }}.<>_rates",
                "bigquery": AT_RATES % "{{ this.incorporate(path={'identifier': '<>_rates'}) }}",
            }
        ),
        [
            run(ORDERS, None, only=["rates"], sources={"rates": [(1,)]}),
            run(ORDERS, TOTALS, only=["orders", "first", ""]),
            run(ORDERS, None, only=["rates"], sources={"rates": [(2,)]}),
            run(ORDERS, [(1, 60), (2, 10), (None, 14)], everything("rates"), only=[""]),
        ],
        rates=Model("table", "rate int"),
        first=Model("replace", sql="select 1 as id"),
    ),
    scenario(
        "more_keys_than_a_list_holds",
        follower(),
        [
            run([(1, 1, 1)], [(10201, 10201)], read="count(*), sum(v)"),
            run([(1, 1, 2)], [(10201, 20402)], everything("changed in most rows"), read="count(*), sum(v)"),
            run([(1, 1, 3)], [(10201, 30603)], BY_KEY, read="count(*), sum(v)", vars={"idem_recompute": "part"}),
        ],
        orders=orders(
            sql="with n as (select 0 as n {% for n in range(1, 101) %} union all select {{ n }} {% endfor %}) "
            "select a.n * 101 + b.n as id, a.n * 101 + b.n as customer, v "
            "from SOURCE cross join n as a cross join n as b"
        ),
    ),
    scenario(
        "a_chain",
        follower(
            "select v, count(*) as customers from {{ ref('<>_lifetime') }} group by v",
        ),
        [
            run(ORDERS, [(30, 1), (5, 1), (7, 1)]),
            run([*ORDERS, (5, 2, 2)], [(30, 1), (7, 2)], BY_KEY),
            # The lifetime totals are recomputed and come out the same, which is no change.
            run([(1, 1, 20), (2, 1, 10), *ORDERS[2:], (5, 2, 2)], [(30, 1), (7, 2)], IDLE),
        ],
        lifetime=follower(),
    ),
    scenario(
        "a_running_total",
        follower(
            "select d, sum(sum(v)) over (order by d) as v from {{ ref('<>_orders') }} group by d",
            partition_by=BY_DAY,
        ),
        [
            run([(n, day(n), 1) for n in (1, 2, 3)], [(day(n), n) for n in (1, 2, 3)]),
            run(
                [(1, day(1), 1), (2, day(2), 100), (3, day(3), 1)], [(day(1), 1), (day(2), 101), (day(3), 102)], BY_KEY
            ),
        ],
        orders=orders(columns="id int, d date, v int"),
    ),
    scenario(
        "times_match_by_day",
        follower(
            "select cast(ts as date) as d, sum(v) as v from {{ ref('<>_orders') }} group by 1",
        ),
        [
            run([(1, utc(1, 5), 1), (2, utc(1, 9), 1), (3, None, 1)], [(day(1), 2), (None, 1)]),
            run([(1, utc(1, 5), 1), (2, utc(4, 9), 1), (3, None, 2)], [(day(1), 1), (day(4), 1), (None, 2)], BY_KEY),
        ],
        orders=orders(columns="id int, ts instant, v int"),
    ),
    scenario(
        "a_month_without_its_grain",
        follower(
            {engine: f"select {month} as m, sum(v) as v {FROM_ORDERS} group by 1" for engine, month in MONTH.items()},
        ),
        [
            run([(1, day(10), 1), (2, day(40), 1)], [(day(1), 1), (day(32), 1)]),
            run([(1, day(10), 1), (2, day(40), 5)], [(day(1), 1), (day(32), 5)], BY_KEY),
        ],
        orders=orders(columns="id int, d date, v int"),
    ),
    scenario(
        "a_null_key_that_the_model_fills",
        follower(f"select coalesce(customer, -1) as customer, sum(v) as v {FROM_ORDERS} group by 1"),
        [run(ORDERS[:3], TOTALS[:2]), run(ORDERS, [*TOTALS[:2], (-1, 7)], BY_KEY)],
    ),
    scenario(
        "a_by_that_upstream_lacks",
        follower(follows=[{"model": "<>_orders", "by": {"custmer": "customer"}}]),
        [run(ORDERS, None, refused='by "custmer", which is not one of its columns. Did you mean customer')],
    ),
    Scenario(
        "a_monthly_lookback_without_its_grain_is_refused",
        Model(
            "lookback_delete_insert",
            "d date",
            {
                engine: f"select {month} as m, count(*) as n from SOURCE where {{{{ idem.window('d') }}}} group by 1"
                for engine, month in MONTH.items()
            },
            event_time="m",
        ),
        [
            Run([(day(30),), (day(33),)], [(day(1), 1), (day(32), 1)]),
            Run([(day(30),), (day(31),), (day(33),)], refused="window_grain to 'month'"),
            Run([(day(30),), (day(31),), (day(33),)], [(day(1), 2), (day(32), 1)], change={"window_grain": "month"}),
        ],
    ),
    scenario(
        "a_by_that_is_no_column",
        follower(follows=[{"model": "<>_orders", "by": {"customer": "custmer"}, "onwards": True}]),
        [run(ORDERS, None, refused='unknown key onwards. Did you mean onward.*names "custmer".*Did you mean customer')],
    ),
]

for kind, one, other in [
    ("text", 'it\'s a \\ "key", |é|\n{}', ""),
    ("int", 2**63 - 1, 2**63 - 2),
    ("decimal", Decimal("1234567890123456.78"), Decimal("1234567890123456.79")),
    ("bool", True, False),
    ("datetime", at(1, 5, 1), at(9)),
    ("instant", utc(1, 5, 1), utc(9)),
    ("float", 0.1 + 0.2, 0.3),
]:
    SCENARIOS.append(
        scenario(
            f"keys_keep_their_type_{kind}",
            follower(),
            [
                run([(1, one, 1), (2, other, 1)], [(one, 1), (other, 1)]),
                run([(1, one, 2), (2, other, 1)], [(one, 2), (other, 1)], "everything" if kind == "float" else BY_KEY),
                run([(1, one, 2), (2, other, 3)], [(one, 2), (other, 3)]),
            ],
            orders=orders(columns=f"id int, customer {kind}, v int"),
        )
    )

for pattern in ALL:
    first = [(1, day(10), 1), (2, day(10), 2)]
    SCENARIOS.append(
        scenario(
            f"follows_{pattern}",
            follower("select v, count(*) as n from {{ ref('<>_orders') }} group by v"),
            [
                run(first, [(1, 1), (2, 1)]),
                run([*first, (3, day(10), 2)], [(1, 1), (2, 2)], BY_KEY),
                run([*first, (3, day(10), 2)], [(1, 1), (2, 2)], IDLE),
            ],
            orders=model(pattern),
        )
    )

SPREAD = "select customer, sum(v) as v, n from {{ ref('<>_orders') }}, range(100000) as copies (n) group by customer, n"


def spread(rows, totals, says=None, **options):
    expect = [(*total, 100_000) for total in totals]
    options = {"vars": {"idem_recompute": "part"}} | options
    return run(rows, expect, says, read="distinct customer, v, count(*) over (partition by customer)", **options)


SCENARIOS.append(
    Scenario(
        "recompute_a_large_table_swaps_the_changed_keys",
        follower(SPREAD),
        [
            spread(ORDERS, TOTALS),
            spread([*ORDERS[:2], (4, None, 8)], [(1, 30), (None, 8)], f"inserted 100000, .* deleted 200000; {BY_KEY}"),
            # The total stays the same, and the row count that the last load logged must be right.
            spread([(1, 1, 25), (2, 1, 5), (4, None, 8)], [(1, 30), (None, 8)], BY_KEY, written=200_000),
            spread([(1, 1, 1), (2, 1, 1), (4, None, 1)], [(1, 2), (None, 1)], everything("cheaper when 83%"), vars={}),
        ],
        others={"orders": orders()},
        engines=("duckdb",),
    )
)
