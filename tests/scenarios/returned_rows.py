"""Each row that a model returns is written or counted, and the newer version wins."""

from scenarios.patterns import READ, UNFILTERED, WINDOWED, days, model, span
from support.literals import at, day
from support.scenario import BY_IDEM, Model, Run, Scenario, backfill

TEN_DAYS = span(1, 10)
MOVED_BACK = [*span(1, 9), (10, day(-10), 0)]
TOTALS = Model(
    "lookback_delete_insert",
    sql="select d, count(*) as n from {{ ref('<>') }} where {{ idem.window('d') }} group by d",
    event_time="d",
    follows="<>",
)
SCENARIOS = [
    Scenario(
        "h32_a_date_is_corrected_to_before_the_window",
        model("lookback_delete_insert", sql=UNFILTERED, unique_key="id"),
        [Run(TEN_DAYS), Run(MOVED_BACK, written=1, others={"totals": [(d, 1) for _, d, _ in MOVED_BACK]})],
        others={"totals": TOTALS},
    ),
    Scenario(
        "h32_the_newest_version_leaves_the_window",
        model("lookback_delete_insert", sql=UNFILTERED, unique_key="id", version_by="v"),
        [Run(TEN_DAYS), Run([*TEN_DAYS, (10, day(-10), 1)], [*span(1, 9), (10, day(-10), 1)])],
    ),
    Scenario(
        "h32_every_row_leaves_the_window",
        model("lookback_delete_insert", sql=UNFILTERED, unique_key="id"),
        [Run(days(1, 30)), Run([*days(1), (30, day(2), 0)]), Run([*days(1), (30, day(2), 0), *days(31)])],
    ),
]

for name in ["upsert", "cdc"]:
    unfiltered = WINDOWED[name].changed(sql=UNFILTERED)
    padded = WINDOWED[name].changed(sql="select * from SOURCE where {{ idem.window('d', pad_days=2) }}")
    SCENARIOS += [
        Scenario(
            f"h38_older_rows_are_applied_{name}",
            unfiltered,
            [Run(days(1, 10)), Run([(1, day(1), 5), *days(2, 10, 11)], written=3)],
        ),
        Scenario(
            f"h38_a_backfill_counts_what_it_leaves_out_{name}",
            unfiltered,
            [
                Run(days(1, 30)),
                Run(
                    days(1, 2, 20, 30, v=1),
                    [*days(1, 30), *days(20, v=1)],
                    vars=backfill(20, 22),
                    says="outside the window 3",
                ),
            ],
        ),
        Scenario(
            f"h38_padding_is_read_but_not_written_{name}",
            padded,
            [Run(TEN_DAYS), Run(span(1, 11, v=1), span(1, 8) + span(9, 11, v=1))],
        ),
    ]

SCENARIOS += [
    Scenario(
        "h38_of_two_rows_the_one_in_the_window_wins",
        WINDOWED["upsert"].changed(sql=UNFILTERED),
        [Run(days(1, 10)), Run([*days(1, 10), (1, day(11), 5)], [(1, day(11), 5), *days(10)])],
    ),
    Scenario(
        "h38_an_old_delete_is_applied",
        WINDOWED["cdc"].changed(sql=UNFILTERED, version_by="v", delete_when="v = 9"),
        [Run(days(1, 10)), Run([(1, day(2), 9)], days(10)), Run([(1, day(11), 8)], days(10))],
    ),
    *(
        Scenario(
            f"h38_rows_left_out_are_counted_{name}",
            each.changed(sql=UNFILTERED),
            [Run(days(10)), Run(days(1, 2, 3, 10, 11), days(10, 11), says="outside the window 3")],
        )
        for name, each in {
            "watermark": WINDOWED["watermark"],
            "lookback": WINDOWED["lookback"],
            "keyed_lookback": WINDOWED["lookback"].changed(unique_key="id"),
        }.items()
    ),
]

AS_INSTANT = "select id, cast(ts as %s) as ts from SOURCE where {{ idem.window('ts') }}"
HOURLY = [(hour, at(10, hour)) for hour in range(0, 30, 2)]

SCENARIOS += [
    Scenario(
        f"h39_a_local_time_is_cast_to_an_instant_{name}",
        Model(
            pattern,
            "id int, ts datetime",
            {"duckdb": AS_INSTANT % "timestamptz", "bigquery": AS_INSTANT % "timestamp"},
            sql_header={"duckdb": f"set TimeZone = '{zone}';", "bigquery": f"set @@time_zone = '{zone}';"},
            **settings,
        ),
        [
            Run(HOURLY[:5], [row[:1] for row in HOURLY[:5]], read="id"),
            Run(HOURLY, [row[:1] for row in HOURLY], read="id", or_refused=BY_IDEM),
        ],
        # BigQuery refuses to compare a DATETIME with an exact instant, where the emulator loads the right rows.
        has_broken_sql=name != "lookback",
    )
    for name, (pattern, zone, settings) in {
        "watermark": ("watermark_insert", "America/Chicago", {"watermark": "ts"}),
        "upsert": ("merge_upsert", "America/Chicago", {"watermark": "ts", "unique_key": "id"}),
        "in_the_east": ("watermark_insert", "Asia/Tokyo", {"watermark": "ts"}),
        "lookback": ("lookback_delete_insert", "America/Chicago", {"event_time": "ts", "lookback_days": 0}),
    }.items()
]

# Parquet files that pandas wrote have this type.
IN_NANOSECONDS = "(select id, cast(ts as timestamp_ns) as ts from SOURCE)"
SCENARIOS.append(
    Scenario(
        "h39_a_local_time_in_nanoseconds_is_cast_to_an_instant",
        Model(
            "watermark_insert",
            "id int, ts datetime",
            AS_INSTANT.replace("SOURCE", IN_NANOSECONDS) % "timestamptz",
            watermark="ts",
            sql_header="set TimeZone = 'America/Chicago';",
        ),
        [Run(rows, [row[:1] for row in rows], read="id") for rows in (HOURLY[:5], HOURLY)],
        engines=("duckdb", "lake"),
    )
)

UNKNOWN = (-1, day(10), 0)
ADDS_UNKNOWN = (
    "insert into {{ this }} (id, d, v) select -1, date '2026-01-10', 0 from (select 1 as one) as one_row "
    "where not exists (select 1 from {{ this }} where d = '2026-01-10' and id = -1)"
)
FROM_PARENT = "select * from {{ ref('<>_parent') }} "
OWN_FILTER = "{% if idem.is_incremental() %} where d > (select max(d) from {{ this }}) {% endif %}"
TRIALS = {
    "empty": (("--empty",), []),
    "sample": (("--sample", "{'start': '2026-01-09', 'end': '2026-01-12'}"), span(9, 10)),
}

SCENARIOS += [
    Scenario(
        f"h41_a_hook_adds_a_row_to_a_trial_{name}_{trial}",
        each.changed(post_hook=ADDS_UNKNOWN),
        [Run(TEN_DAYS, [UNKNOWN, *loaded], flags=flags), Run(TEN_DAYS, [UNKNOWN, *TEN_DAYS])],
        others={"parent": Model("view", sql=UNFILTERED, event_time="d")},
    )
    for trial, (flags, loaded) in TRIALS.items()
    for name, each in {
        "watermark": WINDOWED["watermark"].changed(sql=FROM_PARENT + "where {{ idem.window('d') }}"),
        "lookback": WINDOWED["lookback"].changed(sql=FROM_PARENT + "where {{ idem.window('d') }}"),
        "own_filter": model("merge_upsert", sql=FROM_PARENT + OWN_FILTER),
    }.items()
]

STATUS = "select id, cast(status as enum('new', 'shipped'%s)) as status from SOURCE"
AS_TEXT = "id, cast(status as varchar)"

for pattern, settings in {"merge_upsert": {}, "cdc_apply": {"delete_when": "id < 0"}}.items():
    versioned = Model(pattern, "id int, status text", unique_key="id", version_by="status", **settings)
    SCENARIOS += [
        Scenario(
            f"h42_an_enum_version_gains_a_value_{pattern}",
            versioned.changed(sql=STATUS % ""),
            [
                Run([(1, "shipped"), (2, "shipped")], read=AS_TEXT),
                Run(
                    [(1, "done"), (2, "new")],
                    [(1, "done"), (2, "shipped")],
                    read=AS_TEXT,
                    change={"sql": STATUS % ", 'done'"},
                    or_refused=BY_IDEM,
                ),
            ],
            engines=("duckdb",),
        ),
        Scenario(
            f"h43_a_text_version_loses_to_a_shorter_one_{pattern}",
            versioned,
            [Run([(1, "0/FFFFFF8")]), Run([(1, "0/10000010")], refused="which version")],
        ),
        Scenario(
            f"h43_text_versions_in_one_batch_{pattern}",
            versioned,
            [Run([(2, "part-9"), (2, "part-10")], refused="which version")],
        ),
        Scenario(
            f"h43_padded_text_versions_are_correct_{pattern}",
            versioned,
            [Run([(1, "09"), (1, "10")], [(1, "10")]), Run([(1, "08")], [(1, "10")])],
        ),
    ]

SCENARIOS += [
    Scenario(
        "h42_an_enum_watermark_gains_a_value",
        Model("watermark_insert", "id int, status text", STATUS % "", watermark="status"),
        [
            Run([(1, "shipped")], read=AS_TEXT, or_refused=BY_IDEM),
            Run([(1, "shipped"), (2, "done")], read=AS_TEXT, change={"sql": STATUS % ", 'done'"}, or_refused=BY_IDEM),
        ],
        engines=("duckdb",),
    ),
    Scenario(
        "h44_an_ignored_version_keeps_a_stale_row_out",
        model("lookback_delete_insert", unique_key="id", version_by="v", ignore_columns="v"),
        [
            Run(rows, expect, read="id, d", or_refused="ignore_columns", may_warn="ignore_columns.*no effect")
            for rows, expect in [
                ([(1, day(10), 5)], [(1, day(10))]),
                ([(1, day(10), 8), (2, day(20), 1)], [(1, day(10)), (2, day(20))]),
                ([(1, day(10), 8), (1, day(19), 7), (2, day(20), 1)], [(1, day(10)), (2, day(20))]),
            ]
        ],
    ),
]

FIRST_SEEN = "id int, first_seen date, v int"
SEEN_AGAIN = [(1, day(2), 2), (2, day(2), 1), (3, day(2), 1)]
KEPT_FIRST = [(1, day(1), 2), (2, day(1), 1), (3, day(2), 1)]


def keeps_the_day_or_warns(seen):
    kept = seen.query(f"select d from {seen.table} where id = 1") == [(day(1),)]
    assert kept != any("merge_exclude_columns" in text for text in seen.warnings)


SCENARIOS += [
    *(
        Scenario(
            f"h53_{setting}",
            Model("merge_upsert", FIRST_SEEN, unique_key="id", **{setting: names}),
            [Run([(1, day(1), 1), (2, day(1), 1)]), Run(SEEN_AGAIN, KEPT_FIRST, written=2)],
        )
        for setting, names in {"merge_exclude_columns": ["First_Seen"], "merge_update_columns": ["v"]}.items()
    ),
    Scenario(
        "h53_the_kept_column_is_the_partition",
        model("merge_upsert", event_time="d", merge_exclude_columns=["d"]),
        [
            Run([(1, day(1), 1), (2, day(30), 1)]),
            Run([(1, day(31), 2)], [(1, day(1), 2), (2, day(30), 1)], others={"totals": [(day(1), 2), (day(30), 1)]}),
        ],
        others={"totals": TOTALS.changed(sql=TOTALS.sql.replace("count(*)", "sum(v)"))},
    ),
    Scenario(
        "h53_a_version_that_is_never_updated",
        model("merge_upsert", version_by="v", merge_update_columns=["d"]),
        [
            Run([(1, day(1), 1)], or_refused=BY_IDEM),
            Run([(1, day(5), 5)], [(day(5),)], read="d", or_refused=BY_IDEM),
            Run([(1, day(3), 3)], [(day(5),)], read="d", or_refused=BY_IDEM),
        ],
    ),
    Scenario(
        "h53_an_unknown_column",
        model("merge_upsert", merge_exclude_columns=["frist_seen"]),
        [Run(TEN_DAYS, refused="merge_exclude_columns.*frist_seen")],
    ),
    *(
        Scenario(
            f"h53_is_honoured_or_draws_a_warning_{pattern}",
            model(pattern, merge_exclude_columns=["d"], **settings),
            [
                Run([(1, day(1), 1)], read=READ, may_warn="merge_exclude"),
                Run([(1, day(2), 2)], [(1, 2)], read="id, v", may_warn="merge_exclude", check=keeps_the_day_or_warns),
            ],
        )
        for pattern, settings in {
            "hard_delete_sync": {},
            "soft_delete_sync": {},
            "cdc_apply": {"version_by": "v"},
        }.items()
    ),
]
