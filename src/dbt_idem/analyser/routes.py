"""Chooses the result columns by which a change is confined: as few as confine it well, with as few lookups."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from sqlglot import exp

from dbt_idem.analyser import causes
from dbt_idem.analyser.cases import Search
from dbt_idem.analyser.causes import Cause
from dbt_idem.analyser.days import Reach
from dbt_idem.analyser.facts import Change, Row, Term, with_inputs
from dbt_idem.analyser.kinds import TIMES, Kind
from dbt_idem.analyser.knowledge import Knowledge, Value
from dbt_idem.analyser.question import Hint, Model

KEY_NAME = re.compile(r"(^|_)(id|uuid|guid|sku|sk|pk|code|no|number)$|key$")
_MOST_COLUMNS = 3


class Grade(IntEnum):
    """How few rows are likely to share a value. The analyser sees no data, so it goes by keys, joins and names."""

    UNIQUE = 0
    KEY = 1
    TIME = 2
    DAYS = 3  # within a reach of the value
    ATTRIBUTE = 4
    FLAG = 5
    NO_MATCH = 6  # the NULL of an outer join


@dataclass(frozen=True)
class Match:
    name: str
    value: Value
    grade: Grade
    reach: tuple[int | None, ...] | None = None


@dataclass(frozen=True)
class Route:
    known: Knowledge
    matches: list[Match]

    @property
    def rows(self) -> list[Row]:
        """The changed row, and then those that are looked up."""
        needed = {self.known.changed}.union(*(match.value.rows for match in self.matches))
        return [row for row in self.known.lookups if row in needed]


@dataclass
class Router:
    outputs: dict[str, Term]
    model: Model
    proven_hints: list[Hint]
    search: Search

    def routes(self, change: Change) -> list[Route] | None:
        """One for each case of the change, or None if it may alter any row."""
        known = self.search.knowledge(change)
        # What is known in every case without the changed row is true of too many rows to confine anything.
        given = {name for name, term in self.outputs.items() if known.equal(term)}

        def route(case: Knowledge) -> Route | None:
            matches = [each for each in self._matches(case) if each.value.rows or each.name not in given]
            return Route(case, self._chosen(matches, case.changed.table.about.id)) if matches else None

        if not (known.is_impossible or route(known) or self._may_be_tied(change)):
            return None
        routes = self.search.cases(known, route)
        return None if routes and all(each.matches[0].grade is Grade.NO_MATCH for each in routes) else routes

    def obstacle(self, change: Change) -> Cause:
        """Why a change has no route. Of the steps that lose every value, the outermost is surely to blame."""
        if total := [cause for cause in change.causes if cause.is_total]:
            return total[-1]
        known = self.search.knowledge(change)
        if any((value := known.equal(term)) and value.rows for term in self.outputs.values()):
            return causes.UNMATCHABLE
        for term in with_inputs(self.outputs.values()):
            is_scalar = isinstance(term.node, exp.Func | exp.Bracket | exp.Binary) and not term.node.find(exp.AggFunc)
            if is_scalar and term.template is None and term.inputs and all(map(known.value, term.inputs)):
                return causes.NOT_REPEATED.at(term.node)
        return change.causes[-1] if change.causes else causes.UNTIED

    def _may_be_tied(self, change: Change) -> bool:
        best = self.search.at_best(change)
        is_known = (best.equal(term) for term in self.outputs.values() if not term.is_constant)
        return any(is_known) or any(self._matches(best))

    def _matches(self, known: Knowledge) -> Iterator[Match]:
        starts = [(value, known.reaches(term)) for term in known.timed if (value := known.equal(term)) and value.rows]
        for name, term in self.outputs.items():
            value = known.equal(term) if term.kind not in (Kind.OTHER, Kind.NULL) else None
            if value and (value.rows or any(part.is_null for part in value.parts())):
                yield Match(name, value, self._grade(name, term, value, known))
            if term.kind in TIMES and not (value and len(value.rows) < 2):
                reaches = ((start, each.get(known.classes.of(term))) for start, each in starts)
                near = [Match(name, start, Grade.DAYS, days) for start, reach in reaches if (days := _days(reach))]
                yield from sorted(near, key=_breadth)[:1]

    def _grade(self, name: str, term: Term, value: Value, known: Knowledge) -> Grade:
        if not value.rows:
            return Grade.NO_MATCH
        members = known.classes.of(term)
        columns = [
            (row, column)
            for row in known.lookups
            for column, each in zip(row.names, row.terms, strict=True)
            if known.classes.of(each) is members
        ]
        if self.model.key == [name] or any(row in value.rows and _is_unique(row, column) for row, column in columns):
            return Grade.UNIQUE
        if term.kind in TIMES or term.kind is Kind.BOOLEAN:
            return Grade.TIME if term.kind in TIMES else Grade.FLAG
        is_joined = any(known.classes.of(own.term) is members for ties in known.lookups.values() for _, own in ties)
        is_named = any(KEY_NAME.search(each.lower()) for each in (name, *(column for _, column in columns)))
        return Grade.KEY if is_joined or is_named or name in self.model.key else Grade.ATTRIBUTE

    def _chosen(self, matches: list[Match], parent: str) -> list[Match]:
        matches = sorted(matches, key=lambda each: (max(each.grade, Grade.TIME), len(each.value.rows), each.grade))
        direct = {each.name: each for each in reversed(matches) if len(each.value.rows) == 1}
        for names in ([own.lower() for own in hint.by.values()] for hint in self.proven_hints if hint.parent == parent):
            if names and direct.keys() >= {*names}:
                return self._with_layout([direct[name] for name in names], direct)
        best = matches[0]
        free = {each.name: each for each in reversed(matches) if each.value.rows <= best.value.rows}
        ranked = sorted((each for each in matches if free.get(each.name) is each), key=lambda each: each.grade)
        if self.model.key and all(name in free and free[name].grade < Grade.DAYS for name in self.model.key):
            return self._with_layout([free[name] for name in self.model.key], free)
        if best.grade in (Grade.UNIQUE, Grade.NO_MATCH):
            return self._with_layout([best], free)
        worst = Grade.TIME if best.grade < Grade.TIME else max(best.grade, Grade.ATTRIBUTE)
        return self._with_layout([each for each in ranked if each.grade <= worst][:_MOST_COLUMNS], free)

    def _with_layout(self, chosen: list[Match], free: dict[str, Match]) -> list[Match]:
        """A filter on these lets the engine skip partitions and blocks."""
        names = dict.fromkeys(name for name in self.model.layout if all(each.name != name for each in chosen))
        return [*chosen, *(free[name] for name in names if name in free)]


def _is_unique(row: Row, column: str) -> bool:
    """Where no key is declared, a first column that is named like one is taken for it."""
    key = row.table.about.key
    return (
        key == [column.lower()]
        if key
        else column == next(iter(row.table.columns or ())) and bool(KEY_NAME.search(column.lower()))
    )


def _days(reach: Reach | None) -> tuple[int | None, ...] | None:
    """The macros take a NULL to reach every day where one end is open, and only other NULLs where none is."""
    days = tuple(reach.in_days()) if reach else (None, None)
    return days if days.count(None) == 1 or (reach and None not in days and not reach.from_null) else None


def _breadth(match: Match) -> tuple[int, int, int]:
    days = match.reach or ()
    return days.count(None), len(match.value.rows), sum(filter(None, days))
