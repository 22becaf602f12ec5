"""What a table may hold after a run, key by key, in plain Python.

After an ordinary run there is one answer: a rebuild, or a replay of every event in the order of its version. A run for
certain days must give that answer for those days. Elsewhere a key is as it was, or has moved towards that answer.
"""

from collections import defaultdict, namedtuple
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC
from itertools import combinations

from histories.occasions import Occasion
from histories.setups import COLUMNS, DELETE, HISTORY, LOOKBACK, SOFT_SYNC, TRUNCATE, Setup

Row = namedtuple("Row", "event added", defaults=[()])  # `added` is the values of the columns that the pattern adds


@dataclass
class Load:
    setup: Setup
    events: list  # that the source shows
    part: list
    occasion: Occasion
    covers: Callable  # whether the run must take in a change at this `w`
    may_cover: Callable
    starts_afresh: bool

    def key(self, event):
        """A row without a key that moves is one row gone and another new."""
        return (event.tenant, event.id) + (() if self.setup.key else (event.w,))

    def rows(self, event):
        counts_lines = not self.setup.key or self.setup.replace_groups
        return [Row(line) for line in (self.setup.lines(event) if counts_lines else [event])]


class Mirror:
    """The table of a model that returns each row's state."""

    def __init__(self):
        self.stored = {}

    def outcomes(self, load, key):
        setup, old = load.setup, [] if load.starts_afresh else self.stored.get(key, [])
        event = next((event for event in load.events if load.key(event) == key), None)
        if setup.pattern == HISTORY:
            return [with_snapshot(old, event, load.occasion.now.replace(tzinfo=UTC), setup.ignored)]
        if setup.pattern == SOFT_SYNC:
            return [flagged(old, event, load.occasion.now.replace(tzinfo=UTC))]
        new = load.rows(event) if event else [] if setup.mirrors_source else old
        places = [each.w for each in [event, *(row.event for row in old[:1])] if each]
        if not places or load.covers(places[0]):
            return [new]
        may_clear = setup.pattern == LOOKBACK and old and load.may_cover(places[-1])
        must_clear = may_clear and places[-1] and load.occasion.start <= places[-1] < load.occasion.end
        return (
            [old] * (not must_clear) + [new] * any(map(load.may_cover, places)) + [[]] * bool(may_clear and old != new)
        )

    def rebuilt(self, load):
        return load.events

    def note(self, load):
        pass


def flagged(old, event, now):
    if event:
        return [Row(event, (False, None))]
    return [Row(row.event, (True, row.added[1] or now)) for row in old]


def with_snapshot(old, event, now, ignored):
    def compared(each):
        return each._replace(copies=None, **dict.fromkeys(ignored))

    closed, current = [row for row in old if row.added[1]], [row for row in old if not row.added[1]]
    if current and event and compared(current[0].event) == compared(event):
        return old
    closed += [Row(row.event, (row.added[0], now)) for row in current if row.added[0] < now]
    return closed + ([Row(event, (now, None))] if event else [])


class Replay:
    """The table of a model that returns events. It collects them and replays them all, so a load that depends on the
    order of arrival, or on the split into runs, cannot match it."""

    def __init__(self):
        self.stored, self.due, self.offered = {}, set(), set()

    def after(self, load):
        """The events that the table must have taken in by the end of this load, and those that it may have."""
        forgotten = {event for event in self.offered if load.starts_afresh and event.tenant in load.part}
        # A model that picks each key's latest event owes no earlier one.
        owed = self.rebuilt(load) if load.setup.source == "latest" else load.events
        due = {event for event in owed if load.covers(event.w)}
        offered = {event for event in load.events if load.may_cover(event.w) or event.op == TRUNCATE}
        return self.due - forgotten | due, self.offered - forgotten | offered | due

    def note(self, load):
        self.due, self.offered = self.after(load)

    def rebuilt(self, load):
        return list({load.key(event): event for event in in_order(load.setup, load.events)}.values())

    def outcomes(self, load, key):
        due, offered = (
            {event for event in events if event.tenant == key[0] and (event.id == key[1] or event.op == TRUNCATE)}
            for events in self.after(load)
        )
        optional = sorted(offered - due, key=repr)
        for count in range(len(optional) + 1):
            for chosen in combinations(optional, count):
                # With no `on_tie`, only rows that either choice would give are right.
                first, second = (
                    replayed(load, in_order(load.setup, [*due, *chosen], load.setup.on_tie or tie))
                    for tie in ("delete", "keep")
                )
                if first == second:
                    yield first
        newest = [event for event in self.rebuilt(load) if load.key(event) == key]
        if load.setup.pattern == LOOKBACK and newest and newest[0] not in due and load.setup.source == "latest":
            yield []  # the key has left the days that were loaded, for a day that has not been


def in_order(setup, events, on_tie="delete"):
    names = ("w", "v") if setup.source == "latest" else setup.version_by
    turn = defaultdict(lambda: 2, {TRUNCATE: 0, DELETE: 3 if on_tie == "delete" else 1})
    return sorted(events, key=lambda event: ([getattr(event, name) or 0 for name in names], turn[event.op]))


def replayed(load, events):
    """One key's rows after these events, in this order."""
    setup = load.setup
    if setup.pattern == HISTORY:
        spans = zip(events, [event.v for event in events[1:]] + [None], strict=False)
        return [Row(event, (event.v, end)) for event, end in spans if event.op != DELETE and event.v != end]
    kept = set(COLUMNS) - set(setup.version_by) if setup.keep_if_null is True else setup.keep_if_null
    last, is_deleted = None, False
    for event in events:
        if event.op != TRUNCATE:
            is_created = not last or (is_deleted and event.op != DELETE)
            unchanged = [] if is_created else [name for name in kept if getattr(event, name) is None]
            last = event._replace(**{name: getattr(last, name) for name in unchanged})
        is_deleted = event.op in (DELETE, TRUNCATE)
    if last and setup.soft_delete:
        return [Row(last, (is_deleted,))]
    return load.rows(last) if last and not is_deleted else []
