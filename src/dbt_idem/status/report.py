"""Prints the statuses, for people or as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from rich.text import Text

from dbt_idem.console.errors import ExitCode
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.loads.log import Entry
from dbt_idem.status.assess import Status
from dbt_idem.status.figures import facts
from dbt_idem.status.lateness import Lateness
from dbt_idem.workspace.models import label


def report(statuses: Sequence[Status], target: str, terminal: Terminal) -> ExitCode:
    if terminal.only_json:
        terminal.json([_as_json(status) for status in statuses])
    else:
        _print(statuses, target, terminal)
    return ExitCode.FINDINGS if any(status.needs_attention for status in statuses) else ExitCode.FINE


def summary(statuses: Sequence[Status]) -> str:
    models = {status.model.node.unique_id for status in statuses}
    troubled = len({status.model.node.unique_id for status in statuses if status.needs_attention})
    return f"{counted(len(models), 'model')}, {troubled or 'none'} {'need' if troubled > 1 else 'needs'} attention."


def _as_json(status: Status) -> dict[str, object]:
    return {
        "model": label(status.model.node),
        "pattern": status.model.pattern,
        "scope": status.scope,
        "needs_attention": status.needs_attention,
        "findings": [asdict(finding) for finding in status.findings],
        "last_load": status.last and _load_as_json(status.last),
        "lateness": status.lateness and _lateness_as_json(status.lateness),
    }


def _lateness_as_json(late: Lateness) -> dict[str, object]:
    return asdict(late) | {"missed_from": late.missed_from and late.missed_from.isoformat()}


def _load_as_json(entry: Entry) -> dict[str, object]:
    names = ("version", "action", "window", "mark", "inserted", "updated", "deleted", "changed_days")
    return {name: getattr(entry, name) for name in names} | {
        "loaded_at": entry.loaded_at.isoformat(timespec="seconds"),
        "recomputed": entry.extent,
        "reason": entry.reason,
        "cost": entry.cost and asdict(entry.cost),
        "full_cost": entry.full_cost and asdict(entry.full_cost),
    }


def _print(statuses: Sequence[Status], target: str, terminal: Terminal) -> None:
    terminal.line(f"Loads of {target}.\n")
    figures = [facts(status) for status in statuses]
    columns = [name for name in figures[0] if any(each[name] for each in figures)]
    rows: list[list[str | Text]] = [
        [Text(status.title, "red" if status.needs_attention else ""), *(each[name] for name in columns)]
        for status, each in zip(statuses, figures, strict=True)
    ]
    terminal.table(["Model", *columns], rows)
    if reasons := [(status.title, status.last) for status in statuses if status.last and status.last.reason]:
        terminal.line("\nWhat the last load recomputed", "bold")
    for title, last in reasons:
        terminal.line(f"  {title}: {last.extent}: {last.reason}")
    for heading, needs_attention, style in (("Needs attention", True, "red"), ("Notes", False, "yellow")):
        found = [(s.title, each) for s in statuses for each in s.findings if each.needs_attention is needs_attention]
        if found:
            terminal.line(f"\n{heading}", f"bold {style}")
        for title, finding in found:
            terminal.line(f"  {title}: {finding.message}")
            if finding.command:
                terminal.line(f"    {finding.command}", "dim")
    terminal.line(f"\n{summary(statuses)}", "bold")
