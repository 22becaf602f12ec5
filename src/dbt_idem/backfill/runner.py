"""Runs a plan through dbt."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.backfill.pieces import Piece, Request
from dbt_idem.backfill.plan import Plan
from dbt_idem.console.errors import CannotRun
from dbt_idem.console.terminal import Terminal
from dbt_idem.loads.days import DAY
from dbt_idem.loads.log import read_logs
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import generations, setting
from dbt_idem.workspace.project import Project


@dataclass(frozen=True)
class Step:
    """One dbt invocation. Without a piece, it is an ordinary run."""

    nodes: list[ModelNode]
    piece: Piece | None = None


def steps(project: Project, nodes: Sequence[ModelNode], plan: Plan) -> list[Step]:
    """A parent takes all its pieces before a child starts, since a child's day may read its parent's later days."""
    ordered = []
    for generation in generations(project.manifest, nodes):
        if once := [node for node in generation if node.unique_id not in plan.pieces]:
            ordered.append(Step(once))
        by_piece: dict[Piece, list[ModelNode]] = {}
        for node in generation:
            for piece in plan.pieces.get(node.unique_id, []):
                by_piece.setdefault(piece, []).append(node)
        ordered += [Step(by_piece[piece], piece) for piece in sorted(by_piece, key=lambda piece: piece.last)]
    return ordered


@dataclass
class Runner:
    project: Project
    request: Request
    backfill_id: str
    models: Mapping[str, IdemModel]
    terminal: Terminal
    runs: Counter[str] = field(default_factory=Counter)
    rows_written: Counter[str] = field(default_factory=Counter)
    # Models whose window turned out not to be one of time, such as an id's. Their first run loaded everything.
    without_days: set[str] = field(default_factory=set)
    _warnings: set[str] = field(default_factory=set)

    def run(self, step: Step) -> None:
        nodes = [node for node in step.nodes if node.unique_id not in self.without_days]
        if step.piece:
            self._load(nodes, step.piece)
            return
        microbatch = [node for node in nodes if setting(node, "incremental_strategy") == "microbatch"]
        days = ("--event-time-start", str(self.request.first), "--event-time-end", str(self.request.last + DAY))
        self._invoke(microbatch, flags=days)
        self._invoke([node for node in nodes if node not in microbatch])

    def _load(self, nodes: Sequence[ModelNode], piece: Piece) -> None:
        variables = {"idem_start": str(piece.first), "idem_end": str(piece.last + DAY)}
        is_last = {"idem_backfill_complete": True} if piece.last == self.request.last else {}
        first_time = [self.models[node.unique_id] for node in nodes if not self.runs[node.unique_id]]
        self._invoke(nodes, variables | is_last | {"idem_backfill_id": self.backfill_id}, during=f" on {piece}")
        for unique_id, log in read_logs(self.project, first_time, newest=1).items():
            if log.entries and log.entries[-1].action != "backfill":
                self.without_days.add(unique_id)

    def _invoke(
        self,
        nodes: Sequence[ModelNode],
        variables: Mapping[str, Any] = {},
        flags: Sequence[str] = (),
        during: str = "",
    ) -> None:
        if not nodes:
            return
        dbt = self.project.dbt
        dbt = replace(dbt.with_options(vars={**dbt.options.vars, **variables}), listeners=(self._pass_on_warning,))
        results = dbt.on_nodes(["run", *flags], self.project.manifest, [node.unique_id for node in nodes])
        # A failed hook is among the results too, and explains why a model was skipped.
        failed = sorted((run for run in results.values() if run.status != "success"), key=lambda r: r.status != "error")
        if failed:
            raise CannotRun(f"{failed[0].node.name} failed{during}. {str(failed[0].message).strip()}")
        for node in nodes:
            self.runs[node.unique_id] += 1
            self.rows_written[node.unique_id] += max(
                results[node.unique_id].adapter_response.get("rows_affected") or 0, 0
            )

    def _pass_on_warning(self, event: Any) -> None:
        if event.info.level == "warn" and event.info.msg not in self._warnings:
            self._warnings.add(event.info.msg)
            self.terminal.warn(event.info.msg.removeprefix("idem: "))
