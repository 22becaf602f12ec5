"""A join's condition filters only a side whose rows the join can drop.

before:  select * from trips left join other on trips.k = other.k and trips.ts > @start
after:   select * from trips left join other on trips.k = other.k where trips.ts > @start
"""

from dataclasses import replace

from sqlglot import exp

from dbt_idem.prune import causes
from dbt_idem.prune.relations import Inputs, Known, Value, origins_of
from dbt_idem.prune.rules.filters import apply_filter


def apply_join(join: exp.Join, left: Inputs, both: Inputs) -> None:
    right = Inputs(sources={alias: source for alias, source in both.sources.items() if alias not in left.sources})
    keeps_left, keeps_right = join.side in ("LEFT", "FULL") or join.kind == "ANTI", join.side in ("RIGHT", "FULL")
    keys = [key.name.lower() for key in join.args.get("using") or []]
    pairs = {key: (left.column(key), right.column(key)) for key in keys}
    conditions = [_equality(*pair) for pair in pairs.values()]
    if on := join.args.get("on"):
        conditions.append((on, both))
    for condition, inputs in conditions:
        apply_filter(condition, inputs, left.scans, causes.PRESERVED_SIDE if keeps_left else None)
        apply_filter(condition, inputs, right.scans, causes.PRESERVED_SIDE if keeps_right else None)
    for alias in [*(left.sources if keeps_right else []), *(right.sources if keeps_left else [])]:
        both.sources[alias] = both.sources[alias].map(Value.null_extended)
    both.shared |= {key: _merged(*pair, join.side) for key, pair in pairs.items()}


def _equality(left: Value, right: Value) -> tuple[exp.Expr, Inputs]:
    """The condition that one column of USING stands for."""
    return exp.column("a").eq(exp.column("b")), Inputs(shared={"a": left, "b": right})


def _merged(left: Value, right: Value, side: str) -> Value:
    """The one column that USING makes of two."""
    if side in ("LEFT", "RIGHT"):
        return left if side == "LEFT" else right
    origins = origins_of([left, right])
    if side == "FULL":
        return Value(origins, Known.TRANSFORMED).behind(causes.TRANSFORMED)
    return replace(right if right.known is Known.BOUNDED else left, origins=origins)
