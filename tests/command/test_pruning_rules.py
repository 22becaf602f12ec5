"""One case or more for each rule. `d.trips` is partitioned by `ts`, and `d.sorted` is clustered by `ts`, `taxi`."""

import pkgutil
import re
from importlib import import_module

import pytest

from dbt_idem.prune import causes, rules
from dbt_idem.prune.layout import Catalog, Layout
from dbt_idem.prune.statements import analyse

CATALOG = Catalog(
    [
        Layout(("d", "trips"), "ts", other_columns=("ended",)),
        Layout(("d", "sorted"), clusters=("ts", "taxi")),
        Layout(("d", "both"), "ts", ("taxi",)),
        Layout(("d", "numbered"), "id"),
        Layout(("d", "ingested"), "_partitiontime"),
        Layout(("d", "guarded"), "ts", requires_filter=True),
        Layout(("d", "parted_*"), "ts"),
        Layout(("d", "guarded_*"), "ts", requires_filter=True),
    ]
)
WHERE = "select * from d.trips where "
WILDCARD = "select * from `p.d.events_*` where "
DAY = "'2020-01-01'"
BOUNDED = f"with c as (select ts, ended from d.other where ts >= {DAY})"
JOIN = "select * from d.trips t join c on t.ts = c.ts"
MERGE = "merge d.trips t using d.other s on "
UPSERT = "when matched then update set x = 1 when not matched then insert row"
BY_SOURCE = "when not matched by source"

PRUNED = {
    "constant": [
        WHERE + f"ts >= {DAY}",
        WHERE + f"{DAY} <= TS and taxi = 1",
        WHERE + f"ts between {DAY} and '2020-02-01'",
        WHERE + f"ts between {DAY} and (select max(ts) from d.other)",
        WHERE + f"ts in ({DAY}, '2020-02-01')",
        WHERE + f"ts in unnest([timestamp {DAY}])",
        WHERE + "ts > timestamp_sub(current_timestamp(), interval 3 day)",
        WHERE + "ts > @start",
        WHERE + "ts is null",
        WHERE + "date(ts) >= date_sub(_dbt_max_partition, interval 3 day)",
        WHERE + "date(ts) in unnest(dbt_partitions_for_replacement)",
        WILDCARD + "_TABLE_SUFFIX between '20200101' and '20200107'",
        WILDCARD + "_table_suffix >= format_date('%Y%m%d', date_sub(current_date, interval 3 day))",
        WILDCARD + "parse_date('%Y%m%d', replace(_table_suffix, 'intraday_', '')) >= date(_dbt_max_partition)",
        WILDCARD + "_table_suffix like '%0101'",
        WILDCARD + "regexp_contains(_table_suffix, '^2020')",
        "select * from (select *, _table_suffix as day from `d.events_*`) where day = '20200101'",
        "select * from `d.parted_*` where _table_suffix = 'eu'",
        f"select * from `d.parted_*` where ts > {DAY}",
        WHERE + f"not (ts < {DAY} or taxi = 1)",
        WHERE + f"(ts = {DAY} and taxi = 1) or (ts = '2020-02-01' and taxi = 2)",
        WHERE + f"1 = 0 or ts > {DAY}",
        WHERE + f"date(ts) = {DAY}",
        WHERE + f"date(ts, 'America/Chicago') = {DAY}",
        WHERE + f"cast(ts as date) = {DAY}",
        WHERE + "extract(year from ts) = 2020",
        WHERE + f"extract(date from ts at time zone 'UTC') = {DAY}",
        WHERE + f"timestamp_add(ts, interval 1 day) > {DAY}",
        WHERE + f"timestamp_sub(ts, interval 1 day) > {DAY}",
        WHERE + f"timestamp_trunc(ts, month) = {DAY}",
        WHERE + f"date_trunc(date(ts), month) = {DAY}",
        WHERE + f"date_add(date(ts), interval 1 day) > {DAY}",
        WHERE + f"date_sub(date(ts), interval 1 day) > {DAY}",
        "declare s timestamp default (select max(ts) from d.other); " + WHERE + "ts >= s",
        "declare days array<date>; " + WHERE + "date(ts) in unnest(days)",
        "declare w struct<lo timestamp>; " + WHERE + "ts >= w.lo",
        f"select * from d.other o join d.trips t on o.k = t.k and t.ts > {DAY}",
        f"select * from d.other o join d.trips t on o.k = t.k where t.ts > {DAY}",
        f"select * from d.other o left join d.trips t on o.k = t.k and t.ts > {DAY}",
        f"select * from d.other o left join d.trips t on o.k = t.k where t.ts > {DAY}",
        f"select * from (d.other o join d.trips t on o.k = t.k) where t.ts > {DAY}",
        f"select * from ((select 1 as k) o join d.trips t on o.k = t.k) where t.ts > {DAY}",
        "create procedure d.p(in since timestamp) begin " + WHERE + "ts > since; end",
        f"select * from d.other join d.trips using (ts) where ts > {DAY}",
        f"with a as (select * from d.trips), b as (select ts as t0 from a) select * from b where t0 > {DAY}",
        f"select * from (select t.* except (x) from `p.d.trips` t) where ts > {DAY}",
        f"select * from (select ts, count(*) n from d.trips group by 1) where ts > {DAY}",
        f"select ts from d.trips group by ts having ts > {DAY}",
        f"select * from (select *, rank() over (partition by ts order by x) r from d.trips) where ts > {DAY}",
        f"select * from (select a from d.other union all select ts from d.trips) where a > {DAY}",
        f"select * from (select * from d.other union all select * from d.trips) where ts > {DAY}",
        f"from d.trips |> where ts > {DAY} |> select taxi",
        f"create view d.v as select * from d.trips; select * from d.v where ts > {DAY}",
        f"create temp table t partition by date(a) as select 1; select * from t where a > {DAY}",
        "select * from d.numbered where id between 10 and 20",
        f"select * from d.ingested where _PARTITIONDATE = {DAY}",
        f"select * from (select *, _partitiontime as pt from d.ingested) where pt > {DAY}",
        f"select * from d.both where ts > {DAY} and taxi = 1",
        f"delete d.trips where ts > {DAY}",
        f"update d.trips t set x = o.x from d.other o where t.k = o.k and t.ts > {DAY}",
        f"insert into d.other (a) select ts from d.trips where ts > {DAY}",
        MERGE + f"t.k = s.k and t.ts > {DAY} {UPSERT}",
        MERGE + f"t.k = s.k when matched and t.ts > {DAY} then delete",
        MERGE + f"t.k = s.k {BY_SOURCE} and t.ts > {DAY} then delete",
        MERGE + f"false {BY_SOURCE} and t.ts > {DAY} then delete when not matched then insert row",
    ],
    "range_or_null": [
        WHERE + f"(`ts` >= {DAY} or (`ts` >= '2019-01-01' and `ts` < '2019-01-05') or `ts` is null)",
        WHERE + f"date(ts) >= {DAY} or ts is null",
        WILDCARD + "(_table_suffix >= '20200101' or _table_suffix is null)",
    ],
    "constant_cte": [
        f"with c as (select date({DAY}) as day) select * from d.trips, c where date(ts) = day",
        f"with c as (select date {DAY} day) select * from d.trips, c where date(ts) > date_sub(c.day, interval 1 day)",
        f"with b as (select timestamp({DAY}) as ts), c as (select * from b) {JOIN}",
    ],
    "joined_range": [
        f"{BOUNDED} {JOIN}",
        f"{BOUNDED} select * from c join d.trips using (ts)",
        f"{BOUNDED} select * from c left join d.trips t on t.ts = c.ts",
        f"{BOUNDED} select * from c, d.trips t where c.ts = t.ts",
        f"with a as (select * from d.other where at_ > {DAY}), c as (select distinct at_ as ts from a) {JOIN}",
    ],
    "no_rows": [WHERE + "false", "select * from d.trips limit 0", MERGE + "false when not matched then insert row"],
}

RUNTIME = {
    "cluster_filter": [
        f"select * from d.sorted where ts > {DAY}",
        "select * from d.sorted where ts > (select max(ts) from d.other)",
        "with c as (select current_timestamp() - interval 1 day as lo) select * from d.sorted, c where ts > lo",
        f"select * from d.sorted where ts < '2019-01-01' or ts > {DAY}",
        "select * from d.both where taxi like 'a%'",
    ],
    "later_cluster_filter": ["select * from d.sorted where taxi = 'a'"],
    "cluster_join": [
        "select * from d.sorted s, d.other o where s.ts between o.lo and o.hi",
        "select * from d.sorted s join d.other o on s.ts = o.ts",
        "select * from d.sorted s join d.other o on s.ended = o.ended",
        "select * from d.sorted join d.other using (trip_id)",
        "select * from d.sorted join d.other on trip_id = id",
        "select * from d.sorted s join d.other o on s.k = o.k or (s.k is null and o.k is null)",
        "select * from d.sorted where ended in (select ended from d.other)",
        "select * from d.sorted s where exists (select 1 from d.other o where o.k = s.k)",
        "select * from d.other o where exists (select 1 from d.sorted s where o.k = s.k)",
    ],
}

FULL_SCAN = {
    "no_filter": [
        "select max(ts) from d.trips",
        WILDCARD + "event_date = '20200101'",
        "select * from (select * from `d.events_*`) where _table_suffix = '20200101'",
        WHERE + f"ended > {DAY} -- and ts > {DAY}",
        WHERE + f"note = 'ts > 1' and payload.ts > {DAY}",
        f"select * from d.trips t join d.other o on t.k = o.k where o.ts > {DAY}",
        f"{BOUNDED} select * from d.trips t join c on t.ended = c.ts",
        f"select * from (select ended as ts from d.trips) where ts > {DAY}",
        f"select * from (select * replace (ended as ts) from d.trips) where ts > {DAY}",
        f"select * from (select ts, 1 from d.other union all select ended, ts from d.trips) where ts > {DAY}",
        WHERE + f"exists (select 1 from d.other where ts > {DAY})",
        f"select * from (select * from d.ingested) where _partitiontime > {DAY}",
        "select * from d.sorted where fare > 1",
        "select * from d.sorted s left join d.other o on s.ts = o.ts",
        MERGE + f"t.k = s.k {UPSERT}",
        MERGE + f"t.k = s.k when matched and t.ts > {DAY} then delete when not matched then insert row",
        MERGE + f"t.k = s.k when matched then delete {BY_SOURCE} and t.ts > {DAY} then delete",
    ],
    "every_row": [
        WHERE + "(ts is null or ts is not null)",
        WHERE + f"ts >= {DAY} or ts < {DAY}",
        "select * from d.guarded where (ts is null or ts is not null)",
        f"merge d.guarded t using d.other s on t.k = s.k and (t.ts is null or t.ts is not null) {UPSERT}",
    ],
    "exclusion": [
        WHERE + "ts is not null",
        WHERE + f"ts != {DAY}",
        WHERE + f"ts not in ({DAY})",
        WILDCARD + "_table_suffix not like 'intraday%'",
    ],
    "wrapped_null": [
        WHERE + "date(ts) is null",
        WHERE + f"(date(ts) >= {DAY} or date(ts) is null)",
        WHERE + f"not (timestamp_trunc(ts, day) is not null and ts < {DAY})",
    ],
    "subquery": [
        WILDCARD + "_table_suffix = (select max(day) from d.other)",
        "with c as (select '20200101' as day) select * from `d.events_*`, c where _table_suffix = c.day",
        WHERE + "ts > (select max(ts) from d.other)",
        WHERE + "ts in (select ts from d.other)",
        f"with c as (select timestamp({DAY}) as lo) {WHERE} ts > (select lo from c)",
    ],
    "computed_cte": [
        f"with c as (select date_sub(date({DAY}), interval 1 day) as lo) select * from d.trips, c where date(ts) > lo",
        f"with b as (select date({DAY}) as x), c as (select x - 1 as ts from b) {JOIN}",
    ],
    "table_partner": [
        "select * from d.trips t join d.other o on t.ts = o.ts",
        f"select * from d.trips t join d.other o on t.ts = o.ts where o.ts > {DAY}",
        f"create temp table c as select timestamp({DAY}) as ts; {JOIN}",
    ],
    "subquery_partner": [f"select * from d.trips t join (select ts from d.other where ts > {DAY}) c using (ts)"],
    "unbounded_partner": [
        f"with c as (select ts from d.other where ended > {DAY}) {JOIN}",
        f"{BOUNDED} select * from d.trips t join c on t.ts = c.ended",
        f"with c as (select ts from d.other where ts > {DAY} union all select ts from d.more) {JOIN}",
    ],
    "unequal_join": [f"{BOUNDED} select * from d.trips t join c on t.ts < c.ts"],
    "transformed_partner": [
        f"with c as (select timestamp_trunc(ts, day) as ts from d.other where ts > {DAY}) {JOIN}",
        f"with b as (select timestamp(x) as ts from d.other), c as (select ts from b where ts > {DAY}) {JOIN}",
    ],
    "transformed": [f"with c as (select date(ts) as day from d.trips) select * from c where day = {DAY}"],
    "wrapped": [
        WHERE + f"date(cast(ts as string)) = {DAY}",
        WHERE + f"parse_date('%F', format_timestamp('%F', ts)) = {DAY}",
        WHERE + f"date(extract(year from ts), extract(month from ts), 1) = {DAY}",
        WHERE + "extract(month from ts) = 1",
        WHERE + f"datetime_trunc(ts, day) = {DAY}",
        WHERE + f"coalesce(ts, ended) > {DAY}",
        WHERE + f"timestamp_add(ts, interval seconds second) > {DAY}",
        "select * from d.numbered where abs(id) = 1",
        "select * from d.numbered where date_add(date '2020-01-01', interval id day) = current_date()",
        "select * from d.sorted where cast(ts as string) = 'x'",
    ],
    "arithmetic": [WHERE + f"ts + interval 1 day > {DAY}", "select * from d.numbered where id - 1 = 5"],
    "volatile": ["select * from d.numbered where id > 100 * rand()"],
    "other_column": [WHERE + "ts > ended", "select * from d.sorted where ts > ended"],
    "hidden_variable": ["declare ts timestamp; " + WHERE + "ts = ts", "declare ended date; " + WHERE + "ts > ended"],
    "or_other": [
        WHERE + f"ts > {DAY} or taxi = 1",
        WHERE + f"ts > {DAY} or true",
        WILDCARD + "_table_suffix = '20200101' or taxi = 1",
    ],
    "after_limit": [
        f"select * from (select * from d.trips limit 9) where ts > {DAY}",
        f"select * from ((select * from d.trips) limit 9) where ts > {DAY}",
        f"select * from (((select * from d.trips)) limit 9) as t where t.ts > {DAY}",
    ],
    "after_window": [
        f"select * from (select * from d.trips qualify rank() over (partition by k order by ts) = 1) where ts > {DAY}"
    ],
    "after_aggregate": [
        f"select * from (select k, max(ts) as ts from d.trips group by k) where ts > {DAY}",
        f"select * from (select ts, count(*) from d.trips group by rollup (ts)) where ts > {DAY}",
    ],
    "preserved_side": [
        f"select * from d.trips t left join d.other o on t.k = o.k and t.ts > {DAY}",
        f"select * from d.other o full join d.trips t on t.k = o.k and t.ts > {DAY}",
        f"{BOUNDED} select * from d.trips t left join c on t.ts = c.ts",
        f"merge d.other t using d.trips s on t.k = s.k and s.ts > {DAY} {UPSERT}",
    ],
    "null_extended": [f"select * from d.other left join d.trips t using (k) where t.ts > {DAY} or t.ts is null"],
    "by_source": [MERGE + f"t.k = s.k and t.ts > {DAY} {BY_SOURCE} then delete"],
    "full_join_merge": [MERGE + f"t.k = s.k and t.ts > {DAY} {UPSERT} {BY_SOURCE} and t.ts > {DAY} then delete"],
    "filter_required": [
        "select * from d.guarded",
        "select * from `d.guarded_*` where _table_suffix = 'eu'",
        f"select * from d.guarded where ts > {DAY} or taxi = 1",
        f"merge d.guarded using d.other on a is not distinct from b and (ts is null or ts is not null) {UPSERT}",
    ],
}

UNKNOWN = {
    "unknown_function": [WHERE + "ts > d.first_day()"],
    "unknown_position": [f"select * from (select ts from d.other union all select * from d.trips) where ts > {DAY}"],
    "unknown_operator": [
        f"select * from d.fn(table d.trips) where ts > {DAY}",
        f"select * from d.trips pivot (sum(x) for k in (1, 2)) where ts > {DAY}",
        f"with recursive r as (select ts from d.trips union all select ts from r) select * from r where ts > {DAY}",
    ],
    "cannot_analyse": [
        WHERE + f"ts > {DAY} and and",
        WHERE + "ts > '2020",
        WHERE + "ts > {{ var('start') }} {% if x %}",
        "execute immediate format('select * from %s', name)",
        "call d.load()",
        "(select 1) order by (select max(ts) from d.trips)",
    ],
}

VERDICTS = {"pruned": PRUNED, "runtime": RUNTIME, "full_scan": FULL_SCAN, "unknown": UNKNOWN}
CASES = [
    pytest.param(sql, verdict, rule, id=f"{rule}-{number}")
    for verdict, by_rule in VERDICTS.items()
    for rule, queries in by_rule.items()
    for number, sql in enumerate(queries)
]


def verdicts(sql):
    return [(read.line, read.verdict) for read in analyse(sql, CATALOG)]


@pytest.mark.parametrize(("sql", "verdict", "rule"), CASES)
def test_rule(sql, verdict, rule):
    (read,) = analyse(sql, CATALOG)
    assert (read.verdict, read.cause.name) == (verdict, rule)
    assert read.rewrite or verdict != "full_scan"


def test_every_rule_has_a_case():
    defined = {each.name for each in vars(causes).values() if isinstance(each, causes.Cause)}
    assert defined <= {case.values[2] for case in CASES}


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(rules.__path__)])
def test_the_queries_that_open_a_rule_show_it(name):
    opening = import_module(f"{rules.__name__}.{name}").__doc__
    before, after = (verdicts(sql)[0][1] for sql in re.findall(r"^(?:before|after): +(.*)", opening, re.MULTILINE))
    assert before in ("full_scan", "unknown")
    assert after in ("pruned", "runtime")


def test_each_side_of_a_self_join_is_a_read_of_its_own():
    sql = f"select * from d.trips a\njoin d.trips b on a.k = b.k where a.ts > {DAY}"
    assert verdicts(sql) == [(1, "pruned"), (2, "full_scan")]


def test_a_cte_that_is_used_twice_is_as_bad_as_its_worst_use():
    sql = f"with c as (select * from d.trips) select * from c a join c b on a.k = b.k where a.ts > {DAY}"
    assert verdicts(sql) == [(1, "full_scan")]
    assert verdicts(sql + f" and b.ts > {DAY}") == [(1, "pruned")]


@pytest.mark.parametrize(
    "sql",
    [
        "with unused as (select * from d.trips) select 1",
        "with trips as (select 1) select * from trips",
        "create temp table trips as select 1; select * from trips",
        "select * from elsewhere.trips",
        "insert into d.trips values (1)",
        "truncate table d.trips; drop table d.trips",
    ],
)
def test_what_does_not_read_the_table_is_not_listed(sql):
    assert verdicts(sql) == []


def test_reads_are_found_throughout_a_script():
    script = """declare s, e timestamp default (select max(ts) from d.trips);
        begin
          begin transaction;
          if exists (select case when x then 1 end from d.trips where ts > s) then delete d.trips where ts > s;
          elseif s is null then set e = (select min(ts) from d.trips);
          else execute immediate 'select * from d.trips where ts > @s' using s as s;
          end if;
          outer_loop: while s < e do select * from d.trips where ts = s; break; end while;
          for r in (select ts from d.trips) do select * from d.trips where ts = r.ts; end for;
          assert (select count(*) from d.trips) > 0 as 'empty; really';
          select from where d.trips;
          commit transaction;
        exception when error then select * from d.trips where ts > e; rollback transaction; raise;
        end"""
    whole, pruned = "full_scan", "pruned"
    assert verdicts(script) == [
        *[(1, whole), (4, pruned), (4, pruned), (5, whole), (6, pruned), (8, pruned)],
        *[(9, whole), (9, pruned), (10, whole), (11, "unknown"), (13, pruned)],
    ]


def test_ctes_that_expand_without_end_are_given_up_on(monkeypatch):
    monkeypatch.setattr("dbt_idem.prune.queries._MOST_EVALUATIONS", 200)
    doubling = ", ".join(f"c{n + 1} as (select * from c{n} union all select * from c{n})" for n in range(40))
    assert verdicts(f"with c0 as ({WHERE} ts > {DAY}), {doubling} select * from c40") == [(1, "unknown")]
