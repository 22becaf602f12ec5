"""Asks the analyser without dbt, and works its routes out in DuckDB as the macros do."""

import re
from datetime import date, datetime

from dbt_idem.analyser.proof import answer
from support.random_queries import TABLES, difference, fill


def proof_of(sql, tables, views=None, hints=(), dialect="duckdb", parents=None, header="", **model):
    """Tables and views stand in the SQL as `{orders}`. `parents` has more about some of the tables."""
    views = views or {}
    schemas = {name: f"_idem_{number}" for number, name in enumerate([*tables, *views])}

    def named(text):
        return re.sub(r"{(\w+)}", lambda found: f"{schemas[found[1]]}.{found[1]}", text)

    about = {"key": [], "event_time": None, "grain": "day"}
    defaults = {"key": [], "ignored": [], "layout": [], "grain": "day", "window_column": None, "equals_query": True}
    return answer(
        {
            "dialect": dialect,
            "sql": named(sql),
            "header": header,
            "model": defaults | model,
            "parents": {
                schemas[name]: {"id": name, "name": name, "columns": columns} | about | (parents or {}).get(name, {})
                for name, columns in tables.items()
            },
            "views": {schemas[name]: {"name": name, "sql": named(text)} for name, text in views.items()},
            "hints": [{"pad_days": 0, "onward": False, "is_bare": False} | hint for hint in hints],
        }
    )


def is_always_partial(proof):
    """Whether no change recomputes everything, with or without a split. A finish that reads a parent does not count."""
    is_split = proof["split"] and not proof["split"]["finish_reads"]
    return bool(is_split) or not any(parent["everything"] for parent in proof["parents"].values())


def split_statements(split):
    """For BigQuery, with the parents in `p.d`: those that store each part, and then the finish."""

    def filled(sql):
        sql = re.sub(r"(_idem_\d+)\._idem_table", lambda found: f"p.d.{split['tables'][found[1]]}", sql)
        sql = sql.replace("_idem_slice_of_row", "cast(0 as int64)").replace("_idem_in_slices", "true")
        return sql.replace("_idem_part_", "p.d._idem_part_")

    for number, part in enumerate(split["parts"], 1):
        yield filled(f"create or replace table _idem_part_{number} as {part['sql']}")
    yield filled(split["finish"])


def route_query(route, changed, lookup):
    """`changed` is a query for the changed rows, and `lookup` gives one for each parent that is looked up."""
    sql = re.sub(r"_idem_lookup_(\d+)", lambda found: f"({lookup(route['lookups'][int(found[1]) - 1])})", route["sql"])
    return sql.replace("_idem_changed", f"({changed})")


def reached(database, proof, before, after):
    """The routes of the parents that changed, each with its rows. None if a change means everything."""

    def seen(name, rows):
        places = [list(TABLES[name]).index(column) for column in proof["parents"][name]["columns"]]
        return [tuple(row[place] for place in places) for row in rows]

    def changed_rows(name):
        differing = difference(seen(name, before[name]), seen(name, after[name]))
        return [row for row in difference(before[name], after[name]) if seen(name, [row])[0] in differing]

    def columns(name):
        return ", ".join(proof["parents"][name]["key_columns"]) or "1"

    changed = {name: rows for name in proof["parents"] if (rows := changed_rows(name))}
    if any(proof["parents"][name]["everything"] for name in changed):
        return None
    for name, rows in changed.items():
        fill(database, name, rows, called=f"changed_{name}")

    def lookup(name):
        tables = [name, f"changed_{name}"] if name in changed else [name]
        return " union all ".join(f"select {columns(name)} from {table}" for table in tables)

    return [
        (route, database.sql(route_query(route, f"select {columns(name)} from changed_{name}", lookup)).fetchall())
        for name in changed
        for route in proof["parents"][name]["routes"]
    ]


def is_reached(row, routes):
    return any(
        all(
            is_within(row[name], start, route["reach"].get(name))
            for name, start in zip(route["by"], found, strict=True)
        )
        for route, rows in routes
        for found in rows
    )


def is_within(value, start, reach):
    """Whether a row's value is taken in by a route's. `reach` is None for a column that is matched by value."""
    if reach is None:
        return _moment(value) == _moment(start)
    if value is None or start is None:
        return value is None or None in reach
    days = (_moment(value).date() - _moment(start).date()).days
    return (reach[0] is None or days >= -reach[0]) and (reach[1] is None or days <= reach[1])


def _moment(value):
    return datetime(value.year, value.month, value.day) if type(value) is date else value
