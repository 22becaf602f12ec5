"""The scenarios in tests/scenarios, on every engine."""

from collections import Counter
from contextlib import closing, contextmanager
from itertools import product

import pytest

from scenarios import SCENARIOS
from support.engines import DEFAULT_ENGINES, BigQuery
from support.runner import Runner
from support.sampling import sample

# Each part has a database of its own. DuckLake, which the emulator is built on too, slows down as its catalog grows.
PART_SIZE = {"bigquery": 12, "lake": 50, "duckdb": 120, "delta": 60}
THREADS = {"duckdb": 2, "delta": 6}


def tiers(engine, is_asked_for, turn):
    """The scenarios of the default suite, and the slow ones. Only DuckDB plays more than its sample unasked."""
    on_it, sampled = [each for each in SCENARIOS if engine in each.engines], sample(SCENARIOS, engine, turn)
    quick = sampled if engine in ("duckdb", "delta") else set()
    played = [each for each in on_it if each.name in sampled or is_asked_for or engine == "duckdb"]
    return [each for each in played if each.name in quick], [each for each in played if each.name not in quick]


def pytest_generate_tests(metafunc):
    cases, asked_for = [], metafunc.config.getoption("engine")
    for engine, slow in product(asked_for or DEFAULT_ENGINES, (False, True)):
        scenarios = tiers(engine, asked_for, metafunc.config.getoption("turn"))[slow]
        for number, scenario in enumerate(scenarios):
            # Neighbours tend to need the same vars, and so can share invocations.
            part = f"{engine}-{'slow' if slow else 'default'}-{number // PART_SIZE[engine]}"
            marks = [pytest.mark.xdist_group(part), *[pytest.mark.slow] * slow]
            cases.append(pytest.param((engine, part, scenario), id=f"{engine}-{scenario.name}", marks=marks))
    metafunc.parametrize("case", cases)


@pytest.fixture(scope="session")
def failures_in(request, new_engine, tmp_path_factory):
    """Plays all the selected scenarios of a part together, the first time one of them is asked for."""
    cases = [item.callspec.params["case"] for item in request.session.items if item.originalname == "test_scenario"]
    parts, counts, played = {}, Counter(), {}
    for engine, part, scenario in cases:
        # Workers are dealt the parts as they were collected. One process can pack what -k has left of them.
        packed = f"{engine}-{counts[engine] // PART_SIZE[engine]}"
        parts[engine, scenario.name] = part if hasattr(request.config, "workerinput") else packed
        counts[engine] += 1

    @contextmanager
    def database(engine):
        """The emulator never lets go of a project's catalog, and runs out of memory after 140 scenarios."""
        if engine != "bigquery" or request.config.getoption("real_bigquery"):
            yield new_engine(engine)
            return
        from support.emulator import running_emulator

        with running_emulator(tmp_path_factory.mktemp("emulator")) as endpoint, closing(BigQuery(endpoint)) as empty:
            yield empty

    def failures(engine, name):
        part = parts[engine, name]
        if part not in played:
            played[part] = None  # so that a crash is not repeated for each scenario
            with database(engine) as empty:
                runner = Runner(tmp_path_factory.mktemp(part), empty, threads=THREADS.get(engine, 1))
                played[part] = runner.play([each for on, _, each in cases if parts[on, each.name] == part])
        assert played[part] is not None, "the runner crashed: see the first failure"
        return played[part]

    return failures


def test_scenario(case, failures_in):
    engine, _, scenario = case
    if failure := failures_in(engine, scenario.name)[scenario.name]:
        pytest.fail(failure, pytrace=False)
