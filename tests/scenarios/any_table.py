"""Parents that keep no log, and writes that no log shows."""

from scenarios.proofs import BY_DAY, CHANGED, CHANGED_TOTALS
from scenarios.recompute import BY_KEY, FROM_ORDERS, IDLE, LIFETIME, ORDERS, TOTALS, everything, follower, orders, run
from support.literals import day
from support.scenario import ALLOW_DELETES, Model, Run, Scenario, Sql, backfill

ALONE = {"only": [""]}
EDIT = "update %s set v = 11 where id = 1"
OUTSIDE = everything("changed outside idem")
# dbt builds it once, and from then on it changes as a source does.
SOURCE = Model("incremental", "id int, customer int, v int")
BY_A_MACRO = "{% set verb = 'upd' ~ 'ate' %}{{ verb }} {{ this }} set v = 11 where id = 1"
OVER_TEN = f"select id {FROM_ORDERS} where v > 10"
DATED = [(1, day(1), 1), (2, day(2), 1), (3, day(40), 1)]
DAILY = Model(
    "lookback_delete_insert",
    sql=BY_DAY % "where {{ idem.window('d') }}",
    event_time="d",
    follows=[{"model": "<>_orders", "by": "d"}],
)


def scenario(name, steps, main=None, **others):
    engines = {"engines": others.pop("engines")} if "engines" in others else {}
    return Scenario(name, main or follower(), steps, others={"orders": orders()} | others, **engines)


def hashes_nothing(seen):
    assert not [sql for sql in seen.sql if "hash(hash(" in sql]


def daily(*values):
    return [(day(number), v) for number, v in zip((1, 2, 40), values, strict=True) if v]


SCENARIOS = [
    scenario(
        "h94_a_parents_hook_edits_it",
        [
            run(ORDERS, TOTALS),
            run(ORDERS, CHANGED_TOTALS, change_others={"orders": {"post_hook": BY_A_MACRO}}),
            run(ORDERS, TOTALS, change_others={"orders": {"post_hook": None}}),
        ],
    ),
    scenario(
        "h94_another_models_hook_edits_a_parent",
        [
            run(ORDERS, TOTALS),
            run(ORDERS, None, only=["other"], change_others={"other": {"post_hook": EDIT % "{{ ref('<>_orders') }}"}}),
            run(ORDERS, CHANGED_TOTALS, OUTSIDE, **ALONE),
        ],
        other=Model("table", sql="select 1 as one"),
    ),
    scenario(
        "h94_a_hook_that_writes_nothing_costs_nothing",
        [run(ORDERS, TOTALS), run(ORDERS, TOTALS, IDLE), run(CHANGED, CHANGED_TOTALS, BY_KEY)],
        follower(post_hook="select count(*) from {{ this }}"),
        orders=orders(post_hook="select count(*) from {{ this }}"),
    ),
    *(
        scenario(
            f"a_hook_that_was_written_for_a_table_{name}",
            [run(ORDERS, TOTALS), run(CHANGED, CHANGED_TOTALS, says), run(ORDERS, TOTALS, says)],
            follower(post_hook=hook),
            engines=("duckdb",),
        )
        for name, hook, says in [
            ("makes_an_index", "create unique index <>_by on {{ this }} (customer)", everything("if not exists")),
            ("adds_a_key", "alter table {{ this }} add primary key (v)", everything("in a contract")),
            ("keeps_its_index", "create index if not exists <>_by on {{ this }} (customer)", BY_KEY),
        ]
    ),
    scenario(
        "h95_a_parent_is_updated_by_hand",
        [
            run(ORDERS, TOTALS),
            Sql(EDIT % "{orders}"),
            run(ORDERS, CHANGED_TOTALS, OUTSIDE, **ALONE),
            # A logged load comes between the next edit and the follower.
            Sql("update {orders} set v = 6 where id = 3"),
            run([*CHANGED[:2], (3, 2, 6), (4, None, 8)], [(1, 31), (2, 6), (None, 8)]),
        ],
    ),
    scenario(
        "h95_a_follower_is_updated_by_hand",
        [run(ORDERS, TOTALS), Sql("update {this} set v = 0 where customer = 2"), run(ORDERS, TOTALS, OUTSIDE)],
    ),
    scenario(
        "h95_a_lookbacks_parent_is_updated_by_hand",
        [run(DATED, daily(1, 1, 1)), Sql(EDIT % "{orders}"), run(DATED, daily(11, 1, 1), **ALONE)],
        DAILY,
        orders=orders(columns="id int, d date, v int", event_time="d"),
    ),
    scenario(
        "h95_a_lookback_is_updated_by_hand",
        [
            run(DATED, daily(1, 1, 1)),
            Sql("update {this} set v = 0 where d < date '2026-01-03'"),
            # A backfill mends only its own day, and must not hide the edit of the other.
            run(DATED, [(day(1), 1), (day(2), 0), (day(40), 1)], vars=backfill(1, 2), **ALONE),
            run(DATED, daily(1, 1, 1), OUTSIDE),
            run(DATED, daily(1, 1, 1), windows={"": "from 2026-02-06"}),
        ],
        DAILY,
        orders=orders(columns="id int, d date, v int", event_time="d"),
    ),
    scenario(
        "h95_one_scope_does_not_hide_an_edit_of_another",
        [
            run(ORDERS, TOTALS[:1]),
            run(ORDERS, TOTALS[:2], change={"scope": {"customer": 2}}),
            Sql("update {this} set v = 0 where customer = 1"),
            run(ORDERS, [(1, 0), (2, 5)], OUTSIDE),
            run(ORDERS, TOTALS[:2], OUTSIDE, change={"scope": {"customer": 1}}),
            run(ORDERS, TOTALS[:2], IDLE, change={"scope": {"customer": 2}}),
        ],
        follower(
            f"{LIFETIME} having customer = {{{{ model.config.meta.scope.customer if execute }}}}", scope={"customer": 1}
        ),
    ),
    scenario(
        "h95_a_parent_is_put_back_from_a_copy",
        [
            run(ORDERS, TOTALS),
            run(CHANGED, CHANGED_TOTALS, only=["orders", ""]),
            Sql("create or replace table {orders} as select * from {copy}"),
            run(ORDERS, TOTALS, OUTSIDE, **ALONE),
        ],
        copy=Model("table", sql=f"select * {FROM_ORDERS}"),
    ),
    scenario(
        "h96_a_follower_is_a_table_for_a_while",
        [
            run(ORDERS, TOTALS),
            run(
                ORDERS,
                [(1, 20), *TOTALS[1:]],
                change={"pattern": "table", "sql": LIFETIME.replace("sum(v)", "sum(v) - 10 * (count(*) - 1)")},
            ),
            run(ORDERS, TOTALS, OUTSIDE, change={"pattern": "recompute_changed", "sql": LIFETIME}),
        ],
    ),
    scenario(
        "a_follower_may_become_empty_while_its_source_keeps_its_rows",
        [
            run(ORDERS, [(2,)]),
            Sql("update {orders} set v = 1 where id = 2"),
            run(ORDERS, [], **ALONE),
            Sql("update {orders} set v = 20 where id = 1"),
            run(ORDERS, [(1,)], **ALONE),
            run(ORDERS, [], change={"sql": f"select id {FROM_ORDERS} where v > 99"}, **ALONE),
            run(ORDERS, [(1,)], change={"sql": OVER_TEN}, **ALONE),
            Sql("delete from {orders} where id < 4"),
            run(ORDERS, None, refused="result is empty", **ALONE),
        ],
        follower(OVER_TEN),
        orders=SOURCE,
    ),
    scenario(
        "a_sole_writer_is_taken_at_its_word",
        [
            run(ORDERS, TOTALS),
            run(CHANGED, CHANGED_TOTALS, BY_KEY, check=hashes_nothing),
        ],
        follower(sole_writer=True),
        orders=orders(sole_writer=True),
    ),
    scenario(
        "a_row_of_zeros_counts_in_a_digest",
        [
            run(ORDERS, TOTALS),
            Sql("insert into {orders} (id, customer, v) values (0, 0, 0)"),
            run(ORDERS, [(0, 0), *TOTALS], BY_KEY, **ALONE),
            Sql("delete from {this} where customer = 0"),
            run(ORDERS, [(0, 0), *TOTALS], OUTSIDE, **ALONE),
        ],
        orders=SOURCE,
        engines=("duckdb",),
    ),
    scenario(
        "a_source_gives_its_changed_keys",
        [
            run(ORDERS, TOTALS),
            run(ORDERS, TOTALS, IDLE, **ALONE),
            Sql(EDIT % "{orders}"),
            run(ORDERS, CHANGED_TOTALS, BY_KEY, **ALONE),
            # Two rows swap their values.
            Sql("update {orders} set v = 12 - v where id in (3, 4)"),
            run(ORDERS, [(1, 31), (2, 7), (None, 5)], BY_KEY, **ALONE),
            Sql("insert into {orders} (id, customer, v) values (3, 2, 7), (3, 2, 7)"),
            Sql("update {orders} set v = null where id = 1"),
            Sql("delete from {orders} where id = 4"),
            run(ORDERS, [(1, 20), (2, 21)], BY_KEY, **ALONE),
            Sql("delete from {orders} where true"),
            run(ORDERS, None, refused="result is empty", **ALONE),
            run(ORDERS, [], vars=ALLOW_DELETES, **ALONE),
        ],
        orders=SOURCE,
    ),
    scenario(
        "a_table_that_dbt_rebuilds_is_followed_by_digests",
        [
            run(ORDERS, TOTALS),
            run(ORDERS, TOTALS, IDLE),
            run([(9, 1, 10), *ORDERS[1:]], TOTALS, IDLE),
            run(CHANGED, CHANGED_TOTALS, BY_KEY),
            Sql("delete from {digests_1} where customer = 2"),
            run(ORDERS, TOTALS, everything("digests are not on record")),
            run(CHANGED, CHANGED_TOTALS, BY_KEY),
        ],
        orders=SOURCE.changed(pattern="table"),
        engines=("duckdb", "lake"),
    ),
    scenario(
        "a_digest_tells_apart_what_the_engines_hash_does_not",
        [run([(1, 1, v)], [(1, v, 1 - v)], read="customer, v, len(listed) + 1") for v in (0, -1)],
        follower(f"select customer, v, listed {FROM_ORDERS}"),
        orders=SOURCE.changed(
            pattern="table", sql="select customer, v::hugeint as v, list_resize([]::int[], -v) as listed from SOURCE"
        ),
        engines=("duckdb",),
    ),
    scenario(
        "a_lookback_follows_its_source",
        [
            Run(daily(1, 1, 1), sources={"orders": DATED}),
            Sql("insert into {orders} (id, d, v) values (4, date '2025-01-01', 7)"),
            Run([(day(-364), 7), *daily(1, 1, 1)], windows={"": "2025-01-01, from 2026-02-06"}, **ALONE),
            Sql("delete from {orders} where id = 2"),
            Sql(EDIT % "{orders}"),
            Run([(day(-364), 7), *daily(11, 0, 1)], **ALONE),
            # The source expires its oldest day, which is no deletion.
            Sql("delete from {orders} where id = 4"),
            Run([(day(-364), 7), *daily(11, 0, 1)], warns="kept 1 .*2025-01-01", **ALONE),
        ],
        DAILY,
        orders=SOURCE.changed(columns="id int, d date, v int"),
    ),
]
