"""Which scenarios each engine plays. A load on the other engines costs three to forty times what it does on DuckDB,
so they get a sample of bounded cost. The sample turns whenever the code changes, so every scenario has its day."""

import re
from math import inf
from typing import NamedTuple
from zlib import crc32

from support import ROOT
from support.scenario import Run


class Budget(NamedTuple):
    """How many loads a sample may spend on each kind of scenario."""

    own: float  # those that DuckDB cannot play
    hazards: float  # the shortest for each hazard
    others: float


BUDGETS = {
    "duckdb": Budget(own=0, hazards=inf, others=150),
    "lake": Budget(own=60, hazards=120, others=60),
    "bigquery": Budget(own=150, hazards=40, others=30),
    "delta": Budget(own=30, hazards=35, others=20),
}


def turn_of_the_code(root=ROOT):
    """A number that the code alone decides. It needs no git, and is the same before a commit as after it."""
    files = [path for folder in ("macros", "src", "tests") for path in (root / folder).rglob("*")]
    return crc32(b"".join(path.read_bytes() for path in sorted(files) if path.suffix in (".sql", ".py"))) % 1_000_000


def loads_of(scenario):
    runs = [step for step in scenario.steps if isinstance(step, Run)]
    return sum(1 + len(scenario.others) if run.only is None else len(run.only) for run in [*runs, runs[-1]])


def share(scenarios, budget, turn):
    """The scenarios' loads stand in a ring, and each turn takes the scenarios that start in its next stretch."""
    total, start, taken = sum(map(loads_of, scenarios)), 0, []
    for scenario in sorted(scenarios, key=lambda each: crc32(each.name.encode())):
        if total <= budget or (start - turn * budget) % total < budget:
            taken.append(scenario)
        start += loads_of(scenario)
    return taken


def sample(scenarios, engine, turn):
    """The names of the scenarios in this turn's sample for the engine."""
    on_it = sorted((each for each in scenarios if engine in each.engines), key=loads_of, reverse=True)
    shortest = {hazard: each.name for each in on_it for hazard in re.findall(r"h\d{2,}_", each.name)}
    own, hazards, others = kinds = [], [], []
    for each in on_it:
        (own if "duckdb" not in each.engines else hazards if each.name in shortest.values() else others).append(each)
    return {each.name for kind, loads in zip(kinds, BUDGETS[engine], strict=True) for each in share(kind, loads, turn)}
