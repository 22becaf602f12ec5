"""A scenario is a model, or a few, and the runs it goes through, each with the rows that must result."""

from collections.abc import Callable
from dataclasses import dataclass, field

from support.engines import ENGINES
from support.literals import day, utc

NOW = utc(60)
BY_IDEM = "idem (refused|cannot run)"  # a refusal in idem's words, as against an engine's raw error
DBT_SETTINGS = {
    "unique_key", "event_time", "partition_by", "cluster_by", "on_schema_change", "pre_hook", "post_hook",
    "sql_header", "full_refresh", "require_partition_filter", "partition_expiration_days", "indexes", "lookback",
    "labels", "kms_key_name", "hours_to_expiration", "persist_docs", "alias", "merge_update_columns",
    "merge_exclude_columns", "incremental_strategy",
}  # fmt: skip


class Model:
    """In `sql`, SOURCE stands for the run's rows and `ref('<>')` for the scenario's main model. A dictionary gives
    DuckDB's and BigQuery's text. Settings that are not dbt's own go into meta; `top` forces them to the top level."""

    def __init__(self, pattern, columns="", sql=None, top=None, properties=None, **settings):
        self.pattern, self.columns, self.sql, self.properties = pattern, columns, sql, properties
        self.top, self.settings = top or {}, settings

    def changed(self, **changes):
        fixed = {"pattern": self.pattern, "columns": self.columns, "sql": self.sql}
        return Model(**(fixed | {"top": self.top, "properties": self.properties} | self.settings | changes))

    def config(self):
        given = {name: value for name, value in self.settings.items() if value is not None}
        top = {name: value for name, value in given.items() if name in DBT_SETTINGS}
        meta = {name: value for name, value in given.items() if name not in DBT_SETTINGS}
        return {"materialized": self.pattern, **top, **self.top, "meta": meta}

    def text(self):
        if self.sql:
            return self.sql
        is_lookback = self.pattern == "lookback_delete_insert"
        column = self.settings.get("event_time" if is_lookback else "watermark")
        return "select * from SOURCE" + (f" where {{{{ idem.window({column!r}) }}}}" if column else "")


@dataclass
class Run:
    """One dbt run on `rows`. Afterwards the main model must hold `expect`; if that is None, the same as `rows`.
    A warning fails the run unless `warns`, `may_warn` or `says` matches it, or it tells of SQL that was edited."""

    rows: list
    expect: list | None = None
    refused: str | None = None  # a pattern for the error; the table must then be as it was
    read: str = "*"
    written: int | None = None
    says: str | None = None  # a pattern for the result line or anything else printed
    change: dict = field(default_factory=dict)  # to the main model, from this run on
    vars: dict = field(default_factory=dict)
    flags: tuple = ()
    only: list | None = None  # the models to run, if not all; the main one is ""
    others: dict = field(default_factory=dict)  # the rows that other models must hold
    windows: dict = field(default_factory=dict)  # the window that a model must have logged
    check: Callable | None = None  # given an Observed
    or_refused: str | None = None  # a pattern for an error that is as good as the expected rows
    warns: str | None = None  # a pattern that a warning of one of the models must match
    may_warn: str | None = None
    sources: dict = field(default_factory=dict)  # SOURCE for other models, in their own columns, from this run on
    change_others: dict = field(default_factory=dict)  # `change` for other models, by name


@dataclass
class Sql:
    """A change made behind dbt's back. {this} is the main table, and {name} another model's. Any other word is a log or
    a side table: {log} or {tombstones} of the main model, {name_log} or {name_tombstones} of another."""

    text: str


@dataclass
class Scenario:
    name: str
    model: Model
    steps: list
    others: dict = field(default_factory=dict)  # further models, by name
    engines: tuple = ENGINES
    has_broken_sql: bool = False  # ZetaSQL cannot be asked to follow it, as when a script fails halfway on purpose


def backfill(first, end):
    return {"idem_start": str(day(first)), "idem_end": str(day(end))}


ALLOW_DELETES = {"idem_allow_deletes": True}
FULL_REFRESH = ("--full-refresh",)
WEEK_BACK = {"lookback_days": 7}
