"""What a load reads and writes on BigQuery. The runner has ZetaSQL check every statement of every scenario besides."""

import re

from scenarios.patterns import ALL, BY_DAY, GUARDED, READ, model
from scenarios.recompute import BY_KEY, IDLE, everything
from support.literals import at, day, utc
from support.scenario import FULL_REFRESH, Model, Run, Scenario, Sql, backfill

ONLY = ("bigquery",)
ROWS = [(number, day(number), 0) for number in (1, 5, 10)]
MORE = [*ROWS, (11, day(11), 0)]
SCENARIOS = []


def table_of(seen):
    return seen.engine.client.get_table(f"{seen.engine.schema}.{seen.name}")


def writes(seen):
    """The DML on the table itself."""
    return re.findall(rf"(?s)((?:delete from|insert into|truncate table) {seen.table}.*?);\n", seen.sql[-1])


def reads(jobs, **whole):
    """The number of jobs, and the columns of each read that skips no partition."""

    def check(seen):
        found = {}
        for read in seen.whole_reads:
            found[read.reason] = found.get(read.reason, set()) | read.columns
        assert (len(seen.sql), found) == (jobs, whole), f"{len(seen.sql)} jobs read {found}"

    return check


def deletes_only(*terms):
    def check(seen):
        if seen.engine.name == "bigquery":
            delete = writes(seen)[0]
            assert f"where ({' or '.join(terms)})" in delete, delete

    return check


def touches_nothing(seen):
    assert not writes(seen)
    assert not seen.whole_reads


COSTS = {
    "replace": reads(6),
    "truncate_insert": reads(5, reload={"d"}),
    "watermark_insert": reads(6),
    "lookback_delete_insert": reads(7),
    "merge_upsert": reads(7, probe={"id", "d"}),
    "soft_delete_sync": reads(7, sync={"id", "d", "v", "is_deleted", "deleted_at"}),
    "hard_delete_sync": reads(7, sync={"id", "d", "v"}),
    "cdc_apply": reads(8, probe={"id", "d"}),  # versions take a job more, to look for ties
}

for pattern in ALL:
    SCENARIOS.append(
        Scenario(
            f"h22_h23_a_required_filter_{pattern}",
            model(
                pattern,
                require_partition_filter=True,
                max_delete_ratio=1 if pattern in GUARDED else None,
                partition_expiration_days=36500,
            ),
            [
                Run(ROWS, read=READ),
                Run(MORE, read=READ, check=COSTS[pattern], says="Bytes billed"),
                Run([], MORE, read=READ, check=touches_nothing)
                if pattern in ("watermark_insert", "merge_upsert", "cdc_apply")
                else Run(
                    [],
                    [(2 if pattern == "lookback_delete_insert" else 0,)],
                    read="countif(not is_deleted)" if pattern == "soft_delete_sync" else "count(*)",
                ),
            ],
            engines=ONLY,
        )
    )


def stages_plainly(seen):
    names = re.findall(r"(?s)create table (\S+__idem_stage_\S+)\s(.*?) as\n", "\n".join(seen.sql))
    assert len(names) == 3
    assert all(re.findall(r"(\w+)=", options) == ["expiration_timestamp", "kms_key_name"] for _, options in names)
    assert not {name for name, _ in names} & STAGING_NAMES
    STAGING_NAMES.update(name for name, _ in names)


def has_options(seen):
    table = table_of(seen)
    assert (table.time_partitioning.field, table.clustering_fields) == ("d", ["id", "v"])
    assert (table.labels, table.require_partition_filter) == ({"team": "data"}, True)
    assert table.expires
    assert table.encryption_configuration.kms_key_name.startswith(KEY)
    assert "partition_expiration_days=36500" in seen.sql[-1]  # which the emulator does not report


def is_partitioned(kind, clusters=None):
    def check(seen):
        table = table_of(seen)
        assert (table.time_partitioning.type_, table.clustering_fields) == (kind, clusters)

    return check


def builds_before_dropping(seen):
    (script,) = [sql for sql in seen.sql if f"drop table {seen.table}" in sql]
    assert script.index("create or replace table") < script.index(f"drop table {seen.table}")
    is_partitioned("MONTH")(seen)


def keeps_the_object(seen):
    assert not re.search(rf"(replace|drop) table {seen.table}", "\n".join(seen.sql))
    assert table_of(seen).description == "set by hand"


def failed_with_its_values_intact(seen):
    entries = seen.query(f"select status, changed_days from {seen.log} order by version")
    assert entries == [("done", "all"), ("failed", "all")]
    assert seen.query(f"select id, d, v, w from {seen.table} order by id") == [(*row, None) for row in ROWS]


STAGING_NAMES = set()
KEY = "projects/p/locations/us/keyRings/r/cryptoKeys/k"
BY_MONTH = BY_DAY | {"granularity": "month"}
BY_TENS = {"field": "n", "data_type": "int64", "range": {"start": 0, "end": 95, "interval": 10}}
NUMBERS = [(1, -5), (2, 15), (3, 55), (4, 92), (5, 95), (6, None)]
LAYOUTS = {
    "instant_hour": (
        "instant",
        "timestamp",
        "hour",
        utc(5, 7, 9),
        "'2026-01-05 07:00:00+00'",
        "'2026-01-05 08:00:00+00'",
    ),
    "instant_month": (
        "instant",
        "timestamp",
        "month",
        utc(5, 7),
        "'2026-01-01 00:00:00+00'",
        "'2026-02-01 00:00:00+00'",
    ),
    "datetime_day": ("datetime", "datetime", "day", at(5, 7), "'2026-01-05 00:00:00'", "'2026-01-06 00:00:00'"),
    "datetime_hour": ("datetime", "datetime", "hour", at(5, 23), "'2026-01-05 23:00:00'", "'2026-01-06 00:00:00'"),
    "date_year": ("date", "date", "year", day(5), "'2026-01-01'", "'2027-01-01'"),
}

for name, (kind, data_type, grain, value, start, end) in LAYOUTS.items():
    other = (2, value.replace(year=2020), 0)
    SCENARIOS.append(
        Scenario(
            f"partitions_by_{name}",
            Model(
                "merge_upsert",
                f"id int, p {kind}, v int",
                unique_key="id",
                partition_by={"field": "p", "data_type": data_type, "granularity": grain},
                cluster_by="id",
            ),
            [
                Run([(1, value, 0), other]),
                Run([(1, value, 1), other], written=1, check=deletes_only(f"`p` >= {start} and `p` < {end}")),
            ],
        )
    )

SCENARIOS += [
    Scenario(
        "h22_an_upsert_touches_only_its_keys_partitions",
        model("merge_upsert"),
        [
            Run(ROWS),
            Run(
                [(5, day(20), 1)],
                [ROWS[0], ROWS[2], (5, day(20), 1)],
                check=deletes_only("`d` >= '2026-01-05' and `d` < '2026-01-06'"),
            ),
            Run(
                [(1, day(1), 1)],
                [(1, day(1), 1), ROWS[2], (5, day(20), 1)],
                change={"partition_is_fixed": True},
                check=reads(6),
            ),
        ],
        engines=ONLY,
    ),
    Scenario(
        "h22_a_sync_writes_only_changed_partitions",
        model("hard_delete_sync"),
        [Run(ROWS), Run(ROWS[:2], check=deletes_only("`d` >= '2026-01-10' and `d` < '2026-01-11'"))],
        engines=ONLY,
    ),
    Scenario(
        "h24_h25_staging_is_unique_and_plain",
        model(
            "lookback_delete_insert",
            cluster_by=["id", "v"],
            require_partition_filter=True,
            partition_expiration_days=36500,
            hours_to_expiration=48,
            labels={"team": "data"},
            kms_key_name=KEY,
        ),
        [
            Run(ROWS, check=has_options),
            *[Run([(20, day(20), 0)], [*ROWS, (20, day(20), 0)], vars=backfill(20, 22), check=stages_plainly)] * 2,
        ],
        engines=ONLY,
    ),
    Scenario(
        "h26_an_integer_range_is_compared_bare",
        Model("merge_upsert", "id int, n int", unique_key="id", partition_by=BY_TENS),
        [
            Run(NUMBERS),
            Run(
                [(id, 55) for id, _ in NUMBERS],
                written=5,
                check=deletes_only("`n` < 0", "`n` >= 10 and `n` < 20", "`n` >= 90", "`n` is null"),
            ),
        ],
    ),
    Scenario(
        "h28_truncate_insert_keeps_the_table_object",
        model("truncate_insert"),
        [
            Run(ROWS),
            Sql("alter table {this} set options (description = 'set by hand')"),
            Run(MORE, check=keeps_the_object),
            Run(
                [(1, day(1), "x")],
                change={"columns": "id int, d date, v text"},
                flags=FULL_REFRESH,
                check=keeps_the_object,
            ),
        ],
        engines=ONLY,
    ),
    Scenario(
        "a_window_is_replaced_by_whole_partitions",
        model("lookback_delete_insert"),
        [
            Run(MORE),
            Run(
                [*MORE[:2], (10, day(10), 1), MORE[3]], check=deletes_only("`d` >= '2026-01-10' and `d` < '2026-01-11'")
            ),
        ],
        engines=ONLY,
    ),
    Scenario(
        "a_changed_layout_needs_a_full_refresh",
        model("merge_upsert"),
        [
            Run(ROWS),
            Run(MORE, refused="partition_by or cluster_by differs.*--full-refresh", change={"partition_by": BY_MONTH}),
            Run(MORE, flags=FULL_REFRESH, check=builds_before_dropping),
            Run(MORE, change={"pattern": "replace", "cluster_by": "id"}, check=is_partitioned("MONTH", ["id"])),
        ],
        engines=ONLY,
    ),
    Scenario(
        "too_many_partitions_for_one_job",
        model(
            "replace",
            sql="select id, date_add(d, interval n day) as d, v from SOURCE, unnest(generate_array(0, 4000)) as n",
        ),
        [Run(ROWS[:1], refused="4001 partitions.*4,000.*coarser granularity")],
        engines=ONLY,
    ),
    Scenario(
        "too_much_sql_for_one_job",
        model("replace", sql="select * from SOURCE -- {{ 'x' * 1100000 }}"),
        [Run(ROWS, refused="at most 1 MB")],
        engines=ONLY,
    ),
    Scenario(
        "ddl_is_logged_first_and_drops_wait_for_the_commit",
        model("merge_upsert", on_schema_change="sync_all_columns"),
        [
            Run(ROWS),
            Sql("create or replace table {this} (id int64 not null, d date, v int64) partition by d"),
            Sql("insert into {this} values (1, '2026-01-01', 0), (5, '2026-01-05', 0), (10, '2026-01-10', 0)"),
            Run(
                [(None, day(1), 1)],
                refused="(?i)null",
                change={"columns": "id int, d date, w int"},
                check=failed_with_its_values_intact,
            ),
            Run([(1, day(1), 1)], [(1, day(1), 1), (5, day(5), None), (10, day(10), None)]),
        ],
        engines=ONLY,
        has_broken_sql=True,
    ),
    Scenario(
        "a_load_waits_for_a_pending_rebuild",
        model("merge_upsert"),
        [
            Run(ROWS),
            Sql("update {log} set status = 'pending', state = replace(state, '\"job\"', '\"unknown\"') where true"),
            Run(MORE, refused="another run has been rebuilding.*set status = 'failed'"),
            Sql("update {log} set status = 'failed' where status = 'pending'"),
            Run(MORE),
        ],
        engines=ONLY,
    ),
    Scenario(
        "geography_and_numeric_compare_exactly",
        Model(
            "merge_upsert",
            "id int, x float, n text",
            "select id, st_geogpoint(x, 1) as g, cast(n as numeric) as n, struct(parse_json(n) as j) as s from SOURCE",
            unique_key="id",
        ),
        [
            Run([(1, 1, "1"), (2, 1, "1"), (3, 1, "1")], [(3,)], read="count(*)"),
            Run([(1, 1, "1"), (2, 1.000001, "1"), (3, 1, "1.000000001")], [(3,)], read="count(*)", written=2),
        ],
        engines=ONLY,
    ),
    Scenario(
        "jsons_null_is_not_sqls_inside_an_array",
        Model(
            "merge_upsert",
            "id int, j text",
            "select id, [struct(parse_json(j) as j)] as items from SOURCE",
            unique_key="id",
        ),
        [
            Run([(1, "null"), (2, "null")], [(0,)], read="countif(items[offset(0)].j is null)"),
            Run([(1, None), (2, "null")], [(1,)], read="countif(items[offset(0)].j is null)", written=1),
        ],
        engines=ONLY,
    ),
    Scenario(
        "a_sized_numeric_never_rounds",
        Model("merge_upsert", "id int, v decimal", unique_key="id"),
        [
            Sql("create table {this} (id int64, v numeric(10, 1))"),
            Run([(1, 1.5)]),
            Run([(1, 1.55)], refused="NUMERIC with 1 decimals.*v=1.55"),
        ],
        engines=ONLY,
    ),
]


def compares_only(*terms):
    def check(seen):
        (comparison,) = [sql for sql in seen.sql if "-1 as _idem_change" in sql]
        assert comparison.count(f"where ({' or '.join(terms)})") == 2, comparison

    return check


def following(name, columns, partition_by, rows, steps):
    """A copy of a table that dbt builds once, and that then changes as a source does."""
    source = Model("incremental", columns, partition_by=partition_by)
    copy = Model("recompute_changed", sql="select * from {{ ref('<>_source') }}", persist_docs={"relation": True})
    return Scenario(name, copy, [Run(rows, sources={"source": rows}), *steps], {"source": source}, engines=ONLY)


ALONE = {"only": [""]}
SCENARIOS += [
    following(
        "a_source_is_compared_in_its_changed_partitions",
        "id int, d date, v int",
        BY_DAY,
        [*MORE, (12, None, 0), (13, day(11), 0)],
        [
            # A partition's time shows neither that it is gone, nor that it has lost a row.
            Sql("delete from {source} where id in (1, 13)"),
            Sql("update {source} set v = 1 where d is null"),
            Run(
                [*MORE[1:], (12, None, 1)],
                says=BY_KEY,
                check=compares_only(
                    "`d` >= '2026-01-01' and `d` < '2026-01-02'",
                    "`d` >= '2026-01-11' and `d` < '2026-01-12'",
                    "`d` is null",
                ),
                **ALONE,
            ),
            Sql("alter table {source} set options (description = 'no row changes')"),
            Run([*MORE[1:], (12, None, 1)], says=IDLE, **ALONE),
            Sql("create or replace table {source} partition by d as select 5 as id, date '2026-01-05' as d, 2 as v"),
            Run([(5, day(5), 2)], says=everything("history does not tell"), **ALONE),
            Sql("update {source} set v = 3 where true"),
            Run([(5, day(5), 3)], says=BY_KEY, **ALONE),
        ],
    ),
    following(
        "a_source_is_compared_in_its_changed_ranges",
        "id int, n int",
        BY_TENS,
        NUMBERS,
        [
            Sql("update {source} set n = 16 where id = 3"),
            Run(
                [*NUMBERS[:2], (3, 16), *NUMBERS[3:]],
                check=compares_only("`n` >= 10 and `n` < 20", "`n` >= 50 and `n` < 60"),
                **ALONE,
            ),
        ],
    ),
]
