"""What can be amiss with a model's loads. Each function gives a finding, or None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from dbt.contracts.files import SchemaSourceFile
from dbt.contracts.graph.manifest import Manifest

from dbt_idem.console.options import ProjectOptions
from dbt_idem.console.terminal import counted
from dbt_idem.loads.log import Entry, Log, Refusal
from dbt_idem.status.lateness import Lateness, Verdict
from dbt_idem.workspace.described import IdemModel
from dbt_idem.workspace.models import ancestors, label

_LOADS_THAT_MAKE_A_TREND = 3
# By words in the reason that the load gave.
_WAYS_OUT = {
    "idem advise --write": "With a proof, it can recompute only what changed.",
    "idem_recompute": "Stop passing that var.",
    "vars or settings changed": "Look for a var, or a value such as run_started_at, that differs in every run.",
    "outside idem": "Find the hook or job that writes to that table, and move its change into the model.",
    "rebuild is cheaper": "Look upstream for a column that changes in every run, and list it in meta.ignore_columns.",
    "more than a rebuild": "For this model a rebuild is the cheaper way, and materialized='table' would do as well.",
    "was rebuilt": "Look at why that parent is rebuilt. As recompute_changed it passes on only what changed.",
}


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    command: str | None = None
    needs_attention: bool = True  # or else it is a note


@dataclass(frozen=True)
class Subject:
    model: IdemModel
    options: ProjectOptions
    manifest: Manifest

    def run(self, *flags: str, with_children: bool = False, **variables: object) -> str:
        return self.options.dbt_run(label(self.model.node) + ("+" if with_children else ""), *flags, **variables)

    def file_of(self, setting: str) -> str:
        """Where to edit a setting: the model's YAML if that sets it, or else its own file, which overrides a folder."""
        node = self.model.node
        properties = self.manifest.files.get(node.patch_path or "")
        if isinstance(properties, SchemaSourceFile) and setting not in node.raw_code:
            models = properties.dict_from_yaml.get("models") or []
            if any(each.get("name") == node.name and setting in str(each) for each in models):
                return properties.path.original_file_path
        return node.original_file_path


def without_loads(subject: Subject, log: Log) -> Finding | None:
    if subject.model.problems:
        return Finding("bad_settings", " ".join(subject.model.problems))
    if log.unreadable:
        return Finding("unreadable_log", log.unreadable)
    if log.entries and not log.has_table and any(entry.status == "done" for entry in log.entries):
        return Finding("table_missing", "It has a log, but its table is gone.", subject.run())
    if not log.entries:
        message = "No load of its table is logged." if log.has_table else "It has never been loaded."
        return Finding("never_loaded", message, subject.run(), needs_attention=False)
    return None


def unfinished_load(subject: Subject, newest: Entry) -> Finding | None:
    if newest.status == "done":
        return None
    outcome = "failed" if newest.status == "failed" else "has not finished: it is still running, or it was killed"
    message = f"Load {newest.version}, begun at {newest.loaded_at:%Y-%m-%d %H:%M} UTC, {outcome}."
    return Finding("unfinished_load", message, subject.run())


def refused(subject: Subject, refusal: Refusal | None) -> Finding | None:
    if not refusal:
        return None
    # The rows that dbt listed after a colon are not on record.
    cause = f"{refusal.cause[:-1]} (dbt's output shows which)." if refusal.cause.endswith(":") else refusal.cause
    load = "A backfill" if refusal.is_backfill else "Its load"
    message = f"{load} was refused at {refusal.refused_at:%Y-%m-%d %H:%M} UTC: {cause} {refusal.way_out}"
    return Finding("refused", message.strip(), None if refusal.is_backfill else subject.run(with_children=True))


def behind(subject: Subject, last: Entry, logs: Mapping[str, Log]) -> Finding | None:
    model = subject.model
    # A model that recomputes sees every parent that it reads, whatever its hints name.
    names = set() if recomputes(model) and last.parents else {each["model"] for each in model.settings["follows"]}
    unseen = {
        parent.name: changes
        for unique_id, parent in ancestors(subject.manifest, [model.node]).items()
        if unique_id in logs
        and (unique_id in last.parents or parent.name in names)
        and (changes := _unseen_changes(logs[unique_id].entries, last.seen.get(unique_id), last))
    }
    if not unseen:
        return None
    loads = counted(sum(map(len, unseen.values())), "load")
    message = f"It is behind {' and '.join(sorted(unseen))}: {loads} changed rows that it has not seen."
    return Finding("behind", message, subject.run(with_children=True))


def _unseen_changes(upstream: Sequence[Entry], seen: Mapping[str, object] | None, last: Entry) -> list[Entry]:
    # By id, not version: a log that was lost starts again at version 1.
    newer = takewhile(lambda entry: not seen or entry.load_id != seen.get("load_id"), reversed(upstream))
    return [
        entry
        for entry in newer
        if entry.status == "done"
        and entry.changed_rows
        and all(_values(value) & _values(last.scope.get(column, value)) for column, value in entry.scope.items())
    ]


def _values(of_scope: object) -> set[str]:
    return set(map(str, of_scope if isinstance(of_scope, list) else [of_scope]))


def is_ended_by(refusal: Refusal, load: Entry) -> bool:
    """Whether a later load has done what the refused one was to do, under whatever scope."""
    return (
        load.loaded_at > refusal.refused_at
        and load.action in (("build", "load", "backfill") if refusal.is_backfill else ("build", "load"))
        and all(_values(value) <= _values(load.scope.get(column, value)) for column, value in refusal.scope.items())
    )


def recomputes(model: IdemModel) -> bool:
    return model.pattern == "recompute_changed"


def lookback(subject: Subject, late: Lateness | None) -> Finding | None:
    """The setting and the table's rows are mended separately, and either may come first."""
    if not late:
        return None
    own, suggested, file = late.lookback_days, late.suggested_lookback_days, subject.file_of("lookback_days")
    advice = f"Set meta.lookback_days to {suggested} in {file}."
    rows, command = "What was missed so far has been fetched.", None
    if late.missed_from:
        rows = (
            f"Late rows from {late.missed_from} on are probably missing. This command fetches them, by reading "
            f"{late.repair_lookback_days} days back just once."
        )
        command = subject.run(with_children=True, lookback_days=late.repair_lookback_days)
    evidence = {
        Verdict.AT_THE_EDGE: "changes keep reaching the window's edge, so there are probably later ones",
        Verdict.MISSED_CHANGES: "a wider run found changes that its window does not reach",
    }.get(late.verdict)
    if evidence:
        return Finding("lookback_too_small", f"lookback_days {own} is too small: {evidence}. {advice} {rows}", command)
    if command:
        return Finding("rows_missed", f"Earlier loads had too small a lookback. {rows}", command)
    if late.verdict is Verdict.NEEDLESSLY_LARGE:
        evidence = f"no change came more than {counted(late.at_least_days, 'day')} late"
        message = f"lookback_days {own} is needlessly large: {evidence}. {advice}"
        return Finding("lookback_too_large", message, needs_attention=False)
    return None


def _is_edited(model: IdemModel, last: Entry) -> bool:
    return last.state.get("logic") not in (None, model.logic)


def older_logic(subject: Subject, last: Entry) -> Finding | None:
    model, policy = subject.model, subject.model.settings["on_logic_change"]
    if policy == "ignore" or not (_is_edited(model, last) or last.state.get("has_older_logic")):
        return None
    is_locked = model.node.config.full_refresh is False
    if model.keeps_older_rows and (policy != "rebuild" or is_locked):
        rebuild = "Remove full_refresh: false from its config and rebuild it" if is_locked else "Rebuild it"
        message = (
            f"It holds rows that were made by older logic. {rebuild}. If those rows are to stay, set "
            f"meta.on_logic_change to ignore in {subject.file_of('on_logic_change')}."
        )
        return Finding("older_logic", message, subject.run("--full-refresh"))
    if recomputes(model):
        message = "It was edited after its last load. If its compiled SQL changed, the next run recomputes everything."
        return Finding("edited", message, needs_attention=False)
    message = "It was edited after its last load. The next one remakes all its rows."
    return Finding("edited", message, subject.run(), needs_attention=False)


def keeps_recomputing(subject: Subject, loads: Sequence[Entry]) -> Finding | None:
    """A run after an edit recomputes everything by right, so only the loads of today's SQL count, less their first."""
    model = subject.model
    same_logic = list(takewhile(lambda entry: not _is_edited(model, entry), reversed(loads)))[:-1]
    whole = list(takewhile(lambda entry: entry.action == "load" and entry.extent == "everything", same_logic))
    if not recomputes(model) or len(whole) < _LOADS_THAT_MAKE_A_TREND:
        return None
    reason = whole[0].reason or "its log does not say why"
    way_out = next((way for words, way in _WAYS_OUT.items() if words in reason), None)
    command = None if way_out else subject.run().replace("dbt run", "idem advise", 1)
    way_out = way_out or "This command shows what keeps a change from being confined, and how to confine it."
    message = f"Its last {len(whole)} loads recomputed everything: {reason}. {way_out}"
    return Finding("keeps_recomputing", message, command, needs_attention=False)


def growing_window(model: IdemModel, loads: Sequence[Entry]) -> Finding | None:
    if not model.window_column:
        return None
    ordinary = [entry for entry in reversed(loads) if entry.action != "backfill"]
    whole = list(takewhile(lambda entry: entry.action == "load" and entry.window == "everything", ordinary))
    if sum(entry.changed_rows for entry in whole) >= _LOADS_THAT_MAKE_A_TREND:
        message = f"Its last {len(whole)} loads read everything, not a window. dbt's output for the model says why."
        return Finding("growing_window", message)
    mark = _mark_day(ordinary[0]) if ordinary else None
    stuck = [entry for entry in takewhile(lambda entry: _mark_day(entry) == mark, ordinary) if mark]
    newest_days = {ranges[-1][1].isoformat() for entry in stuck if (ranges := entry.changed_ranges)}
    ahead = [day for day in newest_days if day > str(mark)]
    if len(ahead) >= _LOADS_THAT_MAKE_A_TREND and _has_days_of_its_window(model):
        message = (
            f"Its window keeps growing: the mark has stayed on {mark} for {len(stuck)} loads, while rows now reach "
            f"{max(ahead)}. Rows dated in the future do not move it. Use a column that says when a row was made."
        )
        return Finding("growing_window", message)
    return None


def _mark_day(entry: Entry) -> str | None:
    return (entry.state.get("lateness") or {}).get("mark_day")


def _has_days_of_its_window(model: IdemModel) -> bool:
    """The log's changed days are those of event_time, and a watermark may be another column."""
    return str(model.settings["event_time"]).lower() == str(model.window_column).lower()


def next_run_reads_everything(last: Entry) -> Finding | None:
    progress = last.state.get("progress") or {}
    if last.action == "trial":
        message = "Its table was made by --empty or --sample. The next run loads it whole."
    elif progress.get("filled") and not last.mark:
        message = "A backfill has filled part of its table. Finish it, or the next ordinary run reads everything."
    else:
        return None
    return Finding("partly_loaded", message, needs_attention=False)
