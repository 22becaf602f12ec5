"""keep_if_null, truncate_when and replace_groups. The random histories cover orders of arrival."""

from scenarios.cdc import cdc
from scenarios.dbt_features import contract
from support.literals import day
from support.scenario import FULL_REFRESH, Model, Run, Scenario, backfill

PARTIAL = "id int, lsn int, op text, a text, b int"
NESTED = "select id, lsn, op, if(a is null, null, %s) as s from SOURCE"
LINES = "id int, sku text, n int"


def groups(columns=LINES, **settings):
    return Model("merge_upsert", columns, unique_key="id", replace_groups=True, **settings)


SCENARIOS = [
    Scenario(
        "h62_a_delete_that_carries_only_the_key",
        Model(
            "cdc_apply",
            "id int, d date, v int",
            unique_key="id",
            version_by="d",
            delete_when="v is null",
            soft_delete=True,
            properties=contract(not_null=["v"]),
        ),
        [
            Run([(1, day(1), 7)], [(1, day(1), 7, False)]),
            Run([(1, day(2), None)], refused="not_null.*keep_if_null"),
            Run([(1, day(2), None)], [(1, day(2), 7, True)], change={"keep_if_null": "v"}),
        ],
    ),
    Scenario(
        "a_late_event_fills_in_or_takes_back_a_kept_value",
        cdc(PARTIAL, keep_if_null=True),
        [
            Run([(1, 1, "c", "old", 1), (1, 9, "u", None, None)], [(1, 9, "u", "old", 1)]),
            Run([(1, 5, "u", "new", None)], [(1, 9, "u", "new", 1)], says="updated 1"),
            Run([(1, 4, "u", "stale", None)], [(1, 9, "u", "new", 1)], says="ignored 1", written=0),
            Run([(1, 3, "d", None, None)], [(1, 9, "u", "new", None)]),
            Run([(1, 2, "u", "x", 2), (1, 2, "u", "x", 3), (1, 10, "u", "y", 4)], refused="differ.*id=1, lsn=2"),
            Run([(1, 2, "u", "x", 2)], [(1, 9, "u", "new", None)], written=0),
        ],
    ),
    Scenario(
        "a_nested_value_is_kept",
        cdc(PARTIAL, keep_if_null=True, sql={"duckdb": NESTED % "{'a': a}", "bigquery": NESTED % "struct(a as a)"}),
        [
            Run([(1, 1, "c", "old", 1), (1, 9, "u", None, None)], [(9, "old")], read="lsn, s.a"),
            Run([(1, 5, "u", "new", None), (2, 1, "c", None, 1)], [(9, "new"), (1, None)], read="lsn, s.a"),
        ],
        has_broken_sql=True,  # to ZetaSQL alone, which lacks BigQuery's MAX_BY
    ),
    Scenario(
        "origins_are_forgotten_while_nothing_is_kept",
        cdc(PARTIAL, keep_if_null="a"),
        [
            Run([(1, 1, "c", "old", 1), (1, 3, "u", None, None)], [(1, 3, "u", "old", None)]),
            Run([(1, 9, "u", "new", 1)], change={"keep_if_null": None}),
            Run([(1, 5, "u", "stale", 1)], [(1, 9, "u", "new", 1)], change={"keep_if_null": "a"}),
        ],
    ),
    Scenario(
        "kept_values_outlast_schema_changes",
        cdc("id int, lsn int, op text, a text", keep_if_null=True),
        [
            Run([(1, 1, "c", "old"), (1, 9, "u", None)], [(1, 9, "u", "old")]),
            Run(
                [(1, 1.5, "u", "new", 2)],
                [(1, 9, "u", "new", 2)],
                change={"columns": "id int, lsn decimal, op text, a text, b int"},
            ),
            Run([(1, 1.25, "u", "stale", 1)], [(1, 9, "u", "new", 2)]),
        ],
    ),
    Scenario(
        "an_upsert_without_versions_keeps_what_is_null",
        Model("merge_upsert", "id int, a text, b int", unique_key="id", keep_if_null=["a"]),
        [
            Run([(1, "x", 1), (2, "y", 1)]),
            Run([(1, None, None), (2, None, 1), (3, None, 1)], [(1, "x", None), (2, "y", 1), (3, None, 1)], written=2),
            Run([(1, None, 1)], refused="keep_if_null.*aa.*Did you mean a", change={"keep_if_null": ["aa"]}),
            Run([(1, None, 1)], refused="keep_if_null.*id", change={"keep_if_null": ["id"]}),
        ],
    ),
    Scenario(
        "a_truncate_deletes_lower_versions_whenever_they_come",
        cdc(truncate_when="op = 't'"),
        [
            Run([(1, 1, "c"), (2, 5, "c"), (3, 7, "c")]),
            Run([(None, 5, "t"), (4, 4, "c")], [(2, 5, "c"), (3, 7, "c")], says="deleted 1"),
            Run([(1, 2, "u"), (5, 3, "c"), (None, 2, "t")], [(2, 5, "c"), (3, 7, "c")], says="ignored 2"),
            Run([(None, None, "t")], refused="truncate.*no lsn"),
            Run([(None, 9, "t")], []),
            Run([(1, 2, "u")], flags=FULL_REFRESH),
            Run([(2, 3, "c")], [(1, 2, "u"), (2, 3, "c")]),
        ],
    ),
    Scenario(
        "a_truncate_flags_rows_and_ends_kept_values",
        cdc(PARTIAL, truncate_when="op = 't'", keep_if_null="a", soft_delete=True),
        [
            Run(
                [(1, 1, "c", "x", 1), (2, 1, "c", "y", 1), (2, 9, "c", None, 2)],
                [(1, 1, "c", "x", 1, False), (2, 9, "c", "y", 2, False)],
            ),
            Run([(None, 5, "t", None, None)], [(1, 1, "c", "x", 1, True), (2, 9, "c", None, 2, False)]),
        ],
    ),
    Scenario(
        "a_group_is_replaced_whole",
        groups(),
        [
            Run([(1, "a", 1), (1, "b", 1), (2, "a", 1), (None, "a", 1), (None, "a", 1)]),
            Run(
                [(1, "b", 1), (1, "c", 1), (None, "a", 1), (None, "a", 1)],
                [(1, "b", 1), (1, "c", 1), (2, "a", 1), (None, "a", 1), (None, "a", 1)],
                says="inserted 2, updated 0, deleted 2",
            ),
            Run([(None, "a", 1)], [(1, "b", 1), (1, "c", 1), (2, "a", 1), (None, "a", 1)]),
            Run([(2, "a", 2)], refused="already holds duplicate rows.*id=1", change={"replace_groups": None}),
            Run([(2, "a", 2)], refused="keep_if_null", change={"replace_groups": True, "keep_if_null": True}),
        ],
    ),
    Scenario(
        "a_backfill_does_not_cut_a_group",
        groups("id int, d date", watermark="d", sql="select * from SOURCE"),
        [
            Run([(1, day(1)), (1, day(5)), (2, day(9))]),
            Run(
                [(1, day(1)), (1, day(4)), (2, day(8))],
                [(1, day(1)), (1, day(4)), (2, day(9))],
                vars=backfill(4, 6),
            ),
        ],
    ),
    Scenario(
        "a_watermark_on_lines_does_not_lose_the_other_lines",
        groups(watermark="n"),
        [
            Run([(1, "a", 1), (1, "b", 2), (2, "a", 3), (2, "b", 3)]),
            Run([(1, "a", 1), (1, "b", 2), (2, "a", 4)]),
            Run([(1, "a", 1), (1, "b", 5), (2, "a", 4)], refused="watermark.*part of.*id=1"),
        ],
    ),
]
