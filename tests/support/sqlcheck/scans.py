"""Finds each read of a table in a resolved statement, with the conditions that BigQuery can apply to it."""

from functools import lru_cache
from typing import NamedTuple

from support.sqlcheck.nodes import Node

# A clone copies no rows, and a view or function reads nothing until it is used.
READS_NOTHING = {"CreateTableStmt", "CreateSnapshotTableStmt", "CreateViewStmt", "CreateFunctionStmt", "TruncateStmt"}
# The sides of a join that a condition in (WHERE, ON) narrows.
NARROWED_SIDES = {
    "INNER": ({"left_scan", "right_scan"}, {"left_scan", "right_scan"}),
    "LEFT": ({"left_scan"}, {"right_scan"}),
    "RIGHT": ({"right_scan"}, {"left_scan"}),
    "FULL": (set(), set()),
}


class Scan(NamedTuple):
    node: Node
    filters: list  # lists of conditions; the scan is as narrow as the widest list makes it

    def columns(self):
        return frozenset(column.name for column in self.node.all("column_list"))

    def column_ids(self, names):
        return {column.column_id for column in self.node.all("column_list") if column.name.lower() in names}


@lru_cache(maxsize=1024)
def scans_in(statement):
    return [] if statement.kind in READS_NOTHING else list(scans_under(statement, []))


def scans_under(node, conditions):
    if node.kind == "TableScan":
        yield Scan(node, [conditions])
        return
    for child in node.children():
        if child is not node.table_scan:
            yield from scans_under(child, conditions_on(child, node, conditions))
        elif node.kind == "MergeStmt":
            yield Scan(child, merge_filters(node))
        elif node.kind != "InsertStmt":
            yield Scan(child, [[node.where_expr]])


def conditions_on(child, node, inherited):
    if child is node.input_scan and node.kind in ("FilterScan", "ProjectScan", "ArrayScan", "SampleScan"):
        return [*inherited, node.filter_expr] if node.filter_expr else inherited
    if child is node.from_scan and node.kind == "UpdateStmt":
        return [node.where_expr]
    if child is node.from_scan and node.kind == "MergeStmt":
        return source_conditions(node)
    if node.kind == "JoinScan":
        side = "left_scan" if child is node.left_scan else "right_scan" if child is node.right_scan else None
        by_where, by_on = (side in sides for sides in NARROWED_SIDES[node.join_type])
        return (inherited if by_where else []) + ([node.join_expr] if by_on and node.join_expr else [])
    return []


def merge_filters(merge):
    """ON does not narrow the rows that NOT MATCHED BY SOURCE sees, so each such clause needs a filter of its own."""
    return [
        ([] if when.match_type == "NOT_MATCHED_BY_SOURCE" else [merge.merge_expr])
        + ([when.match_expr] if when.match_expr and when.match_type != "NOT_MATCHED_BY_TARGET" else [])
        for when in merge.when_clause_list
    ]


def source_conditions(merge):
    """A source row must be read if it may be inserted, or may match."""
    first, *others = [when for when in merge.when_clause_list if when.match_type != "NOT_MATCHED_BY_SOURCE"] or [None]
    if first and not others and first.match_type == "NOT_MATCHED_BY_TARGET":
        return [first.match_expr] if first.match_expr else []
    return [merge.merge_expr] if all(when.match_type == "MATCHED" for when in merge.when_clause_list) else []
