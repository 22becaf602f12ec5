"""What the analyser says of SQL alone: the routes of a change, why there is none, and its verdicts on hints."""

import os
import random
import re

import duckdb
import pytest
import sqlglot

from support.proofs import proof_of, route_query, split_statements
from support.random_queries import TABLES as RANDOM_TABLES
from support.random_queries import runnable_query

TABLES = {
    "o": {"oid": "int", "cid": "int", "payer": "int", "day": "date", "ts": "datetime", "amount": "double"},
    "c": {"id": "int", "boss": "int", "segment": "string", "code": "string"},
    "l": {"qty": "int", "oid": "int", "cid": "int", "day": "date"},
    "monthly": {"month": "date", "target": "int"},
    "odd": {"Two Words": "string", "select": "int"},
}
PARENTS = {"o": {"key": ["oid"]}, "c": {"key": ["id"]}, "monthly": {"grain": "month"}, "l": {"event_time": "day"}}
VIEWS = {"v": "select *, cast(ts as date) as d, rank() over (order by amount) as place, now() as seen from {o}"}


def declared(text):
    """`o.cid; c.id>cid; o.cid,day+3+` is three entries, the last with two columns, pad_days 3 and onward."""
    for entry in filter(None, text.split("; ")):
        parent, columns, pad_days, onward = re.fullmatch(r"(\w+)\.?([\w,>]*)(?:\+(\d+))?(\+)?", entry).groups()
        by = {pair.split(">")[0]: pair.split(">")[-1] for pair in columns.split(",") if pair}
        yield {"parent": parent, "by": by, "pad_days": int(pad_days or 0), "onward": bool(onward), "is_bare": not by}


def proof(sql, follows="", **settings):
    named = re.sub(r"(from |join |join \()(o|c|l|v|monthly|odd)(?![.\w])", r"\1{\2}", sql)
    named = re.sub(r"(?<={o}, )(c|l)(?![.\w])", r"{\1}", named)
    return proof_of(named, TABLES, VIEWS, list(declared(follows)), parents=PARENTS, **settings)


BIGQUERY, SPARK = {"dialect": "bigquery"}, {"dialect": "spark"}
MONTHS, WEEKS = {"grain": "month"}, {"grain": "week"}
LOOKBACK = {"window_column": "day"}
KEYED_LOOKBACK = LOOKBACK | {"key": ["oid"]}
ORDERS = "select o.oid, o.cid, c.segment from o {} join c on c.id = o.cid"
RUNNING = "select cid, day, sum(qty) over (partition by cid order by day {}) as total from l"
ROLLING = "select day, sum(qty) over (order by {} range between {} preceding and current row) as n from l"
FULL = "select {} as k from o full join c on o.cid = c.id"
CORRELATED = "select id from c where {} (select 1 from o where o.cid = c.id)"
LATEST = "array_agg(t order by ts desc limit 1)[offset(0)]"
ROLLUP = "select cid, day, sum(qty) as n from l group by {}"

PROVEN = [
    ("select * from o where amount > 0", "o.oid"),
    ("select cid as customer, sum(amount) as n from o group by 1 having count(*) > 1", "o.cid>customer"),
    ("select cid, day, sum(qty) as qty from l group by all having sum(qty) > 0", "l.cid,day"),
    ("select distinct cid from o", "o.cid"),
    ("select * exclude (cid) replace (1 as qty) rename (oid as cid) from l", "l.oid>cid"),
    ("with a(x, y) as (select cid, qty from l), b as (select * from a) select x from b", "l.cid>x"),
    ("select oid, d from v", "o.oid; o.ts>d"),
    # Joins
    (ORDERS.format("inner"), "o.oid; c.id>cid"),
    (ORDERS.format("left"), "o.oid; c.id>cid"),
    ("select c.id, count(oid) as n from o right outer join c on c.id = o.cid group by 1", "o.cid>id; c.id"),
    ("select o.oid, c.id from o left join c on c.id = o.cid where c.segment = 'a'", "c.id"),
    ("select o.cid from o left join c on c.id = o.cid left join l on l.cid = c.id", "l.cid"),
    ("select cid from o, c where id = cid", "c.id>cid"),
    ("select cid from o join c on id = cid or (id is null and cid is null)", "c.id>cid"),
    ("select cid from o left join c on id is not distinct from cid", "c.id>cid"),
    ("select cid, payer from o left join c on id = cid or id = payer", "c.id>cid; c.id>payer"),
    ("select cid, payer from o join c on id in (cid, payer)", "c.id>cid; c.id>payer"),
    (FULL.format("coalesce(c.id, o.cid)"), "o.cid>k; c.id>k"),
    (
        "select cid from o full join l using (cid) full join (select id as cid from c) using (cid)",
        "o.cid; l.cid; c.id>cid",
    ),
    ("select oid from o natural join l", "o.oid; l.oid"),
    ("select o.oid from o left join (l join c on c.id = l.cid) on l.oid = o.oid", "l.oid"),
    ("select a.id, a.boss, b.segment from c a left join c b on b.id = a.boss", "c.id; c.id>boss"),
    ("select id from c anti join o on cid = id", "o.cid>id; c.id"),
    ("select o.cid, o.day from o asof left join l on o.cid = l.cid and o.day >= l.day", "l.cid,day+"),
    ("select id, n from c, lateral (select max(qty) as n from l where l.cid = c.id limit 1)", "l.cid>id"),
    ("select oid, x from o, unnest([cid, payer]) as u(x)", "o.oid"),
    ("select oid, x from o left join unnest([cid, payer]) as x", "o.oid", BIGQUERY),
    ("select oid, x from o lateral view explode(array(cid, payer)) u as x", "o.oid", SPARK),
    ("select * from l pivot (sum(qty) for oid in (1, 2))", "l.cid"),
    ("select /*+ broadcast(c) */ cid from o join c on id = cid", "c.id>cid", SPARK),
    ("select o.cid, o.day from o asof join l using (cid, day)", "l.cid,day+"),
    # Windows
    ("select *, row_number() over (partition by cid order by ts desc) = 1 as is_last from o", "o.cid"),
    ("select cid as k, oid from o qualify rank() over w = 1 window w as (partition by k order by ts)", "o.cid>k"),
    ("select distinct on (cid) cid, oid from o order by cid, ts", "o.cid"),
    ("select ts, count(*) over (partition by date(ts)) as n from o", "o.ts", BIGQUERY),
    (RUNNING.format(""), "l.cid,day+"),
    (RUNNING.format("rows between 2 preceding and current row"), "l.day+", BIGQUERY),
    ("select day, lag(qty) over (order by day) as before from l", "l.day+"),
    (ROLLING.format("day", "interval 6 days"), "l.day+6"),
    (ROLLING.format("unix_date(day)", "6"), "l.day+6", BIGQUERY),
    (ROLLING.format("datediff(day, '1970-01-01')", "6"), "l.day+6", SPARK),
    (f"select latest.* from (select {LATEST} as latest from o as t group by cid)", "o.cid", BIGQUERY),
    ("select one.cid, [x + 1 for x in [1]] as xs from (select any_value(o) as one from o group by cid)", "o.cid"),
    # Set operations and subqueries
    ("select cid from o union select id from c except select cid from l", "o.cid; c.id>cid; l.cid"),
    ("select cid as k from o union all select payer from o", "o.cid>k; o.payer>k"),
    ("select oid, cid from o union all by name select cid, oid from l", "o.cid; l.cid"),
    (CORRELATED.format("exists"), "o.cid>id"),
    (CORRELATED.format("not exists"), "o.cid>id"),
    ("select id, (select sum(amount) from o where cid = id) as n from c", "o.cid>id; c.id"),
    ("select id from c where id in (select cid from o group by cid having count(*) > 1)", "o.cid>id"),
    ("select id from c where id > 0 and id not in (select cid from o where cid is not null)", "o.cid>id"),
    (ROLLUP.format("cid, rollup(day)"), "l.cid"),
    (ROLLUP.format("grouping sets ((cid, day), (cid))"), "l.cid"),
    # Days
    ("select cast(ts as date) as day, count(*) as n from o group by day", "o.ts>day", BIGQUERY),
    ("select date_trunc('month', day) as m, sum(qty) as n from l group by 1", "l.day>m", MONTHS),
    ("select date_trunc('month', day) as m from l", "l.day>m+30"),
    ("select date_trunc('quarter', day) as m from l", "l.day>m", {"grain": "year"}),
    ("select date_trunc(day, isoweek) as w from l", "l.day>w", WEEKS | BIGQUERY),
    ("select day + cast(-2 as bigint) * interval 1 day as d from l", "l.day>d+2"),
    ("select date_add(day, interval 1 month) as d from l", "l.day>d+31", BIGQUERY),
    ("select date(ts, 'Asia/Tokyo') as d from o", "o.ts>d+1", BIGQUERY),
    ("select day, target from l left join monthly on month = date_trunc('month', day)", "monthly.month>day; l.day"),
    ("select a.day, count(*) n from l a join l b on b.day > a.day - 7 and b.day <= a.day group by 1", "l.day+6"),
    ("select a.day, (select sum(qty) from l b where b.day <= a.day) as n from l a", "l.day+"),
    ("select day, count(*) as n from l where _idem_window(day, 0) group by 1", "l.day", LOOKBACK),
    (ROLLING.format("day", "interval 6 days") + " where _idem_window(day, 6)", "l.day+6", LOOKBACK),
    (f"select * from ({RUNNING.format('')}) where _idem_window(day, 0)", "l.day+", LOOKBACK),
    ("select day, count(*) as n from l where _idem_window(day, 0) group by 1", "l", LOOKBACK),
    ("select cid, now() as at_ from o", "o.cid", {"ignored": ["at_"]}),
]

REFUTED = [
    (
        "select cid, amount / (select sum(amount) from o) as share from o",
        "o.cid",
        "SUM(o.amount)` is worked out over all",
    ),
    ("select cid, amount / sum(amount) over () as share from o", "o.cid", "OVER ()` has no partition"),
    ("select cid, n from o, (select count(*) as n from o)", "o.cid", "over all rows"),
    ("select cid from o order by amount limit 3", "o.cid", "`LIMIT 3`"),
    ("select cid from o union all select id from c limit 3", "c.id>cid", "`LIMIT 3`"),
    ("select oid, place from v", "o.oid", "RANK()"),
    ("select cid, n from (select cid, place + count(*), count(*) as n from v group by all)", "o.cid", "RANK()"),
    ("select cid, max(day) as day from l group by 1", "l.day", "`MAX(l.day)` gives another value"),
    ("select payer as cid from o", "o.cid", "no equality"),
    ("select cid + 1 as cid from o", "o.cid", "cid + 1"),
    ("select coalesce(cid, 0) as cid from o", "o.cid", "another value"),
    ("select upper(code) as code from c", "c.code", "another value"),
    ("select oid from o", "o.oud>oid", "o has no column oud"),
    ("select oid from o", "o.cid", "the model has no column cid"),
    ("select a.id, b.segment from c a left join c b on b.id = a.boss", "c.id", "no equality"),
    ("select o.oid, c.id from o left join c on c.id = o.cid", "c.id", "without a match"),
    (ORDERS.format("right"), "o.cid", "without a match"),
    (ORDERS.format("left"), "c.segment", "without a match"),
    (FULL.format("o.cid"), "c.id>k", "in some case"),
    ("select cid, payer from o join c on id = cid or id = payer", "c.id>cid", "in some case"),
    ("select l.qty from o asof join l on o.cid = l.cid and o.day >= l.day", "l.qty", "one match displace"),
    ("select *, row_number() over (partition by cid order by ts) as n from o", "o.oid", "ROW_NUMBER()"),
    ("select distinct on (cid) cid, oid from l", "l.oid", "displace another"),
    (RUNNING.format(""), "l.day", "carries a change"),
    (RUNNING.format("desc"), "l.day+", "carries a change"),
    (RUNNING.format("rows between 2 preceding and current row"), "l.day+2", "carries a change"),
    (RUNNING.format("rows between unbounded preceding and 1 following"), "l.day+9+", "carries a change"),
    ("select day, lead(qty) over (order by day) as n from l", "l.day+", "LEAD"),
    ("select day, ntile(2) over (order by day) as n from l", "l.day+", "NTILE"),
    ("select cid, day, sum(qty) over (order by cid) as n from l", "l.cid,day+", "carries a change"),
    (
        "select day, sum(n) over (order by day nulls first) m from (" + RUNNING.format("").replace("total", "n") + ")",
        "l.day+",
        "carries",
    ),
    (ROLLING.format("day", "interval 6 days"), "l.day+5", "carries a change"),
    ("select cid as k from o union all select payer from o", "o.cid>k", "no equality"),
    ("select oid, cid from o union all select cid, oid from l", "l.cid", "no equality"),
    ("select id from c where id not in (select cid from o)", "o.cid>id", "one NULL"),
    ("select id, id in (select cid from o) as buys from c", "o.cid>id", "one NULL"),
    ("select id from c where exists (select 1 from o where o.payer > 3)", "o.cid>id", "no equality"),
    (ROLLUP.format("rollup(cid, day)"), "l.cid", "rows of totals"),
    (ROLLUP.format("cid, cube(day)"), "l.day", "no equality"),
    (ROLLUP.format("grouping sets ((cid), (day))"), "l.cid", "rows of totals"),
    (ROLLUP.format("rollup(1, 2)"), "l.cid", "rows of totals", BIGQUERY),
    (ROLLUP.format("cid, day with rollup"), "l.cid", "rows of totals", SPARK),
    ("select day + 1 as day from l", "l.day", "can move"),
    ("select date_trunc('month', day) as m from l", "l.day>m+29", "can move"),
    ("select date_trunc('week', day) as w from l", "l.day>w", "can move", MONTHS),
    ("select date_trunc(day, week) as w from l", "l.day>w", "can move", WEEKS | BIGQUERY),
    ("select ts + interval 1 hour as ts from o", "o.ts", "can move"),
    ("select date(ts, 'Asia/Tokyo') as d from o", "o.ts>d", "can move", BIGQUERY),
    (RUNNING.format("") + " where _idem_window(day, 0)", "l.day+", "idem.window on day leaves out", LOOKBACK),
    (ROLLING.format("day", "interval 6 days") + " where _idem_window(day, 5)", "l.day+6", "idem.window", LOOKBACK),
    ("select day from o where _idem_window(ts, 0)", "o.day", "idem.window on ts", LOOKBACK),
    (f"select * from ({RUNNING.format('')}) where _idem_window(day, 0)", "l", "carries a change", LOOKBACK),
]

UNKNOWN = [
    ("select cid from o join c on id < cid", "c.id>cid", "cannot tell"),
    ("select * from o qualify rank() over (partition by oid order by ts) = 1", "o.day", "unique_key", KEYED_LOOKBACK),
    ("select cid from o where day > current_date - 7", "o.cid", "reads the clock"),
    ("select cid, random() as r from o", "o.cid", "reads the clock"),
    ("select cid, get_current_timestamp() as t from o", "o.cid", "reads the clock"),
    ("select cid from o where day > @since", "o.cid", "reads the clock", BIGQUERY),
    ("select cid from o where day > since", "o.cid", "may be a variable", BIGQUERY),
    ("select cid from o using sample 10", "o.cid", "reads the clock"),
    ("select cid, mine(amount) as n from o", "o.cid", "not a known built-in"),
    ("select cid, d.mine(amount) as n from o", "o.cid", "not a known built-in", BIGQUERY),
    ("select cid from o join elsewhere.t using (oid)", "o.cid", "not one of its parents"),
    ("select cid from o join read_csv('a.csv', header = true) using (oid)", "o.cid", "not one of its parents"),
    ("select cast(code as int) as code from c", "c.code", "cannot tell"),
    ("select cid from o join c on code = cid", "c.code>cid", "cannot tell"),
    ("select case when amount > 0 then cid end as cid from o", "o.cid", "cannot tell"),
    ("select o.day from o join l on date_diff('day', l.day, o.day) = 0", "l.day", "cannot tell"),
    (
        "with recursive r as (select id from c union select boss from c join r using (id)) from r",
        "c.id",
        "cannot follow",
    ),
    ("select columns('id') from c", "c.id", "COLUMNS"),
    ("select cid from o positional join c", "o.cid", "POSITIONAL"),
    ("select cid from o where and", "o.cid", "cannot be parsed"),
]

# The text of each parent's routes, or words from why a change in it means everything.
ROUTES = [
    (ORDERS.format("left"), {"o": "o by oid", "c": "c by cid"}),
    ("select o.oid, c.segment from o left join c on c.id = o.cid", {"o": "o by oid", "c": "c through o by oid"}),
    (
        "select l.oid, b.segment from l left join c a on a.id = l.cid left join c b on b.id = a.boss",
        {"l": "l by oid", "c": "c through l and c by oid"},
    ),
    (
        "select segment, sum(amount) as n from o left join c on id = cid group by 1",
        {"o": "o through c by segment", "c": "c by segment"},
    ),
    ("select cid, day, sum(qty) as n from l group by 1, 2", {"l": "l by day and cid"}),
    ("select * from o", {"o": "o by oid"}),
    ("select * from o", {"o": "o by oid and day"}, {"layout": ["day"]}),
    ("select * from l", {"l": "l by oid and qty"}, {"key": ["oid", "qty"]}),
    ("select * from o", {"o": "o by cid"}, {"follows": "o.cid"}),
    ("select *, row_number() over (partition by cid order by ts desc) as n from o", {"o": "o by cid"}),
    ("select oid, row_number() over (partition by cid order by ts) as n from o", {"o": "o through o by oid"}),
    ("select oid, rank() over (partition by lower(payer::text) order by ts) as n from o", {"o": "o through o by oid"}),
    (
        "select cid, payer, count(*) over (partition by cid) as a, count(*) over (partition by payer) as b from o",
        {"o": "o by cid; o by payer"},
    ),
    ("select year(day) as y, sum(qty) as n from l group by 1", {"l": "l by y"}),
    ("select lower(code) as k, count(*) as n from c group by 1", {"c": "c by k"}),
    ("select time_bucket(interval 2 week, day) as w, sum(qty) as n from l group by 1", {"l": "l by w"}),
    ("select date_part('year', day) as y, strftime(day, '%m') as m from l", {"l": "l by y and m"}),
    ("select day + interval (qty) day as due from l", {"l": "l by due"}),
    ("select md5(concat(oid, '-', cid)) as row_key, qty from l", {"l": "l by row_key"}),
    ('select "Two Words", "select" + 1 as n from odd', {"odd": "odd by two words and n"}),
    ("select day, sum(qty) over (order by day) as n from l", {"l": "l by day onward"}),
    (ROLLING.format("day", "interval 6 days"), {"l": "l by day within 6 days"}),
    (
        "select day, target from l join monthly on month = date_trunc('month', day)",
        {"l": "l by day", "monthly": "monthly through l by day and target"},
    ),
    (
        "select oid from (select oid, cid from o union all select oid, cid from l) join c on id = cid",
        {"o": "o by oid", "l": "l by oid", "c": "c through o and l by oid"},
    ),
    (
        "select oid from o where amount > (select avg(qty) from l where l.cid = o.cid)",
        {"o": "o by oid", "l": "l through o by oid"},
    ),
    (
        "select cast(s.d as date) as day, count(oid) as n from"
        " range(date '2024-01-01', date '2025-01-01', interval 1 day) s(d) left join o on o.day = s.d group by 1",
        {"o": "o by day"},
    ),
    ("with unused as (select * from c) select oid from o", {"o": "o by oid"}),
    (
        "select cid, n from o, (select count(*) as n from l)",
        {"o": "o by cid", "l": "`COUNT(*)` is worked out over all"},
    ),
    ("select oid, place from v", {"o": "in v has no partition"}),
    ("select oid from o order by amount limit 3", {"o": "`LIMIT 3`"}),
    ("select amount from o", {"o": "only floats"}),
    ("select date(ts + interval '90 min') as d from o", {"o": 'for DuckDB, near "MIN"'}),
    ("select soundex(code) as sound from c", {"c": "cannot work out"}, BIGQUERY),
    ("select 'all' as label, sum(qty) as n from l group by 1", {"l": "no column of the result"}),
    ("select id from c where id not in (select cid from o)", {"c": "c by id", "o": "one NULL"}),
    ("select o.oid from o, l right join c on c.id = l.cid", dict.fromkeys("olc", "cannot follow")),
]

READ = [
    ("select oid, d from v", ["oid", "ts"]),
    ("with a as (select * from o) select count(*) as n from a", []),
    ("select oid from (select distinct * from o) as o", [*TABLES["o"]]),
    ("select hash(t) as h from o as t", [*TABLES["o"]]),
    ("select oid from (select oid, unnest([cid, payer]) as x from o)", ["oid", "cid", "payer"]),
    ("select oid from (select oid, generate_subscripts([cid], 1) as x from o)", ["oid", "cid"]),
    ("select id from c where exists (select * from o where cid = id)", ["cid"]),
    ("select a from (select oid as a, cid as b from o union all select payer, day from o)", ["oid", "payer"]),
    ("select oid from o qualify rank() over w = 1 window w as (partition by cid order by ts)", ["oid", "cid", "ts"]),
    ("select oid, (cid + o.payer).abs().greatest(amount) as x from o", ["oid", "cid", "payer", "amount"]),
    ("select oid, [1].list_transform(cid -> cid.greatest(payer)) as x from o", ["oid", "payer"]),
    (
        "select oid, json_type(cid -> 'a') as x, list_reduce([1], (a, b) -> a, payer -> 0) from o",
        ["oid", "cid", "payer"],
    ),
    ("select oid, extract(day from ts) as x from o union all by name select 1 as name", ["oid", "ts"]),
]

DOUBTS = [
    ("select oid from (select oid from o) as t, stranger", "it reads stranger,"),
    ("with stranger as (select * from stranger) select * from stranger", "it reads stranger,"),
    ("select * from (pivot stranger on k using sum(v))", "it reads stranger,"),
    ("""select oid as "it's", current_date as today from o""", "CURRENT_DATE"),
    ("select oid from o join 'a.csv' using (oid)", "it reads a.csv"),
    ("select seen from v", "`NOW()` in v"),
    ("select oid from o where day > date 'today'", "reads the clock"),
    ("select oid from o where ts > ago(interval 1 day)", "reads the clock"),
    ("select oid, rowid as r from o", "may be a variable"),
    ("select oid, ts.age() as since from o", "reads the clock"),
    ("select date_trunc(code, date '2024-01-01') as d from c", "how it uses the column code"),
    ("select time_bucket(interval 7 day, d, start) as w from (select *, day as start from v)", "the column start"),
    ("select cid, percentile(amount, 0.5, payer + 1) as p from o group by 1", "the column payer", SPARK),
    ("select oid from o at (version => 3)", "a past version"),
    ("select year(day) as y from o", "sql_header", BIGQUERY | {"header": "create temp function year(d date) as (1);"}),
    ("select " + "(" * 41 + "1" + ")" * 41, "nested more than 40"),
    ("select " + "date(" * 30 + "1" + ")" * 30, "nested too deeply"),
    ("select " + "1, " * 70_000 + "1", "longer than 200,000"),
    ("select " + "not " * 5000 + "true", "nested too deeply"),
    (
        "with c0 as (select id from c), "
        + ", ".join(f"c{n + 1} as (select * from c{n} union all select * from c{n})" for n in range(40))
        + " select * from c40",
        "more than",
    ),
]


def judged(sql, follows, settings):
    hints = proof(sql, follows, **(settings[0] if settings else {}))["hints"]
    verdict = next(each for each in ("refuted", "unknown", "proven") if any(h["verdict"] == each for h in hints))
    return verdict, "; ".join(hint["why"] for hint in hints if hint["verdict"] == verdict)


def named(case):
    return case[0][:100]


@pytest.mark.parametrize("case", PROVEN, ids=named)
def test_a_hint_is_proven(case):
    sql, follows, *settings = case
    verdict, why = judged(sql, follows, settings)
    assert verdict == "proven", why


@pytest.mark.parametrize("case", [*REFUTED, *UNKNOWN], ids=named)
def test_a_hint_is_not_proven(case):
    sql, follows, words, *settings = case
    verdict, why = judged(sql, follows, settings)
    assert verdict == ("refuted" if case in REFUTED else "unknown"), why
    assert words in why


@pytest.fixture(scope="module")
def database():
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        for name, columns in TABLES.items():
            listed = ", ".join(f'"{column}" {kind}' for column, kind in columns.items())
            database.execute(f"create table {name} ({listed})")
        yield database


@pytest.mark.parametrize("case", ROUTES, ids=named)
def test_the_routes_of_a_change(case, database):
    sql, expected, *settings = case
    for name, parent in proof(sql, **(settings[0] if settings else {}))["parents"].items():
        if parent["everything"]:
            assert expected.get(name, "a route") in parent["everything"]
        else:
            assert "; ".join(route["text"] for route in parent["routes"]) == expected.get(name, "")
        for route in parent["routes"]:
            found = database.sql(route_query(route, f"from {name}", "from {}".format))
            assert len(found.columns) == len(route["by"])


@pytest.mark.parametrize("case", READ, ids=named)
def test_the_columns_that_are_read(case):
    assert proof(case[0])["parents"]["o"]["columns"] == case[1]


@pytest.mark.parametrize("case", DOUBTS, ids=named)
def test_why_every_run_recomputes_everything(case):
    sql, words, *settings = case
    found = proof(sql, **(settings[0] if settings else {}))
    assert words in found["doubt"]
    assert all(parent["everything"] for parent in found["parents"].values())


def test_a_route_does_not_fail_on_rows_that_the_query_filters_out(database):
    sql = "select cast(code as int) as n from c where regexp_full_match(code, '[0-9]+')"
    (route,) = proof(sql)["parents"]["c"]["routes"]
    assert (7,) in database.sql(route_query(route, "from (values ('7'), ('x')) as t(code)", None)).fetchall()
    (route,) = proof(sql.replace("regexp_full_match", "regexp_contains"), **BIGQUERY)["parents"]["c"]["routes"]
    assert "SAFE_CAST(" in route["sql"]
    assert proof(sql.replace("regexp_full_match", "rlike"), **SPARK)["parents"]["c"]["everything"]


def test_a_route_filters_only_by_labels_and_by_the_columns_that_it_needs(database):
    parents = proof("select oid from o join c on id = cid where amount > 5 and segment = 'a' and id > 1")["parents"]
    assert (parents["o"]["key_columns"], parents["c"]["key_columns"]) == (["oid", "cid"], ["id", "segment"])
    changed = "from (values (1, 'a'), (2, 'a'), (3, 'b')) as t(id, segment)"
    orders = "from (values (10, 1), (20, 2), (30, 3)) as t(oid, cid)"
    assert database.sql(route_query(parents["c"]["routes"][0], changed, lambda _: orders)).fetchall() == [(20,)]


def test_a_key_that_two_types_share_keeps_the_wider_ones_value(database):
    sql = "select day from l full join (select ts as day from o) using (day)"
    (route,) = proof(sql)["parents"]["o"]["routes"]
    noon = "select timestamp '2024-01-01 12:00' as ts"
    assert database.sql(route_query(route, noon, None)).fetchall() == database.sql(noon).fetchall()


@pytest.mark.engines("bigquery", slow=["bigquery"])
def test_bigquery_accepts_the_routes_of_random_queries(engine_name, database):
    from support.sqlcheck import Checker

    checker, checked = Checker(), 0
    types = {"int": "int64", "text": "string", "date": "date", "timestamp": "datetime"}
    tables = {name: {column: types[kind] for column, kind in each.items()} for name, each in RANDOM_TABLES.items()}
    for name, columns in tables.items():
        assert not checker.check(f"create table p.d.{name} ({', '.join(map(' '.join, columns.items()))})")
    checked_splits = 0
    for seed in range(int(os.environ.get("IDEM_ADVISE_QUERIES", 12))):
        plain = runnable_query(random.Random(seed), database).sql.format(**{name: f"p.d.{name}" for name in tables})
        (sql,) = sqlglot.transpile(plain, "duckdb", "bigquery")
        if not checker.check(sql):
            found = proof_of(re.sub(r"p\.d\.(\w+)", r"{\1}", sql), tables, **BIGQUERY)
            for statement in split_statements(found["split"]) if found["split"] else ():
                assert not checker.check(statement), seed
                checked_splits += 1
            for name, parent in found["parents"].items():
                for route in parent["routes"]:
                    query = route_query(route, f"select * from p.d.{name}", "select * from p.d.{}".format)
                    assert not checker.check(query), seed
                    checked += 1
    assert checked > 5
    assert checked_splits > 2


def test_comments_and_spacing_are_no_part_of_the_digest():
    plain, spaced, other = (proof(f"select oid {each} from o")["digest"] for each in ("", "\n-- why\n", ", cid"))
    assert plain == spaced != other
