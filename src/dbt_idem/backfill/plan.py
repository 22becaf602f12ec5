"""What is left to do. All of it is read from the models' logs, so any machine can carry on."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from dbt.contracts.graph.manifest import Manifest
from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.backfill.pieces import Piece, Request
from dbt_idem.loads.days import parse_ranges
from dbt_idem.loads.log import Entry, Log
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import ancestors

_REPLACES_THE_ROWS = ("build", "restore", "trial")


@dataclass(frozen=True)
class Plan:
    backfill_id: str
    # By unique id, for the models that have a window. The others run once, in their turn.
    pieces: dict[str, list[Piece]]
    already_loaded: dict[str, int]


@dataclass(frozen=True)
class Planner:
    request: Request
    manifest: Manifest
    nodes: Sequence[ModelNode]  # parents first
    models: Mapping[str, IdemModel]  # those of them that are idem's
    logs: Mapping[str, Log]

    def plan(self, variables: Mapping[str, Any], restart: bool) -> Plan:
        """Tries are numbered, so that the pieces of one that finished are never taken for those of the next."""
        prefix = self._id_prefix(variables)
        ids = {str(entry.state.get("backfill_id")) for log in self.logs.values() for entry in log.entries}
        tries = max((int(each.removeprefix(prefix)) for each in ids if each.startswith(prefix)), default=0)
        resumed = self._remaining(f"{prefix}{tries}")
        if tries and not restart and (any(resumed.pieces.values()) or self._a_model_waits(resumed.backfill_id)):
            return resumed
        return self._remaining(f"{prefix}{tries + 1}")

    def _id_prefix(self, variables: Mapping[str, Any]) -> str:
        # Lifting the guard is the way past a refused piece, so that is still the same backfill.
        relevant = sorted((name, value) for name, value in variables.items() if name != "idem_allow_deletes")
        work = json.dumps([sorted(node.unique_id for node in self.nodes), relevant], default=str)
        digest = hashlib.sha256(work.encode()).hexdigest()[:12]
        return f"{self.request.first}..{self.request.last} by {self.request.chunk}, {digest}, try "

    def _remaining(self, backfill_id: str) -> Plan:
        plan = Plan(backfill_id, {}, {})
        for unique_id, model in self.models.items():
            if model.window_column:
                pieces = self.request.pieces(model.settings["window_grain"])
                has_parents_to_load = any(plan.pieces.get(each) for each in ancestors(self.manifest, [model.node]))
                through = date.min if has_parents_to_load else self._loaded_through(model, backfill_id)
                plan.pieces[unique_id] = [piece for piece in pieces if piece.last > through]
                plan.already_loaded[unique_id] = len(pieces) - len(plan.pieces[unique_id])
        return plan

    def _loaded_through(self, model: IdemModel, backfill_id: str) -> date:
        """Pieces load in order, so the newest tells how far the model got, unless something has undone it."""
        log, piece = self.logs[model.node.unique_id], self._newest_piece(model.node.unique_id, backfill_id)
        if not piece or not log.has_table or piece.state.get("logic") != model.logic:
            return date.min
        is_replaced = any(entry.version > piece.version and entry.action in _REPLACES_THE_ROWS for entry in log.entries)
        if is_replaced or self._is_older_than_parents(model, piece, backfill_id):
            return date.min
        return parse_ranges(piece.window)[-1][1] if piece.action == "backfill" else date.max

    def _a_model_waits(self, backfill_id: str) -> bool:
        """Whether the backfill was stopped after its last piece, but before an idem model that runs once."""
        return any(self._waits(model, backfill_id) for model in self.models.values() if not model.window_column)

    def _waits(self, model: IdemModel, backfill_id: str) -> bool:
        entries = self.logs[model.node.unique_id].entries
        if not entries or not entries[-1].seen:
            return not entries or self._is_older_than_parents(model, entries[-1], backfill_id)
        # A follower logs no load if nothing changed, so only a change that it has not seen shows that it waits.
        return any(
            entry.changed_rows
            and entry.version > seen.get("version", 0)
            and entry.state.get("backfill_id") == backfill_id
            for unique_id, seen in entries[-1].seen.items()
            if unique_id in self.logs
            for entry in self.logs[unique_id].entries
        )

    def _is_older_than_parents(self, model: IdemModel, entry: Entry, backfill_id: str) -> bool:
        parents = ancestors(self.manifest, [model.node]).keys() & self.logs.keys()
        pieces = (self._newest_piece(unique_id, backfill_id) for unique_id in parents)
        return any(piece and piece.loaded_at > entry.loaded_at for piece in pieces)

    def _newest_piece(self, unique_id: str, backfill_id: str) -> Entry | None:
        done = (entry for entry in reversed(self.logs[unique_id].entries) if entry.status == "done")
        return next((entry for entry in done if entry.state.get("backfill_id") == backfill_id), None)
