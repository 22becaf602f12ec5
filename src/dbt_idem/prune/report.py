"""Prints the reads, for people or as JSON."""

from rich.text import Text

from dbt_idem.console.errors import ExitCode
from dbt_idem.console.terminal import Terminal, counted
from dbt_idem.prune.reads import Read, Verdict


def report(reads: list[Read], findings_only: bool, terminal: Terminal) -> ExitCode:
    findings = [read for read in reads if read.is_finding]
    if terminal.only_json:
        terminal.json([_as_json(read) for read in (findings if findings_only else reads)])
    else:
        if reads and not findings_only:
            terminal.table(["Place", "Table", "Verdict", "Reason"], map(_row, reads))
        for read in findings:
            _print_finding(read, terminal)
        summary = f"{counted(len(reads), 'read')} of partitioned or clustered tables"
        terminal.line(f"\n{summary}, {counted(len(findings), 'finding')}.", "bold")
    return ExitCode.FINDINGS if findings else ExitCode.FINE


def _as_json(read: Read) -> dict[str, object]:
    return {
        "table": read.table,
        "verdict": read.verdict,
        "reason": read.reason,
        "rule": read.cause.name,
        "rewrite": read.rewrite,
        "finding": read.is_finding,
        "by_design": read.by_design,
        "model": read.model,
        "file": read.file,
        "line": read.line,
    }


def _row(read: Read) -> list[str | Text]:
    style = "red" if read.is_finding else "green" if read.verdict is Verdict.PRUNED else ""
    reason = f"by design: {read.by_design}" if read.by_design else read.reason
    return [f"{read.model or read.file}:{read.line}", read.table or "", Text(read.verdict, style), reason]


def _print_finding(read: Read, terminal: Terminal) -> None:
    terminal.line(f"\n{read.file}:{read.line}: {read.table or 'a statement'}: {read.reason}.", "red")
    if read.rewrite:
        terminal.line(f"  {read.rewrite}")
