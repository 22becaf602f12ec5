"""The verdict on a lookback, from generated logs whose true lateness is known."""

from datetime import UTC, datetime

import pytest

from dbt_idem.loads.log import Entry
from dbt_idem.status.lateness import Verdict, lateness
from support.arrivals import day


def loads(days, own, delays, wider=None, start=20, waiting=None):
    """Daily loads, each of which sees rows that are `delays` days behind its mark.

    `wider` is {day: lookback}, and `waiting` is left with the days whose rows no load has fetched.
    """
    waiting, entries = set() if waiting is None else waiting, []
    for today in range(start, start + days):
        waiting |= {today - delay for delay in delays}
        own_today = own(today) if callable(own) else own
        edge = today - max(own_today, (wider or {}).get(today, 0))
        found = {each for each in waiting if each >= edge}
        waiting -= found
        facts = {"mark_day": str(day(today)), "from_day": str(day(edge)), "lookback_days": own_today}
        facts["oldest_change"] = str(day(min(found))) if found else None
        state = {"lateness": facts, "logic": "first"}
        entries.append(Entry(today, str(today), "done", "load", "", 1, 0, 0, "", None, state, datetime.now(UTC)))
    return entries


def judged(entries, days):
    found = lateness(entries, days, "day")
    return found.verdict, found.suggested_lookback_days


@pytest.mark.parametrize(
    ("own", "delays", "expected"),
    [
        (3, (0, 1, 2), (Verdict.FITS, None)),
        (3, (0,), (Verdict.FITS, None)),
        (0, (0,), (Verdict.FITS, None)),
        (3, (0, 3, 5), (Verdict.AT_THE_EDGE, 7)),
        (30, (0, 2), (Verdict.NEEDLESSLY_LARGE, 3)),
        (30, (0, 20), (Verdict.FITS, None)),
    ],
)
def test_steady_arrivals(own, delays, expected):
    assert judged(loads(14, own, delays), own) == expected


def test_a_few_loads_prove_nothing():
    assert judged(loads(2, 3, (0, 3)), 3) == (Verdict.FITS, None)
    assert judged(loads(5, 30, (0,)), 30) == (Verdict.FITS, None)


@pytest.mark.parametrize("delay", range(4, 12))
def test_the_suggestion_catches_what_a_wider_run_found_and_then_draws_no_finding(delay):
    verdict, suggested = judged(loads(8, 3, (0, delay), wider={27: 30}), 3)
    assert verdict is Verdict.MISSED_CHANGES
    assert suggested > delay

    later = loads(14, lambda today: 3 if today <= 27 else suggested, (0, delay), wider={27: 30})
    assert judged(later, suggested) == (Verdict.FITS, None)


def test_rows_that_waited_under_the_old_lookback_do_not_count_against_the_new():
    entries = loads(15, lambda today: 3 if today < 34 else 7, (0, 3, 5), wider={34: 30})
    found = lateness(entries, 7, "day")
    assert (found.verdict, found.at_least_days, found.at_most_days) == (Verdict.FITS, 5, 19)


def test_a_wider_run_that_finds_nothing_older_clears_the_edge():
    assert judged(loads(14, 3, (0, 3), wider={33: 30}), 3) == (Verdict.FITS, None)


def test_one_incident_lapses():
    entries = loads(1, 3, (0, 9), wider={20: 30}) + loads(16, 3, (0,), start=21)
    assert judged(entries[:15], 3) == (Verdict.MISSED_CHANGES, 10)
    assert judged(entries, 3) == (Verdict.FITS, None)


def test_a_wider_run_after_an_edit_is_not_late_data():
    entries = loads(5, 3, (0, 9), wider={24: 30})
    entries[-1].state["logic"] = "second"
    assert judged(entries, 3) == (Verdict.FITS, None)


def test_a_month_is_late_from_its_last_day():
    (entry,) = loads(1, 3, (0,))
    entry.state["lateness"] |= {"mark_day": "2025-04-02", "from_day": "2025-03-01", "oldest_change": "2025-03-01"}
    assert lateness([entry], 3, "month").at_most_days == 2


@pytest.mark.parametrize("delays", [(0, 3, 4), (0, 3, 5), (0, 1, 2, 3, 4, 5, 6)])
@pytest.mark.parametrize("days_since", [0, 1, 30])
def test_raising_the_lookback_fetches_nothing_old_and_the_repair_does(delays, days_since):
    waiting = set()
    entries = loads(20 + days_since, lambda today: 3 if today < 40 else 7, delays, waiting=waiting)
    found = lateness(entries, 7, "day")
    assert found.verdict is Verdict.FITS
    assert found.missed_from <= day(min(waiting))

    today = 40 + days_since
    entries += loads(1, 7, delays, wider={today: found.repair_lookback_days}, start=today, waiting=waiting)
    assert (waiting, lateness(entries, 7, "day").missed_from) == (set(), None)


def test_a_wider_run_that_finds_changes_up_to_its_edge_leaves_older_days_in_doubt():
    waiting = set()
    entries = loads(30, 3, (0, 5), wider={49: 10}, waiting=waiting)
    assert lateness(entries, 3, "day").missed_from <= day(min(waiting)) < day(39)


def test_rows_go_missing_again_until_the_setting_is_raised():
    entries = loads(8, 3, (0, 5), wider={25: 30})
    assert lateness(entries[:6], 3, "day").missed_from is None
    assert lateness(entries, 3, "day").missed_from <= day(21)


def test_a_backfill_fetches_the_days_that_it_reads():
    entries = loads(10, 3, (0, 3, 5))
    first = lateness(entries, 7, "day").missed_from
    for last, expected in ((day(20), day(21)), (day(29), None)):
        backfill = Entry(30, "30", "done", "backfill", f"{first}..{last}", 1, 0, 0, "", None, {}, datetime.now(UTC))
        assert lateness([*entries, backfill], 7, "day").missed_from == expected


def test_a_change_within_a_watermarks_overlap_was_not_missed():
    entries = loads(14, 0, (0, 1), wider=dict.fromkeys(range(20, 34), 1))
    found = lateness(entries, 0, "day", overlap_days=1)
    assert (found.verdict, found.missed_from) == (Verdict.FITS, None)
    assert lateness(entries, 0, "day").verdict is Verdict.MISSED_CHANGES
