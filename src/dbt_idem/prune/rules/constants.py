"""A one-row CTE's constant prunes only if the CTE does not compute it.

before:  with c as (select date '2020-01-02' - 1 as day) select * from trips, c where date(ts) > c.day
after:   with c as (select date '2020-01-02' as day) select * from trips, c where date(ts) > c.day - 1
"""

from sqlglot import exp

from dbt_idem.prune.expressions import contains
from dbt_idem.prune.relations import Inputs, Known

# A literal, or a literal given a type: DATE('2020-01-01'), but no arithmetic and no clock.
_PLAIN = (
    *(exp.Literal, exp.DataType, exp.Parameter, exp.Var, exp.Column, exp.Identifier, exp.Neg, exp.Paren, exp.Array),
    *(exp.Cast, exp.Date, exp.DateFromParts, exp.TsOrDsToDate, exp.Datetime, exp.TsOrDsToDatetime),
    *(exp.Timestamp, exp.TimestampFromParts),
)


def known_constant(expression: exp.Expr, inputs: Inputs) -> Known | None:
    """Which kind of constant an item of a SELECT is, if it is one."""
    if values := inputs.values_in(expression):
        is_constant = all(value.known in (Known.PLAIN_CONSTANT, Known.COMPUTED_CONSTANT) for value in values)
        return Known.COMPUTED_CONSTANT if is_constant else None
    if inputs.sources or contains(expression, exp.Query, exp.Rand, exp.Uuid, exp.Anonymous):
        return None
    is_plain = all(isinstance(node, _PLAIN) for node in expression.walk())
    return Known.PLAIN_CONSTANT if is_plain else Known.COMPUTED_CONSTANT
