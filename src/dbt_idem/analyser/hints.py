"""Judges the entries of `follows`: proven, refuted, or unknown where the analyser lost track."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from dbt_idem.analyser.cases import Search
from dbt_idem.analyser.causes import Cause
from dbt_idem.analyser.days import GRAINS, Reach, shift, whole
from dbt_idem.analyser.facts import Change, Holds, Near, Same, Term, every_fact, with_inputs
from dbt_idem.analyser.functions import WINDOW_MARKER, is_aggregate
from dbt_idem.analyser.kinds import TIMES
from dbt_idem.analyser.knowledge import Classes, Knowledge
from dbt_idem.analyser.question import Hint, Parent, Question

PROVEN, REFUTED, UNKNOWN = "proven", "refuted", "unknown"
_MOVED = Cause("the day can move further than pad_days, onward and window_grain allow")
_COMPUTED = Cause("{sql} gives another value")
_UNRELATED = Cause("no equality leads from the one to the other")
_NOT_ALWAYS = Cause("they differ in some case, such as a row without a match in an outer join")
_UNCLEAR = Cause("the analyser cannot tell whether the query keeps the two equal", is_uncertain=True)
_BY_KEY = Cause("a row can replace one of another day that has its unique_key", is_uncertain=True)


@dataclass(frozen=True)
class Verdict:
    verdict: str
    why: str


@dataclass(frozen=True)
class _Claim:
    """A change alters only rows whose `own` column has the changed row's `upstream` value, or a day within `reach`."""

    upstream: str
    own: str
    reach: Reach


@dataclass
class Judge:
    question: Question
    outputs: dict[str, Term]
    changes: Sequence[Change]
    search: Search

    def verdict(self, hint: Hint) -> Verdict:
        """Entries for one parent are judged together, since each may cover one way in which it is read."""
        parent = next((each for each in self.question.parents.values() if each.id == hint.parent), None)
        if parent is None:
            return Verdict(UNKNOWN, "the query does not read it, except through another table")
        entries = [self._claims(each, parent) for each in self.question.hints if each.parent == parent.id]
        if not (claims := self._claims(hint, parent)):
            return Verdict(UNKNOWN, "it names no column")
        for claim in claims:
            if parent.columns and claim.upstream not in map(str.lower, parent.columns):
                return Verdict(REFUTED, f"{parent.name} has no column {claim.upstream}")
        flaws = [
            self._flaw(
                change,
                list(filter(None, entries)),
                claims,
                f"a change in {parent.name} can alter rows whose {{own}} does not match its {{upstream}}",
            )
            for change in self.changes
            if change.row.table.about is parent
        ]
        found = sorted(
            filter(None, flaws + list(map(self._cut_short, self._windowed))), key=lambda flaw: flaw.verdict != REFUTED
        )
        return found[0] if found else Verdict(PROVEN, f"a change in {parent.name} alters only those rows")

    def cut_short(self) -> str | None:
        """Why a day's rows need earlier days that `idem.window` leaves out, as a running total's do; or None."""
        flaws = (self._cut_short(change) for change in self._windowed if self._reaches_later_days(change))
        return next((flaw.why for flaw in flaws if flaw and flaw.verdict == REFUTED), None)

    @property
    def _windowed(self) -> list[Change]:
        return [change for change in self.changes if change.row.table.name == WINDOW_MARKER]

    def _reaches_later_days(self, change: Change) -> bool:
        """Where the query sets no bound, as with LAG, the author's pad_days is taken for one."""
        known, pad = self.search.knowledge(change), int(change.row.table.about.expressions[1].name)
        own = self.outputs.get(self.question.model.window_column or "")
        reach = known.reaches(change.row.terms[0]).get(known.classes.of(own)) if own else None
        if reach is None or reach.last is None:
            return reach is not None and reach.first is not None and not pad
        return not Reach(None, reach.last).is_within(Reach(None, self._reach("day", pad).last))

    def _claims(self, hint: Hint, parent: Parent) -> list[_Claim]:
        column, by = self.question.model.window_column, hint.by
        if hint.is_bare and column and parent.event_time:
            by = {parent.event_time: column}
        pads = [int(each.row.table.about.expressions[1].name) for each in self._windowed]
        reach = self._reach(parent.grain, max([hint.pad_days, *pads]))
        reach = replace(reach, last=None, to_null=True, from_null=True) if hint.onward else reach
        return [_Claim(upstream.lower(), own.lower(), reach) for upstream, own in by.items()]

    def _reach(self, upstream_grain: str, pad: int) -> Reach:
        widened = whole(GRAINS.get(upstream_grain)).then(shift(-pad, pad).forward)
        return widened.then(whole(GRAINS.get(self.question.model.grain)))

    def _cut_short(self, change: Change) -> Verdict | None:
        """The days in the window must come out the same although `idem.window` leaves out the days far from them."""
        model, (column, pad) = self.question.model, change.row.table.about.expressions
        if not (model.equals_query and model.window_column and change.row.terms[0].kind in TIMES):
            return None
        claims = [_Claim("day", model.window_column, self._reach("day", int(pad.name)))]
        name = column.name if isinstance(column, exp.Column) else "its column"
        return self._flaw(
            change, [claims], claims, f"idem.window on {name} leaves out rows that the days of {{own}} need"
        )

    def _flaw(self, change: Change, entries: list[list[_Claim]], claims: list[_Claim], text: str) -> Verdict | None:
        def holds(case: Knowledge) -> bool | None:
            return any(all(self._is_kept(claim, case) for claim in entry) for entry in entries) or None

        known = self.search.knowledge(change)
        is_possible = holds(known) or holds(self.search.at_best(change))
        if known.is_impossible or (is_possible and self.search.cases(known, holds) is not None):
            return None
        claim = next(each for each in claims if not self._is_kept(each, known))
        if claim.own not in self.outputs and not any(cause.is_uncertain for cause in change.causes):
            return (
                Verdict(REFUTED, f"the model has no column {claim.own}")
                if self.outputs
                else Verdict(UNKNOWN, "its columns are not known")
            )
        cause = self._cause(claim, change, known)
        text = text.replace("{own}", claim.own).replace("{upstream}", claim.upstream)
        return Verdict(UNKNOWN if cause.is_uncertain else REFUTED, f"{text}: {cause.worded(self.question.dialect)}")

    def _terms(self, claim: _Claim, known: Knowledge) -> tuple[Term | None, Term | None]:
        columns = dict(zip(map(str.lower, known.changed.names), known.changed.terms, strict=True))
        return columns.get(claim.upstream), self.outputs.get(claim.own)

    def _is_kept(self, claim: _Claim, known: Knowledge) -> bool:
        upstream, own = self._terms(claim, known)
        reach = known.reaches(upstream).get(known.classes.of(own)) if upstream and own else None
        return reach is not None and reach.is_within(claim.reach)

    def _cause(self, claim: _Claim, change: Change, known: Knowledge) -> Cause:
        upstream, own = self._terms(claim, known)
        if uncertain := [cause for cause in change.causes if cause.is_uncertain]:
            return uncertain[-1]
        fallback = change.causes[-1] if change.causes else _UNRELATED
        if upstream is None or own is None:
            return fallback
        if known.classes.of(own) in known.reaches(upstream):
            return change.causes[-1] if change.causes else _MOVED
        if self.search.effort <= 0 or self._is_unclear(change, upstream, own):
            return _UNCLEAR
        model = self.question.model
        keys = [known.equal(self.outputs[name]) if name in self.outputs else None for name in model.key]
        if model.window_column and keys and all(value and value.rows == {known.changed} for value in keys):
            return _BY_KEY
        if own.inputs and not change.causes:
            return _COMPUTED.at(own.node)
        return _NOT_ALWAYS if not change.causes and self._is_kept(claim, self.search.at_best(change)) else fallback

    def _is_unclear(self, change: Change, upstream: Term, own: Term) -> bool:
        """Whether the two are related by something that the analyser does not see through, such as a cast or a CASE."""
        facts = list(every_fact(change.facts))
        links = [fact.terms for fact in facts if isinstance(fact, Same | Near)]
        terms = with_inputs([own, *(term for fact in facts for term in fact.terms)])
        links += [(term, *term.inputs) for term in terms if term.move]
        before = Classes(links)
        tests = [fact.terms[0] for fact in facts if isinstance(fact, Holds) and not fact.is_understood]
        unclear = [*with_inputs(tests), *(term for term in terms if self._may_keep_value(term))]
        after = Classes([*links, *((term, *term.inputs) for term in unclear)])
        return after.of(upstream) is after.of(own) and before.of(upstream) is not before.of(own)

    def _may_keep_value(self, term: Term) -> bool:
        if term.template is not None:
            return isinstance(term.node, exp.Cast | exp.Case | exp.If) or (
                term.kind in TIMES and not isinstance(term.node, exp.Coalesce)
            )
        return not (isinstance(term.node, exp.Window) or (term.node and is_aggregate(term.node, self.question.dialect)))
