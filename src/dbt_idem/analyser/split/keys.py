"""Brings up the keys of a SELECT's tables, which its results need not show, through the subqueries in its FROM.

select sum(paid.amount) from (select orders.amount from orders) as paid

select sum(paid.amount) from (select orders.amount, orders.id as _idem_hidden_1 from orders) as paid
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_idem.analyser.kinds import TIMES, Kind, kind_of
from dbt_idem.analyser.question import Parent, Question
from dbt_idem.analyser.reading import type_of
from dbt_idem.analyser.routes import KEY_NAME
from dbt_idem.analyser.split.tidy import keeps_each_row, sources_of


@dataclass(frozen=True)
class Key:
    value: exp.Column  # as the SELECT names it
    name: str
    parent: Parent | None = None  # the table that has it as the column `name`, unless a subquery computes it


def keys_of(select: exp.Select, question: Question, to_slice: bool) -> Iterator[Key]:
    """Changes the SELECT's subqueries. `to_slice` asks for the columns in whose order a table is likely to lie."""
    for item in sources_of(select, visible_only=True):
        alias = item.args.get("alias")
        item = item.this if isinstance(item, exp.Lateral) else item
        alias = alias or item.args.get("alias")
        if not alias or not alias.name or alias.columns:
            continue
        if isinstance(item, exp.Table) and (parent := question.parents.get(item.db)):
            names = (_slicing_columns if to_slice else _identifying_column)(parent, question.dialect)
            yield from (Key(_column(name, alias), name, parent) for name in names)
        elif isinstance(item, exp.Subquery) and keeps_each_row(inner := item.this):
            for key in list(keys_of(inner, question, to_slice)):
                name = f"_idem_hidden_{len(inner.expressions)}"
                inner.append("expressions", key.value.as_(name))
                yield replace(key, value=_column(name, alias))
        elif isinstance(item, exp.Subquery) and not to_slice:
            yield from (Key(_column(name, alias), name) for name in item.named_selects)


def _column(name: str, source: exp.TableAlias) -> exp.Column:
    return exp.column(exp.to_identifier(name.lower()), source.this.copy())


def _identifying_column(parent: Parent, dialect: str) -> list[str]:
    kinds = _kinds(parent, dialect)
    usable = [name for name, kind in kinds.items() if kind not in (Kind.OTHER, Kind.BOOLEAN)]
    return sorted(usable, key=lambda name: (name not in parent.key, not KEY_NAME.search(name)))[:1]


def _slicing_columns(parent: Parent, dialect: str) -> list[str]:
    """Its partition or event time, or else a key that is a whole number, or else its first time.

    A warehouse's source may be partitioned by any of them, which only the macros can find out.
    """
    kinds = _kinds(parent, dialect)
    times = [name for name, kind in kinds.items() if kind in TIMES]
    numbers = [name for name, kind in kinds.items() if kind is Kind.INTEGER]
    declared = [name for name in times + numbers if name == parent.event_time]
    declared += [name for name in parent.key if name in numbers]
    keys = list(filter(KEY_NAME.search, numbers))
    return list(dict.fromkeys([*declared, *keys[:1], *times, *keys]))[: 1 if dialect == "duckdb" else 8]


def _kinds(parent: Parent, dialect: str) -> dict[str, Kind]:
    return {name.lower(): kind_of(type_of(kind, dialect)) for name, kind in parent.columns.items()}
