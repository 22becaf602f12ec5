"""What the subcommands ask of dbt's manifest."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dbt.compilation import Linker
from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ManifestNode, ModelNode
from dbt.flags import get_flags, set_flags
from dbt.graph.cli import parse_difference
from dbt.graph.selector import NodeSelector
from dbt_common.events.contextvars import task_contextvars
from dbt_common.exceptions import DbtBaseException

from dbt_idem.console.errors import CannotRun
from dbt_idem.console.options import ProjectOptions


def selected_models(manifest: Manifest, options: ProjectOptions) -> list[ModelNode]:
    """The models that dbt's selection syntax picks, parents before children. Needs no profile."""
    if not hasattr(get_flags(), "INDIRECT_SELECTION"):  # type: ignore[no-untyped-call]
        set_flags(Namespace(INDIRECT_SELECTION="eager"))  # type: ignore[no-untyped-call]
    selector = NodeSelector(Linker().get_graph(manifest), manifest)
    try:
        with task_contextvars(project_root=str(options.project_dir)):
            spec = parse_difference(list(options.select) or None, list(options.exclude) or None)
            ids, _ = selector.select_nodes(spec, warn_on_no_nodes=False)
    except DbtBaseException as error:
        raise CannotRun(f"The selection is not valid. {error}") from error
    models = [node for unique_id in ids if isinstance(node := manifest.nodes.get(unique_id), ModelNode)]
    if not models:
        raise CannotRun(f"No model matches {' '.join(options.select)}." if options.select else "No model to check.")
    return sorted(models, key=lambda model: (len(ancestors(manifest, [model])), model.name))


def ancestors(
    manifest: Manifest, nodes: Iterable[ManifestNode], only: Callable[[ManifestNode], bool] = lambda _: True
) -> dict[str, ManifestNode]:
    """The models, seeds and snapshots upstream of these nodes, by id. The search stops at those that fail `only`."""
    found: dict[str, ManifestNode] = {}
    pending = list(nodes)
    while pending:
        for unique_id in pending.pop().depends_on_nodes:
            parent = manifest.nodes.get(unique_id)
            if parent and unique_id not in found and only(parent):
                found[unique_id] = parent
                pending.append(parent)
    return found


def generations(manifest: Manifest, models: Sequence[ModelNode]) -> list[list[ModelNode]]:
    """Groups in which no model feeds another, parents first. `models` must have parents first too."""
    depths: dict[str, int] = {}
    for model in models:
        above = ancestors(manifest, [model])
        depths[model.unique_id] = 1 + max((depths.get(unique_id, 0) for unique_id in above), default=0)
    return [[model for model in models if depths[model.unique_id] == depth] for depth in sorted(set(depths.values()))]


def label(model: ModelNode) -> str:
    """The name by which `--select` finds the model."""
    return f"{model.name}.v{model.version}" if model.version else model.name


def materialization(node: ManifestNode) -> str:
    return str(node.config.materialized)


def setting(node: ManifestNode, key: str) -> Any:
    return node.config.get(key)


def meta(node: ManifestNode, key: str) -> Any:
    return (setting(node, "meta") or {}).get(key)


def column_names(value: Any) -> tuple[str, ...]:
    """A setting that names one column or several, in lower case and unquoted."""
    items = value.split(",") if isinstance(value, str) else value or ()
    return tuple(str(item).strip().strip('`"').lower() for item in items)
