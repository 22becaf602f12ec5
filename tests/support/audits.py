"""What the tests of the audit share: the table `feed`, an upsert of it, and the YAML that declares tests."""

import yaml

from support.literals import rows_as_sql

COLUMNS = "id int, code text, v int"
GOOD = [(1, "a", 10), (2, "b", 20)]
UPSERT = "{{ config(materialized='merge_upsert', unique_key='id', meta={'audit': true}, %s) }} select * from %s"


def deliver(project, rows, table="feed", columns=COLUMNS):
    source = rows_as_sql(columns, rows, project.engine.name)
    project.engine.query(f"drop table if exists {project.engine.relation(table)}")
    project.engine.query(f"create table {project.engine.relation(table)} as select * from {source}")


def contents(project, names):
    """The rows of those models, with their logs and all else that a load remembers."""
    engine, schema = project.engine, f"{project.engine.schema}__idem"
    with engine.session() as run:
        tables = [(name, None) for name in engine.tables()] + [(name, schema) for name in engine.tables(schema)]
        return {
            name: sorted(run(f"select * from {engine.relation(name, place)}"), key=repr)
            for name, place in tables
            if name.split("__")[0] in names and "__refus" not in name
        }


def properties(**models):
    """Each model's tests by column. Those under None are the model's own."""
    entries = [
        {
            "name": name,
            "data_tests": tests.get(None, []),
            "columns": [{"name": column, "data_tests": its} for column, its in tests.items() if column],
        }
        for name, tests in models.items()
    ]
    return {"models/properties.yml": yaml.safe_dump({"models": entries})}


def named(kind, name, config=None, **arguments):
    return {kind: {"name": name, "arguments": arguments, "config": {"severity": "warn"} | (config or {})}}
