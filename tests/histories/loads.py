"""Random histories of a correct model: backfills and intervals, scopes, late rows, feeds, failures and followers.

The source changes only within the pattern's documented reach, so each run must leave what `replay` allows. A refusal is
allowed only for a cause in `ways_out`. It must leave the table intact and name the way out, which is then taken.
"""

import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from histories.choices import KINDS, random_setup
from histories.followers import COPY, EDITS_BY_HAND, OUTSIDE, OUTSIDE_WRITES, PARENT, followers
from histories.occasions import schedule
from histories.reach import Reach, is_bounded, may_cover
from histories.replay import Load, Mirror, Replay
from histories.setups import (
    COLUMNS,
    DELETE,
    HISTORY,
    LOOKBACK,
    RELOADS,
    SOFT_SYNC,
    TRUNCATE,
    WATERMARK,
    Event,
)
from histories.sources import Feed, State
from support.literals import comparable, multiset
from support.runner import Play
from support.scenario import BY_IDEM, Run, Scenario, Sql

KAFKA_TOMBSTONE = Event(*[None] * len(COLUMNS), copies=1)


class History(Play):
    def __init__(self, name, kind, engine):
        self.rng = rng = random.Random(name)
        self.setup, self.reach = random_setup(rng, *kind), Reach()
        is_state = self.setup.source == "state"
        self.source, self.expected = (State if is_state else Feed)(rng, self.reach), Mirror() if is_state else Replay()
        self.story, self.outcomes, self.first_sql = [], Counter(), self.setup.sql()
        self.parts, self.delivered = [], set()  # of each load so far, and of all runs
        # The keys of rows that a lookback kept, with a warning, as the source may have expired them.
        self.spared = set()
        self.outside = rng.choice(list(OUTSIDE)) if rng.random() < 0.12 else None
        super().__init__(Scenario(name, None, [Run([])], others=followers(rng, self.setup, self.outside)), engine)
        self.steps.clear()
        if self.outside:
            rows = " union all ".join(f"select {number} as id, {number} as a" for number in range(8))
            self.steps.append(Sql(f"create table {self.table('outside')} as {rows}"))

    def files(self):
        yield from super().files()
        if self.outside:
            yield tuple(text.replace("<>", self.name()) for text in OUTSIDE[self.outside][1:])

    def take_turn(self, occasions):
        rng, setup = self.rng, self.setup
        if self.failure:
            return
        occasion = rng.choice(occasions)
        fate = rng.choices(["load", "idle", "refresh", "fail"], [15, 2, 2, 1])[0] if self.parts else "load"
        # Without a scope, a full refresh rightly leaves one part alone in the table.
        self.is_refresh = fate == "refresh" and not occasion.end and (setup.has_scope or not setup.part_var)
        self.occasion, self.taken = occasion, []
        if fate != "idle":
            self.source.change(setup, occasion, self.expected.stored, will_fail=fate == "fail")
        self.deliver()
        if fate == "fail":
            self.plant_fault()
        self.plan_run()

    def deliver(self):
        self.events = self.source.deliver(self.setup.part(self.occasion))
        self.delivered |= set(self.events)
        self.planted, self.given = None, self.untidy(self.events)

    def untidy(self, events):
        """The events as a source gives them: shuffled, some twice, and with rows that count for nothing."""
        rng, setup = self.rng, self.setup
        rows = [line for event in events for line in setup.lines(event)]
        if setup.source == "state" and setup.version_by:
            rows += [event._replace(v=event.v - 1, a=0) for event in events if rng.random() < 0.1]
        if DELETE in setup.operations and not (setup.has_idle_vars or setup.w == "nan") and rng.random() < 0.2:
            rows.append(KAFKA_TOMBSTONE)
        return rng.sample(rows, len(rows))

    def plant_fault(self):
        """Spoils this run's result. The way out is to mend the source, as the next turn does."""
        setup, tenant = self.setup, self.setup.part(self.occasion)[0]
        values = [self.source.some_w(tenant) for _ in range(9)]
        if is_bounded(setup, self.occasion):
            values = [self.occasion.start]
        values = [w for w in values if w is not None and self.reach.allows(setup, tenant, w, self.occasion)]
        row = self.source.event(tenant, 999, values[0] if values else self.reach.shown.get(tenant))
        faults = [("planted failure", [*self.given, row._replace(a=-1)])]
        if setup.key and setup.source != "latest" and not setup.replace_groups:
            faults.append(("differ", [*self.given, row._replace(a=1), row._replace(a=2)]))
        if setup.pattern == WATERMARK and not setup.key and not is_bounded(setup, self.occasion):
            for key, rows in self.expected.stored.items():
                if rows and key[0] == tenant and key[2] and self.reach.allows(setup, tenant, key[2]):
                    edited = [each._replace(a=99) if each[:2] == key[:2] else each for each in self.given]
                    faults.append(("append-only", edited))
        self.planted, self.given = self.rng.choice(faults)

    def plan_run(self):
        setup, occasion = self.setup, self.occasion
        keeps_past = setup.pattern in (SOFT_SYNC, HISTORY) and not occasion.allows_deletes
        self.load = Load(
            setup,
            self.events,
            setup.part(occasion),
            occasion,
            partial(self.reach.covers, setup, occasion),
            partial(may_cover, setup, occasion),
            starts_afresh=self.is_refresh and not keeps_past,
        )
        model = self.models[""] = setup.model(occasion, self.is_refresh)
        only = ["", *(name for name in self.scenario.others if not self.parts or self.rng.random() < 0.7)]
        run = Run([setup.row(event) for event in self.given], vars=occasion.vars(), flags=occasion.flags(), only=only)
        self.steps.append(run)
        read = {name: value for name, value in run.vars.items() if "tenant" not in name or name == setup.part_var}
        self.story += [f"{model.config()}\n  {read} {' '.join(run.flags)}", *map(shown, sorted(run.rows, key=repr))]

    def verify(self, run, invocation, query, whole_reads):
        result = invocation.results.get(self.name())
        assert result, invocation.output()
        warnings = invocation.warnings(self.name())
        self.story += [f"  => {text}" for text in [result.message, *warnings]]
        self.outcomes["runs"] += 1
        if result.status != "success":
            if self.rows is not None:
                assert multiset(query(f"select * from {self.table()}")) == self.rows, "a refused load changed rows"
            return self.judge_refusal(result.message)
        assert not self.planted, f"no error of {self.planted!r}"
        assert not self.must_be_guarded(), "the guard let it through"
        self.judge_warnings(warnings)
        self.judge_rows(query)
        self.judge_count(result, query)
        self.judge_followers(run, invocation, query)
        self.write_by_hand(run, query)
        self.parts.append(self.asked_part())
        self.expected.note(self.load)
        self.source.note_load(self.load.part)
        self.reach.note(self.setup, self.occasion, [event.w for event in self.events])

    def judge_refusal(self, message):
        if self.planted and self.planted in message:
            self.outcomes["refused: planted"] += 1
            return
        assert re.search(BY_IDEM, message), "the error is not idem's"
        for cause, words, way_out in self.ways_out():
            if re.search(words, message, re.DOTALL):
                assert cause not in self.taken, f"the way out of {cause} does not work"
                self.taken.append(cause)
                self.outcomes[f"refused: {cause}"] += 1
                way_out()
                return self.plan_run()
        raise AssertionError("a correct model was refused, or the refusal names no way out")

    def ways_out(self):
        """Each cause for which this run may be refused, the words that name its way out, and how to take it."""
        setup, part = self.setup, self.load.part
        if not setup.has_scope and any(each != self.asked_part() for each in self.parts):
            yield "no scope", "scope", partial(self.edit, has_scope=True)
        if setup.shares_ids and setup.key == ("id",):
            ids = {event.id for event in self.delivered if event.tenant not in part}
            if ids & {event.id for event in self.events}:
                yield "another scope's key", "unique_key", partial(self.edit, key=("tenant", "id"))
        for column in ("v", "w"):
            values = {getattr(event, column) for event in [*self.delivered, *self.given]}
            if getattr(setup, column) == "digits" and len({len(str(each)) for each in values - {None}}) > 1:
                yield f"text in {column}", rf"\b{column}\b.*number.*--full-refresh", partial(self.cast, column)
        if DELETE in setup.operations and not setup.on_tie and self.source.has_tie(part):
            yield "a tie", "on_tie", partial(self.edit, on_tie=self.rng.choice(["delete", "keep"]))
        if any(map(self.deletes_no_key, self.events)):
            yield "a delete without a key", "NULL.*filter", self.drop_keyless_deletes
        if is_bounded(setup, self.occasion):
            later = [event for event in self.stored_events() if event.w and event.w >= self.occasion.end]
            if setup.key and not setup.version_by and {each[:2] for each in later} & {each[:2] for each in self.events}:
                version_by = ("w", "v") if setup.source == "latest" else ("v",)
                yield "newer rows", "version_by", partial(self.edit, version_by=version_by)
            if setup.filter == "own":
                yield "its own filter", r"idem\.window", partial(self.edit, filter="window", has_window=True)
        if self.is_refresh and self.models[""].settings["scope"]:
            if any("text in" in cause for cause in self.taken):
                yield "a new type in one scope", "--full-refresh.*no meta.scope", self.refresh_every_tenant
            if TRUNCATE in setup.operations:
                yield "a shared truncate", "truncate.*--full-refresh and no meta.scope", self.refresh_every_tenant
        if self.looks_expired():
            yield "the guard", "idem_allow_deletes", self.allow_deletes

    def asked_part(self):
        """None if the run names no tenant. idem cannot know that a list of them is complete."""
        return set(self.load.part) if self.occasion.own_vars.get(self.setup.part_var) else None

    def edit(self, **changes):
        self.setup = replace(self.setup, **changes)

    def allow_deletes(self):
        self.occasion = replace(self.occasion, allows_deletes=True)

    def cast(self, column):
        self.edit(**{column: "int"}, has_scope=bool(self.setup.part_var))
        self.occasion, self.is_refresh = replace(self.occasion, kind="ordinary", start=None, end=None), True

    def refresh_every_tenant(self):
        self.edit(forgot_scope=False)
        self.occasion = replace(self.occasion, own_vars=self.occasion.own_vars | {self.setup.part_var: []})
        self.deliver()

    def deletes_no_key(self, event):
        return event.op == DELETE and all(getattr(event, name) is None for name in self.setup.key)

    def drop_keyless_deletes(self):
        self.source.events = {key: each for key, each in self.source.events.items() if not self.deletes_no_key(each)}
        self.events, self.given = (list(filterfalse(self.deletes_no_key, rows)) for rows in (self.events, self.given))

    def stored_events(self):
        """The live rows of the tenants that this run stands for."""
        rows = [row for key, rows in self.expected.stored.items() if key[0] in self.load.part for row in rows]
        return [row.event for row in rows if not (self.setup.mirrors_source and row.added and row.added[1])]

    def looks_expired(self):
        """The stored rows that the source lacks, and that lie before every row that the run is sure to read."""
        setup, occasion = self.setup, self.occasion
        if not setup.mirrors_source or occasion.allows_deletes or self.is_refresh:
            return []
        rebuilt = self.expected.rebuilt(self.load)
        gone = [event for event in self.stored_events() if event[:3] not in [each[:3] for each in rebuilt]]
        if setup.pattern != LOOKBACK:
            return [] if rebuilt else gone
        read = [each.w for each in rebuilt if each.w and self.is_surely_read(each)]
        return [event for event in gone if not read or (event.w and event.w < min(read))]

    def is_surely_read(self, event):
        if self.occasion.kind == "backfill" or (self.occasion.end and event.w >= self.occasion.end):
            return self.load.covers(event.w)
        starts = [self.reach.start(self.setup, tenant, self.occasion) for tenant in self.load.part]
        return self.load.covers(event.w) and all(start is None or event.w >= start for start in starts)

    def must_be_guarded(self):
        if self.setup.pattern != LOOKBACK:
            return self.looks_expired()
        left = {event[:2] for event in self.events}
        gone = [event for event in self.looks_expired() if event[:2] not in left and self.load.covers(event.w)]
        return gone and self.occasion.kind == "backfill" and self.setup.filter == "window" and not self.setup.key

    def judge_warnings(self, warnings):
        for text in warnings:
            if "idem_allow_deletes" in text and self.setup.pattern == LOOKBACK and self.looks_expired():
                self.spared |= set(map(self.load.key, self.looks_expired()))
                self.outcomes["warned: rows kept"] += 1
            else:
                is_edited = "on_logic_change" in text and self.setup.sql() != self.first_sql
                assert is_edited, "a correct model drew a warning"

    def judge_rows(self, query):
        setup, load, stored = self.setup, self.load, self.expected.stored
        actual = defaultdict(list)
        for row in query(f"select {', '.join(setup.table_columns)} from {self.table()}"):
            actual[comparable(row[: 2 if setup.key else 3])].append(row)
        for key in sorted({*stored, *map(load.key, self.delivered)}, key=repr):
            place = setup.row(KAFKA_TOMBSTONE._replace(**dict(zip(COLUMNS, key, strict=False))))[: len(key)]
            held, old = multiset(actual.pop(comparable(place), [])), stored.get(key, [])
            outcomes = list(self.expected.outcomes(load, key)) if key[0] in load.part else [old]
            if key in self.spared and not any(load.key(event) == key for event in self.events):
                outcomes.append(old)
            matches = [rows for rows in outcomes if multiset(map(self.written, rows)) == held]
            assert matches, "\n".join(
                [f"{place} holds", *map(shown, held), "and should hold" if outcomes else "though the order is unknown"]
                + ["\n".join(map(shown, map(self.written, rows))) + "\nor" for rows in outcomes[:3]]
            ).removesuffix("\nor")
            stored[key] = matches[0]
        assert not actual, f"rows from nowhere: {dict(actual)}"

    def written(self, row):
        """A row as the table shows it. The spans of versions are in the version's form."""
        if self.setup.pattern == HISTORY and self.setup.version_by:
            return (*self.setup.row(row.event), *(self.setup.row(row.event._replace(v=v))[4] for v in row.added))
        return (*self.setup.row(row.event), *row.added)

    def judge_count(self, result, query):
        before, self.rows = self.rows, multiset(query(f"select * from {self.table()}"))
        if before == self.rows and self.setup.pattern not in RELOADS and not self.is_refresh:
            assert result.adapter_response["rows_affected"] == 0, "unchanged rows were written"

    def judge_followers(self, run, invocation, query):
        """However many loads a follower has missed, it must equal a rebuild."""
        for name in run.only[1:]:
            result, model = invocation.results[self.name(name)], self.models[name]
            self.story.append(f"  => {name}: {result.message}")
            assert result.status == "success" and not invocation.warnings(self.name(name)), invocation.output(
                self.name(name)
            )
            if not (self.occasion.end and model.pattern == LOOKBACK):
                rebuild = re.sub(r"{{ idem.window.*?}}", "true", model.sql.replace(PARENT, self.table()))
                rebuild = rebuild.replace(COPY, self.table("copy"))
                rebuild = rebuild.replace(OUTSIDE[self.outside][0], self.table("outside")) if self.outside else rebuild
                held, rebuilt = multiset(query(f"select * from {self.table(name)}")), multiset(query(rebuild))
                assert held == rebuilt, f"the follower {name} holds {held}, not {rebuilt}"

    def write_by_hand(self, run, query):
        edited = [name for name in run.only if name in EDITS_BY_HAND and self.rng.random() < 0.3]
        statements = [f"update {self.table(name)} {EDITS_BY_HAND[name]}" for name in edited]
        for write in self.rng.sample(OUTSIDE_WRITES, self.rng.randrange(3)) if self.outside else []:
            statements.append(write.format(outside=self.table("outside"), parent=self.table()))
            self.outcomes[f"written: a {self.outside}"] += 1
        for sql in statements:
            self.story.append(f"  by hand: {sql}")
            query(sql)

    def fail(self, reason):
        model = self.models[""]
        self.failure = "\n".join([f"{self.name()}: {reason}", model.columns, model.sql, *self.story])
        self.steps.clear()


def shown(row):
    return "    " + ", ".join(map(str, row))


def play_histories(runner, seed, batch, count, length=5, only=None):
    """Plays a batch, or `only` the histories with these numbers, and returns them."""
    numbers = range(count) if only is None else only
    plays = [History(f"load_{seed}_{batch}_{number}", KINDS[number % len(KINDS)], runner.engine) for number in numbers]
    for occasions in schedule(random.Random(f"{seed}/{batch}"), length, width=min(3, 1 + count // 40)):
        for play in plays:
            play.take_turn(occasions)
        runner.finish(plays)
    return plays
