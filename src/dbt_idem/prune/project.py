"""`prune-check` on a dbt project."""

from dataclasses import replace

from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ModelNode, SeedNode, SnapshotNode
from sqlglot import Dialect

from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal
from dbt_idem.prune.by_design import excuse
from dbt_idem.prune.layout import Catalog, Layout, is_wildcard, same_table, short_name
from dbt_idem.prune.manifest_catalog import Stored, declared_tables, table_name
from dbt_idem.prune.reads import Read, Verdict, unanalysed
from dbt_idem.prune.statements import analyse
from dbt_idem.workspace.compiled import compiled_project
from dbt_idem.workspace.models import ancestors, column_names, label, materialization, setting


def check_project(options: ProjectOptions, layouts: list[Layout], only_saved: bool, terminal: Terminal) -> list[Read]:
    project = compiled_project(options, only_saved, terminal)
    manifest = project.manifest
    adapter = manifest.metadata.adapter_type or ""
    dialect = adapter if Dialect.get(adapter) else "bigquery"
    declared = [t for t in declared_tables(manifest, dialect) if not any(same_table(t.name, g.name) for g in layouts)]
    catalog = Catalog([*declared, *layouts])
    # An ephemeral model is checked as part of each model that uses it.
    models = [model for model in project.models if materialization(model) != "ephemeral"]
    reads = [read for model in models for read in _reads(model, manifest, catalog, dialect)]
    if not reads and not any(isinstance(entry, Layout) for entry in catalog.entries):
        terminal.warn("no model or source declares partition_by or cluster_by, so there is nothing to check.")
    return reads


def _reads(model: ModelNode, manifest: Manifest, catalog: Catalog, dialect: str) -> list[Read]:
    inputs = {short_name(table_name(node)): node for node in _inputs(model, manifest)}
    layouts = {short_name(entry.name): entry for entry in catalog.entries if isinstance(entry, Layout)}
    laid_out_inputs = [name for name in inputs if name in layouts]
    if model.language == "sql":
        reads = analyse(model.compiled_code or "", catalog, dialect, setting(model, "sql_header") or "")
    else:
        reads = [unanalysed(name, "the model is written in Python", 1) for name in laid_out_inputs]
    batched = [name for name in laid_out_inputs if _is_batched(model, inputs[name], layouts[name])]
    file = f"target/compiled/{model.package_name}/{model.original_file_path}"
    return [
        replace(_judged(read, model, manifest, read.table in batched), model=label(model), file=file)
        for read in reads
        # SQL that cannot be analysed matters only if it might read a partitioned or clustered table.
        if laid_out_inputs or read.table in layouts or is_wildcard((read.table or "",))
    ]


def _judged(read: Read, model: ModelNode, manifest: Manifest, is_batched: bool) -> Read:
    if read.verdict is not Verdict.FULL_SCAN:
        return read
    if is_batched:
        why = "dbt adds each microbatch's filter only when it runs the model"
        return replace(unanalysed(read.table, why, read.line), by_design=why)
    return replace(read, by_design=excuse(read, model, manifest))


def _inputs(model: ModelNode, manifest: Manifest) -> list[Stored]:
    unstored = ancestors(manifest, [model], lambda node: materialization(node) in ("view", "ephemeral"))
    ids = [unique_id for node in (model, *unstored.values()) for unique_id in node.depends_on_nodes]
    nodes = [manifest.nodes[each] for each in ids if each in manifest.nodes and each not in unstored]
    sources = [manifest.sources[each] for each in ids if each in manifest.sources]
    return [*sources, *(node for node in nodes if isinstance(node, ModelNode | SeedNode | SnapshotNode))]


def _is_batched(model: ModelNode, source: Stored, layout: Layout) -> bool:
    event_time = column_names(source.config.event_time)
    is_laid_out_by_time = any(column in (layout.partition, *layout.clusters) for column in event_time)
    return setting(model, "incremental_strategy") == "microbatch" and is_laid_out_by_time
