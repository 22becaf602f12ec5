"""Blocks may be skipped by a filter on a cluster column, and by a join on any column that follows the clustering.

before:  select * from sorted where fare > 1
after:   select * from sorted where fare > 1 and ts > (select max(ts) from other)
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.expressions import contains, operands, own_columns, own_nodes
from dbt_idem.prune.relations import Evidence, Inputs, Scan
from dbt_idem.prune.rules.reach import origins_in, outcome_at

_JOIN_COMPARISONS = (exp.EQ, exp.NullSafeEQ, exp.In, exp.Between, exp.LT, exp.LTE, exp.GT, exp.GTE)


def apply_to_clusters(term: exp.Expr, inputs: Inputs, scan: Scan) -> None:
    for position, column in enumerate(scan.layout.clusters):
        outcome = outcome_at(scan, (column,), term, inputs, at_run_time=True)
        if outcome and outcome.limits:
            cause = causes.LATER_CLUSTER_FILTER if position else causes.CLUSTER_FILTER
            is_join = outcome.cause in (causes.TABLE_PARTNER, causes.SUBQUERY_PARTNER, causes.UNBOUNDED_PARTNER)
            scan.skips_blocks.append(Evidence(causes.CLUSTER_JOIN if is_join else cause, column))
        elif outcome:
            scan.obstacles.append(Evidence(outcome.cause, column))
    origins = [origin for key in _join_keys(term, inputs, scan) for origin in origins_in(scan, key, inputs)]
    scan.skips_blocks += [Evidence(causes.CLUSTER_JOIN, origin.column) for origin in origins if not origin.obstacle]


def _join_keys(term: exp.Expr, inputs: Inputs, scan: Scan) -> list[exp.Column]:
    """The columns by which the term ties the scan to other rows: in a comparison, in IN, or inside EXISTS."""
    if isinstance(term, exp.Exists):
        where = term.this.args.get("where")
        equalities = [node for node in own_nodes(where) if isinstance(node, exp.EQ)] if where else []
        return [column for each in equalities for column in own_columns(each) if column.table.lower() in inputs.sources]
    if _is_null_safe_equality(term):
        term = operands(term, exp.Or)[0]
    values = inputs.values_in(term)
    has_partner = len(values) > 1 and not all(value.comes_only_from(scan) for value in values)
    is_semi_join = isinstance(term, exp.In) and contains(term, exp.Query)
    return own_columns(term) if is_semi_join or (has_partner and isinstance(term, _JOIN_COMPARISONS)) else []


def _is_null_safe_equality(term: exp.Expr) -> bool:
    """`a = b OR (a IS NULL AND b IS NULL)`."""
    first, *rest = operands(term, exp.Or)
    return len(rest) == 1 and isinstance(first, exp.EQ) and set(own_columns(first)) == set(own_columns(rest[0]))
