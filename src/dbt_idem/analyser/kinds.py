"""Types, as far as they decide whether two values match."""

from collections.abc import Iterable
from enum import Enum, auto

from sqlglot import exp


class Kind(Enum):
    DATE = auto()  # or a time that is always midnight
    DATETIME = auto()
    INSTANT = auto()
    INTEGER = auto()
    DECIMAL = auto()
    TEXT = auto()
    LABEL = auto()  # a UUID or an enum
    BOOLEAN = auto()
    NULL = auto()
    OTHER = auto()  # floats, nested values and all that is not known: rows are never matched by these


TIMES = (Kind.DATE, Kind.DATETIME, Kind.INSTANT)
_WIDER = {
    frozenset({Kind.DATE, Kind.DATETIME}): Kind.DATETIME,
    frozenset({Kind.INTEGER, Kind.DECIMAL}): Kind.DECIMAL,
}
_TYPES = {
    Kind.DATE: {"date"},
    Kind.DATETIME: {"datetime", "timestamp", "timestampntz", "timestamp_s", "timestamp_ms", "timestamp_ns"},
    Kind.INSTANT: {"timestamptz", "timestampltz"},
    Kind.INTEGER: {each.name.lower() for each in exp.DataType.INTEGER_TYPES} - {"bit"},
    Kind.DECIMAL: {"decimal", "bigdecimal"},
    Kind.TEXT: {"text", "varchar"},
    Kind.LABEL: {"uuid", "enum"},
    Kind.BOOLEAN: {"boolean"},
}


def kind_of(data_type: exp.Expr) -> Kind:
    name = getattr(data_type.this, "name", "").lower()
    return next((kind for kind, names in _TYPES.items() if name in names), Kind.OTHER)


def common_kind(kinds: Iterable[Kind]) -> Kind:
    """The kind in which values of these kinds meet, or OTHER if a conversion could make different ones equal."""
    found = frozenset(kinds) - {Kind.NULL}
    return next(iter(found), Kind.NULL) if len(found) < 2 else _WIDER.get(found, Kind.OTHER)
