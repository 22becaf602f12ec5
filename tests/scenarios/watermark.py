from support.literals import at, day, utc
from support.scenario import WEEK_BACK, Model, Run, Scenario, backfill

BIG = 2**63 - 10
HISTORY = [(day(20), 1, 1), (day(21), 2, 1), (day(30), 1, 2), (day(31), 3, 1)]
NAME = 'it\'s a \\ "file"; -- é\n{2}'


def exact(kind, *pattern, **settings):
    return by(kind, *pattern, lookback_days=0, **settings)


def by(kind, pattern="watermark_insert", **settings):
    return Model(pattern, f"mark {kind}, v text", watermark="mark", **settings)


def ties(before, mark, after):
    """A late row at the mark loads once. One just below it is out of reach, which shows that the mark is exact."""
    first = [(before, "a"), (mark, "b")]
    return [Run(first), Run([*first, (before, "x"), (mark, "c"), (after, "d")], [*first, (mark, "c"), (after, "d")])]


SCENARIOS = [
    Scenario("h07_ties_on_an_instant", exact("instant"), ties(utc(5, 9, 123455), utc(5, 9, 123456), utc(6))),
    Scenario("h07_ties_on_a_datetime", exact("datetime"), ties(at(5, 9, 99999), at(5, 9, 100000), at(6))),
    Scenario("h07_ties_on_a_64_bit_id", exact("int"), ties(BIG, BIG + 1, BIG + 2)),
    Scenario("h07_ties_on_a_decimal", exact("decimal"), ties(9.99, 10.0, 10.01)),
    Scenario("h07_ties_on_a_file_name", exact("text"), ties(NAME[:-1], NAME, NAME + "a")),
    Scenario("h07_ties_with_a_key", exact("int", unique_key="v"), ties(1, 2, 3)),
    Scenario(
        "h07_ties_in_an_upsert", exact("datetime", "merge_upsert", unique_key="v"), ties(at(5, 1), at(5, 2), at(6))
    ),
    Scenario(
        "identical_ties_are_counted",
        by("int"),
        [Run([(1, "a"), (1, "a")]), Run([(1, "a")] * 3, written=1), Run([(2, "b")], [*[(1, "a")] * 3, (2, "b")])],
    ),
    Scenario(
        "a_source_that_rewrites_rows_is_refused",
        by("int"),
        [Run([(1, "a"), (2, "b")]), Run([(2, "changed"), (3, "c")], refused="not append-only.*mark=2.*unique_key")],
    ),
    Scenario(
        "a_stored_key_is_never_changed",
        by("int", unique_key="v"),
        [Run([(1, "a"), (2, "b")]), Run([(3, "a"), (3, "c")], [(1, "a"), (2, "b"), (3, "c")], says="ignored 1")],
    ),
    Scenario(
        "a_new_column_does_not_double_ties",
        by("int"),
        [
            Run([(1, "a")]),
            Run(
                [(1, "a", 1), (1, "b", 2)],
                [(1, "a", None), (1, "b", 2)],
                change={"columns": "mark int, v text, w int"},
            ),
            Run([(1, "a", 1), (1, "b", 2)], [(1, "a", None), (1, "b", 2)], written=0),
            Run([(1, "a", 1), (1, "b", 2), (2, "c", 3)], [(1, "a", None), (1, "b", 2), (2, "c", 3)]),
            Run([(2, "c", 4)], refused="not append-only"),
        ],
    ),
    Scenario(
        "lookback_days_widens_a_time_watermark",
        by("date", lookback_days=1),
        [
            Run([(day(10), "a")]),
            Run([(day(10), "a"), (day(9), "b"), (day(3), "c"), (day(2), "d")], [(day(10), "a"), (day(9), "b")]),
            Run(
                [(day(10), "a"), (day(9), "b"), (day(3), "c"), (day(2), "d")],
                [(day(10), "a"), (day(9), "b"), (day(3), "c")],
                vars=WEEK_BACK,
            ),
        ],
    ),
    *(
        Scenario(
            f"small_loads_and_a_backfill_in_any_order_{name}",
            Model("merge_upsert", "mark date, id int, v int", watermark="mark", unique_key="id", version_by="v"),
            [*steps, Run(HISTORY, HISTORY[1:])],
        )
        for name, steps in {
            "backfill_first": [Run(HISTORY, HISTORY[:2], vars=backfill(20, 22))],
            "backfill_last": [Run(HISTORY[2:]), Run(HISTORY, HISTORY[1:], vars=backfill(20, 22))],
        }.items()
    ),
    Scenario(
        "an_id_watermark_ignores_the_time_vars",
        exact("int"),
        [Run([(5, "a")], vars=backfill(20, 22)), Run([(4, "x"), (6, "b")], [(5, "a"), (6, "b")], vars=WEEK_BACK)],
    ),
    Scenario(
        "a_watermark_beside_the_partition_column",
        Model("watermark_insert", "id int, d date", watermark="id", partition_by={"field": "d", "data_type": "date"}),
        [Run([(1, day(9)), (2, day(1))]), Run([(1, day(9)), (2, day(1)), (2, day(5)), (3, None)], written=2)],
    ),
]
