"""The command checks the project and the database that the user means, and says which."""

import os
import subprocess
from contextlib import chdir

import pytest
import yaml

from support import ROOT
from support.builtin_models import APPENDS, table, uninstall_idem

DUCKDB = pytest.mark.engines("duckdb")

# It agrees with a rebuild in an empty database, so only the right database shows the finding.
KEEPS_OLD_ROWS = "{{ config(materialized='incremental', unique_key='id') }} select id from read_csv('ids.csv')"


@pytest.fixture
def project(project):
    return uninstall_idem(project)


def with_relative_paths(project, started_in):
    """Loads a table that has drifted, with dbt started in that folder."""
    profile = yaml.safe_load((project.folder / "profiles.yml").read_text())
    output = profile["consumer"]["outputs"]["test"]
    lake = output.get("attach")
    (lake[0] if lake else output)["path"] = "ducklake:here.ducklake" if lake else "here.duckdb"
    project.write({"profiles.yml": yaml.safe_dump(profile), "models/drifted.sql": KEEPS_OLD_ROWS})
    (started_in / "ids.csv").write_text("id\n1\n")
    with chdir(started_in):
        project.dbt("run")
    (started_in / "ids.csv").write_text("id\n2\n")


@pytest.mark.slow
@pytest.mark.engines("duckdb", "lake")
def test_h66_relative_paths_are_those_of_the_project(idem, project, tmp_path, monkeypatch):
    with_relative_paths(project, started_in=project.folder)
    project.write({"models/never_built.sql": table("select 1 as id")})
    monkeypatch.chdir(tmp_path)

    outcome = idem("verify", "--project-dir", "project")

    assert outcome.code == 1
    assert "drifted: the loaded table differs from a rebuild" in outcome.out
    assert f"project consumer, target test ({project.folder / 'here.duck'}" in outcome.out
    assert "Not in the database, so no earlier loads were checked: never_built." in outcome.out
    assert [path.name for path in tmp_path.iterdir()] == ["project"]


@pytest.mark.slow
@DUCKDB
def test_h66_unless_dbt_is_run_from_here(idem, project, tmp_path, monkeypatch):
    with_relative_paths(project, started_in=tmp_path)
    monkeypatch.chdir(tmp_path)

    (result,) = idem("verify", "--project-dir", "project", "--json").json

    assert (result["existed"], result["matches_rebuild"]) == (True, False)


@pytest.mark.slow
@DUCKDB
def test_h67_the_launcher_checks_the_project_it_is_started_in(project):
    project.write({"models/appends.sql": APPENDS})
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_DIR")}

    done = subprocess.run(
        [ROOT / "scripts/idem", "verify"],
        cwd=project.folder / "models",
        env=environment,
        capture_output=True,
        text=True,
    )

    assert done.returncode == 1, done.stderr
    assert "appends: a second run changes the rows." in done.stdout
    assert "warehouse.duckdb, which does not exist" in done.stdout


@DUCKDB
def test_h68_the_summary_counts_models_that_failed(idem, project):
    project.write({"models/broken.sql": table("select nothing"), "models/fine.sql": table("select 1 as id")})

    every, some = idem("verify", *project.location(), "--select", "broken"), idem("verify", *project.location())

    assert (every.code, some.code) == (2, 2)
    assert every.out.endswith("1 model failed to run. Nothing was verified.\n")
    assert some.out.endswith("2 models, 1 failed to run, 0 with findings.\n")


def test_outside_any_project_the_launcher_uses_the_example_and_its_profile(idem, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("IDEM_HOME", raising=False)
    assert f"There is no dbt_project.yml in {tmp_path}" in idem("status").err

    monkeypatch.setenv("IDEM_HOME", str(ROOT))
    monkeypatch.setenv("IDEM_DUCKDB_PATH", str(tmp_path / "absent.duckdb"))
    assert f"There is no database at {tmp_path / 'absent.duckdb'}" in idem("status").err
