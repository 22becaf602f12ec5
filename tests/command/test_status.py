"""`idem status` on logs that real runs wrote."""

import hashlib
import json
import shlex

import pytest

from support.arrivals import Arrivals, day, windowed
from support.status_checks import MODELS, RECOMPUTED, check_a_refusal_and_a_recompute, orders

DUCKDB = pytest.mark.engines("duckdb")
EVENTS = "{{ source('raw', 'events') }}"
TOTALS = windowed("{{ ref('sales') }}", "day, sum(amount) as amount", "group by day", follows=["sales"])


def kinds(outcome):
    return {each["model"]: [finding["kind"] for finding in each["findings"]] for each in outcome.json}


def log_of(engine, model):
    return engine.relation(f"{model}__log", f"{engine.schema}__idem")


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@DUCKDB
def test_last_load_and_a_follower_that_is_behind(idem, project, engine):
    project.write({"models/sales.sql": windowed(), "models/totals.sql": TOTALS, "models/later.sql": windowed()})
    source = Arrivals(project, days=6, delays=(0, 1))
    source.run(4, "--select", "sales+")
    source.run(5, "--select", "sales")

    def stored():
        files = contents(engine.path.parent) if engine.name in ("duckdb", "lake") else engine.tables()
        return files, contents(project.folder)

    before = stored()
    outcome = idem("status", *project.location(), "--json")

    assert (outcome.code, outcome.err) == (1, "")
    assert kinds(outcome) == {"later": ["never_loaded"], "sales": [], "totals": ["behind"]}
    last = outcome.by_model["sales"]["last_load"]
    assert (last["version"], last["mark"], last["inserted"], last["deleted"]) == (2, str(day(5)), 2, 0)
    assert last["changed_days"] == f"{day(4)}..{day(5)}"
    assert stored() == before

    project.dbt(*shlex.split(outcome.by_model["totals"]["findings"][0]["command"])[1:])
    outcome = idem("status", *project.location(), "--select", "totals")
    assert outcome.code == 0
    assert outcome.out.endswith("1 model, none needs attention.\n")


@pytest.mark.slow
@pytest.mark.engines("lake", "bigquery", on_request=["bigquery"])
def test_on_the_other_engines(idem, project, engine):
    test_last_load_and_a_follower_that_is_behind(idem, project, engine)


@pytest.mark.engines("duckdb", "lake", "bigquery", slow=["lake", "bigquery"])
def test_a_refusal_and_a_recompute(project):
    check_a_refusal_and_a_recompute(project)


@pytest.mark.slow
@DUCKDB
def test_a_refusal_with_no_load_and_one_that_an_idle_run_ends(idem, project):
    project.write(MODELS)
    project.dbt("run", vars=orders(1, 2))
    strict = "{{ config(materialized='recompute_changed', meta={'on_recompute_all': 'fail'}) }} select random() as n"
    project.write({"models/totals.sql": strict, "models/new.sql": strict})
    project.refusal("run", "--select", "totals", "new", vars=orders(1, 2))
    assert kinds(idem("status", *project.location(), "--json")) == {
        "new": ["refused"],
        "orders": [],
        "totals": ["refused", "edited"],
    }

    project.write(MODELS)
    assert "recomputed nothing" in project.dbt("run", "-s", "totals", vars=orders(1, 2)).results["totals"].message
    assert kinds(idem("status", *project.location(), "--json", "-s", "totals")) == {"totals": []}


@pytest.mark.slow
@DUCKDB
def test_backfills_end_no_refusal_of_an_ordinary_load(idem, project):
    repeated = "union all select 0, date '2025-03-02', 0, -1 where {{ var('repeats', false) }}"
    project.write({"models/sales.sql": "{{ config(unique_key='id') }}" + windowed(rest=repeated)})
    source, days = Arrivals(project, days=3), {"idem_start": str(day(0)), "idem_end": str(day(2))}
    source.run(2)
    assert "duplicate" in project.refusal("run", vars={"repeats": True, "lookback_days": 9})
    assert "duplicate" in project.refusal("run", vars={"repeats": True, **days})
    source.run(2, **days)

    findings = idem("status", *project.location(), "--json").by_model["sales"]["findings"]

    assert any(finding["message"].startswith("Its load was refused") for finding in findings), findings


@pytest.mark.slow
@DUCKDB
def test_an_erasure_is_no_load_and_ends_no_refusal(idem, project):
    project.write(MODELS)
    project.dbt("run", vars=orders(1, 2, 3))
    project.refusal("run", vars=orders(1, 2, 3, also=" union all select 2, 4"))
    erased = idem("erase", "id=1", "--yes", *project.location(), "--vars", json.dumps(orders(1, 2, 3)))
    assert project.rows("orders") == [(0, 1), (2, 3)], erased

    status = idem("status", *project.location(), "--json").by_model["orders"]

    assert status["last_load"]["action"] == "build"
    assert [finding["kind"] for finding in status["findings"]] == ["refused"]


@pytest.mark.slow
@DUCKDB
def test_a_model_that_keeps_recomputing_everything(idem, project):
    ranks = RECOMPUTED + "select id, rank() over (%s order by amount) as place from {{ ref('orders') }}"
    stamped = RECOMPUTED + "select id, '{{ invocation_id }}' as run from {{ ref('orders') }}"
    ids = RECOMPUTED + "select id from {{ ref('orders') }}"
    project.write(MODELS | {"models/ranks.sql": ranks % "", "models/stamped.sql": stamped, "models/ids.sql": ids})
    for amount in range(4):
        project.dbt("run", vars=orders(1, 2, amount))

    outcome = idem("status", *project.location(), "--json")

    keeps = ["keeps_recomputing"]
    assert kinds(outcome) == {"orders": [], "totals": [], "ids": [], "ranks": keeps, "stamped": keeps}
    (ranked,), (stamp,) = (outcome.by_model[name]["findings"] for name in ("ranks", "stamped"))
    assert "last 3 loads recomputed everything: a change in orders can reach any row" in ranked["message"]
    assert ranked["command"] == "idem advise --select ranks"
    assert "differs in every run" in stamp["message"]

    project.write({"models/ranks.sql": ranks % "partition by id"})
    outcome = idem("status", *project.location(), "-s", "ranks", "totals")
    assert "Its last 3 loads" not in outcome.out
    assert "totals: part: only the rows that follow changes in orders" in outcome.out


@pytest.mark.slow
@DUCKDB
def test_daily_loads_of_rows_five_days_late(idem, project):
    """`spread` gets rows of every age up to five days. `gap` gets none at its edge: only a wider run shows them."""

    def write(spread, gap):
        late_or_not = f"(select * from {EVENTS} where delay in (0, 5))"
        project.write({"models/spread.sql": windowed(lookback_days=spread)})
        project.write({"models/gap.sql": windowed(late_or_not, lookback_days=gap)})

    def drifted(today):
        variables = {"idem_check": True, "lookback_days": 30, "idem_now": f"{day(today)}T23:00:00"}
        return {name for name, each in project.attempt("run", vars=variables).results.items() if each.status == "error"}

    def status(model):
        return idem("status", *project.location(), "--json").by_model[model]

    write(3, 3)
    source = Arrivals(project, days=20, delays=range(6))
    for today in range(8, 14):
        source.run(today)
    assert drifted(13) == {"spread", "gap"}

    spread = status("spread")
    source.run(13, "--select", "gap", lookback_days=30)
    gap = status("gap")
    assert [each["lateness"]["verdict"] for each in (spread, gap)] == ["at_the_edge", "missed_changes"]

    # The repair alone: the rows are fetched, and the setting is still to be edited.
    days = gap["lateness"]["suggested_lookback_days"]
    (finding,) = gap["findings"]
    assert f"Set meta.lookback_days to {days} in models/gap.sql. What was missed" in finding["message"]
    assert (finding["kind"], finding["command"]) == ("lookback_too_small", None)

    # The setting alone: the rows are still missing.
    write(spread["lateness"]["suggested_lookback_days"], days)
    source.run(13)
    outcome = idem("status", *project.location(), "--json")
    assert (outcome.code, kinds(outcome)) == (1, {"gap": [], "spread": ["rows_missed"]})
    assert drifted(13) == {"spread"}
    (finding,) = outcome.by_model["spread"]["findings"]
    command = shlex.split(finding["command"])
    assert f"reading {json.loads(command[-1])['lookback_days']} days back" in finding["message"]

    project.dbt(*command[1:])
    assert drifted(13) == set()
    assert idem("status", *project.location()).code == 0

    for today in (14, 15):
        source.run(today)
    assert drifted(15) == set()
    assert idem("status", *project.location()).code == 0
    assert project.rows("spread") == project.rows("events")


@pytest.mark.slow
@DUCKDB
def test_what_needs_attention(idem, project, engine):
    bookings = windowed(f"(select id, day + 40 as day from {EVENTS} union all select -1, date '{day(0)}')")
    plain = ("fine", "edited", "edited_since", "pending", "dropped", "newer_format")
    project.write({f"models/{name}.sql": windowed() for name in plain} | {"models/bookings.sql": bookings})
    source = Arrivals(project, days=12)
    for today in range(6, 10):
        source.run(today)
    project.write({"models/edited.sql": windowed(select="* replace (amount * 2 as amount)")})
    source.run(10)
    project.write({"models/edited_since.sql": windowed(select="* replace (amount * 2 as amount)")})
    project.write({"models/misconfigured.sql": windowed(lookback_days="many")})
    engine.query(f"update {log_of(engine, 'pending')} set status = 'pending' where version = 5")
    engine.query(f"update {log_of(engine, 'newer_format')} set format = 2")
    engine.query(f"drop table {engine.relation('dropped')}")

    outcome = idem("status", *project.location(), "--json")

    assert kinds(outcome) == {
        "fine": [],
        "bookings": ["growing_window"],
        "edited": ["older_logic"],
        "edited_since": ["older_logic"],
        "misconfigured": ["bad_settings"],
        "pending": ["unfinished_load"],
        "dropped": ["table_missing"],
        "newer_format": ["unreadable_log"],
    }
    assert outcome.by_model["pending"]["last_load"]["version"] == 4
    assert idem("status", *project.location()).out.endswith("8 models, 7 need attention.\n")

    mended = ["edited", "edited_since", "dropped"]
    for name in mended:
        project.dbt(*shlex.split(outcome.by_model[name]["findings"][0]["command"])[1:])
    assert kinds(idem("status", *project.location(), "--json", "-s", *mended)) == {name: [] for name in mended}


@pytest.mark.slow
@DUCKDB
def test_each_scope_has_its_own_status(idem, project, engine):
    config = "materialized='lookback_delete_insert', event_time='day', meta={'scope': {'delay': var('delay', 0)}}"
    rows = f"select * from {EVENTS} where delay = {{{{ var('delay', 0) }}}}"
    project.write({"models/sales.sql": f"{{{{ config({config}) }}}} {rows}"})
    source = Arrivals(project, days=6, delays=(0, 2))
    for delay in (0, 2):
        source.run(5, delay=delay)

    statuses = idem("status", *project.location(), "--json").json

    assert [(each["scope"], each["last_load"]["mark"]) for each in statuses] == [
        ({"delay": "0"}, str(day(5))),
        ({"delay": "2"}, str(day(3))),
    ]

    engine.query("delete from events where delay = 2")
    project.refusal("run", vars={"delay": 2})
    project.dbt("run", vars={"delay": 0})
    statuses = idem("status", *project.location(), "--json").json
    assert [[finding["kind"] for finding in each["findings"]] for each in statuses] == [[], ["refused"]]


@DUCKDB
def test_it_creates_no_database(idem, project, engine):
    project.write({"models/sales.sql": windowed("events")})
    outcome = idem("status", *project.location())
    assert outcome.code == 2
    assert f"There is no database at {engine.path}" in outcome.err
    assert not engine.path.exists()
