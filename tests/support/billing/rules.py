"""Google's on-demand formulas, applied to one statement and the meter's reading of its tables.

A statement pays for each column that it uses in each partition that its constant filters keep, once however often it
scans them. One that updates or deletes also pays for the whole of each partition in which it does so. No credit is
given for clustering, since what that skips is not known in advance.
"""

from dataclasses import dataclass

from google.cloud import bigquery
from zetasql.wasi._pb2.zetasql.public.type_pb2 import TypeProto

from support.billing.columns import used_columns
from support.billing.partitions import judge
from support.sqlcheck import zetasql_service
from support.sqlcheck.catalog import METADATA_VIEWS, is_known_view
from support.sqlcheck.scans import scans_in
from support.sqlcheck.source import Source, path_name
from support.sqlcheck.tables import api_type, from_api

MINIMUM = 10 * 2**20  # for a statement, and for each table that it names
BILLED = {f"{kind}Statement" for kind in ("Query", "CreateTable", "Insert", "Update", "Delete", "Merge")}


@dataclass
class Charge:
    """Bytes by table, at the size that the tables had. A free statement has none."""

    sql: str
    read: dict
    rewritten: dict

    def billed(self, scale=lambda _table: 1):
        """`scale` says how many times bigger each table is taken to be."""
        total = sum(size * scale(table) for sizes in (self.read, self.rewritten) for table, size in sizes.items())
        return max(total, MINIMUM * len(self.read))


class Sized:
    def __init__(self, table, sizes):
        self.table = table
        names = [column.name for column in table.columns]
        self.partitions = {day: dict(zip(names, columns, strict=True)) for day, *columns in sizes}


def charge(reading):
    tables = {
        each["resource"]["tableReference"]["tableId"]: Sized(
            from_api(bigquery.Table.from_api_repr(each["resource"])), each["sizes"]
        )
        for each in reading["tables"]
    } | {name: Sized(view, []) for name, view in METADATA_VIEWS.items()}
    statement = resolved(reading, tables)
    if not statement or is_limited_to_nothing(statement) or drops_whole_partitions(statement, tables, reading):
        return Charge(reading["sql"], {}, {})
    read = {
        name: sum(tables[name].partitions[day][column] for day, column in cells)
        for name, cells in cells_read(statement, tables, reading).items()
    }
    if not statement.table_scan:
        return Charge(reading["sql"], read, {})
    name = statement.table_scan.table.name
    partitions = tables[name].partitions
    is_paid_whole = not tables[name].table.partitioning and mutates(statement)
    rewritten = sum(sum(partitions[day].values()) for day in (partitions if is_paid_whole else reading["rewritten"]))
    return Charge(reading["sql"], {name: 0} | read, {name: rewritten})


def resolved(reading, tables):
    """None for a statement that reads no table."""
    source = Source(with_short_names(reading["sql"], tables))
    (node,) = zetasql_service.parse(source.bytes.decode()).statement_list_node.statement_list
    value = node.default_value or node.struct_expression or node.expression  # of DECLARE or SET
    if node.clone_data_source or (not value and node.kind not in BILLED):
        return None
    scope = zetasql_service.Scope(
        tuple(((name,), sized.table) for name, sized in tables.items()),
        tuple((name, variable_type(variable)) for name, variable in reading["variables"].items()),
        (),
    )
    return zetasql_service.resolve(f"select {source.text(value)}" if value else source.text(node), scope)


def with_short_names(sql, tables):
    source = Source(sql)
    text = bytearray(source.bytes)
    for token in reversed(source.tokens):
        name = path_name(token) if token.lastgroup == "path" else ()
        if (len(name) == 3 and name[-1] in tables) or is_known_view(name):
            text[token.start() : token.end()] = f"`{name[-1]}`".encode()
    return text.decode()


def variable_type(variable):
    return TypeProto(**api_type(bigquery.SchemaField.from_api_repr(variable["field"]))).SerializeToString()


def is_limited_to_nothing(statement):
    query = statement.query
    return query is not None and query.kind == "LimitOffsetScan" and query.limit.literal() == 0


def mutates(statement):
    actions = {when.action_type for when in statement.all("when_clause_list")}
    return statement.kind in ("UpdateStmt", "DeleteStmt") or bool(actions - {"INSERT"})


def drops_whole_partitions(statement, tables, reading):
    if statement.kind != "DeleteStmt":
        return False
    sized = tables[statement.table_scan.table.name]
    column = sized.table.partition_column
    # Clustering on other columns may forfeit this.
    if not column or set(sized.table.clustering) - {column}:
        return False
    scan = next(scan for scan in scans_in(statement) if scan.node is statement.table_scan)
    verdict = judge(statement.where_expr, scan.column_ids({column}), reading["variables"])
    return all(verdict(day) is not None for day in sized.partitions)


def cells_read(statement, tables, reading):
    """For each table, the pairs of partition and column."""
    used, cells = used_columns(statement), {}
    for scan in scans_in(statement):
        sized = tables[scan.node.table.name]
        columns = [column.name for column in scan.node.all("column_list") if column.column_id in used]
        days = kept_partitions(scan, sized, reading["variables"])
        cells.setdefault(scan.node.table.name, set()).update((day, column) for day in days for column in columns)
    return cells


def kept_partitions(scan, sized, variables):
    ids = scan.column_ids({sized.table.partition_column})
    filters = [[judge(condition, ids, variables) for condition in conditions] for conditions in scan.filters]
    return [
        day
        for day in sized.partitions
        if any(all(verdict(day) is not False for verdict in verdicts) for verdicts in filters)
    ]
