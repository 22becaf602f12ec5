"""Tells the full scans that a model is meant to make from those that are needless."""

import re
from collections.abc import Iterator

import jinja2.nodes
from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ModelNode
from dbt_common.clients.jinja import get_environment

from dbt_idem.prune import causes
from dbt_idem.prune.reads import Read
from dbt_idem.workspace.models import materialization, meta

# What `idem.window` compiles to when the run reads everything.
_OPEN_WINDOW = re.compile(r"\((.{1,200}?) is null or \1 is not null\)")


def excuse(read: Read, model: ModelNode, manifest: Manifest) -> str | None:
    """Why this full scan is no finding, if it is none."""
    kind = materialization(model)
    if read.cause is causes.FILTER_REQUIRED:
        return None
    if _is_first_build(model, manifest):
        return "a first build or a full reload reads everything"
    if read.cause.defeats_filter:
        return None
    if kind == "view":
        return "a view is judged where it is read"
    if kind == "recompute_changed":
        return "idem adds the filter for what changed only when it runs the model"
    is_whole = kind in ("table", "materialized_view") or (
        _is_idem(model, manifest) and not _has_window(model, manifest)
    )
    return f"this {kind} model reads its whole input" if is_whole else None


def _is_idem(model: ModelNode, manifest: Manifest) -> bool:
    """Told from the manifest, since with --compiled there is no adapter through which to ask the macros."""
    return f"macro.idem.materialization_{materialization(model)}_default" in manifest.macros


def _has_window(model: ModelNode, manifest: Manifest) -> bool:
    is_lookback = materialization(model) == "lookback_delete_insert"
    return _is_idem(model, manifest) and (is_lookback or bool(meta(model, "watermark")))


def _is_first_build(model: ModelNode, manifest: Manifest) -> bool:
    """Judged from the SQL alone, since the warehouse may be out of reach, or have changed since it was compiled."""
    sql = " ".join((model.compiled_code or "").split())
    if _has_window(model, manifest) and _OPEN_WINDOW.search(sql):
        return True
    if materialization(model) != "incremental" and not _has_window(model, manifest):
        return False
    blocks = [block for source in _templates(model, manifest) for block in _incremental_blocks(source)]
    reads_itself = bool(model.relation_name and model.relation_name in sql)
    is_rendered = any(block and all(text in sql for text in block) for block in blocks)
    return bool(blocks) and not is_rendered and not reads_itself


def _templates(model: ModelNode, manifest: Manifest) -> Iterator[str]:
    """The model's Jinja and that of the macros it calls, except dbt's and idem's own."""
    yield model.raw_code
    seen, pending = set(), list(model.depends_on.macros)
    while pending:
        macro = manifest.macros.get(pending.pop())
        if macro and macro.unique_id not in seen and macro.package_name not in ("dbt", "idem"):
            seen.add(macro.unique_id)
            pending += macro.depends_on.macros
            yield macro.macro_sql


def _incremental_blocks(template: str) -> Iterator[list[str]]:
    """For each `{% if is_incremental() %}`, the literal text that it adds to an incremental run."""
    if "is_incremental" not in template:
        return
    for branch in get_environment().parse(template).find_all(jinja2.nodes.If):
        if "is_incremental" in repr(branch.test):
            body = branch.else_ if isinstance(branch.test, jinja2.nodes.Not) else branch.body
            pieces = [piece for output in body if isinstance(output, jinja2.nodes.Output) for piece in output.nodes]
            texts = [" ".join(piece.data.split()) for piece in pieces if isinstance(piece, jinja2.nodes.TemplateData)]
            yield [text for text in texts if text]
