"""Prints the results, for people or as JSON."""

from dataclasses import asdict

from rich.text import Text

from dbt_idem.console.errors import ExitCode
from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.verify.comparison import Difference, Row
from dbt_idem.verify.keys import DuplicateKeys
from dbt_idem.verify.repair import Repair
from dbt_idem.verify.trial import Result

_MOST_DAYS = 10
_MOST_COLUMNS = 8
_LONGEST_VALUE = 40


def report(results: list[Result], target: str, options: ProjectOptions, terminal: Terminal) -> ExitCode:
    if terminal.only_json:
        terminal.json([_as_json(result) for result in results])
    else:
        terminal.line(f"Checked a copy of {target}.\n")
        _print(results, options, terminal)
    unanswered = [result for result in results if result.is_unanswered]
    for result in unanswered:
        advice = " Allow more with --memory-limit." if "Out of Memory" in str(result.error) else ""
        terminal.warn(f"could not verify {result.model}. {result.error}{advice}")
    if unanswered:
        return ExitCode.COULD_NOT_RUN
    return ExitCode.FINDINGS if any(result.is_finding for result in results) else ExitCode.FINE


def _as_json(result: Result) -> dict[str, object]:
    def difference(found: Difference | None, other: str) -> dict[str, object] | None:
        fields = asdict(found).items() if found else ()
        return {name.replace("other", other): value for name, value in fields} or None

    return asdict(result) | {
        "finding": result.is_finding,
        "rerun": difference(result.rerun, "rerun"),
        "rebuild": difference(result.rebuild, "rebuild"),
    }


def _print(results: list[Result], options: ProjectOptions, terminal: Terminal) -> None:
    headers = ["Model", "Materialized", "Idempotent", "Matches rebuild", "Duplicate keys"]
    terminal.table(headers, map(_summary_row, results))
    findings = [result for result in results if result.is_finding]
    for result in findings:
        _print_finding(result, terminal)
        if result.repair:
            _print_repair(result.model, result.repair, options, terminal)
    if skipped := [result.model for result in results if result.matches_rebuild is None and not result.error]:
        terminal.line(f"\nNo days that can be rebuilt on their own, so only rerun: {', '.join(skipped)}.", "yellow")
    if missing := [result.model for result in results if not result.existed]:
        terminal.line(f"\nNot in the database, so no earlier loads were checked: {', '.join(missing)}.", "yellow")
    terminal.line(f"\n{_summary(results)}", "bold")


def _summary(results: list[Result]) -> str:
    models, findings = counted(len(results), "model"), sum(result.is_finding for result in results)
    failed = sum(result.is_unanswered for result in results)
    if not failed:
        return f"{models}, {findings} with findings."
    if failed == len(results) and not findings:
        return f"{models} failed to run. Nothing was verified."
    return f"{models}, {failed} failed to run, {findings} with findings."


def _summary_row(result: Result) -> list[str | Text]:
    answers = {True: Text("yes", "green"), False: Text("NO", "red"), None: Text("not known", "yellow")}
    duplicates = Text(f"{result.duplicate_keys.count:,}", "red") if result.duplicate_keys else ""
    matches = answers[result.matches_rebuild] + (f", since {result.since}" if result.since else "")
    return [result.model, result.materialized, answers[result.idempotent], matches, duplicates]


def _print_finding(result: Result, terminal: Terminal) -> None:
    if result.duplicate_keys:
        _print_duplicates(result.model, result.duplicate_keys, terminal)
    if result.rerun:
        terminal.line(f"\n{result.model}: a second run changes the rows.", "red")
        _print_difference(result.rerun, "second run", terminal)
    elif result.idempotent is False:
        terminal.line(f"\n{result.model}: {result.error}", "red")
    if result.rebuild:
        terminal.line(f"\n{result.model}: the loaded table differs from a rebuild.", "red")
        _print_difference(result.rebuild, "rebuild", terminal)


def _print_duplicates(model: str, duplicates: DuplicateKeys, terminal: Terminal) -> None:
    terminal.line(f"\n{model}: unique_key has {counted(duplicates.count, 'value')} in more than one row.", "red")
    names = list(duplicates.samples[0])
    terminal.table(names, (_cells(row, names) for row in duplicates.samples))


def _print_difference(difference: Difference, other: str, terminal: Terminal) -> None:
    loaded = counted(difference.only_loaded, "row")
    terminal.line(f"  {loaded} only in the loaded table, {difference.only_other:,} only in the {other}.")
    if difference.columns:
        terminal.line(f"  Columns: {', '.join(difference.columns)}")
    if difference.unshared_columns:
        terminal.line(f"  Columns that only one of the two has: {', '.join(difference.unshared_columns)}")
    if difference.days:
        terminal.line(f"  Days: {_some_days([day or 'NULL' for day in difference.days])}")
    if difference.samples:
        names = _shown_columns(list(difference.samples[0].row), difference.columns)
        rows = [
            ["loaded" if s.surplus > 0 else other, str(abs(s.surplus)), *_cells(s.row, names)]
            for s in difference.samples
        ]
        terminal.table(["Only in", "Times", *names], rows)


def _print_repair(model: str, repair: Repair, options: ProjectOptions, terminal: Terminal) -> None:
    if repair.vars:
        terminal.line(f"  To repair: {options.dbt_run(model, **repair.vars)}")
    if repair.expired_days:
        terminal.line(
            f"  The source has nothing as old as {_some_days(repair.expired_days)}. No repair is offered for that, "
            "as it would erase history; --full-refresh does erase it."
        )


def _shown_columns(names: list[str], differing: list[str]) -> list[str]:
    """The first few, which tend to identify a row, then those that differ."""
    shown = list(dict.fromkeys([*names[:2], *differing, *names]))
    return [name for name in shown if name in names][:_MOST_COLUMNS]


def _cells(row: Row, names: list[str]) -> list[str]:
    values = ["NULL" if (value := row[name]) is None else value for name in names]
    return [value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}..." for value in values]


def _some_days(days: list[str]) -> str:
    if len(days) <= _MOST_DAYS:
        return ", ".join(days)
    return f"{', '.join(days[: _MOST_DAYS - 1])}, ... {days[-1]} ({len(days):,} in all)"
