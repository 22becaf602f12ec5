"""DML does not move a table's lastModifiedTime, and INFORMATION_SCHEMA.PARTITIONS has no last_modified_time.

Both are taken from DuckLake's snapshots. As on BigQuery, a partition's time then misses a deletion.
"""

from local_bigquery.catalog import tables
from local_bigquery.engine import database
from local_bigquery.sql.rules import information_schema

from ..patching import wrap

LAST_WRITE = """
    SELECT epoch_ms(max(snapshot_time)) FROM {lake}.ducklake_snapshot WHERE snapshot_id IN (
        SELECT unnest([files.begin_snapshot, files.end_snapshot])
        FROM (
            SELECT table_id, begin_snapshot, end_snapshot FROM {lake}.ducklake_data_file
            UNION ALL SELECT table_id, begin_snapshot, end_snapshot FROM {lake}.ducklake_delete_file
            UNION ALL SELECT table_id, begin_snapshot, end_snapshot FROM {lake}.ducklake_column
        ) AS files
        JOIN {lake}.ducklake_table AS t USING (table_id) JOIN {lake}.ducklake_schema USING (schema_id)
        WHERE schema_name = ? AND table_name = ? AND t.end_snapshot IS NULL
    )
"""
PARTITIONS = """
    SELECT {id}, count(*), epoch_ms(max(snapshot_time))
    FROM (SELECT {value} AS value, snapshot_id FROM {table}) JOIN {lake}.ducklake_snapshot USING (snapshot_id)
    GROUP BY 1
"""


def apply():
    wrap(tables, "get", get_with_last_write)
    information_schema.VIEWS["PARTITIONS"] = partitions


def lake(project):
    return database.quote(f"__ducklake_metadata_{project}")


def get_with_last_write(get, project, dataset, name, *rest, **options):
    table = get(project, dataset, name, *rest, **options)
    if dataset == tables.RESULTS:
        return table
    [(written,)] = database.fetch(LAST_WRITE.format(lake=lake(project)), [dataset, name])
    return table.replace(lastModifiedTime=str(max(int(table.lastModifiedTime), written or 0)))


def partitions(project, dataset):
    columns = [*information_schema.IDENTITY, "partition_id", "total_rows INT64", "last_modified_time TIMESTAMP"]
    rows = [
        [project, dataset, name, id, count, information_schema._timestamp(str(modified))]
        for listed in tables.list_(project, dataset)
        if listed.type == "TABLE"
        for name in [listed.tableReference.tableId]
        for id, count, modified in database.fetch(
            PARTITIONS.format(lake=lake(project), table=tables.name(project, dataset, name), **partition_id(listed))
        )
    ]
    return columns, rows


def partition_id(table):
    if (by_time := table.timePartitioning) and by_time.field:
        field, id = by_time.field, f"strftime(value, '{information_schema.PARTITION_FORMATS[by_time.type]}')"
    elif by_range := table.rangePartitioning:
        field, bounds = by_range.field, by_range.range
        id = f"""if(value < {bounds.start} OR value >= {bounds.end}, '__UNPARTITIONED__',
            (value - (value - ({bounds.start})) % {bounds.interval})::VARCHAR)"""
    else:
        return {"value": "NULL", "id": "NULL::VARCHAR"}
    return {"value": database.quote(field), "id": f"coalesce({id}, '__NULL__')"}
