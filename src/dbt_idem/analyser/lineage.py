"""Tells which stored columns each column of a query takes its values from.

    select cast(o.customer_id as text) as buyer, md5(o.customer_id) as token, count(o.id) as n from orders as o

`buyer` is a copy of orders.customer_id, `token` is made from it, and `n` takes no column's value.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.scope import Scope

from dbt_idem.analyser.parsing import parse
from dbt_idem.analyser.reading import Find, Reading, read

# These look at values without handing any on.
_JUDGING = (exp.Count, exp.ApproxDistinct, exp.CountIf, exp.Predicate, exp.Connector, exp.Not)


@dataclass(frozen=True)
class Lineage:
    # Each is a table's `about` and a column's name in lower case. The first is None where the table is not known.
    sources: frozenset[tuple[Any, str]] = frozenset()
    # Whether each value that is not NULL is a value of one of those, perhaps in another type.
    is_copy: bool = True


def lineage(sql: str, find: Find, dialect: str) -> dict[str, Lineage]:
    """By the name of each column that the query names, in lower case. Raises CannotAnalyse."""
    reading = read(parse(sql, dialect), find, dialect)
    tracer, scope = _Tracer(reading), reading.scope(reading.tree)
    return {name: tracer.output(scope, name) for name in _names(scope) if name != "*"}


def _any_of(parts: Iterable[Lineage]) -> Lineage:
    listed = list(parts)
    return Lineage(frozenset().union(*(each.sources for each in listed)), all(each.is_copy for each in listed))


def _names(scope: Scope) -> list[str]:
    query = scope.expression
    return [name.lower() for name in query.named_selects] if isinstance(query, exp.Query) else []


def _unknown(name: str) -> Lineage:
    return Lineage(frozenset({(None, name)}))


class _Tracer:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._traced: dict[tuple[int, str], Lineage] = {}

    def output(self, scope: Scope, name: str) -> Lineage:
        key = (id(scope), name)
        if key not in self._traced:
            # A recursive query that comes back to this column adds nothing to it.
            self._traced[key] = Lineage()
            self._traced[key] = self._output(scope, name)
        return self._traced[key]

    def _output(self, scope: Scope, name: str) -> Lineage:
        query = scope.expression
        if isinstance(query, exp.SetOperation):
            return self._of_branches(query, name)
        if not isinstance(query, exp.Select):
            return _unknown(name)
        for item in query.expressions:
            if item.alias_or_name.lower() == name:
                return self._value(item, scope)
        # A star that is left stands for a table whose columns are not known.
        return _any_of(self._of_source(source, name) for source in _open_sources(scope))

    def _of_branches(self, query: exp.SetOperation, name: str) -> Lineage:
        left, right = self._reading.scope(query.left), self._reading.scope(query.right)
        if not isinstance(query, exp.Union):
            return self.output(left, name)
        is_by_name = query.args.get("by_name") or "*" in _names(left) + _names(right)
        other = name if is_by_name else dict(zip(_names(left), _names(right), strict=False)).get(name, name)
        return _any_of([self.output(left, name), self.output(right, other)])

    def _value(self, node: exp.Expr | None, scope: Scope) -> Lineage:
        match node:
            case None | exp.Null():
                return Lineage()
            case exp.Column():
                return self._column(node, scope)
            case exp.Dot():
                return _unknown(node.name.lower())
            case exp.Alias() | exp.Paren() | exp.Cast() | exp.Collate() | exp.Nullif():
                return self._value(node.this, scope)
            case exp.Coalesce():
                return _any_of(self._value(each, scope) for each in [node.this, *node.expressions])
            case exp.If():
                return _any_of(self._value(node.args.get(arm), scope) for arm in ("true", "false"))
            case exp.Case():
                return _any_of(self._value(each, scope) for each in [*node.args["ifs"], node.args.get("default")])
        return replace(_any_of(self._inputs(node, scope)), is_copy=False)

    def _inputs(self, node: exp.Expr, scope: Scope) -> list[Lineage]:
        if isinstance(node, _JUDGING):
            return []
        if isinstance(node, exp.Query):
            inner = self._reading.scope(node)
            return [self.output(inner, name) for name in _names(inner)]
        parts = [node.this] if isinstance(node, exp.Window | exp.Filter) else node.iter_expressions()
        return [self._value(part, scope) for part in parts]

    def _column(self, column: exp.Column, scope: Scope | None) -> Lineage:
        while scope:
            for alias, source in scope.sources.items():
                if alias.lower() == column.table.lower():
                    return self._of_source(source, column.name.lower())
            scope = scope.parent
        return _unknown(column.name.lower())

    def _of_source(self, source: exp.Expr | Scope, name: str) -> Lineage:
        if isinstance(source, Scope):
            return self.output(source, name)
        table = self._reading.table(source)
        return Lineage(frozenset({(table.about, name)})) if table and table.columns else _unknown(name)


def _open_sources(scope: Scope) -> list[exp.Expr | Scope]:
    return [source for _, source in scope.selected_sources.values()] if "*" in _names(scope) else []
