"""The recipes of docs/production.md, run as they are written."""

import re
import shlex

import pytest
import yaml

from support import ROOT
from support.arrivals import Arrivals, day

pytestmark = pytest.mark.slow
DUCKDB = pytest.mark.engines("duckdb")

SECTIONS = {text.partition("\n")[0]: text for text in (ROOT / "docs/production.md").read_text("utf-8").split("\n## ")}


def blocks(heading, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", SECTIONS[heading])


def install(project, *headings):
    for sql in (sql for heading in headings for sql in blocks(heading, "sql")):
        project.write({re.match(r"-- (\S+)", sql)[1]: sql})


def commands(heading):
    return [shlex.split(line)[1:] for block in blocks(heading, "sh") for line in block.splitlines()]


def declare(project, *tables):
    sources = [{"name": "raw", "schema": project.engine.schema, "tables": [{"name": name} for name in tables]}]
    project.write({"models/raw.yml": yaml.safe_dump({"sources": sources})})


def days_of(project, table):
    return sorted({(each - day(0)).days for (each,) in project.rows(table, "day")})


@DUCKDB
def test_intervals(project, engine):
    install(project, "Airflow and Dagster")
    (command,) = commands("Airflow and Dagster")
    source = Arrivals(project, days=13, delays=(0, 2))

    def run(first):
        project.dbt(*command[:-4], command[-4], day(first), command[-2], day(first + 1))

    source.deliver(10)
    project.dbt(*command)
    assert days_of(project, "sales") == list(range(10))
    source.deliver(12)
    run(10)
    up_to_day_10 = engine.query(f"select id from events where day <= '{day(10)}' order by id")
    assert sorted(project.rows("sales", "id")) == up_to_day_10, "late rows are in, and later days are not"

    engine.query("update events set amount = 100")
    run(2)
    assert engine.query("select distinct day from sales where amount = 100") == [(day(2),)]


@DUCKDB
def test_slim_ci(project, engine, monkeypatch):
    install(project, "Airflow and Dagster")
    totals = (
        "{{ config(materialized='lookback_delete_insert', event_time='day', meta={'follows': ['sales']}) }} "
        "select day, sum(amount) as amount from {{ ref('sales') }} where {{ idem.window('day') }} group by day"
    )
    outputs = {"production": engine.profile(), "ci": engine.profile() | {"schema": "ci"}}
    profile = {"consumer": {"target": "production", "outputs": outputs}}
    project.write({"models/totals.sql": totals, "profiles.yml": yaml.safe_dump(profile)})
    Arrivals(project, days=12).run(11)
    project.dbt("parse", "--target-path", "production")
    before = project.rows("totals"), engine.query("from main__idem.totals__log select version")
    project.write({"models/totals.sql": totals.replace("sum(amount)", "-sum(amount)")})
    monkeypatch.chdir(project.folder)

    project.dbt(*commands("Slim CI")[0])

    assert engine.tables("ci") == ["totals"]
    assert engine.query("select day, amount from ci.totals order by day") == [(day(7), -1), (day(8), -2), (day(9), -3)]
    assert (project.rows("totals"), engine.query("from main__idem.totals__log select version")) == before


@DUCKDB
def test_tenants(project, engine):
    install(project, "One run for each tenant")
    declare(project, "tenant_events")
    rows = f"select tenant, n as id, date '{day(0)}' + n::int as day, 1 as amount from range(20) as days(n), "
    for acme, globex in ((15, 5), (19, 12)):
        tenants = f"(values ('acme', {acme}), ('globex', {globex})) as tenants(tenant, newest) where n <= newest"
        engine.query(f"create or replace table tenant_events as {rows}{tenants}")
        for command in commands("One run for each tenant"):
            project.dbt(*command)
        assert project.rows("tenant_sales") == project.rows("tenant_events")


@DUCKDB
def test_ga4s_late_days(project, engine):
    install(project, "GA4's late days")
    declare(project, "ga4")
    engine.query("create table ga4 (event_date varchar, user_pseudo_id varchar, event_name varchar)")
    for exported in ([0, 5, 9, 9], [7, 9, 10]):
        rows = ", ".join(f"('{day(number):%Y%m%d}', 'someone', 'page_view')" for number in exported)
        engine.query(f"insert into ga4 values {rows}")
        run = project.dbt("run")
    assert project.rows("ga4_events", "strftime(day, '%Y%m%d')") == project.rows("ga4", "event_date")
    assert any(">= '20250306'" in sql for sql in run.sql("ga4_events"))


@DUCKDB
def test_running_totals(project, engine):
    install(project, "Airflow and Dagster", "Running totals")
    source = Arrivals(project, days=10, delays=(0, 2))
    source.run(8)

    result = source.run(9).results["running_sales"]

    expected = engine.query("select day, sum(sum(amount)) over (order by day) from events group by day")
    assert sorted(project.rows("running_sales")) == sorted(expected)
    assert "only the rows that follow changes in sales by day" in result.message
