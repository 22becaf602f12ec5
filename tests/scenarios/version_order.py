"""An order of versions that idem cannot know is refused, under every pattern and setting."""

from scenarios.history import SPANS, snapshots
from support.literals import at, day, utc
from support.scenario import FULL_REFRESH, NOW, Model, Run, Scenario

EVENTS = "id int, n text, v int"
DELETES = {"delete_when": "v < 0"}
VERSIONED = {
    name: Model(pattern, EVENTS, unique_key="id", version_by="n", **settings)
    for name, (pattern, settings) in {
        "upsert": ("merge_upsert", {}),
        "kept_upsert": ("merge_upsert", {"keep_if_null": ["v"]}),
        "groups": ("merge_upsert", {"replace_groups": True}),
        "feed": ("cdc_apply", DELETES),
        "soft_feed": ("cdc_apply", DELETES | {"soft_delete": True}),
        "kept_feed": ("cdc_apply", DELETES | {"keep_if_null": ["v"]}),
        "truncating_feed": ("cdc_apply", DELETES | {"truncate_when": "v = 0"}),
        "history": ("scd2_history", DELETES),
    }.items()
}
FEEDS = {name: each for name, each in VERSIONED.items() if "delete_when" in each.settings}
MISORDERED = "cannot tell which version in n.*10 before 9"
NINE, TEN = (1, "9", 1), (1, "10", 2)

SCENARIOS = [
    *(
        Scenario(
            f"h80_a_text_version_gains_a_digit_{name}",
            each,
            [Run([NINE, TEN], refused=MISORDERED), Run([NINE], read="id, n, v"), Run([TEN], refused=MISORDERED)],
        )
        for name, each in VERSIONED.items()
    ),
    *(
        Scenario(
            f"h80_a_text_version_meets_a_remembered_{name}",
            VERSIONED[pattern],
            [Run([event], []), Run([TEN], refused=MISORDERED)],
        )
        for name, pattern, event in [
            ("tombstone", "feed", (1, "9", -1)),
            ("truncate", "truncating_feed", (None, "9", 0)),
            ("delete", "history", (1, "9", -1)),
        ]
    ),
    *(
        Scenario(
            f"h80_text_versions_in_one_batch_{pattern}",
            Model(pattern, EVENTS, unique_key="id", version_by="n"),
            [Run([NINE, TEN], refused=MISORDERED)],
        )
        for pattern in ("replace", "hard_delete_sync")
    ),
    Scenario(
        "h80_a_text_version_meets_one_outside_the_window",
        Model("lookback_delete_insert", "id int, n text, d date", unique_key="id", version_by="n", event_time="d"),
        [Run([(1, "9", day(1)), (2, "9", day(20))]), Run([(1, "10", day(20)), (2, "10", day(20))], refused=MISORDERED)],
    ),
    Scenario(
        "h80_other_text_that_sorts_wrongly",
        VERSIONED["upsert"],
        [
            Run([(1, older, 1), (1, newer, 2)], refused="cannot tell")
            for older, newer in [("1.9.5", "1.10"), ("2026-01-05T10:00:00Z", "2026-01-05T10:00:00.5Z")]
        ],
    ),
    Scenario(
        "h80_text_that_sorts_rightly_draws_nothing",
        VERSIONED["upsert"],
        [
            Run(
                [(key, version, place) for key, pair in enumerate(pairs) for place, version in enumerate(pair)],
                [(key, pair[1], 1) for key, pair in enumerate(pairs)],
            )
            for pairs in [
                [
                    ("19", "1a"),
                    ("12a3", "1a23"),
                    ("done", "new"),
                    ("2026-01-05 10:00:00.25", "2026-01-05 10:00:00.5"),
                    ("a-1", "bc-2"),
                ]
            ]
        ],
    ),
    Scenario(
        "h80_a_version_that_is_no_number",
        VERSIONED["upsert"].changed(columns="id int, n float, v int"),
        [Run([(1, 1.0, 1)]), Run([(1, float("nan"), 2)], refused="NaN has no order")],
    ),
]

CREATE, DELETE, TIE = (1, "5", 1), (1, "5", -1), "same version.*id=1.*on_tie"

for name, each in FEEDS.items():
    SCENARIOS += [
        Scenario(
            f"h81_a_delete_ties_with_a_stored_row_{name}",
            each,
            [Run([CREATE, DELETE], refused=TIE), Run([CREATE], read="id, n, v"), Run([DELETE], refused=TIE)],
        ),
        Scenario(
            f"h81_a_row_ties_with_a_remembered_delete_{name}",
            each,
            [
                Run([DELETE], [(1 if name == "soft_feed" else 0,)], read="count(*)"),
                Run([CREATE], refused=TIE),
                Run([CREATE], read="id, n, v", change={"on_tie": "keep"}),
            ],
        ),
    ]

SNAPSHOT_COLUMNS = "id int, n instant, v int, valid_from instant, valid_to instant"
TO_VERSIONS = {"pattern": "scd2_history", "columns": "id int, n instant, v int", "version_by": "n"}
LOS_ANGELES = {
    "duckdb": "set TimeZone = 'America/Los_Angeles';",
    "bigquery": "set @@time_zone = 'America/Los_Angeles';",
}

SCENARIOS += [
    Scenario(
        "h81_a_tie_decides_which_values_are_kept",
        VERSIONED["kept_feed"],
        [Run([CREATE, DELETE, (1, "6", None)], refused=TIE)],
    ),
    Scenario(
        "h82_a_history_by_the_clock_gains_a_version_column",
        snapshots(),
        [
            Run([(1, 1)], [(1, 1, NOW, None)]),
            Run([(1, utc(59, 23), 2)], refused="valid_from is not their n", change=TO_VERSIONS),
        ],
    ),
    Scenario(
        "h82_an_adopted_history_gains_a_version_column",
        Model("table", "id int, v int, valid_from instant, valid_to instant", unique_key="id"),
        [
            Run([(1, 1, utc(9), None)]),
            Run([(1, utc(8, 23), 2)], refused="valid_from is not their n", change=TO_VERSIONS),
        ],
    ),
    Scenario(
        "h83_an_adopted_history_closed_a_key_that_the_source_has",
        Model("table", SNAPSHOT_COLUMNS, unique_key="id"),
        [
            Run([(1, utc(1), 1, utc(1), utc(5)), (2, utc(1), 1, utc(1), None)]),
            Run([(1, utc(1), 1), (2, utc(1), 1)], refused="closed keys.*id=1", change=TO_VERSIONS),
            Run([(2, utc(1), 1)], [(1, utc(5)), (2, None)], read="id, valid_to"),
            Run([(1, utc(1), 1)], refused="closed keys.*id=1"),
            Run([(1, utc(7), 1)], [(1, utc(5)), (1, None), (2, None)], read="id, valid_to"),
        ],
    ),
    Scenario(
        "h84_a_pinned_clock_stamps_local_time",
        Model("table", "id int, v int, valid_from datetime, valid_to datetime", unique_key="id"),
        [
            Run([(1, 1, at(1), None)]),
            Run(
                [(1, 2)],
                [(1, 1, at(1), at(59, 16)), (1, 2, at(59, 16), None)],
                read=SPANS,
                change={"pattern": "scd2_history", "columns": "id int, v int", "sql_header": LOS_ANGELES},
            ),
        ],
    ),
]

SCENARIOS += [
    Scenario(
        f"a_null_version_that_comes_first_loses_{pattern}",
        Model(pattern, "id int, n int, v int", unique_key="id", version_by="n"),
        [
            Run([(1, None, 1), (1, 5, 2), (1, 1, 3)], [(1, 5, 2)]),
            Run([(1, None, 1), (1, 9, 4), (1, 6, 5)], [(1, 9, 4)]),
        ],
    )
    for pattern in ("merge_upsert", "hard_delete_sync", "replace")
]

SCENARIOS.append(
    Scenario(
        "h80_a_history_keeps_its_deletes_when_text_versions_become_numbers",
        Model("scd2_history", EVENTS, unique_key="id", version_by="n", **DELETES),
        [
            Run([(1, "1", 1), (1, "3", -1)], [(1, 1, "1", "3")], read=SPANS),
            Run(
                [(1, 1, 1)], [(1, 1, 1, 3)], read=SPANS, flags=FULL_REFRESH, change={"columns": "id int, n int, v int"}
            ),
        ],
    )
)
