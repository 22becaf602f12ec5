"""Rows that become visible below the mark, and watermarks that do not sort as they grow."""

from datetime import timedelta

from scenarios.guard import NUMBERS
from support.literals import at, day, utc
from support.scenario import Model, Run, Scenario

PATTERNS = {
    "keyless": {"pattern": "watermark_insert"},
    "keyed": {"pattern": "watermark_insert", "unique_key": "id"},
    "upsert": {"pattern": "merge_upsert", "unique_key": "id"},
    "feed": {"pattern": "cdc_apply", "unique_key": "id", "version_by": "mark", "delete_when": "id < 0"},
    "history": {"pattern": "scd2_history", "unique_key": "id", "version_by": "mark"},
}
SECOND = timedelta(seconds=1)


def by(kind, name="keyless", **settings):
    return Model(columns=f"mark {kind}, id int", watermark="mark", **PATTERNS[name], **settings)


def arriving(*deliveries):
    """Runs in which each delivery's marks join the source."""
    rows, runs = [], []
    for marks in deliveries:
        rows = [*rows, *((mark, len(rows) + number) for number, mark in enumerate(marks))]
        runs.append(Run(rows, read="mark, id"))
    return runs


SCENARIOS = [
    *(
        Scenario(f"h77_an_id_commits_late_{name}", by("int", name), arriving([2, 4], [1, 3, 9], [5, 12], [10]))
        for name in PATTERNS
    ),
    *(
        Scenario(f"h77_a_time_commits_late_{kind}_{name}", by(kind, name), arriving([mark], [mark - 7 * SECOND]))
        for kind, mark, name in [
            ("instant", utc(5), "keyless"),
            ("datetime", at(5), "upsert"),
            ("instant", utc(5), "feed"),
        ]
    ),
    Scenario("h77_an_idle_load_leaves_the_overlap_open", by("int"), arriving([1], [2, 5], [], [], [3])),
    Scenario("h77_a_row_of_the_day_before_commits_late", by("date"), arriving([day(5)], [day(4)])),
    Scenario(
        "h77_the_overlap_of_a_time_is_an_hour",
        by("datetime"),
        [Run([(at(5, 9), 1)]), Run([(at(5, 8), 2), (at(5, 8) - SECOND, 3)], [(at(5, 9), 1), (at(5, 8), 2)])],
    ),
    Scenario(
        "h77_a_first_builds_overlap_is_its_newest_values",
        Model(
            "watermark_insert",
            "id int, d date, v int",
            {
                engine: f"select id from ({sql}) as numbers where {{{{ idem.window('id') }}}}"
                for engine, sql in NUMBERS.items()
            },
            watermark="id",
        ),
        [
            Run([(0, day(1), 10_005)], [(10_005,)], read="count(*)"),
            Run([(0, day(1), 10_006)], [(10_006,)], read="count(*)", windows={"": "from 5"}),
            Run([(0, day(1), 10_006)], [(10_006,)], read="count(*)", windows={"": "from 10004"}),
        ],
    ),
    Scenario(
        "h77_a_row_from_the_overlap_is_no_rival",
        by("int", "upsert"),
        [
            Run([(1, 1), (2, 2)]),
            Run([(1, 1), (2, 2), (3, 1), (4, 3)], [(2, 2), (3, 1), (4, 3)]),
            Run([(1, 1), (2, 2), (3, 1), (4, 3), (5, 1), (6, 4)], [(2, 2), (5, 1), (4, 3), (6, 4)]),
        ],
    ),
    Scenario(
        "h77_commit_order_can_be_promised",
        by("int", lookback_days=0),
        [Run([(3, 1)]), Run([(3, 1), (4, 2)], windows={"": "from 3"})],
    ),
    *(
        Scenario(
            f"h78_a_text_watermark_gains_a_digit_{name}",
            by("text", pattern, lookback_days=0),
            arriving(marks[:2], marks[2:3], marks[3:]),
        )
        for name, (pattern, marks) in {
            "bare": ("keyless", ["8", "9", "10", "100"]),
            "in_a_name": (
                "upsert",
                ["2026-01-05/part-8.csv", "2026-01-05/part-9.csv", "2026-01-05/part-10.csv", "2026-01-06/part-1.csv"],
            ),
            "in_an_lsn": ("keyed", ["0/FFFFFF0", "0/FFFFFF8", "0/10000010", "1/8"]),
        }.items()
    ),
    *(
        Scenario(
            f"h79_a_watermark_holds_{value}_{name}",
            by("float", name, lookback_days=0),
            arriving([1.5, float(value)], [2.5], [3.5, float(value)]),
        )
        for value, name in [("nan", "keyless"), ("nan", "upsert"), ("inf", "keyed")]
    ),
    Scenario(
        "a_source_is_told_where_to_start",
        by(
            "int",
            sql="select *, {{ idem.start(-1) }} as start from SOURCE where mark > {{ idem.start(-1) }}",
            lookback_days=0,
        ),
        [Run([(3, 1)], [(3, 1, -1)]), Run([(3, 1), (4, 2)], [(3, 1, -1), (4, 2, 3)])],
    ),
]

SCENARIOS += [
    Scenario(
        f"h77_the_first_overlap_is_the_newest_values_{copies}",
        Model(
            "watermark_insert",
            "copies int",
            "select id from SOURCE, range(1, 12001) as ids (id), range(2) as lines (line) "
            "where line < copies and {{ idem.window('id') }}",
            watermark="id",
        ),
        [Run([(copies,)], [(12000 * copies,)], read="count(*)", windows=each) for each in ({}, {"": "from 2001"})],
        engines=("duckdb",),
    )
    for copies in (1, 2)
]
