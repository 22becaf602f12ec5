"""dbt's other commands, and what needs a project of its own."""

import json

import pytest

from support.literals import day, rows_as_sql
from support.project import Project

DAILY = """
{{ config(materialized='lookback_delete_insert', event_time='d', grants={'roles/bigquery.dataViewer': []}) }}
select d, count(*) as n from {{ ref('trips') }} where {{ idem.window('d') }}
{% if idem.is_incremental() %} and 'incremental' != '' {% endif %}
group by d
"""
UNIT_TEST = """
unit_tests:
  - name: old_and_undated_rows_count
    model: daily
    given:
      - input: ref('trips')
        rows: [{d: "2001-01-01"}, {d: null}]
    expect:
      rows: [{d: "2001-01-01", n: 1}, {d: null, n: 1}]
"""


def trips(engine, *days):
    rows = rows_as_sql("d date", [(day(number),) for number in days], engine.name)
    return {"models/trips.sql": f"{{{{ config(materialized='table') }}}} select * from {rows}"}


@pytest.mark.engines("duckdb")
def test_compile_show_docs_and_unit_tests(project, engine):
    project.write(trips(engine, 1, 10) | {"models/daily.sql": DAILY, "models/daily.yml": UNIT_TEST})
    first = project.dbt("compile").results["daily"].node.compiled_code
    assert '("d" is null or "d" is not null)' in first
    assert "incremental" not in first

    project.dbt("build")
    assert project.dbt("build").results["old_and_undated_rows_count"].status == "pass"

    assert "incremental" in project.dbt("compile").results["daily"].node.compiled_code
    compiled = project.dbt("compile", vars={"lookback_days": "7"}).results["daily"].node.compiled_code
    assert """("d" >= '2026-01-03' or "d" is null)""" in compiled
    assert "incremental" not in compiled, "the model's own filter could defeat the wider window"
    assert engine.query(compiled) == [(day(10), 1)]
    assert len(project.dbt("show", "--select", "daily").results["daily"].agate_table) == 1
    assert "whole number of days" in project.attempt("compile", vars={"lookback_days": 1.5}).output()

    project.dbt("docs", "generate")
    catalog = json.loads((project.folder / "target/catalog.json").read_text())
    assert list(catalog["nodes"]["model.consumer.daily"]["columns"]) == ["d", "n"]
    assert "insert into" in (project.folder / "target/run/consumer/models/daily.sql").read_text()


@pytest.mark.engines("duckdb")
def test_many_threads_share_one_log_schema(engine, tmp_path):
    models = {"consumer": {"+materialized": "merge_upsert", "+unique_key": "id", "+on_schema_change": "ignore"}}
    project = Project(tmp_path, engine, threads=8, models=models, vars={"idem_log_schema": "audit"})
    config = "{{ config(schema='s%d', alias='same') }} select %d as id"
    project.write({f"models/m{number}.sql": config % (number, number) for number in range(8)})
    project.dbt("run")
    assert engine.tables("audit") == [f"main_s{number}__same__log" for number in range(8)]

    # An 'ignore' in dbt_project.yml is as explicit as one in the model.
    project.write({"models/m0.sql": config % (0, 9) + ", 1 as extra"})
    project.dbt("run", "--select", "m0")
    assert engine.query("select * from main_s0.same order by id") == [(0,), (9,)]


@pytest.mark.engines("bigquery")
def test_grants_are_applied(project):
    grants = "{'roles/bigquery.dataViewer': ['user:reader@example.com']}"
    project.write({"models/shared.sql": f"{{{{ config(materialized='replace', grants={grants}) }}}} select 1 as id"})
    sent = project.attempt("run").sql("shared")
    assert any("grant `roles/bigquery.dataViewer` on table" in sql and "reader@example.com" in sql for sql in sent)
