from scenarios.patterns import ALL, INCREMENTAL, READ, model
from support.literals import day, utc
from support.scenario import ALLOW_DELETES, FULL_REFRESH, NOW, Model, Run, Scenario, Sql

D = day(10)
NAN = float("nan")
SCENARIOS = []

for pattern in ALL:
    clash = [(1, D, 1), (1, D, 2)]
    twice = [*clash, (2, D, None), (2, D, 0), (3, D, 7), (3, D, 7)]
    won = [(1, D, 2), (2, D, 0), (3, D, 7)]
    nulls = [(7, D, None), (7, D, 1), (None, D, None)]
    SCENARIOS += [
        Scenario(
            f"h01_duplicate_keys_{pattern}",
            model(pattern, unique_key="id"),
            [
                Run(clash, refused="duplicate rows that differ.*id=1.*version_by"),
                Run(twice, won, read=READ, change={"version_by": "v"}),
                Run([*twice, (4, D, 1), (4, D, 3)], [*won, (4, D, 3)], read=READ),
            ],
        ),
        Scenario(
            f"h02_null_in_key_{pattern}",
            model(pattern, unique_key=["id", "v"]),
            [Run(nulls, read=READ)],
        ),
    ]

for pattern in ["merge_upsert", "cdc_apply"]:
    SCENARIOS.append(
        Scenario(
            f"h03_older_version_{pattern}",
            model(pattern, "id int, d date, v int, note text", version_by="v"),
            [
                Run([(1, D, 5, "a"), (2, D, 5, "a"), (3, D, None, "a"), (4, D, 1, "a")]),
                Run(
                    [(1, D, 4, "older"), (2, D, 5, "equal"), (3, D, 0, "above null"), (4, D, None, "null")],
                    [(1, D, 5, "a"), (2, D, 5, "equal"), (3, D, 0, "above null"), (4, D, 1, "a")],
                    says="inserted 0, updated 2, deleted 0, ignored 2",
                    written=2,
                ),
            ],
        )
    )

for pattern in INCREMENTAL:
    stamped = "select *, '{{ invocation_id }}' as loaded_by from SOURCE"
    rows = [(1, D, 1), (2, None, None)]
    SCENARIOS.append(
        Scenario(
            f"h14_unchanged_rows_{pattern}",
            model(pattern, sql=stamped, ignore_columns=["loaded_by"]),
            [Run(rows, read=READ, written=2), Run([*rows, (3, D, 1)], read=READ, written=1)],
        )
    )

NESTED = {
    "duckdb": "select id, f, [n, 2] as list, {'a': n, 'f': f} as record, cast(j as json) as doc from SOURCE",
    "bigquery": "select id, f, [n, 2] as list, struct(n as a, f) as record, parse_json(j) as doc from SOURCE",
}
MANY = "select range as id, 0 as v from range(30000) union all select * from SOURCE"
BEFORE = [(1, NAN, 1, '{"a":1}'), (2, 0.1, 1, None), (3, None, 1, "[1]"), (4, 0.1, 1, "[1]"), (5, 0.3, 1, "[1]")]
AFTER = [BEFORE[0], (2, 0.1, 1, "null"), (3, NAN, 1, "[1]"), (4, 0.1, 9, "[1]"), (5, 0.1 + 0.2, 1, "[1]")]

SCENARIOS += [
    Scenario(
        "h15_deleted_key_returns",
        Model("soft_delete_sync", "id int, v text", unique_key="id"),
        [
            Run([(1, "a"), (2, "b")], [(1, "a", False, None), (2, "b", False, None)]),
            Run([(1, "a")], [(1, "a", False, None), (2, "b", True, NOW)], says="deleted 1", written=1),
            Run([(1, "a")], [(1, "a", False, None), (2, "b", True, NOW)], vars={"idem_now": str(day(70))}, written=0),
            Run([(1, "a"), (2, "b")], [(1, "a", False, None), (2, "b", False, None)], written=1),
        ],
    ),
    Scenario(
        "h15_deleted_key_returns_hard",
        Model("hard_delete_sync", "id int, v text", unique_key="id"),
        [
            Run([(1, "a"), (2, "b"), (None, "c")]),
            Run([(1, "z"), (3, "n")], says="inserted 1, updated 1, deleted 2", written=4),
            Run([(1, "z"), (2, "b"), (3, "n")], written=1),
        ],
    ),
    Scenario(
        "soft_sync_full_refresh_keeps_flagged_rows",
        Model("soft_delete_sync", "id int, v decimal", unique_key="id", is_deleted_column="gone"),
        [
            Run([(1, 1), (2, 2.5), (3, 3)], read="id, v"),
            Run([(1, 1), (3, 3)], [(1, 1, False, None), (2, 2.5, True, NOW), (3, 3, False, None)]),
            Run([(1, 1)], refused="deleted rows hold.*v=2.5", flags=FULL_REFRESH, change={"columns": "id int, v int"}),
            Run(
                [(1, 1, "new")],
                [(1, 1, "new", False, None), (2, 2.5, None, True, NOW), (3, 3, None, True, utc(70))],
                change={"columns": "id int, v float, w text"},
                flags=FULL_REFRESH,
                vars={"idem_now": str(day(70))},
            ),
            Run([(1, 1, "new")], [(1, 1, "new", False, None)], flags=FULL_REFRESH, vars=ALLOW_DELETES),
        ],
    ),
    Scenario(
        "version_ties_are_refused_on_every_path",
        Model("merge_upsert", "id int, a int, b int, v text", unique_key="id", version_by=["a", "b"]),
        [
            Run([(1, 1, 9, "x"), (1, 1, 9, "low tie"), (1, 2, None, "y"), (1, 2, 0, "z")], [(1, 2, 0, "z")]),
            Run([(1, 3, 1, "p"), (1, 3, 1, "q")], refused="version_by ties.*id=1, a=3, b=1"),
            Run([(1, 3, 1, "p"), (1, 3, 1, "q")], refused="version_by ties", flags=FULL_REFRESH),
            Run([(1, 2, None, "second part lower")], [(1, 2, 0, "z")]),
            Run([(1, 3, -5, "first part higher")]),
        ],
    ),
    Scenario(
        "one_duplicate_among_many_dense_keys",
        Model("merge_upsert", "id int, v int", MANY, unique_key="id"),
        [Run([(-1, 1)], [(30001,)], read="count(*)"), Run([(7, 1)], refused="duplicate rows that differ.*id=7")],
        engines=("duckdb",),
    ),
    Scenario(
        "a_sync_takes_a_lower_version",
        Model("hard_delete_sync", "id int, v int", unique_key="id", version_by="v"),
        [Run([(1, 5)]), Run([(1, 4)])],
    ),
    Scenario(
        "every_type_compares_exactly",
        Model("merge_upsert", "id int, f float, n int, j text", sql=NESTED, unique_key="id"),
        [
            Run(BEFORE, [(id, f, [n, 2], (n, f)) for id, f, n, _ in BEFORE], read="id, f, list, record"),
            Run(AFTER, [(id, f, [n, 2], (n, f)) for id, f, n, _ in AFTER], read="id, f, list, record", written=4),
        ],
    ),
    Scenario(
        "every_type_compares_exactly_without_a_key",
        Model(
            "lookback_delete_insert",
            "id int, f float, n int, j text",
            sql={engine: sql.replace(" from ", ", date '2026-01-10' as d from ") for engine, sql in NESTED.items()},
            event_time="d",
        ),
        [
            Run(BEFORE, [(id, f) for id, f, *_ in BEFORE], read="id, f"),
            Run(AFTER, [(id, f) for id, f, *_ in AFTER], read="id, f", says="inserted 4, updated 0, deleted 4"),
        ],
    ),
    Scenario(
        "nan_and_awkward_text_as_keys",
        Model("merge_upsert", "f float, t text, v int", unique_key=["f", "t"]),
        [
            Run([(NAN, "a", 1), (None, "a", 1), (1.0, "", 1), (1.0, None, 1), (1.0, "null", 1), (1.0, "A", 1)]),
            Run(
                [(NAN, "a", 2), (None, "a", 1), (1.0, "", 1), (1.0, None, 2), (1.0, "null", 1), (1.0, "A", 1)],
                written=2,
            ),
        ],
    ),
    Scenario(
        "collations_and_intervals_hide_no_change",
        Model(
            "merge_upsert",
            "id int, t text, span text",
            sql="select id, t collate nocase as t, cast(span as interval) as span from SOURCE",
            unique_key="id",
        ),
        [
            Run([(1, "a", "1 day"), (2, "a", "1 month")], [(1, "a"), (2, "a")], read="id, t"),
            Run([(1, "A", "1 day"), (2, "a", "30 days")], [(1, "A"), (2, "a")], read="id, t", written=2),
        ],
        engines=("duckdb",),
    ),
    Scenario(
        "stored_duplicates_are_refused",
        Model("table", "id int, v int", unique_key="id"),
        [
            Run([(1, 1), (1, 2), (2, 1)]),
            Run([(2, 2)], refused="already holds duplicate.*id=1.*--full-refresh", change={"pattern": "merge_upsert"}),
            Sql("delete from {this} where id = 1 and v = 1"),
            Run([(2, 2)], [(1, 2), (2, 2)]),
            Sql("insert into {this} (id, v) values (2, 3)"),
            Run([(2, 4)], refused="already holds duplicate.*id=2"),
        ],
    ),
]
