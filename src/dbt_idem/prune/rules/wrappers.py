"""The column must stand bare in its comparison, or inside one of the few functions that BigQuery sees through.

before:  select * from trips where ts + interval 1 day > @start
after:   select * from trips where ts > @start - interval 1 day
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.causes import Cause
from dbt_idem.prune.expressions import contains
from dbt_idem.prune.relations import Subject

_ORDER_KEEPING = (
    *(exp.Date, exp.TsOrDsToDate, exp.DateTrunc, exp.DateAdd, exp.DateSub),
    *(exp.TimestampTrunc, exp.TimestampAdd, exp.TimestampSub),
)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg)


def obstacle_around(expression: exp.Expr, subject: Subject) -> Cause | None:
    if len(subject.inputs.values_in(expression)) > 1:
        return causes.WRAPPED
    if subject.is_suffix and not contains(expression, exp.Query, exp.Rand, exp.Uuid, exp.Anonymous):
        return None
    while inner := _seen_through(expression):
        if contains(expression, exp.Query) or not subject.is_in(inner):
            return causes.WRAPPED
        expression = inner
    if isinstance(expression, exp.Column):
        return None
    return causes.ARITHMETIC if isinstance(expression, _ARITHMETIC) else causes.WRAPPED


def _seen_through(expression: exp.Expr) -> exp.Expr | None:
    """The argument of a function that BigQuery sees through. Any other expression has none."""
    argument: exp.Expr | None = None
    if isinstance(expression, (exp.Paren, *_ORDER_KEEPING)):
        argument = expression.this
    elif isinstance(expression, exp.Extract) and expression.name.upper() in ("YEAR", "DATE"):
        argument = expression.expression
    elif isinstance(expression, exp.Cast) and expression.to.is_type("date"):
        argument = expression.this
    return argument.this if isinstance(argument, exp.AtTimeZone) and isinstance(expression, exp.Extract) else argument
