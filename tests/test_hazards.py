"""The hazards that need a project of their own, or an operation. The rest are scenarios."""

from pathlib import Path

import pytest
import yaml

from support.literals import day, rows_as_sql
from support.project import Project

ORDERS = "{{ config(materialized='hard_delete_sync', unique_key='id', event_time='d') }} select * from %s"
TOTALS = """
{{ config(materialized='lookback_delete_insert', event_time='d', meta={'follows': 'orders'}) }}
select d, sum(v) as v from {{ ref('orders') }} where {{ idem.window('d') }} group by d
"""


def orders(engine, first_value):
    rows = [(1, day(1), first_value), (2, day(30), 1)]
    return {"models/orders.sql": ORDERS % rows_as_sql("id int, d date, v int", rows, engine.name)}


@pytest.mark.slow
def test_h49_a_deferred_parent_brings_its_own_log(project, engine):
    def development_total():
        return engine.query(f"select v from {engine.relation('totals', development)} where d = '{day(1)}'")

    development = f"{engine.schema}_dev"
    profiles = yaml.safe_load((project.folder / "profiles.yml").read_text())
    outputs = profiles["consumer"]["outputs"]
    outputs["dev"] = outputs["test"] | {"dataset" if engine.name == "bigquery" else "schema": development}
    project.write({"profiles.yml": yaml.safe_dump(profiles), "models/totals.sql": TOTALS} | orders(engine, 1))
    project.dbt("run", "--target", "dev")
    project.write(orders(engine, 2))
    project.dbt("run", "--select", "orders")
    project.dbt("parse", "--target-path", "production")
    totals = ["run", "--select", "totals", "--target", "dev"]
    deferred = [*totals, "--defer", "--favor-state", "--state", project.folder / "production"]

    project.dbt(*deferred)
    assert development_total() == [(2,)]
    project.write(orders(engine, 3))
    project.dbt("run", "--select", "orders")
    project.dbt(*deferred)
    assert development_total() == [(3,)]
    project.dbt(*totals)
    assert development_total() == [(1,)]


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_h52_a_macro_under_the_model_is_logic(project):
    def warnings_with(formula):
        project.write({"macros/rate.sql": f"{{% macro rate() %}}{formula}{{% endmacro %}}"})
        return project.dbt("run").warnings("taxed")

    project.write(
        {
            "macros/tax.sql": "{% macro tax(column) %}{{ column }} * {{ rate() }}{% endmacro %}",
            "models/taxed.sql": "{{ config(materialized='lookback_delete_insert', event_time='d') }} "
            "select d, {{ tax('v') }} as v from (values (date '2026-01-01', 1), (date '2026-01-30', 1)) "
            "as sales (d, v) where {{ idem.window('d') }}",
        }
    )
    assert not warnings_with("2")
    assert not warnings_with(" 2 {# doubled #}\n")
    (warning,) = warnings_with("3")
    assert "on_logic_change" in warning


@pytest.mark.engines("duckdb")
def test_h58_a_users_own_vars(engine, tmp_path):
    project = Project(tmp_path, engine, vars={"lookback_day": "Monday", "idem_own_names": ["lookback_day"]})
    project.write(orders(engine, 1))
    loaded = project.dbt("run", vars={"lookback_date": "2026-01-01", "item_start": 1, "lookback_hours": 6})
    assert not loaded.warnings()
    assert len(project.rows("orders")) == 2


@pytest.mark.slow
@pytest.mark.engines("lake")
@pytest.mark.parametrize("layout", ["cluster_by='added'", "partition_by={'field': 'added', 'data_type': 'date'}"])
def test_h63_restore_past_a_new_column_in_the_layout(project, layout):
    before = "{{ config(materialized='merge_upsert', unique_key='id') }} select %d as id"
    after = f"{{{{ config({layout}) }}}} {before % 2}, date '2026-01-01' as added"
    for sql in (before % 1, after):
        project.write({"models/orders.sql": sql})
        project.dbt("run")

    restored = project.operation("restore", model="orders", version=1)
    assert restored.success, restored.output()
    assert project.rows("orders") == [(1,)]
    project.dbt("run")
    assert project.rows("orders") == [(1, None), (2, day(1))]


@pytest.mark.slow
@pytest.mark.engines("lake")
def test_h65_vacuum_spares_the_files_of_an_open_reader(project, engine):
    for id in (1, 2, 3):
        project.write(
            {"models/orders.sql": f"{{{{ config(materialized='merge_upsert', unique_key='id') }}}} select {id} as id"}
        )
        project.dbt("run")
    # A reader asks the catalog for its files once, and opens them as it goes.
    files = [path for (path,) in engine.query("select data_file from ducklake_list_files('lake', 'orders')")]
    assert len(files) == 3

    assert "into 1" in project.operation("optimize", model="orders").output()
    assert project.operation("vacuum").success
    assert engine.query(f"select id from read_parquet({files}) order by id") == [(1,), (2,), (3,)]

    assert project.operation("vacuum", retain_days=0, force=True).success
    assert not any(Path(path).exists() for path in files)
