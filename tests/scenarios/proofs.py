"""recompute_changed with nothing declared: queries that are easy to misread, joins, hints and awkward keys."""

from scenarios.history import versions
from scenarios.recompute import BY_KEY, FROM_ORDERS, IDLE, LIFETIME, ORDERS, TOTALS, everything, follower, orders, run
from support.literals import day, utc
from support.scenario import Model, Run, Scenario, Sql

DUCKDB = ("duckdb", "lake")
CHANGED, CHANGED_TOTALS = [(1, 1, 11), *ORDERS[1:]], [(1, 31), *TOTALS[1:]]
RATES = "{{ this.incorporate(path={'identifier': '<>_rates'}) }}"


def scenario(name, main, steps, **options):
    return Scenario(name, main, steps, **({"others": {"orders": orders()}} | options))


def recomputed(extent):
    def check(seen):
        assert seen.result.adapter_response["recomputed"] == extent

    return check


def by_name(name, sql, **options):
    return scenario(
        name,
        follower(sql),
        [
            run(ORDERS, None, only=["rates"], sources={"rates": [(1,)]}),
            run(ORDERS, [(1,)], read="max(rate)", only=["orders", ""]),
            run(ORDERS, None, only=["rates"], sources={"rates": [(2,)]}),
            run(ORDERS, [(2,)], "recomputed everything", read="max(rate)", only=["orders", ""]),
        ],
        others={"orders": orders(), "rates": Model("table", "rate int")},
        **options,
    )


SCENARIOS = [
    by_name(
        "h88_a_table_by_name_after_a_subquery", f"select id, rate from (select id {FROM_ORDERS}) as o, {RATES} as r"
    ),
    by_name(
        "h88_a_table_by_name_in_a_cte_of_its_name",
        f"with <>_rates as (select * from <>_rates) select id, rate {FROM_ORDERS} cross join <>_rates",
        engines=("duckdb",),
    ),
    by_name(
        "h88_a_table_by_name_in_a_pivot",
        f'select id, "x" as rate {FROM_ORDERS}, (pivot {RATES} on sign(rate) in (1 as x) using max(rate))',
        engines=DUCKDB,
    ),
    by_name(
        "h89_a_table_by_name_after_an_apostrophe",
        f"""select id as "order's", rate {FROM_ORDERS}, {RATES} where 'a' = 'a'""",
        engines=DUCKDB,
    ),
    scenario(
        "h89_the_clock_after_an_apostrophe",
        follower(f"""select id as "order's", current_date > date '2001-01-01' as is_late {FROM_ORDERS}"""),
        [run(ORDERS, [(4,)], says, read="count(*)") for says in (None, everything("(?i:current_date)"))],
        engines=DUCKDB,
    ),
    scenario(
        "h90_a_plain_subquery",
        follower(f"select * from (select id, v {FROM_ORDERS}) t"),
        [
            run(ORDERS, [row[::2] for row in ORDERS], check=recomputed("everything")),
            run(ORDERS, [row[::2] for row in ORDERS], IDLE, check=recomputed("nothing")),
            run(CHANGED, [row[::2] for row in CHANGED], BY_KEY, check=recomputed("part")),
            # The query does not read the customer.
            run(
                [(1, 9, 11), *ORDERS[1:]],
                [row[::2] for row in CHANGED],
                "recomputed nothing",
                check=recomputed("nothing"),
            ),
            run([(1, 9, 11), *ORDERS[1:]], [row[::2] for row in CHANGED], IDLE),
        ],
    ),
]

DATED = {"orders": orders(columns="id int, d date, v int")}
WEEKS = {
    "and_months": {
        "duckdb": "cast(date_trunc('week', d) as date) as w, sum(v) as v, min(date_trunc('month', d)) as m",
        "bigquery": "date_trunc(d, isoweek) as w, sum(v) as v, min(date_trunc(d, month)) as m",
    },
    "by_bucket": {"duckdb": "time_bucket(interval 1 week, d) as w, sum(v) as v"},
}

SCENARIOS += [
    scenario(
        f"h91_weekly_sums_{name}",
        follower({engine: f"select {text} {FROM_ORDERS} group by 1" for engine, text in selected.items()}),
        [
            run([(1, day(27), 6), (2, day(32), 1)], [(day(26), 7)], read="w, v"),
            run([(1, day(27), 6), (2, day(32), 100)], [(day(26), 106)], BY_KEY, read="w, v"),
        ],
        others=DATED,
        **({} if "bigquery" in selected else {"engines": DUCKDB}),
    )
    for name, selected in WEEKS.items()
]

BY_CUSTOMER = {"model": "<>_orders", "by": "customer"}
WITH_TOTAL = f"select customer, sum(sum(v)) over () as v {FROM_ORDERS} group by customer"
IN_TOKYO = {"duckdb": "cast(ts at time zone 'Asia/Tokyo' as date)", "bigquery": "date(ts, 'Asia/Tokyo')"}
IN_TOKYO["delta"] = "cast(from_utc_timestamp(ts, 'Asia/Tokyo') as date)"

SCENARIOS += [
    scenario(
        "h92_a_wrong_by_over_a_total",
        follower(WITH_TOTAL, [BY_CUSTOMER]),
        [
            run(ORDERS, [(1, 42), (2, 42), (None, 42)]),
            run(CHANGED, [(1, 43), (2, 43), (None, 43)], everything("can reach any row.*`by` of .* is wrong")),
        ],
    ),
    scenario(
        "h92_a_wrong_by_on_a_computed_key",
        follower(f"select lower(customer) as customer, sum(v) as v {FROM_ORDERS} group by 1", [BY_CUSTOMER]),
        [run([(1, "A", 1), (2, "a", 1)], [("a", 2)]), run([(1, "A", 5), (2, "a", 1)], [("a", 6)], BY_KEY)],
        others={"orders": orders(columns="id int, customer text, v int")},
    ),
    scenario(
        "h92_a_wrong_by_on_a_day_in_another_zone",
        follower(
            {engine: f"select {text} as d, sum(v) as v {FROM_ORDERS} group by 1" for engine, text in IN_TOKYO.items()},
            [{"model": "<>_orders", "by": {"ts": "d"}}],
        ),
        [run([(1, utc(1, 20), 1)], [(day(2), 1)]), run([(1, utc(1, 20), 5)], [(day(2), 5)], BY_KEY)],
        others={"orders": orders(columns="id int, ts instant, v int")},
    ),
    scenario(
        "h92_a_lookbacks_days_are_refuted",
        Model(
            "lookback_delete_insert",
            sql=f"select * from (select d, sum(v) over (order by d) as v {FROM_ORDERS}) as sums "
            "where {{ idem.window('d') }}",
            event_time="d",
            follows=[{"model": "<>_orders", "by": "d"}],
        ),
        [
            run([(1, day(1), 1), (2, day(9), 1), (3, day(40), 1)], [(day(1), 1), (day(9), 2), (day(40), 3)]),
            run([(1, day(1), 5), (2, day(9), 1), (3, day(40), 1)], [(day(1), 5), (day(9), 6), (day(40), 7)]),
        ],
        others=DATED,
    ),
    scenario(
        "a_trusted_by_is_used_unproven",
        follower(
            f"select customer, sum(sum(v)) over (partition by min(id)) as v {FROM_ORDERS} group by customer",
            [BY_CUSTOMER | {"trust": True}],
        ),
        [run(ORDERS, TOTALS), run(CHANGED, CHANGED_TOTALS, "by customer, on trust")],
    ),
    scenario(
        "a_model_that_is_never_partial_can_be_refused",
        follower(f"select customer, sum(v) over () as v {FROM_ORDERS}", on_recompute_all="fail"),
        [
            run(ORDERS, None, refused="never be recomputed in part.*can reach any row"),
            run(ORDERS, TOTALS, change={"sql": LIFETIME}),
        ],
    ),
    scenario(
        "h93_a_stored_function_is_edited",
        follower(f"select customer, sum(<>_scaled(v)) as v {FROM_ORDERS} group by customer"),
        [
            Sql("create macro h93_a_stored_function_is_edited_scaled(v) as v"),
            run(ORDERS, TOTALS),
            Sql("create or replace macro h93_a_stored_function_is_edited_scaled(v) as 2 * v"),
            run(ORDERS, [(1, 60), (2, 10), (None, 14)], everything("(?i:scaled)")),
        ],
        engines=("duckdb",),
    ),
    scenario(
        "h93_a_column_that_the_parent_ignores",
        follower(),
        [run(ORDERS, TOTALS), run(CHANGED, CHANGED_TOTALS, BY_KEY)],
        others={"orders": orders("replace", ignore_columns=["v"])},
    ),
    scenario(
        "h93_a_lookback_reads_a_column_that_the_parent_ignores",
        Model(
            "lookback_delete_insert",
            sql=f"select d, v {FROM_ORDERS} where {{{{ idem.window('d') }}}}",
            event_time="d",
            follows="<>_orders",
        ),
        [run([(1, day(1), v), (2, day(40), 1)], [(day(1), v), (day(40), 1)]) for v in (1, 5)],
        others={"orders": orders("replace", "id int, d date, v int", ignore_columns=["v"], event_time="d")},
    ),
    scenario(
        "h93_the_time_zone_changes",
        follower(f"select cast(ts as date) as d, sum(v) as v {FROM_ORDERS} group by 1"),
        [
            run([(1, utc(1, 20), 1)], [(day(1), 1)]),
            run([(1, utc(1, 20), 1)], [(day(2), 1)], change={"pre_hook": "set TimeZone = 'Asia/Tokyo'"}),
        ],
        others={"orders": orders(columns="id int, ts instant, v int")},
        engines=DUCKDB,
    ),
]

BY_REGION = """
select r.name, sum(o.v) as v
from {{ ref('<>_orders') }} as o
inner join {{ ref('<>_customers') }} as c on c.id = o.customer
left join {{ ref('<>_regions') }} as r on r.id = c.region
group by r.name
"""
SHOP = {
    "orders": orders(),
    "customers": orders(columns="id int, region int"),
    "regions": orders("replace", "id int, name text"),
}


def shop(rows, customers, regions, expect, says=BY_KEY):
    return run(rows, expect, says, sources={"customers": customers, "regions": regions})


SCENARIOS.append(
    scenario(
        "a_change_is_mapped_through_joins_that_changed_too",
        follower(BY_REGION),
        [
            shop(ORDERS, [(1, 1), (2, 2)], [(1, "n"), (2, "s")], [("n", 30), ("s", 5)], None),
            shop(CHANGED, [(1, 1), (2, 2)], [(1, "n"), (2, "s")], [("n", 31), ("s", 5)]),
            # An order's customer and that one's region go in the same run as the order.
            shop(CHANGED[:2], [(1, 1)], [(1, "n")], [("n", 31)]),
            shop(CHANGED, [(1, 3), (2, 1)], [(1, "w")], [(None, 31), ("w", 5)]),
        ],
        others=SHOP,
    )
)

ENDLESS = "select id, cast(d as date) as d, v from SOURCE"
AT_THE_ENDS = [(1, "infinity", 1), (2, "-infinity", 1), (3, "2026-02-09", 1)]
BY_DAY = "select d, sum(v) as v from {{ ref('<>_orders') }} %s group by d"
WINDOWED = {"event_time": "d", "sql": BY_DAY % "where {{ idem.window('d') }}"}

SCENARIOS += [
    scenario(
        f"h85_rows_dated_infinity_change_{name}",
        main,
        [
            run(AT_THE_ENDS, [(3,)], read="sum(v)"),
            run([(1, "infinity", 10), *AT_THE_ENDS[1:]], [(12,)], read="sum(v)"),
            run([(1, "infinity", 10), (2, "-infinity", 100), AT_THE_ENDS[2]], [(111,)], read="sum(v)"),
        ],
        others={"orders": orders(columns="id int, d text, v int", sql=ENDLESS, event_time=event_time)},
        engines=("duckdb",),
    )
    for name, main, event_time in [
        ("by_key", follower(BY_DAY % ""), None),
        ("by_day", Model("lookback_delete_insert", follows="<>_orders", **WINDOWED), "d"),
        ("by_column", Model("lookback_delete_insert", follows=[{"model": "<>_orders", "by": "d"}], **WINDOWED), None),
    ]
]

SPANS = "select valid_from as d, valid_to from {{ ref('<>_orders') }}"

SCENARIOS += [
    scenario(
        f"h86_a_followed_span_is_closed_{name}",
        main,
        [
            run([(1, day(1), 1), (2, day(40), 1)], [(day(1), None), (day(40), None)]),
            run([(1, day(20), 2)], [(day(1), day(20)), (day(20), None), (day(40), None)]),
        ],
        others={"orders": versions("id int, n date, v int")},
    )
    for name, main in {
        "by_key": follower(SPANS),
        "by_day": Model(
            "lookback_delete_insert",
            sql=SPANS + " where {{ idem.window('valid_from') }}",
            event_time="d",
            follows=[{"model": "<>_orders", "by": {"valid_from": "d"}}],
        ),
    }.items()
]

WITH_NUL = {
    "duckdb": "select id, 'a' || chr(0) || 'b' as customer, v from SOURCE",
    "bigquery": "select id, concat('a', chr(0), 'b') as customer, v from SOURCE",
}
SCENARIOS += [
    scenario(
        "h87_a_followed_key_holds_a_nul",
        follower(),
        [run([(1, 1, v)], [(3, v)], says, read="length(customer), v") for v, says in [(1, None), (2, "a NUL")]],
        others={"orders": orders(sql=WITH_NUL)},
    ),
    scenario(
        "an_adopted_table_that_is_unchanged_loses_no_row",
        Model("table", sql=LIFETIME),
        [
            run(ORDERS, TOTALS),
            run(
                ORDERS,
                TOTALS,
                "inserted 0, updated 0, deleted 0",
                change={"pattern": "recompute_changed"},
                vars={"idem_plan": True},
            ),
            run(ORDERS, TOTALS, "inserted 0, updated 0, deleted 0"),
            run(CHANGED, CHANGED_TOTALS, BY_KEY),
        ],
    ),
    Scenario(
        "a_table_between_a_follower_and_its_model_runs_later",
        Model("lookback_delete_insert", follows="<>_source", **WINDOWED),
        [
            Run([(day(1), 1), (day(40), 1)], sources={"source": [(1, day(1), 1), (2, day(40), 1)]}),
            Run(
                [(day(1), 1), (day(40), 1)], sources={"source": [(1, day(1), 5), (2, day(40), 1)]}, only=["source", ""]
            ),
            Run([(day(1), 5), (day(40), 1)]),
        ],
        others={
            "source": orders(columns="id int, d date, v int", event_time="d"),
            "orders": Model("table", sql="select * from {{ ref('<>_source') }}"),
        },
    ),
]

EARLY = [(1, day(1), 1), (2, day(15), 2), (3, day(20), 4)]
ALL_SO_FAR = "sum(sum(v)) over (order by d)"
SCENARIOS += [
    Scenario(
        f"a_lookback_with_{name}",
        Model(
            "lookback_delete_insert",
            sql=f"select d, {total} as v {FROM_ORDERS} where {{{{ idem.window('d', pad_days={pad}) }}}} group by d",
            event_time="d",
        ),
        [
            run(EARLY, [(day(1), 1), (day(15), 3), (day(20), last)]),
            run([*EARLY, (4, day(20), 8)], [(day(1), 1), (day(15), 3), (day(20), last + 8)], windows={"": window}),
        ],
        others=DATED,
    )
    for name, total, pad, last, window in [
        ("a_running_total_reads_everything", ALL_SO_FAR, 0, 7, "everything"),
        ("a_padded_lag_keeps_its_window", "sum(v) + lag(sum(v), 1, 0) over (order by d)", 20, 6, "from 2026-01-17"),
    ]
]
