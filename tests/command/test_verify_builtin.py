"""What `idem verify` answers about dbt's own materializations."""

import pytest

from support.builtin_models import changes_on_rerun, table, uninstall_idem

DUCKDB = pytest.mark.engines("duckdb")


@pytest.fixture
def project(project):
    return uninstall_idem(project)


@pytest.mark.engines("duckdb", "bigquery")
def test_values_are_compared_exactly(idem, project, engine):
    same = "[1, 2] as a, cast('nan' as float64) as b, struct(1 as x) as c, json '{\"k\": 1}' as d"
    pairs = {"null": ("cast(null as string)", "''"), "array": ("[1, 2]", "[2, 1]"), "json": ("json '1'", "json '2'")}
    if engine.name == "duckdb":
        same = "[1, null] as a, 'nan'::double as b, {'x': [1]} as c, map {1: 2} as d, null::int as \"o'd \"\"d\""
        pairs |= {
            "case": ("'a' collate nocase", "'A' collate nocase"),
            "float": ("0.3::double", "0.1::double + 0.2::double"),
            "interval": ("interval 1 month", "interval 30 day"),
        }
    else:
        layout = "partition_by={'field': 'day', 'data_type': 'date'}, require_partition_filter=true"
        same += f", date '2020-01-01' as day {{{{ config({layout}) }}}}"
    project.write({f"models/{name}_differs.sql": changes_on_rerun(*pair) for name, pair in pairs.items()})
    project.write({"models/same.sql": table(f"select {same}")})

    results = idem("verify", *project.location(), "--json").by_model

    assert results.pop("same")["finding"] is False
    assert {name: each["rerun"]["columns"] for name, each in results.items()} == {
        f"{name}_differs": ["surplus"] for name in pairs
    }


@DUCKDB
def test_ignored_columns_and_schema_drift(idem, project):
    stamped = "select 1 as id, '{{ invocation_id }}' as loaded_by"
    keyed = "{{ config(materialized='incremental', unique_key='id') }} select 1 as id, "
    project.write({"models/widens.sql": keyed + "40 as fare", "models/grows.sql": keyed + "1 as a"})
    project.dbt("run")
    project.write(
        {
            "models/widens.sql": keyed + "40.75 as fare",
            "models/grows.sql": keyed + "1 as a, 2 as b",
            "models/by_option.sql": table(stamped),
            "models/by_meta.sql": table(stamped, "meta={'ignore_columns': ['LOADED_BY']}"),
            "models/not_ignored.sql": table(stamped),
        }
    )
    options = ["--ignore-column", "by_option.loaded_by", "--ignore-column", "misspelt"]

    outcome = idem("verify", *project.location(), *options, "--json")

    differing = {name: each["rebuild"]["columns"] for name, each in outcome.by_model.items() if each["finding"]}
    assert differing == {"widens": ["fare"], "grows": ["b"], "not_ignored": ["loaded_by"]}
    assert "--ignore-column misspelt matches no column" in outcome.err


@DUCKDB
def test_a_project_that_was_never_built_is_built_in_the_copy(idem, project, engine):
    project.write(
        {
            "seeds/raw.csv": "id\n1\n",
            "models/parent.sql": table("select * from {{ ref('raw') }}"),
            "models/child.sql": table("select id + {{ var('step') }} as id from {{ ref('parent') }}"),
        }
    )
    outcome = idem("verify", *project.location(), "--select", "child", "--vars", "{step: 1}", "--target", "test")
    assert outcome.code == 0, outcome.err
    assert "1 model, 0 with findings." in outcome.out
    assert "Second run: child" in outcome.err
    assert not engine.path.exists()


@DUCKDB
def test_a_model_that_fails_is_named_and_the_others_are_still_answered(idem, project):
    project.write(
        {
            "models/broken.sql": table("select no_such_column"),
            "models/after.sql": table("select * from {{ ref('broken') }}"),
            "models/fine.sql": table("select 1 as id"),
            "models/once.sql": changes_on_rerun("1", "error('twice')"),
        }
    )
    outcome = idem("verify", *project.location(), "--json")
    assert outcome.code == 2
    answers = {name: each["idempotent"] for name, each in outcome.by_model.items()}
    assert answers == {"broken": None, "after": None, "fine": True, "once": False}
    assert "could not verify broken" in outcome.err
    assert "no_such_column" in outcome.by_model["after"]["error"]
    assert "twice" in outcome.by_model["once"]["error"]

    project.write({"dbt_project.yml": "{name: consumer, profile: consumer, on-run-start: select no_such_hook}"})
    outcome = idem("verify", *project.location(), "--select", "fine")
    assert outcome.code == 2
    assert "failed on the scratch copy" in outcome.err
