"""A model's loads as data for the page's two Vega-Lite charts, whose specifications are in templates/charts.js."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

from dbt_idem.loads.days import DAY
from dbt_idem.loads.log import Entry
from dbt_idem.status.assess import Status, overlap_days
from dbt_idem.status.figures import days_late, load_figures
from dbt_idem.status.findings import recomputes
from dbt_idem.status.looks import Look, looks_of

_MOST_LOADS = 60
# With fewer ordinary loads, builds and backfills are the story, and set the scales too.
_LOADS_THAT_SET_THE_SCALE = 3


def chart_data(status: Status) -> dict[str, Any]:
    loads = status.loads[-_MOST_LOADS:]
    ordinary = [entry for entry in loads if entry.action == "load"]
    typical = ordinary if len(ordinary) >= _LOADS_THAT_SET_THE_SCALE else loads
    span = None if recomputes(status.model) else _span(typical)
    grain = status.model.settings["window_grain"]
    builds = [position for position, entry in enumerate(status.loads) if entry.action in ("build", "restore")]
    looks = {
        look.version: look
        for start, end in pairwise([0, *builds, len(status.loads)])
        for look in looks_of(status.loads[start:end], grain, overlap_days(status.model))
    }
    return {
        "loads": [_load(status, entry, looks.get(entry.version), span) for entry in loads],
        "late": _late_label([looks.get(entry.version) for entry in loads]),
        "days": [span[0].isoformat(), (span[1] + DAY).isoformat()] if span else None,
        "mostRows": max(entry.rows_written for entry in typical),
    }


def _span(loads: Sequence[Entry]) -> tuple[date, date] | None:
    days = [day for entry in loads for both in entry.changed_ranges for day in both]
    days += [day for entry in loads for day in _window(entry) or ()]
    return (min(days), min(max(days), date.max - DAY)) if days else None


def _window(entry: Entry) -> tuple[date, date] | None:
    """From the first day that the load read to its mark."""
    facts = entry.state.get("lateness") if entry.action == "load" else None
    if not facts or not facts["mark_day"] or not facts["from_day"]:
        return None
    return date.fromisoformat(facts["from_day"]), date.fromisoformat(facts["mark_day"])


def _load(status: Status, entry: Entry, look: Look | None, span: tuple[date, date] | None) -> dict[str, Any]:
    edge = look.usual_edge if look else None
    bands = list(_bands(entry, _window(entry), edge, span)) if span else []
    return {
        "figures": load_figures(status.model, entry, look),
        "time": f"{entry.loaded_at:%Y-%m-%dT%H:%M:%SZ}",
        "action": entry.action,
        "inserted": entry.inserted,
        "updated": entry.updated,
        "deleted": entry.deleted,
        "edge": edge and edge.isoformat(),
        "bands": [_band(*band, span) for band in bands] if span else [],
        "isCutOff": bool(span and any(first < span[0] for _, first, _ in bands)),
    }


def _late_label(looks: Sequence[Look | None]) -> dict[str, object] | None:
    """For the latest change beyond the edge. A label for every such load would overlap its neighbours."""
    beyond = {
        position: look
        for position, look in enumerate(looks)
        if look and look.oldest_change and look.oldest_change < look.usual_edge
    }
    if not beyond:
        return None
    position, look = max(beyond.items(), key=lambda pair: (pair[1].late_at_most, pair[0]))
    unit = "day" if look.late_at_most == 1 else "days"
    return {"position": position, "day": str(look.oldest_change), "text": f"{days_late(look)} {unit} late"}


def _bands(
    entry: Entry, window: tuple[date, date] | None, edge: date | None, span: tuple[date, date]
) -> Iterator[tuple[str, date, date]]:
    if window:
        yield "read", *window
    for first, last in [span] if entry.changed_days == "all" else entry.changed_ranges:
        if entry.action != "load" or entry.changed_days == "all":
            yield "reloaded", first, last
            continue
        if edge and first < edge:
            yield "beyond", first, min(last, edge - DAY)
        if not edge or last >= edge:
            yield "changed", max(first, edge or first), last


def _band(kind: str, first: date, last: date, span: tuple[date, date]) -> dict[str, str]:
    """What lies outside the chart is drawn on its border."""
    first, last = (min(max(day, span[0]), span[1]) for day in (first, last))
    return {"kind": kind, "from": first.isoformat(), "to": (last + DAY).isoformat()}
