"""Answers questions about datasets, tables and columns without DuckDB's catalog functions.

Each call of those lists every table of every project, and the emulator makes dozens per job. DuckLake's own tables
hold the same facts, and its schema version says for how long an answer stays true.
"""

from functools import lru_cache
from typing import NamedTuple

import duckdb
from local_bigquery.catalog import datasets, metadata, names, tables
from local_bigquery.engine import database, types
from local_bigquery.errors import not_found
from local_bigquery.jobs import query
from local_bigquery.sql.rules import partitions

from ..patching import CursorProxy, replace, wrap

CURRENT_OBJECTS = """
    SELECT schema_name, name, kind, defined_at
    FROM {lake}.ducklake_schema LEFT JOIN (
        SELECT schema_id, table_name AS name, 'TABLE' AS kind,
            max(greatest(t.begin_snapshot, c.begin_snapshot, c.end_snapshot)) AS defined_at
        FROM {lake}.ducklake_table AS t JOIN {lake}.ducklake_column AS c USING (table_id)
        WHERE t.end_snapshot IS NULL GROUP BY ALL
        UNION ALL  -- A view's columns follow those of the tables it reads.
        SELECT schema_id, view_name, 'VIEW', (SELECT max(snapshot_id) FROM {lake}.ducklake_snapshot)
        FROM {lake}.ducklake_view WHERE end_snapshot IS NULL
    ) USING (schema_id)
    WHERE end_snapshot IS NULL
"""
OWN_CATALOG = "emulator"  # not a lake
TEMPORARY_TABLES = "SELECT table_name FROM duckdb_tables() WHERE temporary"


class Entry(NamedTuple):
    kind: str
    defined_at: int  # the last snapshot that may have changed its columns


def apply():
    wrap(database, "objects", objects)
    replace(datasets, "exists", lambda project, dataset: dataset in contents(project))
    replace(datasets, "list_", list_datasets)
    wrap(tables, "columns", columns)
    replace(partitions, "_hidden", has_ingestion_time)
    wrap(query, "execute", execute_without_listing_temporary_tables)


def lake(project):
    return database.quote(f"__ducklake_metadata_{project}")


def schema_version(project):
    return database.fetch(f"SELECT max(schema_version) FROM {lake(project)}.ducklake_snapshot")[0][0]


def contents(project):
    """The Entry of each table and view, by dataset and name."""
    return contents_at(project, schema_version(project)) if project in database._attached else {}


@lru_cache(maxsize=16)
def contents_at(project, _version):
    found = {}
    for dataset, name, *entry in database.fetch(CURRENT_OBJECTS.format(lake=lake(project))):
        found.setdefault(dataset, {}).update({name: Entry(*entry)} if name else {})
    return found


def objects(original, project, dataset, table=None):
    """(name, kind, estimated rows) of each. Nothing is estimated, since `faults.row_count` counts exactly."""
    if project == OWN_CATALOG:
        return original(project, dataset, table)
    entries = contents(project).get(dataset, {})
    wanted = sorted(entries) if table is None else [table]
    return [(name, entries[name].kind, 0) for name in wanted if name in entries]


def list_datasets(project, label_filter=None, all=False):
    shown = [name for name in sorted(contents(project)) if name != "main" and (all or name[0] != "_")]
    found = metadata.existing(datasets.get, [(project, name) for name in shown])
    return [dataset for dataset in found if datasets._matches(dataset, label_filter)]


def columns(original, project, dataset, table):
    if project == OWN_CATALOG:
        return original(project, dataset, table)
    fields = stored_fields(project, dataset, table)
    if fields is None:
        raise not_found("Table", names.label(project, dataset, table))
    return [field for field in fields if field.name != tables.INGESTION_TIME]


def has_ingestion_time(table):
    try:
        fields = stored_fields(table.catalog, table.db, table.name) or []
    except duckdb.Error:  # A view whose table is gone.
        return False
    return any(field.name == tables.INGESTION_TIME for field in fields)


def stored_fields(project, dataset, table):
    entry = contents(project).get(dataset, {}).get(table)
    return entry and fields_of(database.quote(project, dataset, table), entry)


@lru_cache(maxsize=1024)
def fields_of(name, entry):
    with database.cursor() as cursor:
        # One transaction, because DuckLake looks up its snapshot at the start of each.
        cursor.execute("BEGIN")
        try:
            relation = cursor.sql(f"SELECT * FROM {name}")
        except duckdb.CatalogException:
            return None
        described = cursor.execute(f"DESCRIBE {name}").fetchall() if entry.kind == "TABLE" else []
        required = {column for column, _, nullable, *_ in described if nullable == "NO"}
        typed = zip(relation.columns, relation.types, strict=True)
        return [types.field(column, column_type, column in required) for column, column_type in typed]


def execute_without_listing_temporary_tables(execute, cursor, *arguments, session=None, **keywords):
    return execute(cursor if session else NewCursor(cursor), *arguments, session=session, **keywords)


class NewCursor(CursorProxy):
    """Outside a session each job has a new cursor, which cannot have temporary tables yet."""

    def sql(self, text, **keywords):
        return self.cursor.sql("SELECT '' WHERE false" if text == TEMPORARY_TABLES else text, **keywords)
