"""Each check of BigQuery SQL catches a planted fault, and passes the fault's sound twin."""

import pytest
from google.cloud import bigquery

from support.sqlcheck import Checker, Kind

T, STAGE, STRICT, NEW = (f"`my-project`.`ds`.`{name}`" for name in ("t", "stage", "strict", "new"))
TABLES = f"""
    create table {T} (
        id int64 not null, name string(10), d date, ts timestamp, dt datetime, f float64, n numeric, j json,
        g geography, tags array<string>, point struct<x int64, y int64>, `größe in m` bignumeric, span interval,
        primary key (id) not enforced
    ) partition by d cluster by name options (description = 'rides', labels = [('a', 'b')]);
    create table {STAGE} as select * from {T} where false;
    create table {STRICT} (id int64, d date) partition by d options (require_partition_filter = true);
"""
WINDOW = "(`d` >= '2026-01-05' and `d` < '2026-01-07' or `d` is null)"
POLICY = f"create row access policy own on {STAGE} grant to ('allUsers') filter using (true)"
ROLLBACK = "begin rollback; exception when error then end"
EVERYTHING = "(d is null or d is not null)"


@pytest.fixture
def checker():
    checker = Checker()
    assert checker.check(TABLES) == []
    return checker


def kinds(checker, sql):
    return [finding.kind for finding in checker.check(sql)]


def twins(kind, *cases):
    """Each case is a text with a gap, what makes it faulty, what makes it sound, and words of the finding."""
    return [
        pytest.param(kind, text.replace("...", fault), text.replace("...", sound), words, id=f"{kind}: {fault or text}")
        for text, fault, sound, words in cases
    ]


LANGUAGE = twins(
    Kind.INVALID,
    ("select ...", "1::string", "cast(1 as string)", "Syntax error"),
    ("select cast(1 as ...)", "varchar", "string", "varchar"),
    (f"select ... from {STAGE}", "`größe in km`", "`größe in m`", "Unrecognized name"),
    (f"select ... from {STAGE}", "point.z", "point.x", "Field name z"),
    ("select 1 from ...", NEW, STAGE, "not found: my-project.ds.new"),
    (f"select d < ... from {STAGE}", "ts", "date(ts)", "No matching signature"),
    (f"select ... from {STAGE}", "tags = tags", "to_json_string(tags) = to_json_string(tags)", "ARRAY"),
    (f"select ... from {STAGE}", "j is distinct from j", "f is distinct from f", "JSON"),
    (f"select 1 from {STAGE} group by ...", "g", "point, tags", "GEOGRAPHY"),
    (f"select 1 from {STAGE} qualify row_number() over (partition by ...) = 1", "f", "id", "FLOAT64"),
    (f"select 1 from {STAGE} qualify row_number() over (partition by ...) = 1", "point", "point.x", "STRUCT"),
    (f"insert into {T} (id) select ... from {STAGE}", "name", "id", "STRING"),
    (f"delete from {STAGE} ...", "", "where true", "WHERE"),
    (f"select 1 from {T} where d = '...'", "2026-02-30", "2026-02-28", "2026-02-30"),
    ("select timestamp '2026-01-01 ...'", "25:00:00", "23:00:00", "Invalid TIMESTAMP"),
    (f"insert into ... select * from {STAGE} for system_time as of current_timestamp()", STAGE, T, "as it was"),
    (
        f"create table {NEW} as ...(with recursive r as (select 1 as n union all select n from r) select n from r)",
        "select * from ",
        "",
        "top level",
    ),
    ("declare x int64 default ...", "'one'", "1", "STRING"),
    ("declare x default 1; set x = ...", "1.5", "@@row_count", "FLOAT64"),
    ("declare x date; set ... = '2026-01-01'", "y", "x", "Undeclared"),
    ("declare a, b int64; set (a, b) = (select as struct 1, ...)", "'two'", "2", "STRING"),
    ("declare x int64; begin declare ... int64; end", "x", "y", "Already declared"),
    ("begin declare x int64; ...", "end; select x", "select x; end", "Unrecognized name"),
    ("... declare x int64", "select 1;", "", "DECLARE must"),
    ("if ... then select 1; end if", "1", "(1 > 0) and (true)", "INT64"),
    ("if true then select 1; elseif false then select 2; else select ...; end if", "x", "3", "Unrecognized"),
    ("while ... do break; end while", "'yes'", "true", "BOOL"),
    ("raise using message = ...", "1", "format('%d', 1)", "INT64"),
    ("begin select 1; ...; end", "raise", "exception when error then raise", "RAISE needs"),
    ("begin select 1; exception when error then select ...; end", "@@error.text", "@@error.message", "error"),
    ("assert ... as 'no'", "1", "(select true)", "BOOL"),
    ("set @@... = 'UTC'", "row_count", "time_zone", "cannot be set"),
    ("create temp function twice(x int64) as (x * 2); select twice(...)", "'a'", "1", "No matching signature"),
    ("create temp function twice(x any type) as (x * 2); select twice(...) + 1", "'a'", "1.5", "twice"),
    ("create temp table x as select 1 as a; select ... from x join _SESSION.x as y using (a)", "b", "a", "name: b"),
    (f"...; select 1 from {STAGE}", f"drop table {STAGE}", f"truncate table {STAGE}", "not found"),
    (f"...; select 1 from {STAGE}", f"drop materialized view {STAGE}", f"drop external table {NEW}", "not found"),
    (f"grant `roles/bigquery.dataViewer` on table {T} to ...", "1", "'user:a@example.com'", "Syntax error"),
    ("create schema if not exists `my-project`.`other` options (location = ...)", "eu()", "'EU'", "eu"),
    ("select ... from `my-project`.`ds`.INFORMATION_SCHEMA.PARTITIONS", "partition_name", "partition_id", "name"),
    ("begin transaction; ... commit transaction", "begin transaction;", "", "nested"),
    ("begin transaction; select 1; ...", "", "commit", "ends inside"),
    ("... rollback transaction", "", "begin transaction;", "no transaction"),
    ("begin begin transaction; commit; exception when error then ...; end", "rollback", ROLLBACK, "failed COMMIT"),
    (
        f"alter table {STAGE} set options (enable_change_history = ...); begin; delete {STAGE} where true; commit",
        "true",
        "false",
        "CHANGES()",
    ),
)
UNSUPPORTED = twins(
    Kind.UNSUPPORTED,
    ("...", "execute immediate 'select 1'", "select 1", "ExecuteImmediate"),
    ("...", "describe t", "select 1", "Describe"),
)
SCHEMA_CHANGES = twins(
    Kind.SCHEMA_CHANGE,
    (f"alter table {STAGE} alter column d set data type ...", "datetime", "date", "only widens"),
    (f"alter table {T} alter column name set data type ...", "string(9)", "string(11)", "only widens"),
    (f"alter table {T} alter column n set data type ...", "numeric(10, 2)", "bignumeric", "only widens"),
    (f"alter table {T} drop column ...", "d", "f", "cannot be dropped"),
    (f"alter table {T} rename column ... to other", "name", "f", "cannot be renamed"),
    (f"alter table {T} drop column ...", "id", "f", "part of a key"),
    (f"alter table {T} rename column ... to other", "id", "f", "part of a key"),
    ("alter table ... alter column id set data type numeric", T, STAGE, "part of a key"),
    (f"{POLICY}; alter table ... drop column f", STAGE, T, "row access policy"),
    (f"{POLICY}; alter table ... rename column f to other", STAGE, T, "row access policy"),
    (
        f"create table {NEW} (a int64, b int64 references {T} (id) not enforced); alter table {NEW} drop column ...",
        "b", "a", "part of a key",
    ),
    (
        f"create table {NEW} (a int64 not null); ... alter table {NEW} alter column a set data type numeric",
        "", f"alter table {NEW} alter column a drop not null;", "REQUIRED",
    ),
    (
        f"alter table {STAGE} alter column id set data type numeric... alter column n set data type bignumeric",
        ",", f"; alter table {STAGE}", "one by one",
    ),
    (f"alter table {STAGE} drop column f, ...", "add column a int64", "drop column g", "one by one"),
    ("alter table ... rename to other", T, STAGE, "with keys"),
    (f"create table {NEW} (a int64) options (... = 'iceberg')", "table_format", "description", "Iceberg"),
    (f"alter table {T} add column extra int64 ...", "not null", "", "NOT NULL"),
    (f"alter table {STAGE} rename to ...", "ds.other", "other", "RENAME TO"),
    (f"create or replace table {STRICT} (d date) partition by ...", "date_trunc(d, month)", "d", "cannot change"),
    (f"create or replace table {STRICT} (d date) partition by d ...", "cluster by d", "", "cannot change"),
    (f"... create or replace table {STRICT} clone {T}", "", f"drop table {STRICT};", "cannot change"),
    (
        f"create table {NEW} (id int64) ...; alter table {NEW} alter column id set data type numeric",
        "partition by range_bucket(id, generate_array(0, 9))", "cluster by id", "partitions the table",
    ),
    (
        f"create table {NEW} (id int64) cluster by id; alter table {NEW} alter column id set data type ...",
        "float64", "bignumeric", "clusters the table",
    ),
)  # fmt: skip
TRANSACTIONS = twins(
    Kind.DDL_IN_TRANSACTION,
    ("begin transaction; create ... as select 1 as a; commit", f"table {NEW}", "temp table x", "DDL"),
    ("create temp table x (a int64); begin transaction; drop table ...; commit", STAGE, "x", "DDL"),
    ("begin transaction; ...; commit", f"alter table {T} add column a int64", f"truncate table {T}", "DDL"),
    ("begin transaction; ...", f"drop table {T}; commit", f"commit; drop table {T}", "DDL"),
    (
        "begin transaction; if false then rollback; return; end if; ...",
        f"drop table {T}; commit", f"commit; drop table {T}", "DDL",
    ),
    (
        "begin begin transaction; commit; exception when error then ...; end",
        f"drop table {STAGE}; {ROLLBACK}", f"{ROLLBACK}; drop table {STAGE}", "DDL",
    ),
)  # fmt: skip
CREATE = f"create table {NEW} ... as select * from {STAGE}"
PARTITIONED, CLUSTERED = CREATE.replace("...", "partition by ..."), CREATE.replace("...", "cluster by ...")
BUCKETS = CREATE.replace("...", "partition by range_bucket(id, generate_array(...))")
LAYOUTS = twins(
    Kind.LAYOUT,
    (PARTITIONED, "name", "d", "must be one of"),
    (PARTITIONED, "ts", "date(ts)", "must be one of"),
    (PARTITIONED, "date(ts, 'Europe/Oslo')", "date(dt)", "must be one of"),
    (PARTITIONED, "date_trunc(d, day)", "date_trunc(d, month)", "must be one of"),
    (PARTITIONED, "timestamp_trunc(ts, week)", "timestamp_trunc(ts, hour)", "must be one of"),
    (PARTITIONED, "timestamp_trunc(dt, year)", "datetime_trunc(dt, year)", "must be one of"),
    (PARTITIONED, "d + 1", "d", "must be one of"),
    (PARTITIONED, "d, date(ts)", "d", "only one"),
    (BUCKETS, "0, 10 + 1", "-10, 11", "must be one of"),
    (BUCKETS, "10, 0, 1", "0, 10, 1", "start before"),
    (BUCKETS, "0, 20001, 2", "0, 20000, 2", "10,000"),
    (CLUSTERED, "f", "n", "CLUSTER BY"),
    (CLUSTERED, "point", "g", "STRUCT"),
    (CLUSTERED, "point.x", "id", "top-level"),
    (CLUSTERED, "id, name, d, ts, dt", "id, name, d, ts", "at most 4"),
    (CLUSTERED, "id, id", "id, name", "twice"),
    (f"{CREATE} order by id", "partition by d", "", "ORDER BY"),
    (f"{CREATE} order by id", "cluster by id", "", "ORDER BY"),
    (
        CREATE.replace("...", "... options (require_partition_filter = true)"),
        "",
        "partition by d",
        "needs a partitioned",
    ),
    (f"create table {NEW} (a int64) partition by _PARTITIONDATE ...", "as select 1", "", "ingestion time"),
)
READ = f"select id from {T} as x where ..."
MERGE = f"merge {T} as x using {STAGE} as s on x.id = s.id"
SCANS = twins(
    Kind.FULL_SCAN,
    (f"select max(d) from {T} ...", "", f"where {WINDOW}", "my-project.ds.t"),
    (READ, EVERYTHING, "(d is null)", "partition column, d"),
    (READ, "d is not null", "d between '2026-01-01' and '2026-01-02'", "no constant filter"),
    (READ, "(true)", "(false)", "no constant filter"),
    (READ, f"{WINDOW} or id = 1", f"{WINDOW} and id = 1", "no constant filter"),
    (READ, f"not {WINDOW}", f"{WINDOW} or {WINDOW}", "no constant filter"),
    (READ, "date_trunc(d, year) = '2026-01-01'", "'2026-01-01' <= d", "no constant filter"),
    (READ, "d >= datetime '2026-01-01'", "d >= date_sub(current_date, interval 3 day)", "no constant filter"),
    (READ, "d = date(ts)", "d in ('2026-01-01', '2026-01-09')", "no constant filter"),
    (f"declare days array<date>; {READ}", f"d in (select d from {STAGE})", "d in unnest(days)", "no constant filter"),
    (f"declare m date; {READ}", f"d >= (select min(d) from {STAGE})", "d >= m", "no constant filter"),
    (f"declare ts, m date; {READ}", "d >= date(ts)", "d >= m", "no constant filter"),
    (f"declare m default (select max(d) from {T} ...)", "", f"where {WINDOW}", "no constant filter"),
    (f"if exists (select 1 from {T} ...) then select 1; end if", "", f"where {WINDOW}", "no constant filter"),
    (f"delete from {T} where ...", "true", WINDOW, "no constant filter"),
    (f"update {T} as x set f = 1 from {STAGE} as s where x.id = s.id and ... is null", "s.d", "x.d", "filter"),
    (f"insert into {T} select * from ...", T, STAGE, "no constant filter"),
    (f"select 1 from {STAGE} as s where exists (select 1 from {T} as x where ... is null)", "s.d", "x.d", "filter"),
    (f"select 1 from {STAGE} as s ... join {T} as x using (id) where x.d is null", "left", "inner", "filter"),
    (f"select 1 from {STAGE} as s ... join {T} as x on x.id = s.id and x.d is null", "full", "left", "filter"),
    (f"select 1 from (select * from {T} ...) where {WINDOW}", "limit 5", "", "no constant filter"),
    (f"{MERGE} and x.d = ... when matched then delete", "s.d", "'2026-01-01'", "no constant filter"),
    (f"{MERGE} and x.d is null when not matched by source ... then delete", "", "and x.d is null", "filter"),
    (f"select 1 from {T} ... as x", "/* whole table */", "/* idem whole table: sync */", "no constant filter"),
    (f"select 1 from {T} /* idem whole table: sync */ as a, {T} ...", "", "/* idem whole table: keys */", "filter"),
    (f"/* idem: model */ select 1 from {T} /* idem: end of model */ join ... b on true", T, STAGE, "filter"),
    (
        f"/* idem: model */ select 1 from {T} where date(d) > '2026-01-01' or ... is null /* idem: end of model */",
        "date(d)", "d", "IS NULL around",
    ),
    (f"create table {NEW} clone {T}; select 1 from {NEW} ...", "", f"where {WINDOW}", "my-project.ds.new"),
    (
        f"create table {NEW} (a int64) partition by date(_PARTITIONTIME); select a from {NEW} where ...",
        "a = 1", "_PARTITIONDATE = '2026-01-01'", "_partitiontime",
    ),
)  # fmt: skip
WHOLE = f"select id from {STRICT} /* idem whole table: probe */ as x"
REQUIRED_FILTERS = twins(
    Kind.REQUIRED_FILTER,
    (f"{WHOLE} ...", "", f"where {EVERYTHING}", "requires"),
    (f"{WHOLE} where {EVERYTHING} ... id = 1", "or", "and", "requires"),
    (
        f"alter table {STRICT} set options (require_partition_filter = ...); {WHOLE}",
        "true", "false", "requires",
    ),
)  # fmt: skip
COLLATIONS = twins(
    Kind.COLLATION,
    (f"select ... is distinct from null from {STAGE}", "name", "collate(name, '')", "collation of name"),
)
MARKERS = twins(
    Kind.MARKER,
    (f"select 1 from {T} /* idem whole table: ... */", "laziness", "reload", "laziness"),
    (f"/* idem: model */ select 1 from {T} ...", "", "/* idem: end of model */", "pairs"),
)


@pytest.mark.parametrize(
    ("kind", "faulty", "sound", "words"),
    LANGUAGE + UNSUPPORTED + SCHEMA_CHANGES + TRANSACTIONS + LAYOUTS + SCANS + REQUIRED_FILTERS + COLLATIONS + MARKERS,
)
def test_a_planted_fault_is_found_and_its_twin_passes(kind, faulty, sound, words):
    comment = '/* {"app": "dbt", "node_id": "model.é"} */\n'
    passed, found = ([*map(Checker().check, [TABLES, comment + sql])][1] for sql in (sound, faulty))
    assert passed == []
    assert [finding.kind for finding in found] == [kind]
    assert words in found[0].message


def test_a_finding_names_its_statement_and_later_ones_are_still_checked(checker):
    findings = checker.check(f"select 'é'; select nope; select 1; delete from {T} where true")
    assert [finding.statement for finding in findings] == ["select nope", f"delete from {T} where true"]


def test_a_job_over_a_megabyte_is_refused(checker):
    assert kinds(checker, f"select '{'x' * 1024 * 1024}'") == [Kind.INVALID]


@pytest.mark.parametrize(
    ("change", "query"),
    [
        (f"alter table {STAGE} add column extra int64", f"select extra + 1 from {STAGE}"),
        (f"alter table {STAGE} rename column id to key", f"select key from {STAGE}"),
        (
            f"alter table {STAGE} alter column id set data type float64",
            f"insert into {STAGE} (id) select f from {STAGE}",
        ),
        (f"alter table {STAGE} drop column id", f"alter table {STAGE} add column id string"),
        (f"alter table {STAGE} rename to `new`", f"select id from {NEW}"),
        (f"create view {NEW} as select id as key from {T}", f"select key from {NEW}"),
        (f"create table {NEW} clone {STAGE} for system_time as of current_timestamp()", f"select point.x from {NEW}"),
        (f"create table {NEW} copy {STAGE}", f"select tags[0] from {NEW}"),
        (f"create table {NEW} like {STAGE}", f"select id from {NEW}"),
        (f"create snapshot table {NEW} clone {STAGE}", f"select id from {NEW}"),
    ],
)
def test_ddl_is_remembered(checker, change, query):
    assert [kinds(checker, sql) for sql in (query, change, query)] == [[Kind.INVALID], [], []]


def test_a_handler_sees_what_its_block_dropped_and_changes_nothing(checker):
    script = f"""
        begin
            drop table {STAGE};
        exception when error then
            select id from {STAGE};
            drop table {STRICT};
        end"""
    assert checker.check(script) == []
    assert kinds(checker, f"truncate table {STRICT}") == []
    assert kinds(checker, f"truncate table {STAGE}") == [Kind.INVALID]


def test_temporary_tables_and_variables_end_with_their_job(checker):
    assert checker.check("declare v int64; create temp table x (a int64)") == []
    assert kinds(checker, "select v; select a from x") == [Kind.INVALID, Kind.INVALID]


def test_exceptions_are_listed_with_the_columns_they_read(checker):
    probe = f"select distinct d from {T} /* idem whole table: probe */ as x where id in (select id from {STAGE})"
    assert checker.check(f"{probe}; select count(*) from {T} /* idem whole table: count */") == []
    assert checker.exceptions == [("my-project.ds.t", "probe", {"id", "d"}), ("my-project.ds.t", "count", set())]
    checker.check("select 1")
    assert checker.exceptions == []


@pytest.mark.parametrize(("column", "wrapped"), [("to_json_string(name)", ["name"]), ("name", [])])
@pytest.mark.parametrize("match", [f"in (select name from {STAGE})", "= 'a'"])
def test_a_cluster_column_inside_a_function_is_listed(checker, column, match, wrapped):
    assert checker.check(f"delete from {T} where {WINDOW} and {column} {match}") == []
    assert checker.wrapped_clusters == wrapped


def test_a_marker_inside_a_string_is_only_text(checker):
    sql = f"select '/* idem: model */', (select max(d) from {T}), '/* idem: end of model */'"
    assert kinds(checker, sql) == [Kind.FULL_SCAN]


def test_model_sql_is_still_type_checked(checker):
    assert kinds(checker, f"/* idem: model */ select nope from {T} /* idem: end of model */") == [Kind.INVALID]


@pytest.mark.parametrize("table", [STAGE, "`my-project.ds.stage`", "my-project.ds.stage", "`my-project`.ds.stage"])
def test_a_table_is_its_own_alias_however_it_is_quoted(checker, table):
    assert checker.check(f"select stage.id from {table}") == []


def test_statements_that_differ_only_in_their_table_get_their_own_verdicts(checker):
    assert [kinds(checker, f"select name from {table}") for table in (STAGE, T, STRICT)] == [
        [],
        [Kind.FULL_SCAN],
        [Kind.INVALID],
    ]


def test_other_metadata_views_are_skipped_in_the_open(checker):
    sql = "select anything from `my-project`.`ds`.INFORMATION_SCHEMA.COLUMNS"
    assert (checker.check(sql), checker.skipped) == ([], [sql])


def test_a_table_never_seen_is_looked_up():
    stops = bigquery.SchemaField("stops", "RECORD", "REPEATED", fields=[bigquery.SchemaField("fare", "FLOAT")])
    seed = bigquery.Table("my-project.ds.t", [bigquery.SchemaField("d", "DATE"), stops])
    seed.time_partitioning = bigquery.TimePartitioning(field="d")
    checker = Checker(lambda *name: seed if name == ("my-project", "ds", "t") else None)
    assert kinds(checker, f"select stops[0].fare / 2 from {T} where {WINDOW}") == []
    assert kinds(checker, f"select d from {T}") == [Kind.FULL_SCAN]
    assert kinds(checker, f"select d from {STAGE}") == [Kind.INVALID]


def test_a_forgotten_table_may_come_back_with_another_layout(checker):
    checker.forget("my-project", "ds", "t")
    assert checker.check(f"create or replace table {T} (a int64)") == []
