"""Calendar periods, as `window_grain` and `--chunk` name them. A week starts on Monday."""

from calendar import monthrange
from datetime import date, timedelta

DAY = timedelta(days=1)


def period_start(day: date, period: str) -> date:
    days_into = {"day": 0, "week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}
    return day - days_into[period] * DAY


def period_end(day: date, period: str) -> date:
    """The period's last day."""
    days_left = {
        "day": 0,
        "week": 6 - day.weekday(),
        "month": monthrange(day.year, day.month)[1] - day.day,
        "year": (date(day.year, 12, 31) - day).days,
    }
    return day + days_left[period] * DAY


def parse_ranges(text: str) -> list[tuple[date, date]]:
    """From the log's `2026-01-03..2026-01-05,2026-02-01`. Both ends are included."""
    ranges = [part.strip().split("..") for part in text.split(",") if part]
    return [(date.fromisoformat(ends[0]), date.fromisoformat(ends[-1])) for ends in ranges]
