"""A live model is edited: its key, its watermark, its time column, its indexes or its formula."""

from scenarios.patterns import INCREMENTAL, READ, UNFILTERED, WINDOWED, is_silent, model, span
from support.literals import at, day
from support.scenario import ALLOW_DELETES, BY_IDEM, FULL_REFRESH, Model, Run, Scenario

FIVE, SIX = span(1, 5), span(1, 6)
SCENARIOS = []


def extended(rows, value):
    return [(*row, value(row)) for row in rows]


def edit(name, before, rows, change, *, first=FIVE, read=READ, expect=SIX, refusal=BY_IDEM, **options):
    """Two runs after the edit are each right or refused, and a rebuild is always a way out."""
    after = {"expect": expect, "read": read}
    return Scenario(
        name,
        before,
        [
            Run(first, [(len(first),)], read="count(*)"),
            Run(rows, change=change, or_refused=refusal, **after),
            Run(rows, or_refused=refusal, **after),
            Run(rows, flags=FULL_REFRESH, vars=ALLOW_DELETES, **after),
        ],
        **options,
    )


for name, each in WINDOWED.items():
    each = each.changed(partition_by=None)
    setting = "event_time" if name == "lookback" else "watermark"
    versions = {"version_by": "v"} if name == "cdc" else {}
    each = each.changed(**versions)
    SCENARIOS += [
        edit(
            f"h35_the_windows_column_is_renamed_{name}",
            each.changed(on_schema_change="sync_all_columns"),
            SIX,
            {"columns": "id int, renamed date, v int", setting: "renamed"},
            read="id, renamed, v",
        ),
        edit(
            f"h35_the_window_moves_to_a_new_column_{name}",
            each,
            extended(SIX, lambda row: at(row[0], 9)),
            {"columns": "id int, d date, v int, ts datetime", setting: "ts"},
        ),
    ]

SCENARIOS += [
    edit(
        "h35_a_renamed_watermark_leaves_its_old_column",
        Model("watermark_insert", "id int, d date, v int", watermark="id", on_schema_change="append_new_columns"),
        SIX,
        {"columns": "seq int, d date, v int", "watermark": "seq"},
        read="d, v",
        expect=[row[1:] for row in SIX],
    ),
    edit("h35_the_watermark_moves_to_a_stored_column", model("watermark_insert"), SIX, {"watermark": "id"}),
    edit(
        "h35_a_date_watermark_gains_a_time_of_day",
        model("watermark_insert", partition_by=None),
        [(id, at(id, 9), v) for id, _, v in SIX],
        {"columns": "id int, d datetime, v int"},
        read="id, v",
        expect=[(id, v) for id, _, v in SIX],
    ),
    edit(
        "h35_a_number_watermark_turns_into_text",
        model("watermark_insert", watermark="id"),
        [(str(id), d, v) for id, d, v in span(5, 11)],
        {"columns": "id text, d date, v int"},
        first=span(5, 9),
        read="d, v",
        expect=[row[1:] for row in span(5, 11)],
        # BigQuery itself refuses to compare the text with the mark.
        refusal=f"{BY_IDEM}|No matching signature",
        has_broken_sql=True,
    ),
    Scenario(
        "h35_the_watermark_moves_to_a_column_that_old_rows_lack",
        model("watermark_insert"),
        [
            Run(FIVE),
            Run(
                extended(FIVE, lambda row: row[0]),
                FIVE,
                read=READ,
                change={"columns": "id int, d date, v int, seq int"},
            ),
            Run(extended(SIX, lambda row: row[0]), SIX, read=READ, change={"watermark": "seq"}, or_refused=BY_IDEM),
        ],
    ),
]

# An upsert finds its rows by key, so it may take as its watermark a column that the next pattern could not match by.
STAMPED = extended(span(4, 6), lambda row: at(row[0], 9))
SCENARIOS += [
    Scenario(
        f"h35_an_upserts_late_watermark_is_then_matched_by_{pattern}",
        Model("merge_upsert", "id int, d date, v int", unique_key="id"),
        [
            Run(FIVE),
            Run(STAMPED, SIX, read=READ, change={"columns": "id int, d date, v int, ts datetime", "watermark": "ts"}),
            Run(STAMPED, refused="ts, which 3 stored rows were loaded without", change={"pattern": pattern, **change}),
        ],
    )
    for pattern, change in {
        "lookback_delete_insert": {"watermark": None, "event_time": "ts"},
        "watermark_insert": {"unique_key": None},
    }.items()
]

IN_REGIONS = extended(SIX, lambda _: "eu")
WITH_REGION = {"columns": "id int, d date, v int, region text"}
REGION_IN_KEY = {"unique_key": ["id", "region"]}

for pattern in INCREMENTAL:
    keyed = model(pattern, unique_key="id")
    SCENARIOS += [
        edit(f"h36_the_key_gains_a_new_column_{pattern}", keyed, IN_REGIONS, WITH_REGION | REGION_IN_KEY),
        edit(
            f"h36_the_key_is_renamed_{pattern}",
            keyed.changed(on_schema_change="sync_all_columns", **{"delete_when": "v < 0"} if "cdc" in pattern else {}),
            SIX,
            {"columns": "renamed int, d date, v int", "unique_key": "renamed"},
            read="renamed, d, v",
        ),
    ]

TWINS = [(1, day(1), 1), (1, day(1), 2), (2, day(1), 1)]

SCENARIOS += [
    Scenario(
        "h36_the_key_gains_a_column_that_old_rows_lack",
        model("merge_upsert", watermark="d"),
        [
            Run(FIVE),
            Run(IN_REGIONS, SIX, read=READ, change=WITH_REGION),
            Run(
                [(1, day(7), 1, "eu"), *IN_REGIONS[1:]],
                [(1, day(7), 1), *SIX[1:]],
                read=READ,
                change=REGION_IN_KEY,
                or_refused=BY_IDEM,
            ),
        ],
    ),
    Scenario(
        "h36_the_key_gains_a_stored_column",
        model("merge_upsert"),
        [Run(FIVE), Run([(1, day(1), 7)], [*FIVE, (1, day(1), 7)], change={"unique_key": ["id", "v"]})],
    ),
    Scenario(
        "h36_a_rebuild_flags_no_row_for_its_old_key",
        model("soft_delete_sync"),
        [
            Run(FIVE, read=READ),
            Run(IN_REGIONS, SIX, read=READ, change=WITH_REGION | REGION_IN_KEY, flags=FULL_REFRESH, or_refused=BY_IDEM),
        ],
    ),
    *(
        Scenario(
            f"h37_a_soft_deletes_key_is_narrowed_{name}",
            model("soft_delete_sync", unique_key=["id", "v"]),
            [
                Run(TWINS, read=READ),
                Run(TWINS[2:], TWINS, read=READ),
                Run(TWINS[2:], [(1,), (2,)], read="id", change={"unique_key": "id"}, flags=flags, or_refused=BY_IDEM),
            ],
        )
        for name, flags in {"in_a_rebuild": FULL_REFRESH, "in_a_load": ()}.items()
    ),
    *(
        Scenario(
            f"h60_a_unique_index_comes_with_an_update_{pattern}",
            model(pattern, unique_key="id"),
            [
                Run(FIVE, read=READ),
                Run([*FIVE[:4], (5, day(5), 1)], read=READ, change={"indexes": [{"columns": ["id"], "unique": True}]}),
                Run([*FIVE[:4], (5, day(5), 2)], read=READ),
            ],
            engines=("duckdb",),
        )
        for pattern in ["truncate_insert", *INCREMENTAL[1:]]
    ),
    *(
        Scenario(
            f"h61_a_column_is_absent_for_one_load_{policy}",
            model("watermark_insert", on_schema_change=policy),
            [
                Run(span(1, 2, v=1)),
                Run([row[:2] for row in span(1, 3)], read="id, d", change={"columns": "id int, d date"}),
                Run(
                    span(1, 4, v=1),
                    [row[:2] for row in span(1, 4)],
                    read="id, d",
                    change={"columns": model("replace").columns},
                ),
                Run(span(1, 5, v=1), [row[:2] for row in FIVE], read="id, d"),
            ],
        )
        for policy in ["append_new_columns", "sync_all_columns"]
    ),
]

FORMULA = "select id, d, v + %d as v from SOURCE where {{ idem.window('d') }}"
DAY_1, DAY_20 = span(1, 1), span(20, 20)
STORED, LATER = span(1, 1) + span(10, 10), span(1, 1) + span(10, 10) + DAY_20
EDITED = {"sql": FORMULA % 1}


def ids(rows, **options):
    return Run(rows, [row[:1] for row in rows], read="id", **options)


def raised(rows):
    return [(id, d, v + 1) for id, d, v in rows]


for name, each in WINDOWED.items():
    each = each.changed(sql=FORMULA % 0, **{"unique_key": "id"} if name == "watermark" else {})
    SCENARIOS += [
        Scenario(
            f"h52_a_formula_is_edited_{name}",
            each,
            [Run(STORED), ids(LATER, change=EDITED, warns="on_logic_change"), ids(LATER, check=is_silent)],
        ),
        Scenario(
            f"h52_changed_logic_rebuilds_{name}",
            each.changed(on_logic_change="rebuild"),
            [Run(STORED), Run(LATER, raised(LATER), change=EDITED, check=is_silent)],
        ),
    ]

FORMULAIC = model("lookback_delete_insert", sql=FORMULA % 0)
LABELLED = "select id, d, '%s' as v from SOURCE where {{ idem.window('d') }}"
RESPACED = """
-- It's the same query, with a comment.
select id, d,
    v + 0 as v  /* and another */
from SOURCE {# and a third #}
where {{ idem.window('d') }}
"""
FROM_PARENT = "select * from {{ ref('<>_parent') }} where {{ idem.window('d') }}"

SCENARIOS += [
    Scenario(
        "h52_changed_logic_fails",
        FORMULAIC.changed(on_logic_change="fail"),
        [
            Run(STORED),
            Run(LATER, change=EDITED, refused="logic"),
            Run(LATER, change={"sql": FORMULA % 0}, check=is_silent),
            Run(LATER, raised(LATER), change=EDITED, flags=FULL_REFRESH, check=is_silent),
            Run(LATER, raised(LATER), check=is_silent),
        ],
    ),
    Scenario(
        "h52_changed_logic_is_ignored",
        FORMULAIC.changed(on_logic_change="ignore"),
        [Run(STORED), Run(LATER, DAY_1 + raised(LATER[1:]), change=EDITED, check=is_silent)],
    ),
    Scenario(
        "h52_a_plan_does_not_use_up_the_warning",
        FORMULAIC,
        [Run(STORED), Run(LATER, STORED, change=EDITED, vars={"idem_plan": True}), ids(LATER, warns="on_logic_change")],
    ),
    Scenario(
        "h52_comments_spacing_and_config_are_not_logic",
        FORMULAIC.changed(on_logic_change="fail"),
        [Run(STORED), Run(LATER, change={"sql": RESPACED, "lookback_days": 5}, check=is_silent)],
    ),
    *(
        Scenario(
            f"h52_{name}_inside_a_string_is_logic",
            FORMULAIC.changed(sql=LABELLED % before),
            [ids(STORED), ids(LATER, change={"sql": LABELLED % after}, warns="on_logic_change")],
        )
        for name, (before, after) in {"spacing": ("a b", "a  b"), "a_comment": ("-- a", "-- b")}.items()
    ),
    *(
        Scenario(
            f"h52_a_parent_is_edited_{kind}",
            FORMULAIC.changed(sql=FROM_PARENT),
            [
                Run(STORED),
                ids(LATER, change_others={"parent": {"sql": "select id, d, v + 1 as v from SOURCE"}}, warns="logic"),
            ],
            others={"parent": Model(kind, sql=UNFILTERED)},
        )
        for kind in ["view", "ephemeral"]
    ),
    *(
        Scenario(
            f"h52_a_whole_table_needs_no_warning_{pattern}",
            model(pattern),
            [
                Run(STORED, read=READ),
                Run(
                    LATER,
                    raised(LATER),
                    read=READ,
                    change={"sql": "select id, d, v + 1 as v from SOURCE"},
                    check=is_silent,
                ),
            ],
        )
        for pattern in ["replace", "truncate_insert", "soft_delete_sync", "hard_delete_sync"]
    ),
    Scenario(
        "h52_an_unknown_policy",
        FORMULAIC.changed(on_logic_change="refresh"),
        [Run(STORED, refused="on_logic_change.*rebuild")],
    ),
]
