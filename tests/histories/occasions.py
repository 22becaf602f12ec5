"""When and how dbt is called. A batch of histories draws on a few occasions, and so shares its invocations."""

from dataclasses import dataclass
from datetime import datetime

from support.literals import at, day

TENANTS = ["a", "b", None]
LISTS = [["a"], ["b"], [None], ["a", "b"], ["a", "b"], ["b", None], ["b", "a", None], []]  # [] stands for every tenant
TENANT_VARS = [f"tenant_{number}" for number in range(3)]
LIST_VARS = [f"tenants_{number}" for number in range(6)]
UNUSUAL = ["backfill", "old interval", "new interval", "backfill", "repair", "allow deletes"]
REPAIR_DAYS = 7


@dataclass(frozen=True)
class Occasion:
    now: datetime
    own_vars: dict
    kind: str = "ordinary"
    start: datetime | None = None
    end: datetime | None = None
    allows_deletes: bool = False

    def vars(self):
        given = self.own_vars | {"idem_now": f"{self.now}+00:00"}
        if self.kind == "backfill":
            given |= {"idem_start": str(self.start.date()), "idem_end": str(self.end.date())}
        if self.kind == "repair":
            given["lookback_days"] = REPAIR_DAYS
        return given | ({"idem_allow_deletes": True} if self.allows_deletes else {})

    def flags(self):
        if self.kind != "interval":
            return ()
        return "--event-time-start", str(self.start.date()), "--event-time-end", str(self.end.date())


def occasion(rng, kind, today, own_vars):
    now = at(today, 23)
    if kind in ("ordinary", "repair"):
        return Occasion(now, own_vars, kind)
    if kind == "allow deletes":
        return Occasion(now, own_vars, allows_deletes=True)
    end = today + 1 - rng.choice({"new interval": [0, 0, 1, 2], "old interval": [3, 5, 8]}.get(kind, [0, 2, 4, 6, 8]))
    return Occasion(now, own_vars, kind.split()[-1], at(end - rng.choice([1, 2, 4])), at(end))


def schedule(rng, length, width):
    """For each turn, the `width` occasions that a history may choose from. The last turn settles all that is owed."""
    today, turns, unusual = 20, [], []
    for turn in range(length):
        today += rng.choice([0, 1, 1, 2, 6])
        own_vars = {"label": f"run {turn}", "since": str(day(turn - 50))}
        own_vars |= {name: rng.choice(TENANTS[:2]) for name in TENANT_VARS}
        own_vars |= {name: rng.choice(LISTS) for name in LIST_VARS}
        kinds = ["ordinary"] if width > 1 or turn % 2 == 0 or turn == length - 1 else []
        while len(kinds) < width and turn < length - 1:
            unusual = unusual or [*rng.sample(UNUSUAL[2:], 4), *rng.sample(UNUSUAL[:2], 2)]
            kinds.append(unusual.pop())
        turns.append([occasion(rng, kind, today, own_vars) for kind in kinds])
    return turns
