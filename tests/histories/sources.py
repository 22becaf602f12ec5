"""Sources that change at random, but only where the manual promises that a run will see it."""

from datetime import timedelta

from histories.reach import is_bounded, midnight
from histories.setups import DELETE, HISTORY, LOOKBACK, TRUNCATE, UPSERT, WATERMARK, Event
from support.literals import at, day

MINUTE = timedelta(minutes=1)


class Source:
    def __init__(self, rng, reach):
        self.rng, self.reach, self.counter = rng, reach, 6

    def change(self, setup, occasion, stored, will_fail):
        # A run that fails makes no use of a wider window, so its changes must wait in the ordinary one.
        self.setup, self.now, self.stored, self.occasion = setup, occasion.now, stored, None if will_fail else occasion
        for tenant in setup.part(occasion):
            for _ in range(self.rng.randint(1, 6) + 3 * (tenant not in self.reach.shown)):
                self.change_once(tenant)

    def allows(self, tenant, w):
        return self.reach.allows(self.setup, tenant, w, self.occasion)

    def some_w(self, tenant):
        """Often on the very edge of what is read: a row that commits as late as it may."""
        rng, setup = self.rng, self.setup
        start = self.reach.start(setup, tenant, self.occasion)
        if setup.source != "latest" and rng.random() < 0.06:
            return None
        if not setup.is_timed:
            start, shown = start or 3, self.reach.shown.get(tenant, 5)
            return rng.choice([start, rng.randint(start, max(start, shown)), shown + rng.randint(1, 4)])
        start = start or at(8)
        between = start + MINUTE * rng.randint(0, max(0, (self.now - start) // MINUTE))
        times = [start, start + MINUTE * rng.randrange(90), between, between, self.now - MINUTE * rng.randrange(3000)]
        if is_bounded(setup, self.occasion):
            times += [self.occasion.start, self.occasion.end - MINUTE, self.occasion.end - MINUTE, self.occasion.end]
        if setup.filter != "own" and rng.random() < 0.08:
            times = [self.now + timedelta(days=rng.choice([1, 3, 900]))]
        time = rng.choice(times)
        return midnight(time) if setup.w == "date" else time

    def some_id(self, tenant, count):
        if self.rng.random() < 0.05 and (tenant == "a" or self.setup.shares_ids):
            return None
        return self.rng.randint(1, count) + (0 if self.setup.shares_ids else 100 * self.setup.tenants.index(tenant))

    def event(self, tenant, id, w, v=None, op="u"):
        rng = self.rng
        self.counter += 1
        d = w and w.date() if self.setup.is_timed else rng.choice([None, day(8), day(9), day(40)])
        a, b = rng.choice([None, rng.randrange(9), rng.randrange(9)]), rng.choice([None, None, "", "x", "y"])
        return Event(tenant, id, w, d, v or self.counter, rng.randrange(2), a, b, op, rng.choice([1, 1, 1, 1, 2, 3]))

    def note_load(self, part):
        pass


class State(Source):
    """A table whose rows come, change, move, go and come back."""

    def __init__(self, rng, reach):
        super().__init__(rng, reach)
        self.rows, self.gone = {}, set()

    def change_once(self, tenant):
        rng, setup = self.rng, self.setup
        key = tenant, self.some_id(tenant, 30 if setup.pattern == WATERMARK else 8)
        old = None if key in self.gone else self.rows.get(key)
        if setup.mirrors_source and rng.random() < 0.015:
            self.gone |= {each for each in self.rows if each[0] == tenant and self.may_remove(each)}
        elif old and setup.pattern == WATERMARK:
            self.rows[key] = old._replace(copies=min(3, old.copies + self.allows(tenant, old.w)))
        elif old and rng.random() < 0.3:
            self.gone |= {key} if self.may_remove(key) else set()
        else:
            new = self.event(*key, old.w if old and rng.random() < 0.5 else self.some_w(tenant))
            if self.allows(tenant, new.w) and self.may_follow(key, old, new):
                self.rows[key] = new
                self.gone.discard(key)

    def may_remove(self, key):
        if self.setup.pattern != LOOKBACK:
            return True
        places = [self.rows[key], *(row.event for row in self.stored.get(key, []))]
        return self.setup.filter != "own" and all(self.allows(key[0], event.w) for event in places)

    def may_follow(self, key, old, new):
        if self.setup.pattern == UPSERT and self.setup.has_window and key in self.rows:
            earlier = [self.rows[key], *(row.event for row in self.stored.get(key, []))]
            return new.w is None or all(event.w is None or event.w <= new.w for event in earlier)  # a watermark grows
        return not old or old.w == new.w or self.setup.key or self.may_remove(key)

    def deliver(self, part):
        return [event for key, event in self.rows.items() if key not in self.gone and event.tenant in part]


class Feed(Source):
    """Events of a few keys, with crowded versions that arrive in any order."""

    def __init__(self, rng, reach):
        super().__init__(rng, reach)
        self.events, self.taken = {}, set()

    def change_once(self, tenant):
        rng, setup = self.rng, self.setup
        op = rng.choice(setup.operations)
        event = self.event(tenant, self.some_id(tenant, 4), self.some_w(tenant), rng.randint(6, 13), op)
        if setup.source == "latest":
            event = event._replace(v=self.counter)
        elif setup.pattern != HISTORY and TRUNCATE not in setup.operations and rng.random() < 0.06:
            event = event._replace(v=None)
        if op == TRUNCATE:
            # Every tenant gets it, so that it means the same in a run for one of them and in a run for all.
            if all(self.reach.allows(setup, each, event.w) for each in setup.tenants):
                for each in setup.tenants:
                    self.add(event._replace(tenant=each, id=None, copies=1))
        elif self.allows(tenant, event.w):
            self.add(event)

    def add(self, event):
        version = [getattr(event, name) for name in self.setup.version_by or ["v"]]
        self.events.setdefault((event.tenant, event.id, event.op, *version), event)

    def deliver(self, part):
        events = [event for event in self.events.values() if event.tenant in part]
        if self.setup.source != "queue":
            return events
        chosen = [event for event in events if event not in self.taken or self.rng.random() < 0.25]
        truncates = [event[1:] for event in chosen if event.op == TRUNCATE]
        return [event for event in events if event in chosen or event[1:] in truncates]

    def note_load(self, part):
        self.taken |= {event for event in self.events.values() if event.tenant in part}

    def has_tie(self, part):
        """Whether a delete and another event of one key share a version."""
        return any(
            tenant in part and op == DELETE and (tenant, id, "u", *version) in self.events
            for tenant, id, op, *version in self.events
        )
