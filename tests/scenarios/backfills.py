"""What a backfill, or any window with gaps, may overwrite; and what it must reach."""

from scenarios.evidence import own_filter
from scenarios.patterns import WINDOWED, days, model, span
from scenarios.production import interval
from support.literals import day
from support.scenario import WEEK_BACK, Model, Run, Scenario, backfill

LATEST = """
select id, d, v from (
    select *, row_number() over (partition by id order by d desc) as place from SOURCE where {{ idem.window('d') }}
) as ranked where place = 1
"""
EVENTS = [(1, day(2), 1), (1, day(10), 2), (2, day(3), 1), (3, day(20), 1)]
NEWEST = EVENTS[1:]
LATE = (4, day(3), 1)
BY_KEY = {
    "upsert": WINDOWED["upsert"],
    "lookback": model("lookback_delete_insert", unique_key="id"),
    "groups": WINDOWED["upsert"].changed(replace_groups=True),
    "kept_values": WINDOWED["upsert"].changed(keep_if_null=["v"]),
    "tied_upsert": WINDOWED["upsert"].changed(version_by="id"),
    "tied_feed": WINDOWED["cdc"].changed(version_by="id"),
}
OLD_DAYS = {"backfill": {"vars": backfill(1, 5)}, "interval": {"flags": interval(2, 4)}}

SCENARIOS = [
    Scenario(
        f"h70_an_old_{run}_undoes_no_newer_row_{name}",
        each.changed(sql=LATEST),
        [Run(EVENTS, NEWEST), Run([*EVENTS, LATE], [*NEWEST, LATE], **options)],
    )
    for name, each in BY_KEY.items()
    for run, options in OLD_DAYS.items()
    if run == "backfill" or name in ("upsert", "lookback")
]

SCENARIOS += [
    Scenario(
        "h70_a_backfill_takes_a_date_that_was_corrected",
        BY_KEY["lookback"],
        [Run([(1, day(10), 0), *days(11)]), Run([(1, day(3), 0), *days(11)], vars=backfill(1, 5))],
    ),
    *(
        Scenario(
            f"h70_a_followed_day_undoes_no_newer_row_{name}",
            BY_KEY[name].changed(
                sql=LATEST.replace("SOURCE", "{{ ref('<>_events') }}"), follows=[{"model": "<>_events", "by": "d"}]
            ),
            [Run(EVENTS, NEWEST), Run([*EVENTS, (4, day(2), 1)], [*NEWEST, (4, day(2), 1)])],
            others={"events": Model("hard_delete_sync", sql="select * from SOURCE", unique_key=["id", "d"])},
        )
        for name in ("upsert", "lookback")
    ),
]

AFTER_MAX = own_filter("d > (select max(d) from {{ this }})")
WITH_GAP = [*span(1, 2), *span(5, 10)]

for name, each in (WINDOWED | {"plain_upsert": model("merge_upsert")}).items():
    each = each.changed(sql=AFTER_MAX)
    SCENARIOS.append(
        Scenario(
            f"h71_a_backfill_gets_past_an_own_filter_{name}",
            each,
            [Run(WITH_GAP), Run(span(1, 10), vars=backfill(1, 5))],
        )
    )

SCENARIOS += [
    Scenario(
        "h71_a_repair_gets_past_an_own_filter",
        WINDOWED["upsert"].changed(sql=AFTER_MAX),
        [Run(WITH_GAP), Run(span(1, 10), vars=WEEK_BACK)],
    ),
    Scenario(
        "h71_an_own_filter_does_not_skip_to_a_backfill",
        WINDOWED["watermark"].changed(sql=AFTER_MAX),
        [
            Run(span(1, 10)),
            Run(span(1, 21), span(1, 10) + span(20, 21), vars=backfill(20, 22)),
            Run(span(1, 21)),
        ],
    ),
]

DOUBLED = "select *, v * 2 as w from SOURCE where {{ idem.window('d') }}"
FIRST, ALL_DOUBLED = days(1, 3, 20, 21, v=1), [(*row, 2) for row in days(1, 3, 20, 21, v=1)]

SCENARIOS += [
    Scenario(
        f"h72_backfills_of_every_day_count_as_a_rebuild_{name}_{policy}",
        WINDOWED[name].changed(on_logic_change=policy),
        [
            Run(FIRST),
            Run(FIRST, [(2,)], read="count(w)", change={"sql": DOUBLED}, vars=backfill(1, 5)),
            *[Run(FIRST, refused="other logic")] * (policy == "fail"),
            Run(FIRST, ALL_DOUBLED, vars=backfill(20, 22)),
            # Were any row of older logic, this would be refused, or rebuilt without the first day.
            Run(FIRST[1:], ALL_DOUBLED),
        ],
    )
    for name, policy in [("lookback", "fail"), ("upsert", "fail"), ("lookback", "rebuild")]
]
