"""Queries that ZetaSQL accepts and BigQuery's documentation rules out."""

from functools import lru_cache

from support.sqlcheck.scans import scans_in
from support.sqlcheck.tables import type_name


@lru_cache(maxsize=1024)
def query_problems(statement):
    return [*nested_window_keys(statement), *reads_at_two_times(statement), *nested_recursion(statement)]


@lru_cache(maxsize=1024)
def collated_comparisons(statement):
    """A dataset's default can give any text column a collation, under which 'a' is not distinct from 'A'."""
    return [
        f"IS DISTINCT FROM follows the collation of {argument.column.name}"
        for node in statement.walk()
        if node.called() in ("$is_distinct_from", "$is_not_distinct_from")
        for argument in node.argument_list[:1]
        if argument.kind == "ColumnRef" and type_name(argument.type.SerializeToString()) == "STRING"
    ]


def nested_window_keys(statement):
    for node in statement.walk():
        for key in node.partition_by_list if node.kind == "WindowPartitioning" else []:
            if (kind := type_name(key.type.SerializeToString())) in ("ARRAY", "STRUCT"):
                yield f"Partitioning by expressions of type {kind} is not allowed"


def nested_recursion(statement):
    recursions = [node for node in statement.walk() if node.kind == "WithScan" and node.recursive]
    if any(node is not statement.query for node in recursions):
        yield "WITH RECURSIVE is only allowed at the top level of a statement"


def reads_at_two_times(statement):
    """The table that DML writes counts as read now."""
    scans = [scan.node for scan in scans_in(statement)] + ([statement.table_scan] if statement.table_scan else [])
    past = {scan.table.full_name for scan in scans if scan.for_system_time_expr}
    for table in sorted(past & {scan.table.full_name for scan in scans if not scan.for_system_time_expr}):
        yield f"One statement cannot use {table} both as it is and as it was"
