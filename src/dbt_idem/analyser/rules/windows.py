"""A window function carries a change to other rows: within its partition, and as far as its frame.

select account, day, sum(amount) over (partition by account order by day) as balance from payments

a change in payments:  account in (select account from changed), on the changed row's day or later
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_idem.analyser import causes
from dbt_idem.analyser.causes import Cause, NotFollowed
from dbt_idem.analyser.days import ANYWHERE, SAME_DAY, Move, Reach
from dbt_idem.analyser.facts import Change, Facts, Near, Relation, Same, Term, either
from dbt_idem.analyser.functions import called_function
from dbt_idem.analyser.kinds import TIMES
from dbt_idem.analyser.times import displacement

_LOOK_BACK = (exp.RowNumber, exp.Rank, exp.DenseRank)
_WHOLE_PARTITION = (exp.Ntile, exp.PercentRank, exp.CumeDist)

# How far a row's frame extends in one direction: not at all, by an amount, or without a known end.
_NOT_AT_ALL, _WITHOUT_END = exp.Literal.number(0), None
_Extent = exp.Expr | None


@dataclass(frozen=True)
class Spread:
    """The rows that a changed row can alter: those with its keys, whose time is within reach of its own."""

    keys: tuple[Term, ...] = ()
    time: Term | None = None
    reach: Reach = ANYWHERE


def spread_over(rows: Relation, spreads: dict[Spread, Cause], since: int) -> Relation:
    """The changed row is now another row than the one that differs, and the two share only what a spread says."""

    def carried(change: Change) -> Change:
        moved, other = change.in_another_row(since)
        same = {key: Same((other(key), key)) for spread in spreads for key in spread.keys}
        branches: list[Facts] = [
            tuple(same[key] for key in each.keys)
            + ((Near((other(each.time), each.time), Move(each.reach, ANYWHERE)),) if each.time else ())
            for each in spreads
        ]
        return moved.given(rows.facts + either(branches)).because(*spreads.values())

    return replace(rows, changes=tuple(map(carried, rows.changes))) if spreads else rows


def window_spreads(
    windows: list[exp.Window], select: exp.Select, term: Callable[[exp.Expr], Term]
) -> dict[Spread, Cause]:
    named = {each.name.lower(): each for each in select.args.get("windows") or []}
    spreads: dict[Spread, Cause] = {}
    # The list grows while it is walked, if a named window has a window in it.
    for window in windows:
        specs = [window]
        while base := specs[-1].alias.lower():
            if base not in named or len(specs) > len(named):
                raise NotFollowed(window)
            specs.append(named[base])
        partition, order, frame = (
            next((spec.args[part] for spec in specs if spec.args.get(part)), None)
            for part in ("partition_by", "order", "spec")
        )
        spread = Spread(tuple(each for each in map(term, partition or []) if not each.is_constant))
        sorted_by = [term(each.this) for each in order.expressions] if order else []
        time = next((each.inputs[0] if each.counts_days else each for each in sorted_by), None)
        if order and time and time.kind in TIMES:
            reach = _reach(*_extents(called_function(window), frame), order.expressions[0])
            spread = spread if reach is ANYWHERE else Spread(spread.keys, time, reach)
        spreads.setdefault(spread, (causes.WINDOW if spread.keys or spread.time else causes.WHOLE_WINDOW).at(window))
    return spreads


def _extents(function: exp.Expr, frame: exp.Expr | None) -> tuple[_Extent, _Extent]:
    """How far back, and how far ahead, a row looks."""
    back, ahead, both = (_WITHOUT_END, _NOT_AT_ALL), (_NOT_AT_ALL, _WITHOUT_END), (_WITHOUT_END, _WITHOUT_END)
    if isinstance(function, exp.Lag | exp.Lead):
        offset = function.args.get("offset")
        is_plain = not function.find(exp.Order) and (offset is None or (offset.is_int and offset.to_py() >= 0))
        return both if not is_plain else back if isinstance(function, exp.Lag) else ahead
    if isinstance(function, _LOOK_BACK):
        return both if function.find(exp.Order) else back
    # A function that sqlglot has no class for may pay no heed to its frame, as DuckDB's `fill` does not.
    if isinstance(function, _WHOLE_PARTITION) or not isinstance(function, exp.AggFunc):
        return both
    return (_extent(frame, "start", "preceding"), _extent(frame, "end", "following")) if frame else back


def _extent(frame: exp.Expr, edge: str, outward: str) -> _Extent:
    amount = frame.args.get(edge)
    if frame.text(f"{edge}_side").lower() != outward:
        return _NOT_AT_ALL if isinstance(amount, str | None) or not amount.find(exp.Neg) else _WITHOUT_END
    # A count of rows says nothing of how many days they span.
    return amount if isinstance(amount, exp.Expr) and frame.text("kind").lower() == "range" else _WITHOUT_END


def _reach(back: _Extent, ahead: _Extent, order: exp.Expr) -> Reach:
    """A change reaches the rows that look at it: those after it, by as much as they look back."""
    sign = -1 if order.args.get("desc") else 1
    after, before = _carried_by(back, sign), _carried_by(ahead, -sign)
    if after is None and before is None:
        return ANYWHERE
    earlier, later = (before, after) if sign > 0 else (after, before)
    reach = Reach(earlier.first if earlier else None, later.last if later else None)
    if after and before:
        return reach
    ends_at_null = (after is None) != bool(order.args.get("nulls_first"))
    return replace(reach, to_null=ends_at_null, from_null=not ends_at_null)


def _carried_by(extent: _Extent, sign: int) -> Reach | None:
    if extent is _NOT_AT_ALL:
        return SAME_DAY
    # A row at t looks as far as t - extent, so a change there is carried to the rows from which that move leads to it.
    found = displacement(extent, -sign) if extent else None
    return found[0].backward if found else None
