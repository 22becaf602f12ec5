"""A filter that passes NULL cannot move ahead of an outer join that makes NULLs, nor any filter past an obstacle.

before:  select * from other left join trips using (k) where ts > @start or ts is null
after:   select * from other left join trips on other.k = trips.k and (ts > @start or ts is null)
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.layout import TABLE_SUFFIX
from dbt_idem.prune.relations import Inputs, Origin, Scan, Subject
from dbt_idem.prune.rules.comparisons import Outcome
from dbt_idem.prune.rules.predicates import outcome_of


def outcome_at(
    scan: Scan, columns: tuple[str, ...], term: exp.Expr, inputs: Inputs, at_run_time: bool
) -> Outcome | None:
    """The term's outcome for these columns of the scan, given what lies between the two."""
    is_suffix = columns == (TABLE_SUFFIX,)
    outcome = outcome_of(
        term, Subject(inputs, lambda value: value.comes_from(scan, columns), scan, at_run_time, is_suffix)
    )
    if outcome is None or not outcome.limits:
        return outcome
    origins = [origin for origin in origins_in(scan, term, inputs) if origin.column in columns]
    if obstacle := next((origin.obstacle for origin in origins if origin.obstacle), None):
        return Outcome(False, obstacle)
    if outcome.passes_null and any(origin.null_extended for origin in origins):
        return Outcome(False, causes.NULL_EXTENDED)
    return outcome


def origins_in(scan: Scan, term: exp.Expr, inputs: Inputs) -> list[Origin]:
    return [origin for value in inputs.values_in(term) for origin in value.origins if origin.scan is scan]
