"""What a model's settings say about how its rows are to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from dbt.contracts.graph.nodes import ModelNode

from dbt_idem.verify.warehouse import Column, Kind
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import column_names, materialization, meta, setting

_STRATEGIES_WITHOUT_KEY = ("append", "insert_overwrite", "microbatch")


@dataclass(frozen=True)
class Expectations:
    """All column names are in lower case."""

    ignored: frozenset[str]
    key: tuple[str, ...]
    time_column: str | None
    # The rest say what a rebuild cannot bring back: other scopes, the past, and the clock of earlier loads.
    scope: dict[str, Any] = field(default_factory=dict)
    deleted_flag: str | None = None
    valid_to: str | None = None
    stamps: frozenset[str] = frozenset()


def expectations(
    model: ModelNode, idem: IdemModel | None, columns: Sequence[Column], ignore_options: Sequence[str]
) -> Expectations:
    kinds = {column.name.lower(): column.kind for column in columns}
    asked = {name for name in kinds if any(names_column(option, model, name) for option in ignore_options)}
    ignored = frozenset(asked | set(column_names(meta(model, "ignore_columns"))))
    if not idem:
        return Expectations(ignored, _builtin_key(model, kinds), _time_column(model, kinds))
    settings, added = idem.settings, set(column_names(idem.added_columns)) & set(kinds)

    key, scope = column_names(settings["unique_key"]), {k.lower(): v for k, v in (settings.get("scope") or {}).items()}
    is_unique = key and set(key) <= set(kinds) and not settings.get("replace_groups")
    history = next((name for name in column_names(idem.history_column) if name in kinds), None)
    flag = history if history and kinds[history] is Kind.BOOLEAN else None
    return Expectations(
        ignored,
        key=(*scope, *(name for name in key if name not in scope)) if is_unique else (),
        time_column=_time_column(model, kinds),
        scope=scope,
        deleted_flag=flag,
        valid_to=None if flag else history,
        stamps=frozenset() if settings["version_by"] else frozenset(added - {flag}),
    )


def names_column(ignore_option: str, model: ModelNode, column: str) -> bool:
    return ignore_option.lower() in (column.lower(), f"{model.name}.{column}".lower())


def _declared_time_columns(model: ModelNode) -> tuple[str, ...]:
    partition_by = setting(model, "partition_by")
    partition = partition_by.get("field") if isinstance(partition_by, dict) else None
    return column_names(list(filter(None, [setting(model, "event_time"), partition, meta(model, "watermark")])))


def _time_column(model: ModelNode, kinds: dict[str, Kind]) -> str | None:
    return next((name for name in (*_declared_time_columns(model), *kinds) if kinds.get(name) is Kind.TIME), None)


def _builtin_key(model: ModelNode, kinds: dict[str, Kind]) -> tuple[str, ...]:
    """The columns that the model promises to keep unique."""
    key, strategy = column_names(setting(model, "unique_key")), setting(model, "incremental_strategy")
    if materialization(model) != "incremental" or not set(key) <= set(kinds):
        return ()
    # With delete+insert, a lone time column as the "key" is the usual way to replace whole days.
    names_days = strategy in (None, "delete+insert") and [kinds[name] for name in key] == [Kind.TIME]
    return () if strategy in _STRATEGIES_WITHOUT_KEY or names_days else key
