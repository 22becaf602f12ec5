"""A filter on a set operation reaches both branches, at the column in the same position. A `*` hides the positions.

before:  select * from (select ts from other union all select * from trips) where ts > @start
after:   select * from (select ts from other union all select ts from trips) where ts > @start
"""

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.relations import Known, Relation, Value, origins_of
from dbt_idem.prune.rules.operators import opaque


def combined(operation: exp.SetOperation, left: Relation, right: Relation) -> Relation:
    by_name = operation.args.get("by_name") or (left.has_more and right.has_more)
    if not by_name and (left.has_more or right.has_more):
        right = right.map(lambda value: value.behind(causes.UNKNOWN_POSITION))
    elif not by_name:
        right = renamed(right, list(left.names))
    names = tuple(dict.fromkeys([*left.names, *right.names]))
    has_more = left.has_more or right.has_more
    return Relation(lambda name: _either(left[name], right[name]), names, has_more, left.scans + right.scans)


def renamed(relation: Relation, names: list[str]) -> Relation:
    """Names the columns by position, as `cte(a, b)` does."""
    if not names or (relation.has_more and not relation.scans):
        return relation
    if relation.has_more:
        return opaque(relation.scans)
    old_names = dict(zip([*map(str.lower, names), *relation.names[len(names) :]], relation.names, strict=False))
    return Relation(lambda name: relation[old_names[name]], tuple(old_names), False, relation.scans)


def _either(one: Value, other: Value) -> Value:
    kinds = {one.known, other.known}
    known = Known.BOUNDED if kinds == {Known.BOUNDED} else Known.NOTHING
    return Value(origins_of([one, other]), Known.TRANSFORMED if Known.TRANSFORMED in kinds else known)
