"""What the column is compared with must be known before the query runs.

before:  select * from trips where ts > (select max(ts) from other)
after:   declare latest default (select max(ts) from other); select * from trips where ts > latest
"""

from sqlglot import Dialect, exp

from dbt_idem.prune import causes
from dbt_idem.prune.causes import Cause
from dbt_idem.prune.expressions import contains, own_columns, own_nodes, without_parentheses
from dbt_idem.prune.relations import Holder, Known, Subject, Value

USABLE_BOUNDS = (causes.CONSTANT, causes.CONSTANT_CTE, causes.JOINED_RANGE)
_BIGQUERY_FUNCTIONS = Dialect.get_or_raise("bigquery").parser_class.FUNCTIONS


def kind_of_bound(bound: exp.Expr, subject: Subject, is_equality: bool) -> Cause:
    is_join_key = is_equality and isinstance(without_parentheses(bound), exp.Column)
    kinds = [
        _kind_of_column(column, value, subject, is_join_key)
        for column in own_columns(bound)
        if (value := subject.inputs.resolve(column))
    ]
    if contains(bound, exp.Query):
        kinds.append(causes.SUBQUERY)
    if contains(bound, exp.Rand, exp.Uuid):
        kinds.append(causes.VOLATILE)
    if _calls_own_function(bound):
        kinds.append(causes.UNKNOWN_FUNCTION)
    kind = min(kinds, key=lambda kind: kind in USABLE_BOUNDS, default=causes.CONSTANT)
    return causes.SUBQUERY if subject.is_suffix and kind in (causes.CONSTANT_CTE, causes.JOINED_RANGE) else kind


def _kind_of_column(column: exp.Column, value: Value, subject: Subject, is_join_key: bool) -> Cause:
    if value.holder is Holder.CTE and value.known is Known.PLAIN_CONSTANT:
        return causes.CONSTANT_CTE
    if not column.table and column.name.lower() in subject.inputs.variables:
        return causes.HIDDEN_VARIABLE
    if subject.matches(value) or value.comes_only_from(subject.scan):
        return causes.OTHER_COLUMN
    if value.holder is not Holder.CTE:
        return causes.TABLE_PARTNER if value.holder is Holder.TABLE else causes.SUBQUERY_PARTNER
    return {
        Known.BOUNDED: causes.JOINED_RANGE if is_join_key else causes.UNEQUAL_JOIN,
        Known.COMPUTED_CONSTANT: causes.COMPUTED_CTE,
        Known.TRANSFORMED: causes.TRANSFORMED_PARTNER,
    }.get(value.known, causes.UNBOUNDED_PARTNER)


def _calls_own_function(expression: exp.Expr) -> bool:
    """Whether it calls a function that BigQuery lacks. sqlglot leaves some that it has unnamed in other dialects."""
    calls = (node for node in own_nodes(expression) if isinstance(node, exp.Anonymous))
    return any(isinstance(call.parent, exp.Dot) or call.name.upper() not in _BIGQUERY_FUNCTIONS for call in calls)
