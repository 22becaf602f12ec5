"""A stored row goes only on evidence, and the mark keeps up with the data."""

from scenarios.patterns import HUNDREDFOLD, READ, UNFILTERED, WINDOWED, days, model, on, span
from support.literals import at, day
from support.scenario import ALLOW_DELETES, BY_IDEM, Model, Run, Scenario, Sql

KEPT = r"2026-01-\d\d"


def lookback(**settings):
    return model("lookback_delete_insert", **settings)


def own_filter(condition, rows="SOURCE"):
    return f"select * from {rows} {{% if idem.is_incremental() %}} where {condition} {{% endif %}}"


def hundreds(rows, count, **options):
    return Run(rows, [(count * 100,)], read="count(*)", **options)


def window_starts_after(number):
    def check(seen):
        ((window,),) = seen.query(f"select load_window from {seen.log} order by version desc limit 1")
        assert window.startswith("from ") and window[5:15] > str(day(number)), f"the window is still {window}"

    return check


SINCE_YESTERDAY = "d >= (select cast(max(d) - interval 1 day as date) from {{ this }})"
UNDATED = (0, None, 0)
MOMENTS = [(hour, at(10, hour)) for hour in range(0, 24, 4)]
LOOKBACKS = {"keyless": lookback(), "keyed": lookback(unique_key="id")}
SCENARIOS = []

for name, each in LOOKBACKS.items():
    SCENARIOS += [
        Scenario(
            f"h29_a_lookback_keeps_its_own_filter_{name}",
            each.changed(sql=own_filter(SINCE_YESTERDAY, HUNDREDFOLD)),
            [
                hundreds(span(1, 10), 10),
                hundreds(span(1, 11), 11, warns="2026-01-07.*idem_allow_deletes|idem_allow_deletes.*2026-01-07"),
                hundreds(span(1, 12), 12, warns=KEPT),
            ],
        ),
        Scenario(
            f"h31_an_outage_outlasts_the_source_{name}",
            each,
            [Run(span(4, 10)), Run(span(10, 16), span(4, 16), warns="2026-01-07"), Run(span(11, 17), span(4, 17))],
        ),
        Scenario(
            f"h40_a_mistyped_day_is_removed_{name}",
            each,
            [
                Run(span(1, 10)),
                Run([*span(1, 10), *days(50)]),
                Run([*span(1, 10), *days(50)]),
                Run(span(1, 10), vars=ALLOW_DELETES),
                Run(span(1, 12), written=2),
            ],
        ),
    ]

SCENARIOS += [
    Scenario(
        "h29_an_own_filter_cuts_a_day_in_two",
        Model(
            "lookback_delete_insert",
            "id int, ts datetime",
            own_filter("ts >= (select max(ts) from {{ this }})"),
            event_time="ts",
        ),
        [Run(MOMENTS[:3]), Run(MOMENTS, warns=KEPT)],
    ),
    Scenario(
        "h29_an_own_filter_finds_nothing_new",
        lookback(sql=own_filter("d > (select max(d) from {{ this }})")),
        [Run(span(1, 10)), Run(span(1, 11), warns=KEPT, or_refused=BY_IDEM)],
    ),
    Scenario(
        "h29_an_own_filter_passes_no_undated_row",
        lookback(sql=own_filter(SINCE_YESTERDAY)),
        [Run([UNDATED, *span(1, 10)]), Run([UNDATED, *span(1, 11)], warns=KEPT)],
    ),
    Scenario(
        # The first file holds the undated row alone, after which DuckLake misstates the days that the table has.
        "an_undated_partition_exposes_no_spared_row",
        lookback(sql=own_filter(SINCE_YESTERDAY)),
        [Run([UNDATED, *span(1, 10)]), *(Run([UNDATED, *span(1, last)], warns="kept 3 ") for last in (11, 12))],
        engines=("lake",),
    ),
    Scenario(
        "h29_an_own_filter_still_deletes_what_it_covers",
        lookback(sql=own_filter(SINCE_YESTERDAY)),
        [Run(span(1, 10)), Run([*span(1, 9), *days(11, 12)], warns=KEPT)],
    ),
    Scenario(
        "h29_an_own_filter_as_wide_as_the_window_is_correct",
        lookback(sql=own_filter(SINCE_YESTERDAY), lookback_days=1),
        [Run(span(1, 10)), Run(span(1, 11))],
    ),
    *(
        Scenario(
            f"h29_a_snapshot_keeps_its_own_filter_{pattern}",
            model(pattern, sql=own_filter(SINCE_YESTERDAY)),
            [
                Run(span(1, 10), read=READ, may_warn="is_incremental", or_refused=BY_IDEM),
                Run(span(1, 11), [(11,)], read=live, may_warn="is_incremental", or_refused=BY_IDEM),
            ],
        )
        for pattern, live in {
            "hard_delete_sync": "count(*)",
            "soft_delete_sync": "count(case when not is_deleted then 1 end)",
        }.items()
    ),
    Scenario(
        "h31_kept_rows_do_not_count_against_the_guard",
        lookback(sql=f"select * from {HUNDREDFOLD} where {{{{ idem.window('d') }}}}"),
        [hundreds(span(4, 10), 7), hundreds(days(16), 8, warns="2026-01-07")],
    ),
    Scenario(
        "h31_allow_deletes_removes_what_would_be_kept",
        lookback(),
        [Run(span(4, 10)), Run(span(10, 16), span(4, 6) + span(10, 16), vars=ALLOW_DELETES)],
    ),
    Scenario(
        "h31_a_gap_inside_the_result_is_evidence",
        lookback(),
        [Run(span(4, 10)), Run(span(4, 7) + span(10, 16))],
    ),
    Scenario(
        "h31_a_daily_run_may_lose_its_first_day",
        lookback(),
        [Run(span(4, 10)), Run(span(4, 6) + span(8, 11))],
    ),
    Scenario(
        "h31_a_kept_key_moves_without_doubling",
        lookback(unique_key="id"),
        [
            Run(span(4, 10)),
            Run([(8, day(15), 0), *span(10, 16)], [(8, day(15), 0), *days(4, 5, 6, 7, 9), *span(10, 16)], warns=KEPT),
        ],
    ),
    Scenario(
        "h40_a_mistyped_day_is_corrected_in_an_upsert",
        model("merge_upsert", watermark="d"),
        [
            Run([*span(1, 10), (11, day(50), 0)]),
            Run([*span(1, 10), (11, day(50), 0)]),
            Run(span(1, 11), vars=ALLOW_DELETES, change={"sql": UNFILTERED}),
            Run(span(1, 13), change={"sql": None}),
        ],
    ),
    Scenario(
        "h40_a_mistyped_day_is_removed_by_hand",
        model("watermark_insert"),
        [
            Run([*span(1, 10), *days(50)]),
            Run([*span(1, 10), *days(50)]),
            Sql("delete from {this} where id = 50"),
            Run(span(1, 12)),
        ],
    ),
]


def with_one_ahead(first, today):
    """Ten rows for each day, and one of tomorrow's."""
    rows = [(number * 10 + each, day(number), 0) for number in range(first, today + 2) for each in range(10)]
    return rows[:-9]


def calendar(today):
    return span(1, today, v=1) + span(today + 1, 30)


def daily(run_of_the_day):
    runs = [run_of_the_day(today) for today in range(7, 14)]
    runs[-1].check = window_starts_after(6)
    return runs


HOOK = "delete from {{ this }} where d > '2026-01-%02d'"

for name, each in WINDOWED.items():
    SCENARIOS += [
        Scenario(
            f"h30_a_row_is_always_dated_tomorrow_{name}",
            each,
            daily(lambda today: Run(with_one_ahead(today - 6, today), with_one_ahead(1, today), vars=on(today))),
        ),
        Scenario(
            f"h34_a_pre_hook_deletes_below_the_window_{name}",
            each,
            [
                Run(span(1, 20)),
                Run(span(1, 21), change={"pre_hook": HOOK % 10}, or_refused=BY_IDEM),
                Run(span(1, 22), change={"pre_hook": None}),
            ],
        ),
    ]

TWO_TIMES = [(day(number), day(number)) for number in (1, 20, 400)]
NO_WINDOW = {"watermark": None, "lookback_days": None}
SCENARIOS += [
    Scenario("h30_a_calendar_runs_ahead", lookback(), daily(lambda today: Run(calendar(today), vars=on(today)))),
    *(
        Scenario(
            f"h30_a_row_dated_ahead_came_before_the_model_had_a_window_{name}",
            each.changed(pattern="hard_delete_sync", unique_key="id", sql="select * from SOURCE", **NO_WINDOW),
            [
                Run([*span(1, 5), *span(11, 11)], vars=on(5)),
                Run(span(1, 12), vars=on(12), change={"pattern": each.pattern, "sql": None, **each.settings}),
            ],
        )
        for name, each in {"lookback": lookback(), "watermark": model("watermark_insert")}.items()
    ),
    Scenario(
        "h30_a_new_time_column_is_read_whole_only_once",
        Model("lookback_delete_insert", "d date, e date", event_time="d"),
        [
            Run(TWO_TIMES, vars=on(20)),
            Run(TWO_TIMES, vars=on(21), change={"event_time": "e"}),
            Run(TWO_TIMES, vars=on(21), check=window_starts_after(15)),
        ],
    ),
    Scenario(
        "h34_a_pre_hook_empties_the_table",
        model("watermark_insert"),
        [
            Run(span(1, 20)),
            Run(span(1, 21), change={"pre_hook": "delete from {{ this }} where d > '2000-01-01'"}, or_refused=BY_IDEM),
            Run(span(1, 22), change={"pre_hook": None}),
        ],
    ),
    Scenario(
        "h34_a_pre_hook_that_stays_in_the_window_is_correct",
        lookback(),
        [
            Run(span(1, 20)),
            Run(span(1, 21), change={"pre_hook": HOOK % 18}),
            Run(span(1, 22), change={"pre_hook": None}),
        ],
    ),
    Scenario(
        "h34_a_post_hook_deletes_below_the_window",
        model("watermark_insert"),
        [
            Run(span(1, 20)),
            Run(span(1, 21), span(1, 10), change={"post_hook": HOOK % 10}),
            Run(span(1, 22), change={"post_hook": None}),
        ],
    ),
]
