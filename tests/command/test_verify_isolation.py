"""`idem verify` never changes the user's database, and leaves nothing behind."""

import hashlib
import os
import signal
import subprocess
import sys
import tempfile

import pytest
import yaml

from support import ROOT
from support.builtin_models import APPENDS, table, uninstall_idem
from support.project import Project

DUCKDB = pytest.mark.engines("duckdb")


@pytest.fixture
def project(project):
    return uninstall_idem(project)


def files(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    return tmp_path / "tmp"


def test_the_users_tables_stay_as_they_were_and_nothing_is_left(idem, project, engine, temporary_folder):
    project.write(
        {
            "models/appends.sql": APPENDS,
            "models/seen.sql": "select * from {{ ref('appends') }}",
            "models/inlined.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('seen') }}",
            "models/total.sql": table("select count(*) as n from {{ ref('inlined') }}", "schema='marts'"),
        }
    )
    project.dbt("run")

    def state():
        stored = engine.datasets() if engine.name == "bigquery" else files(engine.path.parent)
        return stored, files(project.folder)

    before = state()
    outcome = idem("verify", *project.location(), "--json")

    assert (outcome.code, outcome.err) == (1, "")
    answers = {name: (each["idempotent"], each["matches_rebuild"]) for name, each in outcome.by_model.items()}
    assert answers == {"appends": (False, False), "total": (True, True)}
    assert outcome.by_model["appends"]["rebuild"]["samples"] == [{"surplus": 1, "row": {"id": "1"}}]
    assert state() == before
    assert project.rows("appends") == [(1,)]
    assert list(temporary_folder.iterdir()) == []


@pytest.mark.engines("duckdb", "bigquery")
def test_a_hook_cannot_write_outside_the_copy(idem, project, engine, tmp_path):
    engine.query(f"create table {engine.relation('audit')} as select 1 as id")
    hook = f"delete from {engine.relation('audit')} where true"
    if engine.name == "duckdb":
        hook = f"copy (select 1) to '{tmp_path / 'export.csv'}'"
    own_hook = "delete from {{ this }} where id = 2"
    project.write(
        {
            "models/outside.sql": table("select 1 as id", f"post_hook={hook!r}"),
            "models/inside.sql": table("select 1 as id", f"post_hook={own_hook!r}"),
        }
    )

    refused = idem("verify", *project.location(), "--json")
    assert refused.code == 2
    assert "could write outside its scratch copy" in refused.by_model["outside"]["error"]
    assert refused.by_model["inside"]["idempotent"]

    assert idem("verify", *project.location(), "--no-hooks", "--select", "outside").code == 0
    assert project.rows("audit") == [(1,)]
    assert not (tmp_path / "export.csv").exists()


@pytest.mark.engines("lake")
def test_cleaning_up_the_copy_of_a_lake_spares_its_files(idem, engine, tmp_path):
    clean_up = [
        "call ducklake_expire_snapshots('lake', older_than => now())",
        "call ducklake_cleanup_old_files('lake', cleanup_all => true)",
    ]
    project = uninstall_idem(Project(tmp_path, engine, **{"on-run-end": clean_up}))
    project.write({"models/appends.sql": APPENDS})
    project.dbt("run")
    before = files(engine.files)

    assert idem("verify", *project.location()).code == 1
    assert before
    assert files(engine.files) == before

    outside = tmp_path / "outside.parquet"
    engine.query(f"copy (select 2 as id) to '{outside}'; call ducklake_add_data_files('lake', 'appends', '{outside}')")
    refused = idem("verify", *project.location())
    assert refused.code == 2
    assert "outside.parquet lies outside its data path" in refused.err


@DUCKDB
def test_attached_files_are_copied_or_read_only(idem, engine, tmp_path):
    attached = tmp_path / "attached"
    attached.mkdir()
    profile = engine.profile() | {"attach": [{"path": str(attached / f"{name}.duckdb")} for name in ("marts", "raw")]}
    engine.profile = lambda: profile
    project = uninstall_idem(Project(tmp_path / "project", engine))
    project.write({"models/appends.sql": "{{ config(database='marts') }}" + APPENDS})
    project.dbt("run")
    project.write({"models/hooked.sql": table("select 1 as id", "pre_hook='create table raw.main.t as select 1'")})
    before = files(attached)

    results = idem("verify", *project.location(), "--json").by_model

    assert results["appends"]["rebuild"]["only_loaded"] == 1
    assert "read-only" in results["hooked"]["error"]
    assert files(attached) == before


@DUCKDB
def test_a_database_that_cannot_be_copied_is_refused(idem, project, engine):
    project.write({"models/appends.sql": APPENDS})
    engine.path.write_text("not a database")
    outcome = idem("verify", *project.location())
    assert outcome.code == 2
    assert f"Cannot copy {engine.path}" in outcome.err

    output = engine.profile() | {"path": "ducklake:sqlite:catalog.sqlite"}
    project.write({"profiles.yml": yaml.safe_dump({"consumer": {"target": "t", "outputs": {"t": output}}})})
    outcome = idem("verify", *project.location())
    assert outcome.code == 2
    assert "but not 'sqlite:'" in outcome.err


@DUCKDB
@pytest.mark.usefixtures("idem")
def test_a_terminated_run_cleans_up(project, tmp_path):
    project.write({"models/appends.sql": APPENDS})
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    command = [sys.executable, "-m", "dbt_idem", "verify", *project.location()]
    environment = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(ROOT / "src")}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "First run" in line)
        assert list(scratch.iterdir())
        process.send_signal(signal.SIGTERM)
        assert "idem: interrupted." in process.stderr.read()
    assert process.returncode == 2
    assert list(scratch.iterdir()) == []
