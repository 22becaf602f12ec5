"""The backfill that would make a lookback model equal its rebuild."""

from dataclasses import dataclass
from datetime import date, timedelta

from dbt_idem.verify.comparison import Comparison, Difference, day_of
from dbt_idem.verify.warehouse import Table
from dbt_idem.workspace.described import IdemModel


@dataclass(frozen=True)
class Repair:
    vars: dict[str, str | bool] | None
    # Stored days before the rebuild's first. The source has probably expired them, so the repair leaves them be.
    expired_days: list[str]


def repair(comparison: Comparison, model: IdemModel, difference: Difference) -> Repair | None:
    """None unless the model replaces whole days, which are then those of the difference."""
    if not model.window_column or model.settings["watermark"]:
        return None
    if model.window_column.lower() != comparison.expected.time_column:
        return None
    stored, rebuilt = (_rows_by_day(comparison, table) for table in (comparison.loaded, comparison.other))
    days = [day for day in difference.days if day]
    expired = [day for day in days if not rebuilt or day < min(rebuilt)]
    days = [day for day in days if day not in expired]
    if not days:
        return Repair(None, expired) if expired else None
    end = date.fromisoformat(days[-1]) + timedelta(days=1)
    variables: dict[str, str | bool] = {"idem_start": days[0], "idem_end": end.isoformat()}
    before, after = (sum(n for day, n in rows.items() if days[0] <= day <= days[-1]) for rows in (stored, rebuilt))
    loses_too_many = before - after > before * model.settings["max_delete_ratio"]
    if days[0] not in rebuilt or loses_too_many:
        variables["idem_allow_deletes"] = True
    return Repair(variables, expired)


def _rows_by_day(comparison: Comparison, table: Table) -> dict[str, int]:
    warehouse, expected = comparison.warehouse, comparison.expected
    day = day_of(warehouse.quote(str(expected.time_column)), warehouse)
    where = f"{comparison.condition} and {warehouse.has_values(table, expected.scope)}"
    rows = warehouse.query(
        f"select {day}, count(*) from {warehouse.whole(table)} as idem_side where {where} group by 1"
    )
    return {day: count for day, count in rows if day}
