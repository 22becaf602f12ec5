"""One term of an AND is enough to limit the column, but every term of an OR must.

before:  select * from trips where ts > @start or taxi = 1
after:   select * from trips where ts > @start or (ts > @earlier and taxi = 1)
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.expressions import is_false, null_test, operands, without_parentheses
from dbt_idem.prune.relations import Subject
from dbt_idem.prune.rules.comparisons import Outcome, compared

_OPPOSITES: dict[type[exp.Expr], type[exp.Expr]] = {
    exp.LT: exp.GTE,
    exp.LTE: exp.GT,
    exp.GT: exp.LTE,
    exp.GTE: exp.LT,
    exp.EQ: exp.NEQ,
    exp.NEQ: exp.EQ,
}


def outcome_of(predicate: exp.Expr, subject: Subject) -> Outcome | None:
    """What the predicate does to the subject, or None if it does not mention it."""
    predicate = without_parentheses(predicate)
    if not subject.is_in(predicate):
        return None
    if isinstance(predicate, exp.Between):
        this, low, high = (predicate.args[key] for key in ("this", "low", "high"))
        predicate = exp.and_(this >= low, this <= high)
    if isinstance(predicate, exp.And):
        outcomes = [outcome for term in operands(predicate, exp.And) if (outcome := outcome_of(term, subject))]
        return min(outcomes, key=lambda outcome: (not outcome.limits, outcome.passes_null))
    if isinstance(predicate, exp.Or):
        return _any_of(operands(predicate, exp.Or), subject)
    if test := null_test(predicate):
        return _null_test(*test, subject)
    if isinstance(predicate, exp.Not):
        opposite = _opposite(without_parentheses(predicate.this))
        return outcome_of(opposite, subject) if opposite else Outcome(False, causes.EXCLUSION)
    return compared(predicate, subject)


def _any_of(terms: list[exp.Expr], subject: Subject) -> Outcome:
    if _pass_every_row(terms):
        return Outcome(False, causes.EVERY_ROW)
    outcomes = [outcome_of(term, subject) or Outcome(False, causes.OR_OTHER) for term in terms if not is_false(term)]
    if failure := next((outcome for outcome in outcomes if not outcome.limits), None):
        return failure
    if len({outcome.passes_null for outcome in outcomes}) > 1:
        return Outcome(True, causes.RANGE_OR_NULL, passes_null=True)
    return outcomes[0]


def _pass_every_row(terms: list[exp.Expr]) -> bool:
    """`x IS NULL OR x IS NOT NULL`, as `idem.window` writes it, or two ranges that leave no gap."""
    tests = {test for term in terms if (test := null_test(term))}
    if any((tested, not is_null) in tests for tested, is_null in tests):
        return True
    from_here = {(term.left, term.right) for term in terms if isinstance(term, exp.GT | exp.GTE)}
    return any((term.left, term.right) in from_here for term in terms if isinstance(term, exp.LT | exp.LTE))


def _null_test(tested: exp.Expr, is_null: bool, subject: Subject) -> Outcome:
    if not is_null:
        return Outcome(False, causes.EXCLUSION)
    is_bare = subject.is_suffix or isinstance(without_parentheses(tested), exp.Column)
    return Outcome(is_bare, causes.CONSTANT if is_bare else causes.WRAPPED_NULL, passes_null=True)


def _opposite(predicate: exp.Expr) -> exp.Expr | None:
    """The predicate that NOT makes of this one, if it can be written without NOT around a comparison."""
    if isinstance(predicate, exp.Not):
        inner: exp.Expr = predicate.this
        return inner
    if isinstance(predicate, exp.And | exp.Or):
        connect = exp.or_ if isinstance(predicate, exp.And) else exp.and_
        return connect(exp.not_(predicate.left), exp.not_(predicate.right))
    if kind := _OPPOSITES.get(type(predicate)):
        return kind(this=predicate.this.copy(), expression=predicate.expression.copy())
    return None
