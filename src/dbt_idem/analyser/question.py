"""What the analyser is asked. It arrives as plain data, in which relations have names that hold on every target."""

from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Parent:
    id: str
    name: str
    # The type of each column, in order. A parent that the SQL does not name has none.
    columns: dict[str, str]
    key: list[str]
    event_time: str | None
    grain: str


@dataclass(frozen=True)
class ViewText:
    name: str
    sql: str


@dataclass(frozen=True)
class Hint:
    """An entry of `follows`. `by` maps the parent's columns to the model's own."""

    parent: str | None
    by: dict[str, str]
    pad_days: int
    onward: bool
    is_bare: bool


@dataclass(frozen=True)
class Model:
    key: list[str]
    ignored: list[str]
    layout: list[str]  # the columns that it is partitioned or clustered by
    grain: str
    window_column: str | None
    equals_query: bool  # a rebuild gives just the query's rows


@dataclass(frozen=True)
class Question:
    dialect: str
    sql: str
    header: str
    model: Model
    # Both by the schemas that they have in the SQL.
    parents: dict[str, Parent]
    views: dict[str, ViewText]
    hints: list[Hint]

    @classmethod
    def of(cls, data: dict[str, Any]) -> Self:
        return cls(
            dialect=data["dialect"],
            sql=data["sql"],
            header=data["header"],
            model=Model(**data["model"]),
            parents={
                name: Parent(**each | {"columns": dict(each["columns"])}) for name, each in data["parents"].items()
            },
            views={name: ViewText(**each) for name, each in data["views"].items()},
            hints=[Hint(**each) for each in data["hints"]],
        )
