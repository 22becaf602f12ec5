"""The subcommands on this project's own pipeline, once it is built."""

import pytest

from support import ROOT
from support.pipeline import MODELS
from support.pipeline_rows import assert_holds_the_seeds


@pytest.mark.slow
@pytest.mark.engines("duckdb")
def test_the_pipeline_needs_no_seed_step_is_safe_to_rerun_and_scans_nothing_needlessly(idem, pipeline, monkeypatch):
    for name, value in (pipeline.engine.environment() | {"IDEM_HOME": str(ROOT)}).items():
        monkeypatch.setenv(name, value)
    pipeline.dbt("run")
    assert_holds_the_seeds(pipeline)
    pipeline.dbt("seed")

    scans = idem("prune-check", *pipeline.location(), "--json")
    assert scans.code == 0, scans.out + scans.err
    pruned = {read["model"] for read in scans.json if read["verdict"] == "pruned"}
    assert pruned >= {"silver_trips", "gold_daily_trips", "gold_daily_card_revenue", "gold_rolling_trips"}

    reruns = idem("verify", *pipeline.location(), "--json")
    assert reruns.code == 0, reruns.out + reruns.err
    verified = [name for name, each in reruns.by_model.items() if each["idempotent"] and each["matches_rebuild"]]
    assert sorted(verified) == MODELS
