"""A filter does not pass a window function or a subtotal that mixes the rows of different values of its column.

before:  select * from (select *, rank() over (order by fare) from trips) where ts > @start
after:   select * from (select *, rank() over (partition by ts order by fare) from trips) where ts > @start
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.expressions import contains, own_nodes
from dbt_idem.prune.relations import Inputs, Value


def behind_windows(value: Value, select: exp.Select, inputs: Inputs) -> Value:
    group = select.args.get("group")
    if group and contains(group, exp.Rollup, exp.Cube, exp.GroupingSets):
        return value.behind(causes.AFTER_AGGREGATE)
    for keys in _partitions(select):
        if not any(isinstance(key, exp.Column) and inputs.resolve(key) is value for key in keys):
            return value.behind(causes.AFTER_WINDOW)
    return value


def _partitions(select: exp.Select) -> list[list[exp.Expr]]:
    """What each window function is partitioned by. DISTINCT ON counts as one."""
    named = {window.name.lower(): window for window in select.args.get("windows") or []}
    clauses = [*select.expressions, *filter(None, [select.args.get("qualify")])]
    windows = [node for clause in clauses for node in own_nodes(clause) if isinstance(node, exp.Window)]
    partitions = [named.get(window.alias.lower(), window).args.get("partition_by") or [] for window in windows]
    if (distinct := select.args.get("distinct")) and distinct.args.get("on"):
        partitions.append(distinct.args["on"].expressions)
    return partitions
