"""Which rows the manual promises that a run reads.

This does not work out idem's mark. It keeps a bound that no mark can pass, the greatest value that a run was shown, and
promises nothing before that but the documented overlap. A load may always read more.
"""

from datetime import timedelta

from histories.occasions import REPAIR_DAYS
from histories.setups import LOOKBACK


def midnight(time):
    return time.replace(hour=0, minute=0)


class Reach:
    def __init__(self):
        self.shown, self.shown_before = {}, {}  # by tenant: by its last load, and by the one before that

    def start(self, setup, tenant, occasion=None):
        """Where an ordinary run for this tenant starts at the latest, or None if it reads everything."""
        shown, days = self.shown.get(tenant), setup.lookback_days
        if shown is None or setup.reads_everything:
            return None
        if setup.filter == "own":
            return shown
        if not setup.is_timed:
            return shown if days == 0 else self.shown_before[tenant]
        if occasion and occasion.kind == "repair":
            return midnight(shown) - timedelta(days=REPAIR_DAYS)
        if days or setup.pattern == LOOKBACK:
            return midnight(shown) - timedelta(days=3 if days is None else days)
        return shown if days == 0 else shown - timedelta(hours=1)

    def allows(self, setup, tenant, w, occasion=None):
        """Whether a change at `w` is taken in by the run on this occasion, or else by the next ordinary one."""
        if w is None:
            return setup.filter != "own"
        start = self.start(setup, tenant, occasion)
        return start is None or w >= start or (is_bounded(setup, occasion) and occasion.start <= w < occasion.end)

    def covers(self, setup, occasion, w):
        """Whether this run must take in a change at `w` that was allowed."""
        if not is_bounded(setup, occasion):
            return True
        if w is None or w >= occasion.end:
            return False
        shown = [self.shown[tenant] for tenant in setup.part(occasion) if tenant in self.shown]
        catches_up = occasion.kind == "interval" and all(each < occasion.end for each in shown)
        return w >= occasion.start or (catches_up and not setup.reads_everything)

    def note(self, setup, occasion, values):
        """Takes in the values of `w` that a load was shown."""
        values = [w for w in values if w is not None and (not setup.is_timed or midnight(w) <= occasion.now)]
        if is_bounded(setup, occasion):
            # A backfill does not move the mark, though it does move the maximum that a model's own filter reads.
            moves = occasion.kind == "interval" or setup.filter == "own"
            values = [w for w in values if moves and (w < occasion.end or setup.filter == "own")]
        part = setup.part(occasion)
        before = [self.shown[tenant] for tenant in part if tenant in self.shown]
        for tenant in part if values or before else []:
            self.shown_before[tenant], self.shown[tenant] = max(before, default=None), max(values + before)


def is_bounded(setup, occasion):
    """Whether the run is for certain days. A model without a window of time loads as usual."""
    if not (occasion and occasion.end and setup.is_timed):
        return False
    return setup.has_window or (setup.filter == "own" and occasion.kind == "backfill")


def may_cover(setup, occasion, w):
    """Whether this run is free to take in a change at `w`."""
    # To find which of a key's rows is the newer, or all of a group, a backfill may read the later days too.
    is_unsure = not setup.version_by or setup.pattern == LOOKBACK or setup.replace_groups
    reads_on = (setup.key and is_unsure) or not setup.has_window
    if not is_bounded(setup, occasion) or w is None or (setup.pattern == LOOKBACK and setup.filter != "window"):
        return True
    return (w < occasion.end or reads_on) and (w >= occasion.start or occasion.kind == "interval" or reads_on)
