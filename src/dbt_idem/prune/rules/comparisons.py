"""A comparison must name the values that are wanted. Leaving some out is not enough.

before:  select * from trips where ts != @skipped
after:   select * from trips where ts between @start and @end
"""

from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.causes import Cause
from dbt_idem.prune.relations import Subject
from dbt_idem.prune.rules.bounds import USABLE_BOUNDS, kind_of_bound
from dbt_idem.prune.rules.wrappers import obstacle_around

_EQUALITIES = (exp.EQ, exp.NullSafeEQ)
_PATTERNS = (exp.Like, exp.RegexpLike, exp.StartsWith, exp.EndsWith)
# Blocks are skipped while the query runs, when any value that does not come from the same row is at hand.
_USELESS_AT_RUN_TIME = (causes.OTHER_COLUMN, causes.HIDDEN_VARIABLE, causes.VOLATILE)


@dataclass(frozen=True)
class Outcome:
    limits: bool
    cause: Cause
    passes_null: bool = False


def compared(predicate: exp.Expr, subject: Subject) -> Outcome:
    if isinstance(predicate, exp.NEQ | exp.NullSafeNEQ):
        return Outcome(False, causes.EXCLUSION)
    if isinstance(predicate, exp.In):
        choices = [predicate.args[key] for key in ("query", "unnest", "field") if predicate.args.get(key)]
        listed = exp.Tuple(expressions=[choice.copy() for choice in choices or predicate.expressions])
        return _against(predicate.this, listed, subject)
    if isinstance(predicate, (*_EQUALITIES, exp.LT, exp.LTE, exp.GT, exp.GTE)):
        left, right = predicate.left, predicate.right
        side, bound = (left, right) if subject.is_in(left) else (right, left)
        outcome = _against(side, bound, subject, is_equality=isinstance(predicate, _EQUALITIES))
        return replace(outcome, passes_null=isinstance(predicate, exp.NullSafeEQ))
    if subject.is_suffix and predicate.args.get("negate"):
        return Outcome(False, causes.EXCLUSION)
    if (subject.at_run_time and _tests_prefix(predicate)) or (subject.is_suffix and isinstance(predicate, _PATTERNS)):
        return _against(predicate.this, predicate.expression, subject)
    if subject.at_run_time and isinstance(predicate, exp.Column):
        return Outcome(True, causes.CONSTANT)
    return Outcome(False, causes.WRAPPED)


def _against(side: exp.Expr, bound: exp.Expr, subject: Subject, is_equality: bool = False) -> Outcome:
    if not subject.is_in(side):
        return Outcome(False, causes.WRAPPED)
    cause = kind_of_bound(bound, subject, is_equality)
    if obstacle := obstacle_around(side, subject):
        # A wrapped join key is no filter that went wrong, so the cause is what its partner lacks.
        is_filter = cause in USABLE_BOUNDS or cause.defeats_filter or subject.at_run_time
        return Outcome(False, obstacle if is_filter else cause)
    return Outcome(cause not in _USELESS_AT_RUN_TIME if subject.at_run_time else cause in USABLE_BOUNDS, cause)


def _tests_prefix(predicate: exp.Expr) -> bool:
    if isinstance(predicate, exp.Like) and not predicate.args.get("negate"):
        return bool(predicate.expression.is_string) and not predicate.expression.name.startswith(("%", "_"))
    return isinstance(predicate, exp.StartsWith)
