"""A row that passes a condition has equal values where the condition says so, and near days where it compares them.

select a.day, count(*) as n from sales as a join sales as b on b.day between a.day - 6 and a.day group by 1

a change in b:  day is from 0 to 6 days after one of (select day from changed)
"""

from sqlglot import exp

from dbt_idem.analyser.days import Move, shift
from dbt_idem.analyser.facts import Facts, Holds, IsNull, Near, NotNull, Same, Term, either
from dbt_idem.analyser.kinds import TIMES, Kind
from dbt_idem.analyser.names import operands, unbracketed
from dbt_idem.analyser.rules import subqueries
from dbt_idem.analyser.rules.expressions import Expressions

_COMPARISONS = (exp.EQ, exp.NEQ, exp.LT, exp.LTE, exp.GT, exp.GTE, exp.NullSafeEQ)


def condition(node: exp.Expr, expressions: Expressions) -> Facts:
    facts: Facts = ()
    for part in operands(node, exp.And):
        matched = subqueries.facts_of(part, expressions)
        facts += _simple(part, expressions) if matched is None else matched
    return facts


def _simple(node: exp.Expr, expressions: Expressions) -> Facts:
    """The subqueries in here are values: what is said of their rows holds only for their own changes."""
    whole, known = expressions.term(node), _understood(node, expressions)
    is_equality = isinstance(node, exp.EQ | exp.NullSafeEQ)
    if is_equality and any(isinstance(fact, Same) for fact in known):
        return known
    return (*known, Holds((whole,), is_understood=any(isinstance(fact, Near) for fact in known)))


def _understood(node: exp.Expr, expressions: Expressions) -> Facts:
    term = expressions.term
    if isinstance(node, exp.Or | exp.And):
        parts = [_understood(part, expressions) for part in operands(node, type(node))]
        if isinstance(node, exp.And):
            return tuple(fact for part in parts for fact in part)
        return _null_safe(parts) or either(parts) if any(isinstance(f, Same) for p in parts for f in p) else ()
    tested = unbracketed(node.this) if isinstance(node, exp.Not) else node
    if isinstance(tested, exp.Is) and isinstance(tested.expression, exp.Null):
        is_negated = (tested is not node) != bool(tested.args.get("negate"))
        return ((NotNull if is_negated else IsNull)((term(tested.this),)),)
    if isinstance(node, exp.Between) and not node.args.get("symmetric"):
        low, high = term(node.args["low"]), term(node.args["high"])
        return _compared(exp.LTE, low, term(node.this)) + _compared(exp.LTE, term(node.this), high)
    if isinstance(node, exp.In) and node.expressions:
        options = [term(each) for each in node.expressions]
        listed = [] if any(each.is_constant for each in options) else options
        equal = either([_compared(exp.EQ, term(node.this), each) for each in listed]) if listed else ()
        return (NotNull((term(node.this),)), *equal)
    if isinstance(node, _COMPARISONS) and not isinstance(node.expression, exp.Any | exp.All):
        return _compared(type(node), term(node.this), term(node.expression))
    if isinstance(node, exp.Like | exp.ILike) and not isinstance(node.expression, exp.Any | exp.All):
        return (NotNull((term(node.this),)),)
    return (NotNull((term(node),)),) if isinstance(node, exp.Column) else ()


def _null_safe(parts: list[Facts]) -> Facts:
    """`a = b or (a is null and b is null)` is one equality, and not two cases."""
    equal = [fact for part in parts for fact in part if isinstance(fact, Same)]
    nulls = [{term for fact in part if isinstance(fact, IsNull) for term in fact.terms} for part in parts]
    is_pair = len(parts) == 2 and len(equal) == 1
    return (
        (equal[0],)
        if is_pair and any(equal[0] not in p and n >= {*equal[0].terms} for p, n in zip(parts, nulls, strict=True))
        else ()
    )


def _compared(operator: type[exp.Expr], one: Term, other: Term) -> Facts:
    facts: Facts = () if operator is exp.NullSafeEQ else (NotNull((one, other)),)
    is_equality = operator in (exp.EQ, exp.NullSafeEQ)
    if one.is_constant or other.is_constant or operator is exp.NEQ:
        return facts
    if is_equality and subqueries.are_alike(one, other):
        return (*facts, Same((one, other)))
    if one.kind not in TIMES or other.kind not in TIMES:
        return facts
    earlier, later = (one, other) if operator in (exp.LT, exp.LTE) else (other, one)
    is_later_day = operator in (exp.LT, exp.GT) and later.kind is Kind.DATE
    return (*facts, Near((earlier, later), Move() if is_equality else shift(int(is_later_day), None)))
