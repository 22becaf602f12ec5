"""Each term of a filter is tried on every table below it. One that limits the partition column prunes.

before:  select * from trips where taxi = 1
after:   select * from trips where taxi = 1 and ts > @start
"""

from collections.abc import Iterable

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.causes import Cause
from dbt_idem.prune.expressions import contains, is_false, operands
from dbt_idem.prune.relations import Evidence, Inputs, Relation, Scan
from dbt_idem.prune.rules.clusters import apply_to_clusters
from dbt_idem.prune.rules.comparisons import Outcome
from dbt_idem.prune.rules.reach import origins_in, outcome_at


def apply_filter(condition: exp.Expr, inputs: Inputs, scans: Iterable[Scan], blocked_by: Cause | None = None) -> None:
    """`blocked_by` says why the condition, whatever it is, removes no rows from these scans."""
    terms = operands(condition, exp.And)
    for scan in scans:
        for term in terms:
            if is_false(term) and not blocked_by:
                scan.prunes.append(Evidence(causes.NO_ROWS, ""))
            for key in scan.layout.pruning_keys:
                _apply_to_partitions(term, inputs, scan, key, blocked_by)
            if scan.layout.clusters and not blocked_by:
                apply_to_clusters(term, inputs, scan)


def apply_late_filters(select: exp.Select, result: Relation, variables: frozenset[str]) -> None:
    """The parts of HAVING and QUALIFY without an aggregate or a window are ordinary filters on the SELECT's result."""
    for clause in filter(None, map(select.args.get, ("having", "qualify"))):
        for term in operands(clause.this, exp.And):
            if not contains(term, exp.AggFunc, exp.Window):
                apply_filter(term, Inputs(variables, sources={"": result}), result.scans)


def _apply_to_partitions(term: exp.Expr, inputs: Inputs, scan: Scan, key: str, blocked_by: Cause | None) -> None:
    columns = scan.layout.pruning_keys[key]
    outcome = outcome_at(scan, columns, term, inputs, at_run_time=False)
    if outcome is None:
        return
    if outcome.limits and blocked_by:
        outcome = Outcome(False, blocked_by)
    (scan.prunes if outcome.limits else scan.obstacles).append(Evidence(outcome.cause, key))
    # For require_partition_filter it is enough that a term names the column alone, even if it prunes nothing.
    names_partition = outcome.limits or outcome.cause in (causes.EVERY_ROW, causes.EXCLUSION, causes.WRAPPED_NULL)
    if names_partition and key == scan.layout.partition and not blocked_by:
        names_it_alone = all(value.comes_from(scan, columns) for value in inputs.values_in(term))
        arrives = not any(origin.obstacle for origin in origins_in(scan, term, inputs) if origin.column in columns)
        scan.has_partition_predicate |= outcome.limits or (names_it_alone and arrives)
