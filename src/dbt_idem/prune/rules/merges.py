"""A MERGE's target is pruned only if it is for the join, and for every clause that takes unmatched rows from it.

before:  merge trips t using other s on t.k = s.k and ts > @start when not matched by source then delete
after:   merge trips t using other s on t.k = s.k and ts > @start when not matched by source and ts > @start then delete
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.expressions import contains, is_false, operands
from dbt_idem.prune.relations import Evidence, Inputs, Scan
from dbt_idem.prune.rules.filters import apply_filter


def apply_merge(merge: exp.Merge, inputs: Inputs) -> None:
    """The first of the inputs is the target."""
    on, whens = merge.args["on"], merge.args["whens"]
    targets = next(iter(inputs.sources.values())).scans
    sources = inputs.scans[len(targets) :]
    inserts = [when for when in whens.expressions if not when.args.get("matched") and not when.args.get("source")]
    apply_filter(on, inputs, sources, causes.PRESERVED_SIDE if inserts else None)
    for target in targets:
        _filter_target(target, inputs, on, whens.expressions, bool(inserts))
        if contains(on, exp.NullSafeEQ):
            # BigQuery then no longer takes `p IS NULL OR p IS NOT NULL` for a partition filter.
            target.has_partition_predicate = False


def _filter_target(target: Scan, inputs: Inputs, on: exp.Expr, whens: list[exp.When], inserts: bool) -> None:
    matched = [when for when in whens if when.args.get("matched")]
    by_source = [when for when in whens if when.args.get("source")]
    joins = not any(map(is_false, operands(on, exp.And)))
    column = target.layout.main_column
    if not by_source:
        apply_filter(on, inputs, [target])
        if not inserts:
            apply_filter(_any_condition(matched), inputs, [target])
    elif joins and inserts:
        target.obstacles.append(Evidence(causes.FULL_JOIN_MERGE, column))
    else:
        apply_filter(_any_condition(by_source), inputs, [target])
        if not target.prunes and not target.obstacles:
            target.obstacles.append(Evidence(causes.BY_SOURCE, column))
        if target.prunes and joins and matched:
            target.prunes.clear()
            apply_filter(exp.and_(on, _any_condition(matched)), inputs, [target])


def _any_condition(whens: list[exp.When]) -> exp.Expr:
    return exp.or_(*(when.args.get("condition") or exp.true() for when in whens))
