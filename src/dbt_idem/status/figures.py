"""A model's and a load's figures as text, for the terminal and the page alike."""

from rich.filesize import decimal

from dbt_idem.loads.log import Entry
from dbt_idem.status.assess import Status
from dbt_idem.status.findings import recomputes
from dbt_idem.status.looks import Look
from dbt_idem.workspace.described import IdemModel

_LONGEST_TEXT = 80


def facts(status: Status) -> dict[str, str]:
    last, late = status.last, status.lateness
    return {
        "Pattern": status.model.pattern,
        "Last load (UTC)": f"{last.loaded_at:%Y-%m-%d %H:%M}" if last else "",
        "Mark": (last.mark or "").removesuffix(".000000") if last else "",
        "Inserted": f"{last.inserted:,}" if last else "",
        "Updated": f"{last.updated:,}" if last else "",
        "Deleted": f"{last.deleted:,}" if last else "",
        "Lookback": str(late.lookback_days) if late else "",
        "Days late": _between(late.at_least_days, late.at_most_days) if late and late.loads_by_days_late else "",
        **costs(last),
    }


def costs(entry: Entry | None) -> dict[str, str]:
    """Each beside that of the last full build. Only BigQuery bills bytes."""
    texts = {"Time": "", "Billed": ""}
    if not entry or not entry.cost:
        return texts
    both = [entry.cost, *([entry.full_cost] if entry.full_cost and entry.extent != "everything" else [])]
    layout = "{} (full: {})" if len(both) > 1 else "{}"
    texts["Time"] = layout.format(*(_duration(each.seconds) for each in both))
    if any(each.bytes_billed for each in both):
        texts["Billed"] = layout.format(*(decimal(each.bytes_billed) for each in both))
    return texts


def load_figures(model: IdemModel, entry: Entry, look: Look | None) -> list[tuple[str, str]]:
    read = {"Recomputed": entry.extent} if recomputes(model) else {"Window": _shortened(entry.window)}
    figures = {
        "Load": f"{entry.version} ({entry.action})",
        "At (UTC)": f"{entry.loaded_at:%Y-%m-%d %H:%M}",
        **read,
        "Why": entry.reason or "",
        "Days changed": _days_changed(model, entry),
        "Days late": days_late(look) if look and look.oldest_change else "",
        "Inserted": f"{entry.inserted:,}",
        "Updated": f"{entry.updated:,}",
        "Deleted": f"{entry.deleted:,}",
        **costs(entry),
    }
    return list(figures.items())


def days_late(look: Look) -> str:
    return _between(look.late_at_least, look.late_at_most)


def _days_changed(model: IdemModel, entry: Entry) -> str:
    """The log says `all` where it does not know them, so that followers take no risk."""
    if not model.settings["event_time"]:
        return ""
    if entry.changed_days == "all":
        return "all" if entry.action == "build" else "not recorded"
    return _shortened(entry.changed_days.replace(",", ", ")) or "none"


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"


def _between(least: int, most: int) -> str:
    return str(least) if least == most else f"{least} to {most}"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds < 10 else f"{seconds:,.0f} s"
