"""`idem erase` on a project with every pattern."""

import shlex

import pytest

from support import ROOT
from support.erasing import (
    ANN,
    BOB,
    CY,
    FEED,
    TELLTALE,
    bookkeeping,
    deliver,
    files_with_ann,
    model,
    tables_with_ann,
    write_models,
)
from support.literals import day

BY_DAY = {"field": "d", "data_type": "date"}
EVENTS = {"version_by": "d", "delete_when": "v < 0"}
DAILY = "select d, sum(v) as v from {{ ref('recent') }} where {{ idem.window('d') }} group by d"
# It is split, and its inner part has a row for each person.
LARGEST = "select max(v) as v from (select email, sum(v) as v from %s group by email) as spent"
COVERED = {
    "whole": model("replace"),
    "refilled": model("truncate_insert"),
    # Her address is the greatest, and so the mark in the log.
    "appended": model("watermark_insert", f"select distinct email from {FEED}", {"watermark": "email"}),
    "recent": model(
        "lookback_delete_insert",
        f"select * from {FEED} where {{{{ idem.window('d') }}}}",
        {"lookback_days": 3},
        event_time="d",
        partition_by=BY_DAY,
    ),
    "orders": model("merge_upsert", unique_key="id"),
    "flagged": model("soft_delete_sync", unique_key="id"),
    "mirror": model("hard_delete_sync", unique_key="id"),
    "applied": model("cdc_apply", meta=EVENTS, unique_key=["id", "email"]),
    "spans": model("scd2_history", unique_key="id"),
    "spend": model("recompute_changed", f"select email, sum(v) as v from {FEED} group by email"),
    "renamed": model("merge_upsert", "select id, buyer from {{ ref('staged') }}", unique_key="id"),
}
BELOW = {
    "staged": model("view", "select id, email as buyer from {{ ref('orders') }}"),
    "copied": model("table", "select * from {{ ref('mirror') }}"),
    "daily": model("lookback_delete_insert", DAILY, {"follows": ["recent"]}, event_time="d"),
    "buyers": model("recompute_changed", "select d, count(distinct email) as n from {{ ref('mirror') }} group by d"),
    "largest": model("recompute_changed", LARGEST % "{{ ref('mirror') }}"),
    "upserted": model("merge_upsert", "select d, sum(v) as v from {{ ref('mirror') }} group by d", unique_key="d"),
}
UNCOVERED = {
    "items": model("merge_upsert", f"select id as order_id, v from {FEED}", unique_key="order_id"),
    "largest_at_source": model("recompute_changed", LARGEST % FEED),
}

FIRST = [(1, ANN, 1, 10), (2, BOB, 1, 20), (3, ANN, 2, 30), (4, ANN, 8, 40), (5, CY, 9, 50), (6, ANN, 9, 60)]
# One of her rows goes, one changes, and one is deleted by an event.
SECOND = [(1, ANN, 1, 10), (2, BOB, 1, 20), (3, ANN, 2, 30), (5, CY, 9, 51), (6, ANN, 10, -1), (7, BOB, 10, 70)]
REPLAYED = [*SECOND, (4, ANN, 8, 40), (8, ANN, 10, 80), (9, CY, 10, 90)]


def follow(project, command):
    project.dbt(*shlex.split(command)[1:])


def assert_totals_are_of(project, rows):
    others = [(email, day(number), v) for _, email, number, v in rows if email != ANN]
    days = sorted({d for _, d, _ in others})
    sums = {(d, sum(v for _, each, v in others if each == d)) for d in days}
    assert set(project.rows("daily")) == set(project.rows("upserted")) == sums
    assert set(project.rows("buyers")) == {(d, len({who for who, each, _ in others if each == d})) for d in days}
    assert dict(project.rows("spend")) == {who: sum(v for each, _, v in others if each == who) for who in (BOB, CY)}
    assert project.rows("largest", "cast(v as int)") == [(max(v for _, v in project.rows("spend")),)]
    for name in COVERED.keys() - {"appended", "spend"}:
        assert {key for (key,) in project.rows(name, "id")} == {row[0] for row in rows if row[1] != ANN}, name


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake", "bigquery", "delta", on_request=["bigquery"])
def test_a_person_goes_from_every_pattern_and_stays_out(idem, project, engine):
    assert not [each.name for each in (ROOT / "macros/patterns").iterdir() if each.name not in str(COVERED)]
    write_models(project, COVERED | BELOW | UNCOVERED)
    for rows in (FIRST, SECOND):
        deliver(project, rows)
        project.dbt("run", vars={"idem_recompute": "part"})
    before = tables_with_ann(project)
    assert before >= {*COVERED, "copied", "applied__tombstones", "appended__log", "mirror__changed_rows"}
    assert engine.name != "duckdb" or before >= {"largest__part_1", "largest_at_source__part_1", "spend__digests_1"}

    outcome = idem("erase", f"email={ANN}", "--yes", "--json", *project.location())

    assert outcome.code == 0, outcome.err
    assert TELLTALE not in outcome.out + outcome.err
    receipt = outcome.json
    counts = {each["table"].split(".")[1]: each["rows"] for each in receipt["tables"] if each["kind"] != "dropped"}
    assert {name: counts.pop(name) for name in COVERED} == {
        **{"whole": 3, "refilled": 3, "appended": 1, "recent": 3, "orders": 4, "flagged": 4},
        **{"mirror": 3, "applied": 3, "spans": 5, "spend": 1, "renamed": 4},
    }
    assert counts == {"applied__tombstones": 1, "appended__log": 2}
    assert {each["left"] for each in receipt["tables"]} == {0}
    assert [each["model"] for each in receipt["not_covered"]] == list(UNCOVERED)
    assert "idem erase order_id --file" in receipt["not_covered"][0]["why"]
    assert {each["name"]: each["is_remade"] for each in receipt["not_idems"]} == {"shop.feed": False, "copied": True}
    assert tables_with_ann(project) == {"copied"}
    assert len(project.rows("feed")) == len(SECOND)
    assert bookkeeping(project, "orders__log", "version, action, deleted")[-1] == (3, "erase", 4)

    for command in receipt["commands"]:
        follow(project, command)
    assert not tables_with_ann(project)
    assert_totals_are_of(project, SECOND)

    if engine.name != "duckdb":
        for name in ("applied", "orders"):
            restored = project.operation("restore", model=name, version=2)
            assert restored.success, restored.output()
        assert not tables_with_ann(project)
    if engine.name in ("lake", "delta"):
        assert files_with_ann(project) >= COVERED.keys()
        follow(project, receipt["history"]["command"])
        assert not files_with_ann(project)

    deliver(project, REPLAYED)
    backfill = {"idem_start": str(day(1)), "idem_end": str(day(10))}
    for flags, variables in [([], {}), (["--select", "recent"], backfill), (["--full-refresh"], {})]:
        loaded = project.dbt("run", *flags, vars=variables | {"idem_recompute": "part"})
        assert not loaded.warnings()
        assert TELLTALE not in str(loaded.sql())
        assert not tables_with_ann(project)
        assert_totals_are_of(project, REPLAYED)
    if engine.name in ("lake", "delta"):
        assert not files_with_ann(project)


@pytest.mark.slow
@pytest.mark.engines("duckdb", "bigquery")
def test_checks_and_rebuilds_know_of_an_erasure(idem, project):
    write_models(project, {"orders": COVERED["orders"]})
    deliver(project, FIRST)
    project.dbt("run")
    assert idem("erase", f"email={ANN}", "--yes", *project.location()).code == 0

    assert idem("status", "--json", *project.location()).by_model["orders"]["last_load"]["action"] == "build"
    project.dbt("run", vars={"idem_check": True})
    verified = idem("verify", "--json", *project.location())
    assert verified.code == 0, verified.out + verified.err
    assert verified.by_model["orders"]["matches_rebuild"]


@pytest.mark.engines("duckdb")
def test_the_plan_a_batch_and_forgetting(idem, project, tmp_path):
    both = "select id as party from {{ ref('orders') }} union all select v from {{ ref('orders') }}"
    write_models(
        project,
        {
            "orders": model("merge_upsert", unique_key="id"),
            "sales": model("replace", "select id as sale, v from {{ ref('orders') }}"),
            "tickets": model("replace", "select cast(sale as string) as ticket from {{ ref('sales') }}"),
            "parties": model("replace", both),
        },
    )
    deliver(project, FIRST)
    project.dbt("run")
    file = tmp_path / "requests.txt"
    file.write_bytes("sale\r\n01\r\n\r\n 3 \r\n987654\r\n".encode("utf-16"))
    request = ["erase", "sale", "--file", file, *project.location()]

    plan = idem(*request)
    assert plan.code == 0, plan.err
    assert ["main.sales", "sale", "2"] in map(str.split, plan.out.splitlines())
    assert "No model has a row for line 5." in plan.out
    assert "orders: sale comes from its column id. To cover it, add --also orders.id" in plan.out
    assert "987654" not in plan.out + plan.err
    assert len(project.rows("sales")) == 6

    assert idem(*request, "--also", "orders.id", "--yes").code == 0
    assert project.rows("orders", "id") == project.rows("sales", "sale") == [(2,), (4,), (5,), (6,)]
    # Text is compared as text, in which 01 is not 1. A column that also has other values is not deleted by.
    assert project.rows("tickets") == [("1",), ("2",), ("4",), ("5",), ("6",)]
    assert len(project.rows("parties")) == 12

    assert idem("erase", "sale=3", "--also", "orders.id", "--forget", "--yes", *project.location()).code == 0
    project.dbt("run")
    assert project.rows("sales", "sale") == [(2,), (3,), (4,), (5,), (6,)]
    assert project.rows("tickets") == [("2",), ("3",), ("4",), ("5",), ("6",)]


@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        (["email=a", "secret"], None, "one column at a time"),
        (["email"], None, "Give a value"),
        (["email"], b"email\n\n", "has no values"),
        (["email"], b'"email","note"\n"secret","x"\n', "has a table's heading on line 1"),
        (["email"], "secret\xe9\n".encode("cp1252"), "is not UTF-8"),
    ],
)
def test_a_request_that_cannot_be_read(idem, tmp_path, arguments, content, cause):
    (tmp_path / "values").write_bytes(content or b"")
    outcome = idem("erase", *arguments, *(["--file", tmp_path / "values"] if content else []))
    assert outcome.code == 2
    assert cause in outcome.err
    assert "secret" not in outcome.err


@pytest.mark.parametrize(
    ("sql", "handed_on", "made_from"),
    [
        ("with a as (select who as x from s.t) select * from (select x as y, 1 as n from a)", ["y"], []),
        ("select coalesce(a.who, b.who) as y from s.t as a full join s.t as b using (n)", ["y"], []),
        ("select case when n > 0 then who end as y, if(who > 0, n, 0) as z from s.t", ["y"], []),
        ("select who as y from s.t union all select null union all select who from s.t", ["y"], []),
        ("select who as y from s.t union all select n from s.t", [], ["y"]),
        ("select who as y from s.t except select n from s.t", ["y"], []),
        ("select coalesce(who, n) as y, md5(who) as z from s.t", [], ["y", "z"]),
        ("select count(distinct who) as n, max(who) as y from s.t", [], ["y"]),
        ("select sum(n) over (partition by who) as m, lag(who) over () as y from s.t", [], ["y"]),
        ("select (select max(who) from s.t) as y", [], ["y"]),
        ("with f as (select * from read_csv('f.csv')) select who as y, n from f", ["y"], []),
        ("with recursive r as (select who as y from s.t union all select y from r) select y from r", ["y"], []),
    ],
)
def test_which_columns_are_handed_on(sql, handed_on, made_from):
    tracing = pytest.importorskip("dbt_idem.erase.tracing")
    tables = {
        "t": tracing.Surveyed(("db", "s", "t"), {"who": "INT", "n": "INT"}),
        "m": tracing.Surveyed(("db", "s", "m"), {}, sql),
    }
    traced = tracing.trace(tables, "WHO", {}, "duckdb")["m"]
    assert (traced.handed_on, traced.made_from, traced.doubt) == (handed_on, made_from, None)
