"""From a model's log to its status."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dbt_idem.loads.log import Entry, Log, Refusal
from dbt_idem.status import findings
from dbt_idem.status.findings import Finding, Subject
from dbt_idem.status.lateness import Lateness, lateness
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import label


@dataclass(frozen=True)
class Status:
    """Of one model or, where it has `meta.scope`, of one of its scopes."""

    model: IdemModel
    scope: dict[str, Any]
    loads: list[Entry]  # the finished ones, oldest first
    lateness: Lateness | None
    findings: list[Finding]
    refusal: Refusal | None = None

    @property
    def title(self) -> str:
        values = ", ".join(f"{column} = {value}" for column, value in self.scope.items())
        return f"{label(self.model.node)} ({values})" if values else label(self.model.node)

    @property
    def last(self) -> Entry | None:
        return next((entry for entry in reversed(self.loads) if not entry.is_erasure), None)

    @property
    def needs_attention(self) -> bool:
        return any(finding.needs_attention for finding in self.findings)


def assess(subject: Subject, logs: Mapping[str, Log]) -> Iterator[Status]:
    model = subject.model
    log = logs[model.node.unique_id]
    done = [entry for entry in log.entries if entry.status == "done"]
    standing = [each for each in log.refusals if not any(findings.is_ended_by(each, load) for load in done)]
    standing.sort(key=lambda each: each.refused_at)
    if blocker := findings.without_loads(subject, log):
        # Bad settings are their own cause, and a refusal says why there is no load.
        refusal = standing[-1] if standing and not model.problems else None
        refused = findings.refused(subject, refusal)
        kept = [refused, blocker if blocker.needs_attention or not refused else None]
        yield Status(model, {}, [], None, [finding for finding in kept if finding], refusal)
        return
    groups, refusals = _by_scope(model, log.entries), {_key(model, each.scope): each for each in standing}
    for key in sorted(groups | refusals):
        yield _assess_scope(subject, groups.get(key, []), refusals.get(key), logs)


def _assess_scope(subject: Subject, entries: list[Entry], refusal: Refusal | None, logs: Mapping[str, Log]) -> Status:
    model, settings = subject.model, subject.model.settings
    done = [entry for entry in entries if entry.status == "done"]
    loads = [entry for entry in done if not entry.is_erasure]
    late = lateness(loads, settings["lookback_days"], settings["window_grain"], overlap_days(model))
    found = [findings.refused(subject, refusal), findings.unfinished_load(subject, entries[-1]) if entries else None]
    if loads:
        found += [
            findings.behind(subject, loads[-1], logs),
            findings.lookback(subject, late),
            findings.older_logic(subject, loads[-1]),
            findings.keeps_recomputing(subject, loads),
            findings.growing_window(model, loads),
            findings.next_run_reads_everything(loads[-1]),
        ]
    scope = entries[-1].scope if entries else refusal.scope if refusal else {}
    return Status(model, scope, done, late, [finding for finding in found if finding], refusal)


def overlap_days(model: IdemModel) -> int:
    return 1 if model.settings.get("overlaps") else 0


def _key(model: IdemModel, scope: dict[str, Any]) -> str:
    return json.dumps(scope if model.settings.get("scope") else {}, sort_keys=True)


def _by_scope(model: IdemModel, entries: list[Entry]) -> dict[str, list[Entry]]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(_key(model, entry.scope), []).append(entry)
    # Loads from before the model had a scope belong to none.
    return {key: group for key, group in groups.items() if key != "{}" or len(groups) == 1}
