"""Reads the functions that take a time to another time, or to a count of days."""

from dataclasses import dataclass
from math import ceil, floor

from sqlglot import exp

from dbt_idem.analyser.days import GRAINS, WEEK, Move, Period, shift, shift_months, to_end_of, to_start_of
from dbt_idem.analyser.kinds import TIMES, Kind, kind_of

_ADDITIONS = (exp.DateAdd, exp.DatetimeAdd, exp.TimestampAdd, exp.TsOrDsAdd)
_SUBTRACTIONS = (exp.DateSub, exp.DatetimeSub, exp.TimestampSub)
_TRUNCATIONS = (exp.DateTrunc, exp.DatetimeTrunc, exp.TimestampTrunc)
_CONVERSIONS = {
    exp.Date: Kind.DATE,
    exp.TsOrDsToDate: Kind.DATE,
    exp.TsOrDsToDatetime: Kind.DATETIME,
    exp.Datetime: Kind.DATETIME,
    exp.TsOrDsToTimestamp: Kind.INSTANT,
    exp.TimeStrToTime: Kind.INSTANT,
    exp.Timestamp: Kind.INSTANT,
    exp.AtTimeZone: Kind.INSTANT,
    exp.FromTimeZone: Kind.INSTANT,
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PER_DAY = {"hour": 24, "minute": 1440, "second": 86_400, "millisecond": 86_400_000, "microsecond": 86_400_000_000}
_ANOTHER_ZONE = shift(-1, 1)

FUNCTIONS = (*_ADDITIONS, *_SUBTRACTIONS, *_TRUNCATIONS, *_CONVERSIONS, exp.DateBin, exp.LastDay, exp.AddMonths)


@dataclass(frozen=True)
class TimeFunction:
    argument: exp.Expr
    move: Move
    kind: Kind | None = None  # None if the result is of the argument's kind

    def kind_for(self, node: exp.Expr, argument: Kind) -> Kind:
        """An instant stays one unless it is converted, and AT TIME ZONE turns each kind into the other."""
        if isinstance(node, exp.AtTimeZone) and argument is Kind.INSTANT:
            return Kind.DATETIME
        is_converted = isinstance(node, (exp.Cast, exp.Extract, exp.LastDay, *_CONVERSIONS))
        return argument if self.kind is None or (argument is Kind.INSTANT and not is_converted) else self.kind


def time_function(node: exp.Expr) -> TimeFunction | None:
    if isinstance(node, exp.Cast):
        return _cast(node)
    if type(node) in _CONVERSIONS:
        return _conversion(node)
    if isinstance(node, exp.Extract) and node.name.lower() == "date":
        return TimeFunction(node.expression, Move(), Kind.DATE)
    if isinstance(node, _TRUNCATIONS) and not node.args.get("zone"):
        return _truncation(node.this, node.args["unit"])
    if isinstance(node, exp.DateBin) and _number(node.this) == 1 and len(list(node.iter_expressions())) == 2:
        return _truncation(node.expression, node.this.args.get("unit"))
    if isinstance(node, exp.LastDay) and (period := _period(node.args.get("unit") or exp.var("month"))):
        return TimeFunction(node.this, to_end_of(period), Kind.DATE)
    if isinstance(node, (*_ADDITIONS, *_SUBTRACTIONS, exp.Add, exp.Sub)):
        return _addition(node)
    return None


def counted_time(node: exp.Expr) -> exp.Expr | None:
    """The time whose days an expression counts from a fixed date, as for a window's RANGE."""
    if isinstance(node, exp.UnixDate):
        return node.this  # type: ignore[no-any-return]
    is_count = isinstance(node, exp.DateDiff | exp.DatetimeDiff) and _unit(node.args.get("unit")) == "day"
    if is_count and not node.expression.find(exp.Column, exp.Query, exp.Anonymous):
        return node.this  # type: ignore[no-any-return]
    return None


def displacement(amount: exp.Expr, sign: int, unit: exp.Expr | None = None) -> tuple[Move, Kind | None] | None:
    """The move made by adding so much, which is an interval or else a number of units, days by default."""
    intervals = list(amount.find_all(exp.Interval))
    if len(intervals) > 1 or (number := _number(amount)) is None:
        return None
    number, name = sign * number, _unit(intervals[0].args.get("unit") if intervals else unit)
    if name in _PER_DAY:
        # The day on which the clocks change is an hour short or long.
        days = [number / _PER_DAY[name] * stretch for stretch in (24 / 25, 24 / 23)]
        return shift(floor(min(days)), ceil(max(days))), Kind.DATETIME
    if name in ("day", "week"):
        days_later = number * (7 if name == "week" else 1)
        return (shift(days_later, days_later), None) if abs(days_later) < 20_000 else None
    months = number * GRAINS[name].months if name in GRAINS else None
    return (shift_months(months), None) if months is not None and abs(months) < 500 else None


def _cast(node: exp.Cast) -> TimeFunction | None:
    kind = kind_of(node.to)
    if kind not in TIMES or node.args.get("format"):
        return None
    # With fewer digits, the last instant of a day is rounded up to the next.
    rounds = node.to.expressions or node.to.is_type("timestamp_s", "timestamp_ms", exp.DType.TIMESTAMP_S)
    return TimeFunction(node.this, shift(0, 1) if rounds else Move(), kind)


def _conversion(node: exp.Expr) -> TimeFunction | None:
    others = [each for each in node.iter_expressions() if each.arg_key != "this"]
    if not node.this or any(each.arg_key != "zone" and not each.is_string for each in others):
        return None
    if node.args.get("format") or any(each.find(exp.Column) for each in others):
        return None
    return TimeFunction(node.this, _ANOTHER_ZONE if others else Move(), _CONVERSIONS[type(node)])


def _truncation(time: exp.Expr, unit: exp.Expr | None) -> TimeFunction | None:
    if unit is None:
        return None
    if period := _period(unit):
        return TimeFunction(time, to_start_of(period), Kind.DATE)
    kind = Kind.DATE if _unit(unit) == "day" else Kind.DATETIME if _unit(unit) in _PER_DAY else None
    return TimeFunction(time, Move(), kind) if kind else None


def _addition(node: exp.Expr) -> TimeFunction | None:
    time, amount = node.this, node.expression
    if isinstance(node, exp.Add) and _number(time) is not None:
        time, amount = amount, time
    sign = -1 if isinstance(node, (*_SUBTRACTIONS, exp.Sub)) else 1
    found = displacement(amount, sign, node.args.get("unit"))
    return TimeFunction(time, *found) if found else None


def _period(unit: exp.Expr) -> Period | None:
    if isinstance(unit, exp.WeekStart):
        return Period(first_weekday=_WEEKDAYS.index(unit.name.lower())) if unit.name.lower() in _WEEKDAYS else None
    return WEEK if _unit(unit) == "isoweek" else GRAINS.get(_unit(unit))


def _unit(unit: exp.Expr | None) -> str:
    if unit is None:
        return "day"
    return unit.name.lower().removesuffix("s") if isinstance(unit, exp.Var | exp.Literal) else ""


def _number(node: exp.Expr) -> int | None:
    """The value of a constant whole number, or the count in an interval, however dbt's macros spell it."""
    node = node.unnest()
    if isinstance(node, exp.Literal):
        return int(node.name) if node.name.removeprefix("-").isdecimal() else None
    if isinstance(node, exp.Interval):
        return _number(node.this) if node.args.get("unit") else None
    if isinstance(node, exp.Cast) and kind_of(node.to) is Kind.INTEGER:
        return _number(node.this)
    if isinstance(node, exp.Neg | exp.Mul):
        one, other = _number(node.this), _number(node.expression) if isinstance(node, exp.Mul) else -1
        return None if one is None or other is None else one * other
    return None
