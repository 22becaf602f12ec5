"""Whether a model's lookback suits how late its changes come, and whether its table has them all."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum, auto

from dbt_idem.loads.days import DAY
from dbt_idem.loads.log import Entry
from dbt_idem.status.looks import RECENT_DAYS, Look, edge_trend, looks_of
from dbt_idem.status.missed import missed_days

_DAYS_TO_CALL_IT_LARGE = 10


class Verdict(StrEnum):
    FITS = auto()
    MISSED_CHANGES = auto()
    AT_THE_EDGE = auto()
    NEEDLESSLY_LARGE = auto()


@dataclass(frozen=True)
class Lateness:
    lookback_days: int
    verdict: Verdict  # on the setting
    suggested_lookback_days: int | None
    missed_from: date | None  # the first day of the table that may lack late changes
    repair_lookback_days: int | None  # for one run, to fetch those
    at_least_days: int
    at_most_days: int
    loads_by_days_late: dict[int, int]


def lateness(entries: Sequence[Entry], lookback_days: int, grain: str, overlap_days: int = 0) -> Lateness | None:
    """None unless the model has had an ordinary load with a time window."""
    looks = looks_of(entries, grain, overlap_days)
    if not looks:
        return None
    changes = [look for look in looks if look.oldest_change]
    verdict, suggested = _judge(looks, lookback_days)
    missed_from = min(missed_days(entries, looks), default=None)
    return Lateness(
        lookback_days,
        verdict,
        suggested,
        missed_from,
        repair_lookback_days=max((_next_mark(entries, looks) - missed_from).days, suggested or 0)
        if missed_from
        else None,
        at_least_days=max((look.late_at_least for look in changes), default=0),
        at_most_days=max((look.late_at_most for look in changes), default=0),
        loads_by_days_late=dict(sorted(Counter(look.late_at_most for look in changes).items())),
    )


def _next_mark(entries: Sequence[Entry], looks: Sequence[Look]) -> date:
    """The latest day that the next run can count back from. An instant is logged in UTC, so its day may be the next."""
    mark = entries[-1].mark or ""
    if not re.match(r"\d{4}-\d\d-\d\d", mark):
        return looks[-1].mark + DAY
    return date.fromisoformat(mark[:10]) + DAY * (len(mark) > len("2026-01-01"))


def _judge(looks: Sequence[Look], days: int) -> tuple[Verdict, int | None]:
    """A suggestion has one day to spare, so that a quiet edge can show that it is enough."""
    mark = looks[-1].mark
    recent = [look for look in looks if (mark - look.mark).days <= RECENT_DAYS]
    if missed := [look for look in recent if look.late_at_least > max(days, look.overlap_days)]:
        return Verdict.MISSED_CHANGES, max(look.late_at_most for look in missed) + 1
    if edge_trend(looks, days, mark):
        # Nothing shows how far beyond the edge they go, so this is a guess.
        return Verdict.AT_THE_EDGE, 2 * days + 1
    enough = max(look.late_at_least for look in looks) + 1
    watched = {look.mark for look in looks if look.lookback_days >= days}
    if len(watched) >= _DAYS_TO_CALL_IT_LARGE and days > 2 * enough + 1:
        return Verdict.NEEDLESSLY_LARGE, enough
    return Verdict.FITS, None
