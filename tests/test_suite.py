"""The suite's own rules: which scenarios it samples, and what it may skip."""

import pytest

from scenarios import SCENARIOS
from support import ROOT
from support.engines import ENGINES
from support.sampling import BUDGETS, loads_of, sample, turn_of_the_code


@pytest.mark.parametrize("on", ENGINES)
def test_samples_keep_to_their_budget_and_in_turn_play_every_scenario(on):
    loads = {each.name: loads_of(each) for each in SCENARIOS if on in each.engines}
    turns = range(1000, 1001 + sum(loads.values()) // min(filter(None, BUDGETS[on])))
    samples = [sample(SCENARIOS, on, turn) for turn in turns]
    assert set().union(*samples) == set(loads)
    # The last scenario of each kind starts within the budget, and may end after it.
    assert max(sum(map(loads.get, names)) for names in samples) < sum(BUDGETS[on]) + 3 * max(loads.values())


def test_the_sample_turns_with_the_code_alone(tmp_path):
    def turn(folder, macro, manual):
        (tmp_path / folder / "macros").mkdir(parents=True)
        (tmp_path / folder / "macros/load.sql").write_text(macro)
        (tmp_path / folder / "README.md").write_text(manual)
        return turn_of_the_code(tmp_path / folder)

    assert turn("here", "old", "old") == turn("there", "old", "new") != turn("edited", "new", "old")


@pytest.mark.parametrize(
    ("ci", "outcomes"), [("", {"skipped": 4}), ("true", {"skipped": 1, "failed": 1, "errors": 2})], ids=["home", "CI"]
)
def test_under_ci_only_a_test_of_shared_data_may_skip(pytester, monkeypatch, ci, outcomes):
    monkeypatch.setenv("CI", ci)
    pytester.makeconftest((ROOT / "tests/support/skipping.py").read_text(encoding="utf-8"))
    pytester.makepyfile(
        test_a_module="import pytest; pytest.importorskip('no_such_module')",
        test_some_tests="""
            import pytest
            def test_a_call(): pytest.skip("no tool")
            @pytest.mark.skipif(True, reason="no tool")
            def test_a_mark(): pass
            @pytest.mark.shared_data("no_such_folder")
            def test_public_data(): assert False
        """,
    )
    pytester.runpytest_inprocess("--continue-on-collection-errors").assert_outcomes(**outcomes)
