"""What a whole `dbt run` of small models costs: start-up, parsing and compiling included."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.scratch import Outcome, ScratchProject, config
from benchmarks.shop import MARTS, NEW_ORDER, raw_tables, shop_models

MODELS = 120
CUSTOMERS = 7000
OURS = (
    config(materialized="lookback_delete_insert", event_time="day")
    + "select * from events where {{ idem.window('day') }}"
)
BUILT_IN = (
    config(materialized="incremental", incremental_strategy="delete+insert", unique_key="day")
    + "select * from events {% if is_incremental() %} where day >= (select max(day) - 3 from {{ this }}) {% endif %}"
)
# Each generation changes every row and adds a day.
EVENTS = """
create or replace table events as
select id, date '2025-01-01' + id::int as day, 'generation {0}' as note from range(10 + {0}) as ids (id)
"""


def run(project: ScratchProject, change: str) -> Outcome:
    project.query(change)
    outcome = project.dbt("run")
    if any(result["status"] != "success" for result in outcome.results.values()):
        sys.exit(f"A model failed:\n{outcome.output}")
    return outcome


def whole_run(folder: Path, repeats: int) -> list[list[float]]:
    """The median CPU seconds and peak megabytes of an incremental run, each as [idem, built-in]."""
    projects = [ScratchProject(folder / name) for name in ("ours", "built_in")]
    for project, sql in zip(projects, (OURS, BUILT_IN), strict=True):
        project.write({f"models/m{number}.sql": sql for number in range(MODELS)})
        run(project, EVENTS.format(0))
    rounds = [[run(project, EVENTS.format(generation + 1)) for project in projects] for generation in range(repeats)]
    if len({tuple(project.query("select * from m0 order by id")) for project in projects}) != 1:
        sys.exit("The tiny models of idem and of the built-in hold different rows")
    sides = list(zip(*rounds, strict=True))
    return [
        [median(outcome.cpu_seconds for outcome in side) for side in sides],
        [median(outcome.peak_memory / 2**20 for outcome in side) for side in sides],
    ]


def shop_runs(folder: Path, repeats: int) -> list[list[float]]:
    """The median CPU seconds of the shop after one new order and with nothing changed, each as [idem, table]."""
    projects = []
    for materialized in ("recompute_changed", "table"):
        project = ScratchProject(folder / f"shop_{materialized}")
        models = {"scratch": {"marts": {"+materialized": materialized}}}
        settings = json.dumps({"name": "scratch", "profile": "scratch", "models": models})
        project.write(shop_models() | {"dbt_project.yml": settings})
        run(project, raw_tables(CUSTOMERS))
        projects.append(project)
    # Each round's order has ids of its own.
    orders = [NEW_ORDER.replace("-1,", f"-{turn}1,").replace("-2,", f"-{turn}2,") for turn in range(1, repeats + 1)]
    medians = []
    for changes in (orders, ["select 1"] * repeats):
        rounds = [[run(project, change).cpu_seconds for project in projects] for change in changes]
        medians.append([median(side) for side in zip(*rounds, strict=True)])
    for mart in MARTS:
        if len({tuple(project.query(f"from {mart} order by all")) for project in projects}) != 1:
            sys.exit(f"The shop's {mart} holds other rows as recompute_changed than as a table")
    return medians
