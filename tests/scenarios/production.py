"""Orchestrators' intervals, scopes, idem_check, and backfills that fill a new table."""

from scenarios.patterns import ALL, READ, model
from support.literals import at, day
from support.scenario import FULL_REFRESH, WEEK_BACK, Model, Run, Scenario, backfill

CHECK = {"idem_check": True}
LOOKBACK = "lookback_delete_insert"
WINDOWED = {
    "lookback": model(LOOKBACK, lookback_days=1),
    "watermark": model("watermark_insert"),
    "upsert": model("merge_upsert", watermark="d"),
    "unfiltered_upsert": model("merge_upsert", watermark="d", sql="select * from SOURCE"),
}
SCENARIOS = []


def days(*numbers, v=0):
    return [(number, day(number), v) for number in numbers]


def interval(start, end):
    start, end = (day(each) if isinstance(each, int) else each.isoformat() for each in (start, end))
    return ("--event-time-start", str(start), "--event-time-end", str(end))


TEN = days(*range(1, 11))
LATE = (99, day(2), 0)

for name, each in WINDOWED.items():
    SCENARIOS += [
        Scenario(
            f"intervals_{name}",
            each,
            [
                Run(TEN, TEN[:3], flags=interval(3, 4)),
                # An interval was skipped, so this one reaches back to the mark.
                Run(TEN, TEN[:6], flags=interval(6, 7)),
                Run([*TEN, LATE], [*TEN[:6], LATE], flags=interval(2, 3), windows={"": "2026-01-02"}),
                Run([*TEN, LATE], written=4),
            ],
        ),
        Scenario(
            f"a_complete_backfill_sets_the_mark_{name}",
            each,
            [
                Run(TEN, TEN[:4], vars=backfill(1, 5)),
                Run(TEN, TEN[:8], vars=backfill(5, 9) | {"idem_backfill_complete": True}),
                Run(TEN, windows={"": "from 2026-01-07"}),
            ],
        ),
    ]

HOURS = [(hour, at(1, hour)) for hour in range(6)]
DAILY = "select d, sum(v) as v from {{ ref('<>') }} where {{ idem.window('d') }} group by d"

SCENARIOS += [
    Scenario(
        "a_backfill_with_a_gap_sets_no_mark",
        WINDOWED["lookback"],
        [
            Run(TEN, TEN[:2], vars=backfill(1, 3)),
            Run(TEN, TEN[:2] + TEN[4:8], vars=backfill(5, 9) | {"idem_backfill_complete": True}),
            Run(TEN, windows={"": "everything"}),
        ],
    ),
    Scenario(
        "an_interval_ends_within_a_day",
        Model(LOOKBACK, "id int, ts datetime", event_time="ts"),
        [
            Run(HOURS, HOURS[:2], flags=interval(at(1, 1), at(1, 2))),
            Run(HOURS, HOURS[:3], flags=interval(at(1, 2), at(1, 3))),
            Run(HOURS),
        ],
    ),
    Scenario(
        "an_id_watermark_ignores_an_interval",
        Model("watermark_insert", "id int", watermark="id"),
        [Run([(1,)], flags=interval(3, 4)), Run([(1,), (2,)], flags=interval(6, 7))],
    ),
    Scenario(
        "a_follower_takes_in_changes_beyond_its_interval",
        model("hard_delete_sync"),
        [
            Run(TEN, flags=interval(3, 4), others={"daily": [(day(n), 0) for n in (1, 2, 3)]}),
            Run(
                [*days(1, v=5), *TEN[1:8], *days(9, v=5), TEN[9]],
                flags=interval(2, 3),
                others={"daily": [(day(1), 5), (day(2), 0), (day(3), 0), (day(9), 5)]},
            ),
            # Day 9 came by following, and must not have become the mark.
            Run(TEN, others={"daily": [(day(n), 0) for n in range(1, 11)]}),
        ],
        others={"daily": Model(LOOKBACK, sql=DAILY, event_time="d", follows="<>", lookback_days=0)},
    ),
]

TENANTS = "id int, d date, v int, tenant text"
A, B = [(1, day(1), 1, "it's"), (2, day(20), 1, "it's")], [(3, day(2), 1, "b"), (4, day(3), 1, "b")]
FOR_A, FOR_B = {"scope": {"tenant": "it's"}}, {"scope": {"tenant": "b"}}

for pattern in ALL:
    more = [*B, (5, day(4), 1, "b")]
    read = f"{READ}, tenant"
    SCENARIOS.append(
        Scenario(
            f"a_scope_stands_for_its_rows_alone_{pattern}",
            model(pattern, TENANTS, **FOR_A),
            [
                Run(A, read=read),
                # The other tenant's mark is far ahead of these.
                Run(B, A + B, read=read, change=FOR_B),
                Run([*more, (6, day(30), 1, "it's")], refused="outside meta.scope.*tenant=it's"),
                Run(A, A + B, read=read, change=FOR_A),
                Run(more, A + more, read=read, change=FOR_B),
                Run(more, A + more, read=read, flags=FULL_REFRESH),
            ],
        )
    )

SCENARIOS += [
    Scenario(
        "deletes_and_the_guard_stay_in_scope",
        model("hard_delete_sync", TENANTS, **FOR_A),
        [
            Run(A),
            Run(B, A + B, change=FOR_B),
            Run([], refused="result is empty, while the table holds 2 rows"),
            Run([(1, day(1), 1, "b")], refused="stored outside meta.scope.*id=1.*add tenant to unique_key"),
            Run(B[:1], A + B[:1], says="deleted 1"),
        ],
    ),
    Scenario(
        "a_run_for_all_tenants_misses_none",
        model("watermark_insert", TENANTS, **FOR_A),
        [Run(A), Run(A + B, change={"scope": None})],
    ),
    Scenario(
        "hooks_see_the_same_load_as_the_model",
        model(
            LOOKBACK,
            post_hook="{% if idem.is_incremental() %} update {{ this }} set v = 7 "
            "where {{ idem.window('d') }} {% endif %}",
        ),
        [Run(TEN[:5]), Run(TEN, TEN[:1] + days(*range(2, 11), v=7), flags=("--no-fail-fast",))],
    ),
    Scenario("a_scope_that_is_the_authors_own_word", model("replace", scope="finance"), [Run(TEN)]),
    Scenario(
        "a_check_finds_drift_and_changes_nothing",
        model(LOOKBACK),
        [
            Run(TEN),
            Run([*TEN, (99, day(5), 0)], TEN, vars=CHECK, says="no row would change"),
            Run([*TEN, (99, day(5), 0)], vars=CHECK | WEEK_BACK, refused="idem_check failed.*inserted 1.*2026-01-05"),
            Run([*TEN, (99, day(5), 0)], vars=WEEK_BACK),
            Run([*TEN, (99, day(5), 0)], vars=CHECK | WEEK_BACK),
        ],
    ),
    Scenario(
        "a_check_of_a_reload_compares_its_rows",
        model("replace"),
        [Run(TEN), Run(TEN, vars=CHECK), Run([*TEN[1:], *days(1, v=1)], vars=CHECK, refused="rows would change")],
    ),
]
