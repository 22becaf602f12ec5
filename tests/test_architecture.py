"""The shape of macros/: its layers, its lines, and a pattern added as one file."""

import re
import shutil
from graphlib import CycleError, TopologicalSorter

import pytest

from scenarios.patterns import ALL
from support import ROOT
from support.engines import ENGINES

MACROS = ROOT / "macros"
TOY = """
{% materialization keep_highest, default %}{{ return(idem._run_load()) }}{% endmaterialization %}

{% macro _define_pattern_keep_highest() %}
  {{ return({
    'needs': ['unique_key'],
    'settings': {'least': {'read': idem._read_days, 'default': 0}},
    'HOOK': idem._keep_highest_outcome,
  }) }}
{% endmacro %}

{% macro _keep_highest_outcome(spec, shape, key) %}
  when _idem_batch.score < {{ spec.settings.least }} then 'ignore'
  when {{ key.is_new }} then 'OUTCOME'
  when _idem_batch.score > {{ key.stored.score }} then 'update'
{% endmacro %}
"""
SCORES = "{{ config(materialized='keep_highest', unique_key='id', meta={'least': 5}) }} from (values %s) t (id, score)"


def sources(folder):
    return {path.relative_to(folder): path.read_text(encoding="utf-8") for path in folder.rglob("*.sql")}


def folder_calls(files):
    """For each folder, the other folders whose macros it names."""
    homes = {name: path.parent for path, text in files.items() for name in re.findall(r"{% macro (\w+)", text)}
    calls = {path.parent: set() for path in files}
    for path, text in files.items():
        calls[path.parent] |= {homes[name] for name in re.findall(r"\bidem\.(_\w+)", text)} - {path.parent}
    return calls


def test_no_folders_call_each_other_in_a_circle():
    files = sources(MACROS)
    TopologicalSorter(folder_calls(files)).prepare()

    lowest = next(path for path in files if path.parts[0] == "support")
    with pytest.raises(CycleError):
        TopologicalSorter(folder_calls(files | {lowest: files[lowest] + "idem._run_load()"})).prepare()


def test_engines_and_patterns_stay_in_their_folders():
    for folder, called in folder_calls(sources(MACROS)).items():
        groups = {each.parts[0] for each in called}
        if folder.parts[0] == "engines":
            assert groups <= {"support", "sql", "log", "settings", "commit", "engines"}, folder
        else:
            assert "engines" not in groups, folder
            assert "patterns" not in groups or folder.parts[0] == "patterns", folder


def test_every_internal_macro_is_used():
    text = "\n".join(sources(MACROS).values())
    python = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    defined = {name for name in re.findall(r"{% macro (_\w+)", text) if not name.startswith("_define_")}
    assert not {name for name in defined - set(re.findall(r"\bidem\.(_\w+)", text)) if name not in python}


def test_no_macro_line_is_over_120_columns():
    lines = [(path, n, line) for path, text in sources(MACROS).items() for n, line in enumerate(text.split("\n"), 1)]
    assert not [f"{path}:{number}" for path, number, line in lines if len(line) > 120]


def test_dbts_internals_are_touched_in_one_file():
    internals = r"graph\.setdefault|invocation_args_dict|unrendered_config|ensure_transaction|get_bq_table|from_dict"
    lacking_in_dbt_2 = r"ordinal\(|adapter\.warn_once"
    touching = {str(path) for path, text in sources(MACROS).items() if re.search(internals, text)}
    assert {path for path in touching if not path.startswith("pipeline")} == {"support/dbt_internals.sql"}
    assert not [path for path, text in sources(MACROS).items() if re.search(lacking_in_dbt_2, text)]


def test_the_tests_know_every_pattern_and_engine():
    scenarios = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests/scenarios").glob("*.py"))
    patterns = {folder.name for folder in (MACROS / "patterns").iterdir()}
    assert set(ALL) <= patterns
    assert not [name for name in patterns if f'"{name}"' not in scenarios]
    assert {folder.name.replace("ducklake", "lake") for folder in (MACROS / "engines").iterdir()} <= set(ENGINES)


@pytest.mark.engines("duckdb")
def test_a_pattern_is_one_file(project, tmp_path):
    def define(hook="outcome", outcome="insert"):
        toy = TOY.replace("HOOK", hook).replace("OUTCOME", outcome)
        (macros / "patterns/keep_highest.sql").write_text(toy, encoding="utf-8")

    macros = shutil.copytree(MACROS, tmp_path / "macros")
    project.install(macros)
    define()
    project.write({"models/best.sql": SCORES % "(1, 7), (2, 3), (3, 9)"})
    project.dbt("run")
    assert project.rows("best") == [(1, 7), (3, 9)]

    project.write({"models/best.sql": SCORES % "(1, 8), (3, 6), (4, 4), (5, 5)"})
    assert "inserted 1, updated 1, deleted 0, ignored 1" in project.dbt("run").results["best"].message
    assert project.rows("best") == [(1, 8), (3, 9), (5, 5)]

    define(outcome="append")
    assert 'the outcome "append", which is unknown' in project.attempt("run", "--full-refresh").output()
    define(hook="outcomes")
    assert "sets outcomes, which nothing reads. Did you mean outcome?" in project.attempt("run").output()
    assert project.rows("best") == [(1, 8), (3, 9), (5, 5)]


@pytest.mark.engines("duckdb")
def test_motherduck_draws_a_warning(project):
    probe = "{% macro probe() %}{{ idem._duckdb_warn_of_motherduck(SPEC, 'md:shop') }}{% endmacro %}"
    project.write({"macros/probe.sql": probe.replace("SPEC", "{'name': 'm', 'id': 1, 'session': {'warned': []}}")})
    assert "untested on MotherDuck" in project.dbt("run-operation", "probe").output()
