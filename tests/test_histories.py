"""Every pattern through seeded random histories. `--histories N` is the long mode, and `-rP` prints what they met."""

from collections import Counter

import pytest

from histories.edits import edited_histories
from histories.loads import play_histories
from support.runner import Runner

# How many histories DuckDB plays in the default suite, and among the slow tests. Other engines need --histories.
QUICK, SLOW, QUICK_EDITED = 10, 40, 8
BATCH = 100


def pytest_generate_tests(metafunc):
    total, cases = metafunc.config.getoption("histories"), []
    for engine in metafunc.config.getoption("engine") or ["duckdb"]:
        sizes = {str(first): min(BATCH, total - first) for first in range(0, total or 0, BATCH)}
        if engine == "duckdb" and not total:
            sizes = (
                {"quick": QUICK_EDITED} if "edited" in metafunc.function.__name__ else {"quick": QUICK, "slow": SLOW}
            )
        for name, count in sizes.items():
            marks = [pytest.mark.slow] * (name == "slow" or engine != "duckdb")
            cases.append(pytest.param(engine, f"{engine}{name}", count, id=f"{engine}-{name}", marks=marks))
    metafunc.parametrize(("on", "batch", "count"), cases)


def report(plays):
    print(dict(sorted(sum((play.outcomes for play in plays), Counter()).items())))
    if failures := [play.failure for play in plays if play.failure]:
        pytest.fail("\n\n".join(failures), pytrace=False)


def test_loads_equal_a_rebuild_or_a_replay(on, batch, count, new_engine, tmp_path, request):
    report(play_histories(Runner(tmp_path, new_engine(on)), request.config.getoption("seed"), batch, count))


def test_edited_models_are_right_refused_or_warned(on, batch, count, new_engine, tmp_path, request):
    engine = new_engine(on)
    plays = edited_histories(request.config.getoption("seed"), batch, count, engine)
    Runner(tmp_path, engine).finish(plays)
    report(plays)
