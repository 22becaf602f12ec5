"""Each ordinary load's look back in time, and how late the changes were that it found.

Lateness is counted as `lookback_days` is: in days before the mark of the load that could first have seen the change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from dbt_idem.loads.days import DAY, period_end, period_start
from dbt_idem.loads.log import Entry

# Older evidence of a short lookback lapses, so that one incident does not count against the setting for good.
RECENT_DAYS = 14
_DAYS_AT_THE_EDGE = 3


@dataclass(frozen=True, slots=True)
class Look:
    version: int
    mark: date
    edge: date
    lookback_days: int
    usual_edge: date  # where the window would have started with no var to widen it
    overlap_days: int
    oldest_change: date | None
    # A change on a day that earlier loads had stopped reading may have waited there. Otherwise the two are equal.
    late_at_least: int = 0
    late_at_most: int = 0

    @property
    def reach(self) -> int:
        """How many days late a change can be, and still be read with no var."""
        return max(self.lookback_days, self.overlap_days)


def looks_of(entries: Sequence[Entry], grain: str, overlap_days: int = 0) -> list[Look]:
    """Those since the table was last built. A watermark's overlap can reach into the day before its mark."""
    looks: list[Look] = []
    for before, entry in zip([None, *entries], entries, strict=False):
        facts = entry.state.get("lateness")
        if entry.action in ("build", "restore"):
            looks.clear()
        elif entry.action == "load" and facts and facts["mark_day"] and facts["from_day"]:
            mark, edge = date.fromisoformat(facts["mark_day"]), date.fromisoformat(facts["from_day"])
            oldest = date.fromisoformat(facts["oldest_change"]) if facts["oldest_change"] else None
            if oldest and before and _is_due_to_an_edit(oldest, entry, before, looks):
                oldest = None
            days, bounds = facts["lookback_days"], _bounds(oldest, mark, looks, grain) if oldest else (0, 0)
            usual_edge = period_start(days_before(mark, max(days, overlap_days)), grain)
            looks.append(Look(entry.version, mark, edge, days, usual_edge, overlap_days, oldest, *bounds))
    return looks


def days_before(day: date, days: int) -> date:
    return day - min(days, day.toordinal() - 1) * DAY


def edge_trend(looks: Sequence[Look], days: int, until: date) -> date | None:
    """The mark since which changes have kept coming just `days` late, unless a wider run has looked beyond them."""
    first = days_before(until, RECENT_DAYS)
    at_the_edge = {look.mark for look in looks if first <= look.mark <= until and 0 < days == look.late_at_least}
    if len(at_the_edge) < _DAYS_AT_THE_EDGE:
        return None
    since = min(look.mark for look in looks if look.late_at_least >= days)
    wider = (look for look in looks if look.lookback_days > days or look.edge < look.usual_edge)
    return None if any(look.mark >= first and look.mark > since for look in wider) else since


def _is_due_to_an_edit(day: date, entry: Entry, before: Entry, earlier: Sequence[Look]) -> bool:
    """A day changes when new logic first reads it. That says nothing about late data."""
    if before.state.get("logic") not in (None, entry.state.get("logic")):
        return True
    return bool(before.state.get("has_older_logic") and earlier and day < earlier[-1].edge)


def _bounds(day: date, mark: date, earlier: Sequence[Look], grain: str) -> tuple[int, int]:
    """The change came after the last load that read its day, so the load after that one could first have seen it."""
    first_chance = mark
    for look in reversed(earlier):
        if look.edge <= day:
            break
        first_chance = min(first_chance, look.mark)
    end = period_end(day, grain)
    return max((first_chance - end).days, 0), max((mark - end).days, 0)
