"""Public data sets, replayed version by version. The expected rows come from reading the files in Python."""

import csv
import gzip
import re
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime

import pytest

from support import SHARED_DATA
from support.runner import Runner
from support.scenario import Model, Run, Scenario

pytestmark = [
    pytest.mark.slow,
    pytest.mark.engines("duckdb"),
    pytest.mark.shared_data("sp500"),
]
NEVER = datetime.max.replace(tzinfo=UTC)
FLU = "select date::date as date, location, value::double as value from read_csv('%s', all_varchar=true, nullstr='NA')"
MONTHLY = """
select date_trunc('month', date)::date as month, location, sum(value) as admissions
from {{ ref('<>') }} where {{ idem.window('date') }} group by all
"""


def sp500(pattern, counted):
    def count(seen):
        counted.update({name: int(number) for name, number in re.findall(r"(\w+) (\d+)", seen.result.message)})

    steps, known = [], {}
    for number, path in enumerate(sorted((SHARED_DATA / "sp500").iterdir()), start=1):
        change = {"sql": f"select * from read_csv('{path}', all_varchar=true)"}
        if number == 22:
            steps.append(Run([], change=change, refused="no longer returns Security.*new columns Company"))
            continue
        with path.open(encoding="utf-8") as file:
            current = {row[0]: tuple(row) for row in list(csv.reader(file))[1:]}
        known |= current
        flagged = [(*row, symbol not in current) for symbol, row in known.items()]
        expect, read = (flagged, "* exclude (deleted_at)") if "soft" in pattern else (list(current.values()), "*")
        steps.append(Run([], expect, read=read, change=change, check=count if number > 1 else None))
    return Scenario(f"sp500_{pattern}", Model(pattern, unique_key="Symbol"), steps)


def sp500_history():
    """The files as snapshots, each at its commit's time. In the end, every accepted file must read back."""
    with (SHARED_DATA / "sp500_manifest.csv").open(encoding="utf-8") as file:
        committed = {row["file"]: datetime.fromisoformat(row["committed_at"]) for row in csv.DictReader(file)}
    steps, accepted = [], {}

    def reads_back(seen):
        spans = seen.query(f"select * from {seen.table}")
        for moment, rows in accepted.items():
            assert sorted(span[:-2] for span in spans if span[-2] <= moment < (span[-1] or NEVER)) == rows, moment
        assert len(spans) == 503 + 43 + 106

    for number, (name, moment) in enumerate(committed.items(), start=1):
        path = SHARED_DATA / "sp500" / name
        change = {"sql": f"select * from read_csv('{path}', all_varchar=true)"}
        run = Run([], change=change, vars={"idem_now": str(moment)})
        if number == 22:
            steps.append(replace(run, refused="no longer returns Security.*new columns Company"))
            continue
        with path.open(encoding="utf-8") as file:
            accepted[moment] = sorted(map(tuple, list(csv.reader(file))[1:]))
        steps.append(replace(run, expect=[(len(accepted[moment]),)], read="count(*) - count(valid_to)"))
    steps[-1].check = reads_back
    assert len(accepted) == 59
    return Scenario("sp500_history", Model("scd2_history", unique_key="Symbol"), steps)


def flu():
    steps = []
    for number, path in enumerate(sorted((SHARED_DATA / "flu_admissions").iterdir()), start=1):
        refusal = {39: "6148 of the 6148 live rows", 42: "duplicate rows that differ"}.get(number)
        with gzip.open(path, "rt", encoding="utf-8") as file:
            rows = [
                (
                    date.fromisoformat(row["date"]),
                    row["location"],
                    None if row["value"] == "NA" else float(row["value"]),
                )
                for row in csv.DictReader(file)
            ]
        months = {}
        for day, location, value in rows:
            total = months.get((day.replace(day=1), location))
            months[day.replace(day=1), location] = total if value is None else (total or 0) + value
        totals = {} if refusal else {"monthly": [(*key, total) for key, total in months.items()]}
        steps.append(Run([], rows, refused=refusal, change={"sql": FLU % path}, others=totals))
    monthly = Model("lookback_delete_insert", sql=MONTHLY, event_time="month", window_grain="month", follows="<>")
    sync = Model("hard_delete_sync", unique_key=["date", "location"], event_time="date")
    return Scenario("flu", sync, steps, others={"monthly": monthly})


def test_real_history_replays(engine, tmp_path):
    counts = {"soft_delete_sync": Counter(), "hard_delete_sync": Counter()}
    scenarios = [*(sp500(pattern, counted) for pattern, counted in counts.items()), flu()]

    assert Runner(tmp_path, engine).play(scenarios) == dict.fromkeys(each.name for each in scenarios)
    for counted in counts.values():
        assert counted == {"inserted": 43, "updated": 106, "deleted": 43}
    # The follower got there by following, not by rebuilding.
    log = engine.relation("flu_monthly__log", "main__idem")
    assert engine.query(f"select version from {log} where load_window = 'everything'") == [(1,)]


def test_every_version_reads_back_from_a_history(engine, tmp_path):
    assert Runner(tmp_path, engine).play([sp500_history()]) == {"sp500_history": None}
