from scenarios.patterns import ALL, BY_DAY, HAVING_A_WINDOW, model
from support.literals import day
from support.scenario import ALLOW_DELETES, FULL_REFRESH, Model, Run, Scenario, Sql, backfill

DAILY = "select d, sum(v) as v from {{ ref('<>') }} where {{ idem.window('d') }} %s group by d"
MONTHLY = "select cast(%s as date) as d, sum(v) as v from {{ ref('<>_daily') }} where {{ idem.window('d') }} group by 1"
WEEKLY = {"duckdb": MONTHLY % "date_trunc('week', d)", "bigquery": MONTHLY % "date_trunc(d, isoweek)"}
# The narrow read comes first, and the padding is not a literal: the window must still allow for it.
ROLLING = """
{% set span = 1 + 1 %}
select days.d, sum(recent.v) as v
from (select d from {{ ref('<>_daily') }} where {{ idem.window('d') }}) as days
cross join (select * from {{ ref('<>_daily') }} where {{ idem.window('d', pad_days=span) }}) as recent
where recent.d between cast(days.d - interval {{ span }} day as date) and days.d
group by 1
"""


def follower(sql, upstream="<>", **settings):
    return Model("lookback_delete_insert", sql=sql, event_time="d", partition_by=BY_DAY, follows=[upstream], **settings)


def rows(*triples):
    return [(id, day(number), v) for id, number, v in triples]


def totals(*pairs):
    return [(day(number), v) for number, v in pairs]


GOLD = {"daily": follower(DAILY % "")}
START = rows((1, 5, 1), (2, 10, 1), (3, 11, 1), (4, 40, 1))
START_TOTALS = {"daily": totals((5, 1), (10, 1), (11, 1), (40, 1))}
SCENARIOS = []

for pattern in ALL:
    late = [*START, (5, day(10), 7)]
    SCENARIOS.append(
        Scenario(
            f"h18_a_late_change_reaches_gold_{pattern}",
            model(pattern, lookback_days=35 if pattern in HAVING_A_WINDOW else None),
            [
                Run(START, read="id, d, v", others=START_TOTALS),
                Run(
                    late,
                    read="id, d, v",
                    others={"daily": totals((5, 1), (10, 8), (11, 1), (40, 1))},
                    windows={"daily": "2026-01-10, from 2026-02-06"},
                ),
            ],
            others=GOLD,
        )
    )

MOVED = rows((1, 20, 1), (3, 11, 1), (4, 40, 1))
MISSED = rows((1, 20, 1), (3, 11, 5), (4, 40, 1))

SCENARIOS += [
    Scenario(
        "a_follower_catches_up_on_missed_loads",
        model("hard_delete_sync"),
        [
            Run(START, others=START_TOTALS),
            Run(MOVED, only=[""]),
            Run(MISSED, only=[""]),
            Run(
                MISSED, only=["daily"], vars=backfill(20, 22), others={"daily": [*START_TOTALS["daily"], (day(20), 1)]}
            ),
            Run(
                MISSED,
                only=["daily"],
                others={"daily": totals((11, 5), (20, 1), (40, 1))},
                windows={"daily": "2026-01-05, 2026-01-10..2026-01-11, 2026-01-20, from 2026-02-06"},
            ),
            Run(MISSED, windows={"daily": "from 2026-02-06"}),
        ],
        others=GOLD,
    ),
    Scenario(
        "a_correction_runs_through_a_chain",
        model("merge_upsert", event_time="d"),
        [
            Run(START, others={"rolling": totals((5, 1), (10, 1), (11, 2), (40, 1))}),
            Run(
                rows((2, 10, 3)),
                rows((1, 5, 1), (2, 10, 3), (3, 11, 1), (4, 40, 1)),
                others={
                    "rolling": totals((5, 1), (10, 3), (11, 4), (40, 1)),
                    "weekly": totals((5, 5), (40, 1)),
                    "monthly": totals((1, 5), (32, 1)),
                },
                windows={
                    "rolling": "2026-01-08..2026-01-12, from 2026-02-06",
                    "weekly": "2026-01-05..2026-01-11, from 2026-02-02",
                },
            ),
        ],
        others=GOLD
        | {
            "rolling": follower(ROLLING, "<>_daily"),
            "weekly": follower(WEEKLY, "<>_daily", window_grain="week"),
            "monthly": follower(
                {"duckdb": MONTHLY % "date_trunc('month', d)", "bigquery": MONTHLY % "date_trunc(d, month)"},
                "<>",
                window_grain="month",
                lookback_days=0,
            ),
        },
    ),
    Scenario(
        "flagged_rows_leave_the_totals",
        model("soft_delete_sync"),
        [
            Run(START, read="id, d, v"),
            Run(START[1:], START, read="id, d, v", others={"daily": START_TOTALS["daily"][1:]}),
        ],
        others={"daily": follower(DAILY % "and not is_deleted")},
    ),
    Scenario(
        "a_change_without_an_event_time_means_everything",
        Model("replace", "id int, d date, v int"),
        [
            Run(START, may_warn=r"\bby\b"),
            Run(START, windows={"daily": "from 2026-02-06"}, may_warn=r"\bby\b"),
            Run(
                MISSED,
                others={"daily": totals((11, 5), (20, 1), (40, 1))},
                windows={"daily": "everything"},
                warns=r"\bby\b",
            ),
        ],
        others=GOLD,
    ),
    Scenario(
        "any_doubt_means_everything",
        model("hard_delete_sync"),
        [
            Run(START),
            Run(MOVED, only=[""], flags=FULL_REFRESH),
            Run(MOVED, others={"daily": totals((11, 1), (20, 1), (40, 1))}, windows={"daily": "everything"}),
            # A new log reaches the version that the follower saw, without the change it missed.
            Run(MISSED, only=[""]),
            Sql("drop table {log}"),
            *[Run(MISSED, only=[""])] * 2,
            Run(MISSED, others={"daily": totals((11, 5), (20, 1), (40, 1))}, windows={"daily": "everything"}),
        ],
        others=GOLD,
    ),
    Scenario(
        "a_follower_has_its_own_guard",
        model("hard_delete_sync"),
        [
            Run(START),
            Run([], only=[""], vars=ALLOW_DELETES),
            Run([], only=["daily"], vars=ALLOW_DELETES, others={"daily": []}),
        ],
        others=GOLD,
    ),
]
