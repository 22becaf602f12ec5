"""Follows a column through a project's models, to find the other names that its values have."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from dbt_idem.analyser.lineage import Lineage, lineage
from dbt_idem.analyser.parsing import CannotAnalyse
from dbt_idem.analyser.reading import Table


@dataclass(frozen=True)
class Surveyed:
    """A model, seed, snapshot or source."""

    path: tuple[str, ...]  # its database, schema and name, in lower case
    columns: dict[str, str]  # the type of each, by its name in lower case. One that is not built has none
    sql: str | None = None
    is_python: bool = False


@dataclass
class Trace:
    handed_on: list[str] = field(default_factory=list)
    # Worked out from it, or holding other columns' values too. Deleting by such a column could take other people.
    made_from: list[str] = field(default_factory=list)
    # Those that it is copied from. They may feed other things too, so only the user can say that they are the person's.
    origins: list[str] = field(default_factory=list)
    doubt: str | None = None


def trace(
    tables: Mapping[str, Surveyed], column: str, also: Mapping[str, Iterable[str]], dialect: str
) -> dict[str, Trace]:
    """`tables` are by unique id, parents first."""
    column = column.lower()
    held: set[tuple[str | None, str]] = {(owner, column) for owner in [None, *tables]}
    held |= {(owner, name.lower()) for owner, names in also.items() for name in names}
    traces = {owner: Trace() for owner in tables}
    lineages = {owner: _lineage(table, tables, dialect, traces[owner]) for owner, table in tables.items()}
    for owner, outputs in lineages.items():
        for name, found in outputs.items():
            if found.sources & held and (owner, name) not in held:
                is_handed_on = found.is_copy and found.sources <= held | {(owner, name)}
                (traces[owner].handed_on if is_handed_on else traces[owner].made_from).append(name)
                held |= {(owner, name)} if is_handed_on else set()
    for owner, outputs in reversed(lineages.items()):
        copies = [found for name, found in outputs.items() if (owner, name) in held or name in traces[owner].origins]
        for parent, name in sorted(
            {each for found in copies if found.is_copy for each in found.sources} - held, key=str
        ):
            if parent and name not in traces[parent].origins:
                traces[parent].origins.append(name)
    return traces


def _lineage(table: Surveyed, tables: Mapping[str, Surveyed], dialect: str, noted: Trace) -> dict[str, Lineage]:
    def find(node: exp.Table) -> Table | None:
        parts = tuple(part.name.lower() for part in node.parts)
        # A source may be declared for a table that a model makes, and the model comes later.
        for owner, each in reversed(list(tables.items())):
            if each.columns and each.path[-len(parts) :] == parts:
                return Table(owner, each.columns, owner)
        return None

    try:
        if table.is_python:
            raise CannotAnalyse("it is written in Python")
        return lineage(table.sql, find, dialect) if table.sql else {}
    except CannotAnalyse as error:
        noted.doubt = str(error)
        return {}
