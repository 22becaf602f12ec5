"""Random histories in which the model varies too, and is edited between runs.

The oracle knows nothing of marks or logs. The source changes only within the pattern's reach, so after each run the
table must equal a plain rebuild, plus the stored rows that the source has expired. A warning excuses only what it tells
of: older logic, or rows kept. A refusal must leave the table intact, and its way out must work. A correct model that
nobody has just edited draws neither.
"""

import random
import re
from collections import Counter, deque
from dataclasses import replace
from datetime import timedelta

from histories.drafts import BY_KEY, CUSTOMERS, LOOKBACK, WATERMARK, WHOLE_TABLE, edited, first_draft
from histories.orders import Orders
from support.literals import at, day, multiset, rows_as_sql, utc
from support.runner import Play
from support.scenario import BY_IDEM, Run, Scenario

FIRST_DAY = 20


def schedule(rng, length):
    """The day of each run. Histories that share a schedule share their dbt invocations."""
    days = [FIRST_DAY]
    while len(days) < length:
        days.append(days[-1] + rng.choice([0, 1, 1, 1, 2, 6]))
    return days


class History(Play):
    """Makes up each run once it has seen how the last one ended."""

    def __init__(self, name, days, engine):
        self.rng = rng = random.Random(name)
        self.orders = Orders(rng, FIRST_DAY - 8, expires=rng.random() < 0.35, runs_ahead=rng.random() < 0.3)
        self.draft = first_draft(rng, self.orders)
        self.days, self.story, self.outcomes = deque(days), [], Counter()
        self.loaded = None  # the draft of the last load that succeeded
        self.stored = {}  # what the table held after it, by tag
        self.reached = {}  # for each column, the greatest value that was not dated ahead when it was loaded
        self.has_older_logic = False
        super().__init__(Scenario(name, self.draft.model(), [Run([])], others=self.draft.parents()), engine)
        self.steps = deque([self.next_run(was_refused=False)])

    def next_run(self, was_refused):
        rng, orders = self.rng, self.orders
        self.today = self.days.popleft()
        self.draft = replace(self.draft, deletes_from=None, rebuilds=False)
        self.is_edited = bool(self.loaded) and not was_refused and rng.random() < 0.5
        if was_refused and self.loaded:
            self.draft = rng.choice([self.loaded, replace(self.draft, rebuilds=True)])
        elif self.is_edited:
            self.draft = edited(rng, self.draft, orders)
        elif self.loaded and not orders.expires and self.draft.filter != "own" and rng.random() < 0.08:
            self.draft = replace(self.draft, deletes_from=self.a_stored_value())

        lag = rng.choice([0] * 6 + [2]) if self.loaded and not was_refused else 0
        orders.advance(self.today - lag, self.today)
        before = dict(orders.orders)
        # What an edit's run changes must stay in reach if the edit is refused and taken back.
        if self.draft == self.loaded or not self.loaded:
            orders.change(self.is_in_reach)
            if self.draft.joins and self.sees_every_change() and rng.random() < 0.5:
                orders.resegment()

        model, is_events = self.draft.model(), self.draft.pattern == "cdc_apply" and not self.draft.follows_orders
        rows = [self.draft.row(order) for order in (orders.orders.values() if is_events else orders.live())]
        customers = [(id, day(1), segment) for id, segment in enumerate(orders.segments)]
        self.models[""] = model
        self.story.append(f"day {self.today}: {model.config()}\n  {model.columns}\n  {model.sql}")
        self.story += [f"  {before.get(id)} -> {new}" for id, new in orders.orders.items() if new != before.get(id)]
        return Run(rows, sources={"customers": customers}, vars={"idem_now": str(utc(self.today, 23))})

    def environment(self, run):
        yield from super().environment(run)
        yield f"CUSTOMERS_{self.name()}", rows_as_sql(CUSTOMERS, run.sources["customers"], self.engine.name)

    def a_stored_value(self):
        order = self.rng.choice([order for order in self.orders.live() if order.is_fixed])
        if self.draft.column == "seq":
            return f"'{order.seq}'" if dict(self.draft.types)["seq"] == "text" else order.seq
        return f"'{order.value_of(self.draft.column).date()}'"

    def sees_every_change(self):
        draft = self.draft
        is_unfiltered = draft.filter == "none" or (draft.filter == "window" and not draft.has_window)
        is_followed = draft.pattern == LOOKBACK and draft.joins == "followed"
        return is_followed or (draft.pattern in WHOLE_TABLE + BY_KEY and is_unfiltered)

    def is_in_reach(self, old, new):
        draft = self.draft
        if not self.loaded:
            return not new.is_deleted
        can_delete = draft.pattern in (*WHOLE_TABLE, LOOKBACK) or (
            draft.pattern == "cdc_apply" and not draft.follows_orders
        )
        if (old and draft.pattern == WATERMARK) or (new.is_deleted and not can_delete):
            return False
        if "<>_orders" in draft.follows or (draft.pattern != LOOKBACK and self.sees_every_change()):
            return True
        needs_old = old and (
            draft.pattern in WHOLE_TABLE or (draft.pattern == LOOKBACK and (new.is_deleted or not draft.key))
        )
        if needs_old and (draft.pattern, draft.filter, draft.column) == (LOOKBACK, "own", "u"):
            return False  # the stored row would lie before the whole result, and be kept with a warning
        return all(order.value_of(draft.column) >= self.start() for order in ([old, new] if needs_old else [new]))

    def start(self):
        mark, days_back = self.reached[self.draft.column], self.draft.days_back
        return mark if days_back is None else mark.replace(hour=0, minute=0, second=0) - timedelta(days=days_back)

    def verify(self, run, invocation, query, whole_reads):
        result = invocation.results.get(self.name())
        assert result, invocation.output()
        warnings = [text.removeprefix(self.name()) for text in invocation.warnings(self.name())]
        self.story.append("\n".join([f"  => {result.message}", *(f"  warned:{text}" for text in warnings)]))
        was_refused = result.status != "success"
        self.outcomes["refused" if was_refused else "warned" if warnings else "silent"] += 1
        if was_refused:
            self.judge_refusal(result.message, query)
        else:
            self.judge_warnings(warnings)
            self.judge_rows(query)
            self.note_load(query)
        if self.days:
            self.steps.append(self.next_run(was_refused))

    def judge_refusal(self, message, query):
        assert re.search(BY_IDEM, message), "the error is not idem's"
        keeps_flagged_rows = self.draft.rebuilds and "soft_delete_sync" in (self.draft.pattern, self.loaded.pattern)
        assert self.draft.is_mistaken or keeps_flagged_rows or self.is_edited, "a correct model was refused"
        if self.loaded and self.undoes_hooks():
            assert multiset(query(f"select * from {self.table()}")) == self.rows, "a refused load changed rows"

    def judge_warnings(self, warnings):
        draft = self.draft
        for text in warnings:
            if "on_logic_change" in text:
                assert self.loaded and draft.sql() != self.loaded.sql(), "a warning of logic that has not changed"
                self.has_older_logic = True
            elif "'by':" in text:
                assert draft.joins == "followed" or draft.column != "d", "a follower by day drew a warning"
            else:
                assert draft.is_mistaken or self.is_edited or self.meets_expired_rows(), (
                    "a correct model drew a warning"
                )

    def meets_expired_rows(self):
        if self.draft.pattern != LOOKBACK or not self.loaded:
            return False
        # Rows dated ahead may hold the mark back for a day or two, and a follower may have to take in everything.
        start = at(0) if self.draft.follows else self.start() - timedelta(days=2 * self.orders.runs_ahead)
        return any(at(number + 1) > start for tag, (number, *_) in self.stored.items() if tag in self.orders.expired)

    def judge_rows(self, query):
        draft = self.draft
        flag = "is_deleted" if draft.pattern == "soft_delete_sync" else "false"
        rows = query(f"select tag, {flag}, day_number, v, amount, segment from {self.table()}")
        doubled = [tag for tag, count in Counter(row[0] for row in rows).items() if count > 1]
        assert not doubled, f"rows are doubled: {doubled}"
        actual = {tag: tuple(values) for tag, is_flagged, *values in rows if not is_flagged}

        starts_over = draft.rebuilds or draft.pattern in WHOLE_TABLE
        self.has_older_logic &= not starts_over
        expired = {} if starts_over else {tag: row for tag, row in self.stored.items() if tag in self.orders.expired}
        rebuilt = {
            order.id: (order.day, order.v, order.v * draft.factor, self.orders.segments[order.customer])
            for order in self.orders.live()
        }
        expected = expired | rebuilt
        assert not expected.keys() - actual.keys(), f"rows are lost: {missing_from(actual, expected)}"
        assert not actual.keys() - expected.keys(), f"rows should have gone: {missing_from(expected, actual)}"
        for tag, row in actual.items():
            is_excused = self.has_older_logic and row == self.stored.get(tag) and row[:2] == expected[tag][:2]
            assert row == expected[tag] or is_excused, f"row {tag} is {row}, not {expected[tag]}"
        self.stored = actual

    def note_load(self, query):
        self.rows = multiset(query(f"select * from {self.table()}"))
        # A row that is written again has arrived again, and by then its day may have come, though the source lags.
        is_rewritten = self.is_edited or self.draft.rebuilds or self.draft.deletes_from is not None
        passed = at((self.today if is_rewritten else self.orders.day) + 1)
        self.loaded = replace(self.draft, deletes_from=None, rebuilds=False)
        for column in ("d", "u", "seq"):
            values = [
                order.value_of(column)
                for order in self.orders.orders.values()
                if column == "seq" or order.value_of(column) < passed
            ]
            self.reached[column] = max(values + ([self.reached[column]] if column in self.reached else []))

    def fail(self, reason):
        self.failure = "\n".join([f"{self.name()}: {reason}", *self.story])
        self.steps.clear()


def missing_from(rows, others):
    return {tag: row for tag, row in others.items() if tag not in rows}


def edited_histories(seed, batch, count, engine, length=4):
    days = schedule(random.Random(f"{seed}/{batch}"), length)
    return [History(f"edited_{seed}_{batch}_{number}", days, engine) for number in range(count)]
