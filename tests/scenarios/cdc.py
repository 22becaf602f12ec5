from support.scenario import FULL_REFRESH, Model, Run, Scenario


def cdc(columns="id int, lsn int, op text", **settings):
    return Model("cdc_apply", columns, unique_key="id", version_by="lsn", delete_when="op = 'd'", **settings)


SCENARIOS = [
    Scenario(
        "h16_a_deleted_key_stays_deleted",
        cdc(on_tie="delete"),
        [
            Run([(1, 1, "c"), (2, 1, "c"), (3, 9, "d"), (None, 1, "c")], [(1, 1, "c"), (2, 1, "c"), (None, 1, "c")]),
            Run([(1, 9, "d"), (4, 9, "d"), (None, 9, "d")], [(2, 1, "c")], says="deleted 2", written=2),
            Run(
                [(1, 8, "u"), (3, 8, "u"), (4, 9, "u"), (None, 1, "c")],
                [(2, 1, "c")],
                says="ignored 4",
            ),
            Run([(1, 10, "c"), (3, 12, "d")], [(1, 10, "c"), (2, 1, "c")]),
            Run([(3, 11, "c"), (1, 9, "d")], [(1, 10, "c"), (2, 1, "c")]),
        ],
    ),
    Scenario(
        "h16_a_deleted_key_stays_deleted_soft",
        cdc(soft_delete=True, on_tie="delete"),
        [
            Run([(1, 1, "c"), (3, 9, "d")], [(1, 1, "c", False), (3, 9, "d", True)]),
            Run([(1, 9, "d"), (4, 9, "d")], [(1, 9, "d", True), (3, 9, "d", True), (4, 9, "d", True)]),
            Run(
                [(1, 8, "u"), (3, 9, "u"), (4, 10, "c")],
                [(1, 9, "d", True), (3, 9, "d", True), (4, 10, "c", False)],
                written=1,
            ),
        ],
    ),
    Scenario(
        "a_delete_beats_an_update_of_its_version",
        cdc(on_tie="delete"),
        [
            Run(
                [(1, 5, "u"), (1, 5, "d"), (2, 5, "u"), (3, 1, None), (2, 2, "d"), (2, 5, "u")],
                [(2, 5, "u"), (3, 1, None)],
            ),
            Run([(2, 5, "d")], [(3, 1, None)]),
        ],
    ),
    Scenario(
        "tombstones_follow_a_widened_version",
        cdc(),
        [
            Run([(1, 9, "d"), (2, 1, "c")], [(2, 1, "c")]),
            Run(
                [(1, 8.5, "u"), (2, 9.5, "d"), (3, 1, "c")],
                [(3, 1, "c")],
                change={"columns": "id int, lsn decimal, op text"},
            ),
            Run([(2, 9.25, "u")], [(3, 1, "c")]),
            Run([(2, 9.25, "u")], refused="deletes are remembered by id, lsn", change={"version_by": ["lsn", "op"]}),
            Run([(2, 9.25, "u")], flags=FULL_REFRESH),
        ],
    ),
    Scenario(
        "a_watermark_on_change_events",
        cdc("id int, lsn int, op text, arrived int", watermark="arrived"),
        [
            Run([(1, 1, "c", 1), (2, 1, "c", 5)]),
            Run([(2, 2, "d", 6), (3, 1, "c", 6)], [(1, 1, "c", 1), (3, 1, "c", 6)]),
            Run(
                [(9, 1, "c", 2), (2, 1, "c", 5), (2, 2, "d", 6)],
                [(1, 1, "c", 1), (3, 1, "c", 6)],
                windows={"": "from 5"},
            ),
        ],
    ),
    Scenario(
        "an_adopted_table_starts_remembering_deletes",
        cdc().changed(pattern="table"),
        [
            Run([(1, 1, "c"), (2, 1, "c")]),
            Run([(1, 5, "d")], [(2, 1, "c")], change={"pattern": "cdc_apply"}),
            Run([(1, 4, "u")], [(2, 1, "c")]),
        ],
    ),
]
