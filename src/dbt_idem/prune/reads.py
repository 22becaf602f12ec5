"""The verdict on one read of a table."""

from dataclasses import dataclass
from enum import StrEnum

from sqlglot import exp

from dbt_idem.analyser.reading import views_around
from dbt_idem.prune import causes
from dbt_idem.prune.layout import TABLE_SUFFIX, short_name
from dbt_idem.prune.relations import Evidence, Scan


class Verdict(StrEnum):
    """From best to worst."""

    PRUNED = "pruned"
    RUNTIME = "runtime"
    UNKNOWN = "unknown"
    FULL_SCAN = "full_scan"


@dataclass(frozen=True)
class Read:
    table: str | None
    verdict: Verdict
    cause: causes.Cause
    reason: str
    line: int
    rewrite: str | None = None
    file: str | None = None
    model: str | None = None
    by_design: str | None = None

    @property
    def is_finding(self) -> bool:
        return self.verdict in (Verdict.UNKNOWN, Verdict.FULL_SCAN) and not self.by_design


def unanalysed(table: str | None, problem: str, line: int) -> Read:
    cause = causes.Cause("cannot_analyse", "cannot analyse", uncertain=True)
    return Read(table, Verdict.UNKNOWN, cause, f"{cause.reason}: {problem}", line)


def reads_of(scans: list[Scan], first_line: int) -> list[Read]:
    """One read for each place in the text. A CTE that is used twice is billed twice, so its worst use counts."""
    places: dict[int, list[Read]] = {}
    for scan in sorted(scans, key=lambda scan: _position(scan, "start") or 0):
        places.setdefault(id(scan.table), []).append(_read(scan, _position(scan, "line") or first_line))
    return [max(uses, key=lambda read: list(Verdict).index(read.verdict)) for uses in places.values()]


def _position(scan: Scan, measure: str) -> int | None:
    """Of the name that stands in the text: the outermost view's, or else the table's own."""
    name = (*_views(scan), scan.table)[0]
    return next((int(node.meta[measure]) for node in name.walk() if measure in node.meta), None)


def _views(scan: Scan) -> list[exp.Table]:
    return [name for _, name in views_around(scan.table)]


def _read(scan: Scan, line: int) -> Read:
    verdict, evidence = _weigh(scan)
    reason, rewrite = _explain(evidence)
    if verdict is Verdict.RUNTIME and scan.layout.pruning_keys:
        why_not, rewrite = _explain(_obstacle(scan))
        reason += f"; no partition is ruled out in advance, as {why_not}"
    if views := [view.name for view in _views(scan)]:
        reason += f" (read through the view {' > '.join(views)})"
    return Read(short_name(scan.layout.name), verdict, evidence.cause, reason, line, rewrite)


def _weigh(scan: Scan) -> tuple[Verdict, Evidence]:
    layout, obstacle = scan.layout, _obstacle(scan)
    # A wildcard's suffix does not stand in for a partition filter that is required.
    if prunes := [each for each in scan.prunes if each.column != TABLE_SUFFIX or not layout.requires_filter]:
        return Verdict.PRUNED, prunes[0]
    if layout.partition and layout.requires_filter and not (scan.has_partition_predicate or obstacle.cause.uncertain):
        return Verdict.FULL_SCAN, Evidence(causes.FILTER_REQUIRED, layout.partition)
    if scan.prunes:
        return Verdict.PRUNED, scan.prunes[0]
    if scan.skips_blocks:
        return Verdict.RUNTIME, min(scan.skips_blocks, key=lambda each: each.cause is not causes.CLUSTER_FILTER)
    return Verdict.UNKNOWN if obstacle.cause.uncertain else Verdict.FULL_SCAN, obstacle


def _obstacle(scan: Scan) -> Evidence:
    """The most telling of the reasons why nothing is skipped."""
    column = scan.layout.main_column
    return min(
        (each for each in scan.obstacles if each.column in (column, TABLE_SUFFIX)),
        key=lambda each: (not each.cause.uncertain, not each.cause.defeats_filter, each.cause is causes.EXCLUSION),
        default=Evidence(causes.NO_FILTER, column),
    )


def _explain(evidence: Evidence) -> tuple[str, str | None]:
    cause, column = evidence.cause, evidence.column
    return cause.reason.format(column=column), cause.rewrite and cause.rewrite.format(column=column)
