"""How an aggregate is put together from its values in each slice. One that cannot be, exactly, is left alone.

avg(amount)             each slice: sum(amount), count(amount)    the finish: sum(sums) / sum(counts)
count(distinct payer)   each slice: group by payer too            the finish: count(distinct payer)
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sqlglot import exp

from dbt_idem.analyser.split.tidy import CannotCut

# In a finish, this and a part's column stand for the type that the engine gave that column.
TYPE_OF = "_idem_type_of_"
_OF_THEMSELVES = (exp.Min, exp.Max, exp.LogicalAnd, exp.LogicalOr)
_COMBINED = (*_OF_THEMSELVES, exp.Sum, exp.Count, exp.CountIf, exp.Avg)


class Store(Protocol):
    def __call__(self, value: exp.Expr, *, is_key: bool = ...) -> exp.Expr: ...


@dataclass(frozen=True)
class Partials:
    stored: Store  # keeps a value for each slice, and gives its column
    type_of: Callable[[exp.Expr], str]  # of such a value
    dialect: str

    def combined(self, call: exp.Expr) -> exp.Expr:
        function, test = (call.this, call.expression) if isinstance(call, exp.Filter) else (call, None)
        argument = function.this
        has_more = len(list(function.iter_expressions())) > 1
        if not isinstance(function, _COMBINED) or has_more or function.find(exp.Order, exp.HavingMax):
            raise CannotCut
        if isinstance(argument, exp.Distinct):
            return type(function)(this=exp.Distinct(expressions=[self._distinct(argument, test)]))

        def in_slice(kind: type[exp.Expr], value: exp.Expr | None = argument) -> exp.Expr:
            partial = kind(this=value.copy() if value else exp.Star())
            return exp.Filter(this=partial, expression=test.copy()) if test else partial

        if isinstance(function, exp.Avg):
            return self._average(argument, in_slice)
        partials = self.stored(in_slice(type(function)))
        if isinstance(function, _OF_THEMSELVES):
            return type(function)(this=partials)
        total = exp.Sum(this=partials)
        # DuckDB's count_if is a sum, and NULL over no rows.
        if isinstance(function, exp.Count) or (isinstance(function, exp.CountIf) and self.dialect != "duckdb"):
            return exp.cast(exp.Coalesce(this=total, expressions=[exp.Literal.number(0)]), "bigint")
        # Each sum of decimals has ten digits more in Spark.
        as_partial = exp.DataType(this=exp.DType.USERDEFINED, kind=TYPE_OF + partials.name)
        return exp.Cast(this=total, to=as_partial) if self.dialect == "spark" else total

    def _distinct(self, argument: exp.Distinct, test: exp.Expr | None) -> exp.Expr:
        value, *others = argument.expressions
        if others or not value.find(exp.Column):
            raise CannotCut
        value = exp.case().when(test.this, value) if test else value
        if self.dialect == "duckdb" and self.type_of(exp.Max(this=value.copy())) == "VARCHAR":
            # GROUP BY merges the texts that a column's collation takes for equal, and DISTINCT in a call does not.
            self.stored(exp.Anonymous(this="encode", expressions=[value.copy()]), is_key=True)
        return self.stored(value, is_key=True)

    def _average(self, argument: exp.Expr, in_slice: Callable[..., exp.Expr]) -> exp.Expr:
        def totals(value: exp.Expr) -> list[exp.Expr]:
            return [exp.Sum(this=self.stored(each)) for each in (in_slice(exp.Sum, value), in_slice(exp.Count))]

        if self.dialect == "duckdb":
            return _duckdb_average(totals(argument), self.type_of(in_slice(exp.Sum)))
        kind = self.type_of(exp.Max(this=argument.copy()))
        is_whole = kind in ("TINYINT", "SMALLINT", "INT", "BIGINT")
        if self.dialect == "bigquery" and (is_whole or kind in ("DOUBLE", "DECIMAL", "BIGDECIMAL")):
            # A sum of whole numbers could overflow where their average does not.
            above, below = totals(exp.cast(argument, "decimal") if is_whole else argument)
            return exp.SafeDivide(this=exp.cast(above, "double") if is_whole else above, expression=below)
        if self.dialect == "spark" and (is_whole or kind in ("FLOAT", "DOUBLE")):
            # Where the count is 0 the sum is NULL, so this cannot fail.
            return _divided(*totals(exp.cast(argument, "double")))
        raise CannotCut


def _duckdb_average(totals: list[exp.Expr], sum_type: str) -> exp.Expr:
    """Decimals are divided as whole numbers, as DuckDB does, so that the average of three times 0.1 is 0.1."""
    known = re.fullmatch(r"HUGEINT|DOUBLE|DECIMAL\(38,(\d|1[0-2])\)", sum_type)
    if not known:
        raise CannotCut
    return _divided(*(exp.cast(each * 10 ** int(known[1] or 0), "double") for each in totals))


def _divided(above: exp.Expr, below: exp.Expr) -> exp.Expr:
    return exp.Paren(this=exp.Div(this=above, expression=below, safe=False))
