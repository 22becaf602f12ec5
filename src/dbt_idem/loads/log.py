"""Reads the logs of many models in a few queries. docs/internals/log-format.md describes the format."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Any

from dbt.adapters.base.relation import BaseRelation
from dbt_common.exceptions import DbtBaseException

from dbt_idem.console.errors import CannotRun
from dbt_idem.loads.days import parse_ranges
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.project import Project

_FORMAT = 1
_LOGS_IN_A_QUERY = 50
_COLUMNS = (
    "version, load_id, status, action, load_window, inserted, updated, deleted, changed_days, table_mark, state, format"
)


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    bytes_billed: int


@dataclass(slots=True)
class Entry:
    version: int
    load_id: str
    status: str
    action: str
    window: str
    inserted: int
    updated: int
    deleted: int
    changed_days: str
    table_mark: str | None
    state: dict[str, Any]
    loaded_at: datetime
    invocation_id: str = ""

    @property
    def is_erasure(self) -> bool:
        """Made by `idem erase`, which runs no model. It carries the state of the load before it."""
        return self.action in ("erase", "forget")

    @property
    def scope(self) -> dict[str, Any]:
        return self.state.get("scope") or {}

    @property
    def mark(self) -> str | None:
        progress: dict[str, str | None] = self.state.get("progress") or {}
        return progress.get("mark", self.table_mark)

    @property
    def parents(self) -> dict[str, dict[str, Any]]:
        """What this load saw of each table that it follows, by unique id."""
        return {**(self.state.get("seen") or {}), **(self.state.get("seen_unlisted") or {})}

    @property
    def seen(self) -> dict[str, dict[str, Any]]:
        """The version and load id of each of those that keep a log."""
        return {unique_id: seen for unique_id, seen in self.parents.items() if seen and "version" in seen}

    @property
    def extent(self) -> str:
        """How much the load read or recomputed: nothing, part or everything."""
        if self.action == "restore":
            return "everything"
        if self.is_erasure:
            return "nothing"
        return self.state.get("recomputed") or ("everything" if self.window == "everything" else "part")

    @property
    def reason(self) -> str | None:
        """For the extent, as dbt printed it. A restore carries the state of the load that it went back to."""
        if self.is_erasure:
            return f"idem erase{' --forget' if self.action == 'forget' else ''}, {self.window}"
        reason = self.state.get("reason") if self.action != "restore" else f"it was restored to {self.window}"
        return reason.removeprefix("nothing: ") if reason else None

    @property
    def cost(self) -> Cost | None:
        logged = (self.state.get("costs") or {}).get(self.extent)
        return _cost(logged) if logged and logged["version"] == self.version else None

    @property
    def full_cost(self) -> Cost | None:
        """That of the last load, up to this one, that read everything."""
        logged = (self.state.get("costs") or {}).get("everything")
        return _cost(logged) if logged else None

    @property
    def rows_written(self) -> int:
        return self.inserted + self.updated + self.deleted

    @property
    def changed_rows(self) -> bool:
        return bool(self.changed_days or self.state.get("changed_undated"))

    @property
    def changed_ranges(self) -> list[tuple[date, date]]:
        """None of them where the log says `all`."""
        return [] if self.changed_days == "all" else parse_ranges(self.changed_days)


@dataclass(frozen=True)
class Refusal:
    cause: str
    way_out: str
    scope: dict[str, Any]
    is_backfill: bool
    invocation_id: str
    refused_at: datetime


@dataclass
class Log:
    has_table: bool  # whether the model's own table exists
    entries: list[Entry] = field(default_factory=list)  # oldest first
    refusals: list[Refusal] = field(default_factory=list)  # the last of each scope
    unreadable: str | None = None


def read_logs(project: Project, models: Collection[IdemModel], newest: int) -> dict[str, Log]:
    """The `newest` entries of each, by the model's unique id."""
    try:
        with project.adapter.connection_named("idem_logs"):
            existing = _existing(project, [relation for model in models for relation in (model.table, model.log)])
            logs = {model.node.unique_id: Log(_name(model.table) in existing) for model in models}
            logged = [model for model in models if _name(model.log) in existing]
            for start in range(0, len(logged), _LOGS_IN_A_QUERY):
                some = logged[start : start + _LOGS_IN_A_QUERY]
                for position, *row in project.query(_query(project.engine, some, newest)):
                    _add(logs[some[position].node.unique_id], row)
            for model in models:
                for table in _refusal_tables(model, existing):
                    logs[model.node.unique_id].refusals += _read_refusals(project, table)
    except DbtBaseException as error:
        raise CannotRun(f"Cannot read the logs. {error}") from error
    for log in logs.values():
        log.entries.sort(key=lambda entry: entry.version)
    return logs


def _existing(project: Project, relations: Iterable[BaseRelation]) -> set[tuple[str, str]]:
    schemas = {_name(relation)[0]: relation.without_identifier() for relation in relations}
    return {
        (name, str(found.identifier).lower())
        for name, schema in schemas.items()
        for found in project.adapter.list_relations_without_caching(schema)
    }


def _name(relation: BaseRelation) -> tuple[str, str]:
    return f"{relation.database}.{relation.schema}".lower(), str(relation.identifier).lower()


def _milliseconds(engine: str, column: str) -> str:
    """A time as a number, since each driver has its own idea of a timestamp's zone."""
    return f"{'epoch_ms' if engine == 'duckdb' else 'unix_millis'}({column})"


def _time(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


def _cost(logged: dict[str, Any]) -> Cost:
    return Cost(round(logged["seconds"] + (logged.get("write_seconds") or 0), 3), logged.get("bytes") or 0)


def _refusal_tables(model: IdemModel, existing: set[tuple[str, str]]) -> list[BaseRelation]:
    """`orders__refusal`, and `orders__refusal_<digest>` for each scope."""
    stem = str(model.log.identifier).removesuffix("log")
    schema, start = _name(model.log)[0], f"{stem.lower()}refusal"
    names = [name for place, name in existing if place == schema and name.startswith(start)]
    suffixes = sorted(name[len(stem) :] for name in names if re.fullmatch("(_[0-9a-f]{16})?", name[len(start) :]))
    return [replace(model.log, path=replace(model.log.path, identifier=stem + suffix)) for suffix in suffixes]


def _read_refusals(project: Project, table: BaseRelation) -> list[Refusal]:
    columns = f"cause, way_out, scope, is_backfill, invocation_id, {_milliseconds(project.engine, 'refused_at')}"
    return [
        Refusal(cause, way_out, json.loads(scope), is_backfill, invocation_id, _time(at))
        for cause, way_out, scope, is_backfill, invocation_id, at in project.query(f"select {columns} from {table}")
    ]


def _query(engine: str, models: Sequence[IdemModel], newest: int) -> str:
    return "\nunion all\n".join(
        f"select {position} as model_number, {_COLUMNS}, {_milliseconds(engine, 'loaded_at')} as loaded_ms, "
        f"invocation_id from {model.log} where version > (select max(version) from {model.log}) - {newest}"
        for position, model in enumerate(models)
    )


def _add(log: Log, row: Sequence[Any]) -> None:
    version, load_id, status, action, window, inserted, updated, deleted, days, mark, state, log_format, at, run = row
    if log_format > _FORMAT:
        log.unreadable = "Its log was written by a later release of idem. Upgrade this command."
        return
    try:
        parsed = json.loads(state or "{}")
    except ValueError:
        log.unreadable = f"Version {version} of its log has a state that is not JSON."
        return
    counts = inserted or 0, updated or 0, deleted or 0
    log.entries.append(
        Entry(version, load_id, status, action, window or "", *counts, days or "", mark, parsed, _time(at), run)
    )
