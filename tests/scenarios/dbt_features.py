"""What dbt's own materializations do, and dbt's flags."""

from scenarios.patterns import ALL, HAVING_A_WINDOW, INCREMENTAL, READ, model
from support.engines import DEFAULT_ENGINES
from support.literals import day
from support.scenario import FULL_REFRESH, NOW, Model, Run, Scenario, Sql

D = day(10)
ROWS = [(1, day(1), 1), (2, D, 1)]
MORE = [*ROWS, (3, D, 1)]
EMPTY = ("--empty",)
SAMPLE = ("--sample", "{'start': '2026-01-09', 'end': '2026-01-12'}")
PLAN = {"idem_plan": True}
EPHEMERAL = {"parent": Model("ephemeral", sql="select * from SOURCE")}
SCENARIOS = []


def from_parent(pattern, **settings):
    window = " where {{ idem.window('d') }}" * (pattern in HAVING_A_WINDOW)
    return model(pattern, sql="select * from {{ ref('<>_parent') }}" + window, **settings)


for pattern in ALL:
    SCENARIOS.append(
        Scenario(
            f"h21_empty_flag_{pattern}",
            from_parent(pattern),
            [
                Run(ROWS, [], flags=EMPTY),
                Run(ROWS, read=READ),
                Run(MORE, ROWS, read=READ, flags=EMPTY, says="leave a loaded table alone", written=0),
            ],
            others=EPHEMERAL,
        )
    )

for pattern in ["lookback_delete_insert", "soft_delete_sync"]:
    SCENARIOS.append(
        Scenario(
            f"a_sample_is_not_progress_{pattern}",
            from_parent(pattern),
            [
                Run([*ROWS, (9, D, 9)], [ROWS[1], (9, D, 9)], read=READ, flags=SAMPLE),
                Run(ROWS, read=READ),
                Run(MORE, ROWS, read=READ, flags=SAMPLE),
                Run(MORE, MORE[1:], read=READ, flags=SAMPLE + FULL_REFRESH),
                Run(MORE, read=READ),
            ],
            others={"parent": Model("view", sql="select * from SOURCE", event_time="d")},
        )
    )

for pattern in INCREMENTAL:
    SCENARIOS.append(
        Scenario(
            f"adopts_a_built_in_table_{pattern}",
            model(pattern).changed(pattern="incremental" if pattern == "merge_upsert" else "table", partition_by=None),
            [
                Run(ROWS),
                Run(MORE, read=READ, change={"pattern": pattern}, says="inserted 1,"),
            ],
        )
    )


def contract(*, key=(), not_null=(), added=()):
    types = {"id": "int64", "d": "date", "v": "int64", **dict(added)}
    columns = [
        {
            "name": name,
            "data_type": kind,
            "constraints": [{"type": "not_null", "warn_unsupported": False}] * (name in not_null),
        }
        for name, kind in types.items()
    ]
    keys = [{"type": "primary_key", "columns": list(key), "warn_unsupported": False}] * bool(key)
    return {"config": {"contract": {"enforced": True}}, "columns": columns, "constraints": keys}


for pattern in ["replace", "truncate_insert", "watermark_insert", "lookback_delete_insert"]:
    SCENARIOS.append(
        Scenario(
            f"a_contract_is_enforced_{pattern}",
            model(pattern, properties=contract(key=["id"], not_null=["v"])),
            [
                Run(ROWS),
                Run([*ROWS, (3, D, None)], refused=r"not_null \(v\).*id=3"),
                Run([*ROWS, (1, D, 5)], refused=r"primary_key \(id\) has duplicates.*id=1"),
                Run(MORE),
            ],
        )
    )


def log_reads(*expected):
    def check(seen):
        entries = seen.query(
            f"select version, action, inserted, updated, deleted, changed_days from {seen.log} order by 1"
        )
        assert entries == list(expected)

    return check


def has_no_log(seen):
    assert seen.name not in seen.engine.tables()
    assert f"{seen.name}__log" not in seen.engine.tables(f"{seen.engine.schema}__idem")


def has_indexes(count):
    def check(seen):
        assert seen.query(f"select count(*) from duckdb_indexes() where table_name = '{seen.name}'") == [(count,)]

    return check


def has_descriptions(seen):
    if seen.engine.name == "bigquery":
        table = seen.engine.client.get_table(f"{seen.engine.schema}.{seen.name}")
        found = [table.description, table.schema[0].description]
    elif seen.engine.name == "delta":
        described = {name: (value, comment) for name, value, comment in seen.query(f"describe extended {seen.table}")}
        found = [described["Comment"][0], described["id"][1]]
    else:
        where = f"where table_name = '{seen.name}' and comment is not null"
        found = [
            text
            for (text,) in seen.query(
                f"select comment from duckdb_tables() {where} union all select comment from duckdb_columns() {where}"
            )
        ]
    assert sorted(found) == ["It's a table", "The key"]


NOTE = "insert into {{ this.incorporate(path={'identifier': '<>_notes'}) }} (note) values ('%s')"
FAILS_ON_A_ROW = "select id, d, if(v < 0, error('bad row'), v) as v from SOURCE"
FAILS = "select error('the hook failed')"

SCENARIOS += [
    Scenario(
        "a_contract_covers_keys_and_added_columns",
        model(
            "soft_delete_sync",
            properties=contract(key=["v"], added={"is_deleted": "bool"}),
        ),
        [
            Run([(1, D, 1), (2, D, 2)], read=READ),
            Run([(1, D, 2), (2, D, 1)], read=READ, written=2),
            Run([(1, D, 2), (3, D, 1)], refused="primary_key.*v=1"),
            Run([(1, D, None)], refused="primary_key.*NULL.*id=1"),
            Run([(1, D, 2)], [(1, D, 2), (2, D, 1)], read=READ, flags=FULL_REFRESH),
            Run([(1, D, "2")], refused="contract.*data type mismatch", change={"columns": "id int, d date, v text"}),
        ],
    ),
    Scenario(
        "a_model_matures",
        model("replace").changed(pattern="view"),
        [
            Run(ROWS),
            Run(MORE, change={"pattern": "replace"}),
            Run(ROWS, change={"pattern": "truncate_insert"}, says="inserted 2, updated 0, deleted 3", written=2),
            Run(MORE[1:], MORE, change={"pattern": "lookback_delete_insert", "event_time": "d"}, written=1),
            Run([(1, day(1), 2)], [(1, day(1), 2), *MORE[1:]], change={"pattern": "merge_upsert", "unique_key": "id"}),
            Run(
                ROWS,
                [(*row, False, None) for row in ROWS] + [(3, D, 1, True, NOW)],
                change={"pattern": "soft_delete_sync"},
            ),
        ],
    ),
    Scenario(
        "full_refresh_false_keeps_the_rows",
        model("merge_upsert", full_refresh=False),
        [Run(ROWS), Run([(3, D, 1)], MORE, flags=FULL_REFRESH)],
    ),
    Scenario(
        "full_refresh_true_does_not_let_empty_through",
        from_parent("merge_upsert", full_refresh=True),
        [Run(MORE), Run(ROWS), Run(ROWS, flags=EMPTY)],
        others=EPHEMERAL,
    ),
    Scenario(
        "is_incremental_is_true_once_there_are_rows",
        model(
            "merge_upsert",
            partition_by=None,
            sql="select * from SOURCE "
            "{% if idem.is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}",
        ),
        [Run([]), Run(ROWS), Run([(1, D, 9), (3, D, 1)], MORE), Run([(1, D, 9)], flags=FULL_REFRESH)],
    ),
    Scenario(
        "dbts_is_incremental_draws_a_warning",
        model(
            "merge_upsert", sql="select * from SOURCE {% if is_incremental() %} where false {% endif %} -- a last line"
        ),
        [Run(ROWS, says=r"always false.*idem.is_incremental\(\)")],
    ),
    Scenario(
        "a_reload_may_read_its_own_table",
        Model("truncate_insert", "id int"),
        [
            Run([(1,)]),
            Run([(2,)], [(1,), (2,)], change={"sql": "select * from SOURCE union distinct select * from {{ this }}"}),
        ],
    ),
    Scenario(
        "hooks_run_around_the_load",
        model(
            "merge_upsert",
            sql="-- {{ ref('<>_notes') }}\nselect * from SOURCE",
            pre_hook=[NOTE % "pre", {"sql": NOTE % "before", "transaction": False}],
            post_hook=[
                "update {{ this }} set v = v where d = '2026-01-10'",
                {"sql": NOTE % "after", "transaction": False},
            ],
        ),
        [Run(ROWS, others={"notes": [("made",), ("before",), ("pre",), ("after",)]})],
        others={"notes": Model("table", sql="select 'made' as note")},
    ),
    Scenario(
        "a_failed_hook_undoes_rows_columns_and_log",
        model("merge_upsert"),
        [
            Run(ROWS),
            Run(
                [(1, D, 1.5, 1)],
                refused="the hook failed",
                change={"post_hook": FAILS, "columns": "id int, d date, v float, w int"},
                check=log_reads((1, "build", 2, 0, 0, "all")),
            ),
        ],
        engines=("duckdb", "lake"),
    ),
    Scenario(
        "a_failed_query_changes_nothing",
        model("truncate_insert", sql={"duckdb": FAILS_ON_A_ROW, "bigquery": FAILS_ON_A_ROW}),
        [Run(ROWS), Run([(1, D, -1)], refused="bad row")],
    ),
    Scenario(
        "rows_and_log_commit_together",
        model("hard_delete_sync"),
        [
            Run(ROWS),
            Sql("create or replace table {log} as select * from {log}"),
            Run(
                [(2, day(11), 1), (3, day(20), 1)],
                check=log_reads(
                    (1, "build", 2, 0, 0, "all"), (2, "load", 1, 1, 1, "2026-01-01,2026-01-10..2026-01-11,2026-01-20")
                ),
            ),
            # The log's last statement now fails, after the rows have been written.
            Sql("create or replace table {log} as select * replace (0 as invocation_id) from {log}"),
            Run(ROWS, refused="(?i)convert|cast|type|invalid"),
            Run([(2, day(11), 1), (3, day(20), 1)], vars=PLAN, says="inserted 0, updated 0, deleted 0"),
        ],
        engines=DEFAULT_ENGINES,  # on Delta they do not, and tests/delta/test_failures.py has what happens instead
        has_broken_sql=True,
    ),
    Scenario(
        "a_plan_writes_nothing",
        model("lookback_delete_insert", unique_key="id", post_hook="delete from {{ this }} where d = '2026-01-20'"),
        [
            Run(ROWS),
            Run(
                [(2, D, 2, 0), (3, day(11), 1, 0)],
                ROWS,
                vars=PLAN,
                change={"columns": "id int, d date, v int, w int", "post_hook": FAILS},
                says="window: from 2026-01-07.*inserted 1, updated 1.*2026-01-10..2026-01-11.*columns added: w",
                check=log_reads((1, "build", 2, 0, 0, "all")),
            ),
            Run([], ROWS, vars=PLAN, says="would be refused: the result is empty"),
        ],
    ),
    Scenario(
        "a_plan_builds_nothing",
        model("replace", sql="select * from {{ ref('<>_parent') }}"),
        [Run(ROWS, only=["parent"], vars=PLAN, check=has_no_log)],
        others={"parent": model("merge_upsert")},
    ),
    Scenario(
        "a_header_runs_before_the_query",
        model(
            "merge_upsert",
            sql="select id, d, twice(v) as v from SOURCE",
            sql_header={
                "duckdb": "create temp macro twice(x) as 2 * x;",
                "bigquery": "create temp function twice(x int64) as (2 * x);",
            },
        ),
        [Run([(1, D, 1)], [(1, D, 2)])],
    ),
    Scenario(
        "descriptions_are_persisted",
        model(
            "merge_upsert",
            persist_docs={"relation": True, "columns": True},
            properties={"description": "It's a table", "columns": [{"name": "id", "description": "The key"}]},
        ),
        [Run(ROWS, check=has_descriptions), Run([(1, D, 2), (2, D, 2)], check=has_descriptions)],
    ),
    Scenario(
        "indexes_survive_loads_and_new_types",
        model("merge_upsert", indexes=[{"columns": ["id"], "unique": True}, {"columns": ["d", "v"]}]),
        [
            Run(ROWS, check=has_indexes(2)),
            Run(
                [(1, D, 1.5)],
                [(1, D, 1.5), ROWS[1]],
                change={"columns": "id int, d date, v float"},
                check=has_indexes(2),
            ),
            Run(ROWS, flags=FULL_REFRESH, check=has_indexes(2)),
        ],
        engines=("duckdb",),
    ),
    Scenario(
        "truncate_insert_keeps_an_index_made_by_hand",
        model("truncate_insert"),
        [
            Run(ROWS),
            Sql("create index by_hand on {this} (id)"),
            Run(MORE, check=has_indexes(1)),
            Run([(1, D)], change={"columns": "id int, d date"}, flags=FULL_REFRESH, check=has_indexes(1)),
        ],
        engines=("duckdb",),
    ),
    Scenario(
        "a_pivot_can_be_loaded",
        Model("merge_upsert", "id int, k text", "pivot (select * from SOURCE) on k using count(*)", unique_key="id"),
        [Run([(1, "a"), (1, "b")], [(1, 1, 1)])],
        engines=("duckdb", "lake"),
    ),
]
