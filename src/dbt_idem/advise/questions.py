"""Has idem's macros put the question for a model, just as a load does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from dbt.contracts.graph.nodes import ModelNode
from dbt_common.exceptions import DbtBaseException

from dbt_idem.analyser.proof import result_columns
from dbt_idem.console.errors import CannotRun
from dbt_idem.console.terminal import Terminal
from dbt_idem.workspace.compiled import compile_models
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import column_names, label, materialization
from dbt_idem.workspace.project import Project

RECOMPUTED = "recompute_changed"
# Each of these equals its query, and could be a recompute_changed model.
PLAIN = ("table", "replace", "truncate_insert")
# The real macros would compile to today's days. A load puts the same markers in their place before it asks.
_STAND_INS = {
    "window": """
        {% macro window(column, pad_days=0, format=none) %}
          {% set call = idem._window_call(none, column, pad_days, format) %}
          {% set is_plain = model.config.materialized in UNWINDOWED %}
          {{ return(idem._every_row(call.value) if is_plain else idem._window_marker(call)) }}
        {% endmacro %}""".replace("UNWINDOWED", repr([RECOMPUTED, *PLAIN])),
    "is_incremental": "{% macro is_incremental() %}{{ return(false) }}{% endmacro %}",
}


class NotBuilt(Exception):
    """The columns of a parent are not known. The message is its name."""


@dataclass
class Questions:
    project: Project
    idem_models: dict[str, IdemModel]
    terminal: Terminal
    _is_built: dict[str, bool] = field(default_factory=dict)
    _columns: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    _is_out_of_reach: bool = False

    def __post_init__(self) -> None:
        for name, text in _STAND_INS.items():
            self.project.manifest.macros[f"macro.idem.{name}"].macro_sql = text

    def needs_proof(self, model: ModelNode) -> bool:
        described = self.idem_models.get(model.unique_id)
        has_hints = bool(described and described.settings["follows"]) and materialization(model) not in PLAIN
        return model.language == "sql" and (materialization(model) == RECOMPUTED or has_hints)

    def compile(self, models: Sequence[ModelNode], with_plans: bool) -> None:
        """With plans, also their views and the models that are not built, whose SQL has to tell their columns."""
        views = [node for model in models for node in self.upstream(model) if with_plans and _is_view(node)]
        needed = {model.unique_id: model for model in (*models, *views)}
        compile_models(self.project, list(needed.values()), self.terminal) if needed else None
        others: dict[str, ModelNode] = {}
        waiting = list(needed.values()) if with_plans else []
        for model in waiting:
            found = [node for node in self.upstream(model) if isinstance(node, ModelNode)]
            found = [node for node in found if node.unique_id not in needed | others]
            others |= {node.unique_id: node for node in found if _is_view(node) or not self._built(node)}
            waiting += [node for node in found if node.unique_id in others]
        # One of these may not compile until its own parents are built.
        with suppress(CannotRun):
            compile_models(self.project, list(others.values()), self.terminal) if others else None

    def as_built(self, model: ModelNode) -> dict[str, Any]:
        """The question that the next load will put."""
        for node in self.upstream(model):
            if not self._built(node) and not _is_file(node):
                raise NotBuilt(node.name)
        return self._question(model, {})

    def as_planned(self, model: ModelNode) -> dict[str, Any]:
        """With views as the project has them now, and tables that are not built as their SQL would make them."""
        planned: dict[str, object] = {}
        for node in self.upstream(model):
            if _is_view(node):
                planned[node.unique_id] = node.compiled_code or "-- not compiled"
            elif not self._built(node) and not _is_file(node):
                planned[node.unique_id] = self._planned_columns(node)
        return self._question(model, planned)

    def stored_functions(self, model: ModelNode) -> list[str]:
        if not any(map(self._built, self.upstream(model))):
            return []
        return list(self._macro("_stored_functions", model, spec=self._spec(model)))

    def upstream(self, model: ModelNode) -> list[Any]:
        """Its parents, and the views on the way to them."""
        manifest, found = self.project.manifest, {}
        waiting = list(model.depends_on_nodes)
        for unique_id in waiting:
            node = manifest.nodes.get(unique_id) or manifest.sources.get(unique_id)
            if node and unique_id not in found:
                found[unique_id] = node
                is_unstored = isinstance(node, ModelNode) and materialization(node) in ("view", "ephemeral")
                waiting += node.depends_on_nodes if is_unstored else []
        return [node for node in found.values() if not (isinstance(node, ModelNode) and node.is_ephemeral)]

    def _planned_columns(self, node: Any) -> list[tuple[str, str]]:
        if node.unique_id not in self._columns:
            is_sql = isinstance(node, ModelNode) and node.language == "sql" and node.compiled_code
            if not (columns := is_sql and result_columns(self.as_planned(node))):
                raise NotBuilt(node.name)
            described = self.idem_models.get(node.unique_id)
            added = column_names(described.added_columns if described else ())
            self._columns[node.unique_id] = [*columns, *((name, "unknown") for name in added)]
        return self._columns[node.unique_id]

    def _built(self, node: Any) -> bool:
        file, adapter = self.project.database_file, self.project.adapter
        # Asking would create a DuckDB file that is not there.
        if node.unique_id not in self._is_built and not self._is_out_of_reach and (file is None or file.exists()):
            try:
                with self._connected():
                    columns = adapter.get_columns_in_relation(adapter.Relation.create_from(adapter.config, node))
            except DbtBaseException as error:
                columns, self._is_out_of_reach = [], "connect" in type(error).__name__.lower()
                self.terminal.warn(f"cannot read the columns of {node.name}: {' '.join(str(error).split())}")
            self._is_built[node.unique_id] = bool(columns)
        return self._is_built.get(node.unique_id, False)

    def _question(self, model: ModelNode, planned: dict[str, object]) -> dict[str, Any]:
        arguments = {"spec": self._spec(model), "model_sql": model.compiled_code or "", "planned": planned}
        return dict(self._macro("_question", model, **arguments))

    def _spec(self, model: ModelNode) -> Any:
        node = self.project.manifest.flat_graph["nodes"][model.unique_id]
        if model.unique_id not in self.idem_models or materialization(model) in PLAIN:
            node = node | {"config": node["config"] | {"materialized": RECOMPUTED}}
        return self._macro("_spec_of", model, node=node)

    def _macro(self, name: str, model: ModelNode, **arguments: Any) -> Any:
        try:
            with self._connected():
                return self.project.adapter.execute_macro(name, self.project.manifest, "idem", kwargs=arguments)
        except DbtBaseException as error:
            raise CannotRun(f"Cannot read what {label(model)} depends on. {error}") from error

    @contextmanager
    def _connected(self) -> Iterator[None]:
        with self.project.adapter.connection_named("idem_advise"):
            yield


def _is_view(node: Any) -> bool:
    return isinstance(node, ModelNode) and materialization(node) == "view"


def _is_file(node: Any) -> bool:
    """dbt-duckdb lets a source stand for a file or a function, and no table."""
    return "external_location" in {**getattr(node, "source_meta", {}), **node.meta, **(node.config.get("meta") or {})}
