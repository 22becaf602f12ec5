"""Which days of a table may lack late changes, whatever its lookback is now.

A load with too small a lookback leaves some days unread that late changes may have reached. They stay in doubt until a
load reads them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from dbt_idem.loads.days import DAY, parse_ranges
from dbt_idem.loads.log import Entry
from dbt_idem.status.looks import RECENT_DAYS, Look, days_before, edge_trend

# So many days with no change, before the oldest late one, show where the trouble began. A weekend is shorter.
_QUIET_DAYS = 3


@dataclass(frozen=True)
class Evidence:
    """That changes come up to `days_late` late, which a window that reaches `too_small` days back does not catch."""

    too_small: int
    days_late: int
    first_day: date  # of the rows that it may concern
    mark: date  # when it was seen

    def concerns(self, look: Look) -> bool:
        return look.reach == self.too_small and (look.mark - self.mark).days <= RECENT_DAYS


def missed_days(entries: Sequence[Entry], looks: Sequence[Look]) -> set[date]:
    evidence = [each for reach in {look.reach for look in looks} for each in _evidence(looks, reach)]
    by_version = {look.version: look for look in looks}
    missed: set[date] = set()
    for entry in entries if evidence else ():
        if look := by_version.get(entry.version):
            missed = {day for day in missed if day < look.edge}
            reached = [max(days_before(look.mark, e.days_late), e.first_day) for e in evidence if e.concerns(look)]
            first = min(reached, default=look.edge)
            missed.update(first + number * DAY for number in range((look.edge - first).days))
        elif entry.window == "everything":
            missed.clear()
        elif entry.action == "backfill" and re.fullmatch(r"[\d., -]+", entry.window):
            read = parse_ranges(entry.window)
            missed = {day for day in missed if not any(first <= day <= last for first, last in read)}
    return missed


def _evidence(looks: Sequence[Look], days: int) -> Iterator[Evidence]:
    short = [look for look in looks if look.reach == days]
    # Nothing shows how far beyond the edge changes go, until a wider run looks.
    guess = 2 * days + 1
    for look in looks:
        oldest = look.oldest_change
        is_of_short = look.reach == days or (oldest and look.version > short[0].version and oldest <= short[-1].edge)
        if oldest and look.late_at_least > days and is_of_short:
            began = any((oldest - later.edge).days >= _QUIET_DAYS for later in looks if later.version >= look.version)
            since_the_build = days_before(looks[0].mark, max(guess, look.late_at_least + 1))
            yield Evidence(days, look.late_at_most, oldest if began else since_the_build, look.mark)
    for mark in {look.mark for look in short if 0 < look.lookback_days == look.late_at_least}:
        if since := edge_trend(looks, days, mark):
            yield Evidence(days, guess, days_before(since, guess), mark)
