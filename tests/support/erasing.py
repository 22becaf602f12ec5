"""A shop with a person to erase, and a search for them that shares nothing with the macros."""

import json
import re

import duckdb
import yaml
from dbt_common.exceptions import DbtRuntimeError

from support.engines import OFFLINE
from support.literals import day, rows_as_sql

ANN, BOB, CY = "zo'hara\\ann@x.org", "bob@x.org", "cy@x.org"
TELLTALE = "hara"
COLUMNS = "id int, email text, d date, v int"
FEED = "{{ source('shop', 'feed') }}"
_WRITE = r"\b(COMMIT$|insert into|delete from|merge into|update|drop table if exists|reorg table|call) ?(\S*)"


def model(materialized, select=f"select * from {FEED}", meta=None, **config):
    return f"{{{{ config({ {'materialized': materialized, 'meta': meta or {}, **config} }) }}}}\n{select}"


def write_models(project, models):
    source = {"name": "shop", "schema": project.engine.schema, "tables": [{"name": "feed"}]}
    files = {f"models/{name}.sql": sql for name, sql in models.items()}
    project.write(files | {"models/sources.yml": yaml.safe_dump({"sources": [source]})})


def deliver(project, rows):
    """Each row is an id, an address, the number of a day, and an amount."""
    engine, dated = project.engine, [(key, email, day(number), v) for key, email, number, v in rows]
    engine.query(f"drop table if exists {engine.relation('feed')}")
    engine.query(f"create table {engine.relation('feed')} as select * from {rows_as_sql(COLUMNS, dated, engine.name)}")


def bookkeeping(project, table, columns="*"):
    relation = project.engine.relation(table, f"{project.engine.schema}__idem")
    return sorted(project.engine.query(f"select {columns} from {relation}"), key=repr)


def receipt_of(project, **arguments):
    outcome = project.operation("erase", json=True, **arguments)
    assert outcome.success, outcome.output()
    return next(json.loads(text) for _, text in outcome.messages if text.startswith("{"))


def tables_with_ann(project):
    """Of all tables but the source."""
    engine = project.engine
    with engine.session() as query:
        return {
            table
            for schema in (engine.schema, f"{engine.schema}__idem")
            for table in engine.tables(schema)
            if table != "feed" and TELLTALE in repr(query(f"select * from {engine.relation(table, schema)}"))
        }


def files_with_ann(project):
    """The folders of the tables, but for the source, in any of whose data files she lies, deleted or not."""
    engine = project.engine
    if engine.name == "lake":
        schemas = list(engine.files.iterdir())
    else:
        schemas = list(engine.server.warehouse.glob(f"{engine.schema}*.db"))
    with duckdb.connect(config=OFFLINE) as reader:
        return {
            table.name
            for schema in schemas
            for table in schema.iterdir()
            for file in table.rglob("*.parquet")
            if table.name != "feed"
            and "_delta_log" not in file.parts
            and TELLTALE in repr(reader.execute("from read_parquet(?)", [str(file)]).fetchall())
        }


def erase_with_a_stop_at_each_write(project, **arguments):
    """Runs the operation again and again, and stops each run before the first kind of write that is new to it.

    Returns those kinds. dbt announces a statement just before it sends it, and macros cannot catch an error.
    """
    stopped_at = []

    def stop(event):
        sql = event.data.sql if event.info.name == "SQLQuery" else ""
        writes = re.findall(_WRITE, re.sub(r"[0-9a-f_]{16,}", "", sql))
        kind = (*writes, stopped_after[-1]) if writes == [("COMMIT", "")] else tuple(writes)
        if writes and kind not in stopped_at:
            stopped_at.append(kind)
            raise DbtRuntimeError("stopped")
        stopped_after.extend([tuple(writes)] * bool(writes))

    while True:
        stopped_after = [()]
        outcome = project.attempt("run-operation", "idem.erase", "--args", json.dumps(arguments), on_event=stop)
        if outcome.success:
            return stopped_at
        assert "stopped" in outcome.output(), outcome.output()
