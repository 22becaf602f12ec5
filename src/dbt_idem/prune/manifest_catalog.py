"""The layouts and views that a dbt project declares."""

from collections.abc import Iterator, Mapping
from typing import Any

from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ModelNode, SeedNode, SnapshotNode, SourceDefinition
from sqlglot import exp

from dbt_idem.analyser.parsing import CannotAnalyse, parse
from dbt_idem.console.errors import CannotRun
from dbt_idem.prune.layout import INGESTION_TIME, DeclaredView, Layout, TableName, is_wildcard
from dbt_idem.workspace.models import column_names, materialization

_LAYOUT_KEYS = ("partition_by", "cluster_by", "require_partition_filter")

Stored = ModelNode | SeedNode | SnapshotNode | SourceDefinition


def declared_tables(manifest: Manifest, dialect: str) -> Iterator[Layout | DeclaredView]:
    for source in manifest.sources.values():
        yield from _layout(source, {**source.source_meta, **source.meta, **(source.config.meta or {})})
    for node in manifest.nodes.values():
        if isinstance(node, ModelNode) and materialization(node) == "view":
            yield DeclaredView(table_name(node), _parsed(node.compiled_code, dialect))
        elif isinstance(node, ModelNode | SeedNode | SnapshotNode) and materialization(node) != "ephemeral":
            yield from _layout(node, {key: node.config.get(key) for key in _LAYOUT_KEYS})


def table_name(node: Stored) -> TableName:
    return tuple(part.strip("`") for part in (node.database, node.schema, node.identifier) if part)


def _layout(node: Stored, settings: Mapping[str, Any]) -> Iterator[Layout]:
    partition = _partition_column(node, settings.get("partition_by"))
    clusters = column_names(settings.get("cluster_by"))
    if partition or clusters or is_wildcard(table_name(node)):
        documented = column_names(list(node.columns))
        yield Layout(table_name(node), partition, clusters, bool(settings.get("require_partition_filter")), documented)


def _partition_column(node: Stored, partition_by: Any) -> str | None:
    if not partition_by:
        return None
    if isinstance(partition_by, Mapping) and partition_by.get("time_ingestion_partitioning"):
        return INGESTION_TIME[0]
    columns = column_names(partition_by.get("field") if isinstance(partition_by, Mapping) else partition_by)
    if len(columns) != 1 or "(" in columns[0]:
        raise CannotRun(f"partition_by of {node.unique_id} must name one column, as {{field: NAME}}: {partition_by}")
    return columns[0]


def _parsed(sql: str | None, dialect: str) -> exp.Expr | None:
    try:
        return parse(sql or "", dialect)
    except CannotAnalyse:
        return None
