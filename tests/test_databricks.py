"""The Delta engine's macros that only Databricks reaches, given answers in the form that Databricks documents.

They are run by dbt on DuckDB, which is sent nothing. None of this has met Databricks itself.
"""

import json

import pytest
import yaml

from support.project import Project

MACROS = """
{% macro answer(spec, statements, fetch) %}
  {% for words, rows in spec.answers.items() if words in statements[-1] %}{{ return(rows) }}{% endfor %}
  {% do exceptions.raise_compiler_error('unexpected: ' ~ statements[-1]) %}
{% endmacro %}

{% macro on_databricks(answers, name='events') %}
  {{ return({
    'name': name, 'id': name, 'answers': answers, 'node': graph.nodes['model.consumer.' ~ name],
    'target': api.Relation.create('main', 'sales', name), 'settings': {'partition_by': none, 'cluster_by': []},
    'engine': {'send': answer, 'discard_staging': idem._do_nothing},
  }) }}
{% endmacro %}

{% macro read_table(answers) %}
  {% set spec = on_databricks(answers) %}
  {% set table = idem._delta_detail(spec) %}
  {% set problems = {} %}
  {% for node in graph.nodes.values() %}
    {% do problems.update({node.name: idem._delta_check_settings(on_databricks({}, node.name))}) %}
  {% endfor %}
  {{ log(tojson(dict(table, attachments=idem._delta_attachments(spec, table), problems=problems)), info=true) }}
{% endmacro %}
"""
REFUSED = {
    "row_filter": {"function": "by_region", "columns": ["region"]},
    "databricks_tags": {"pii": "yes"},
    "table_format": "iceberg",
    "file_format": "parquet",
    "zorder": "id",
    "auto_liquid_cluster": True,
    "clustered_by": "id",
    "buckets": 4,
    "options": {"a": "b"},
    "matched_condition": "true",
    "not_matched_condition": "true",
    "not_matched_by_source_action": "delete",
    "not_matched_by_source_condition": "true",
    "skip_matched_step": True,
    "skip_not_matched_step": True,
}
HARMLESS = {"table_format": "default", "file_format": "DELTA", "skip_matched_step": False, "liquid_clustered_by": "id"}
DEFINITION = """CREATE TABLE main.sales.events (
  id BIGINT NOT NULL COMMENT 'a key',
  name STRING COMMENT 'it\\'s NOT NULL by DEFAULT',
  day DATE GENERATED ALWAYS AS (CAST(at AS DATE)),
  CONSTRAINT `events_pk` PRIMARY KEY (`id`))
USING delta
DEFAULT COLLATION UTF8_BINARY
TBLPROPERTIES (
  'delta.constraints.named' = 'name IS NOT NULL')
"""


def answers(partitions="[]", clustering="[]", policies=()):
    layout = {"partitionColumns": partitions, "clusteringColumns": clustering}
    return {
        "information_schema": [["tag", "the tag pii on name"]],
        "show effective policies": [["readers", "GRANT"], *policies],
        "show create table": [[DEFINITION]],
        "describe detail": [{"format": "delta", "location": "", "description": None, "properties": "[]", **layout}],
    }


@pytest.fixture(scope="module")
def read_table(new_engine, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("databricks"), new_engine("duckdb"))
    column = {"name": "id", "column_mask": {"function": "hidden"}, "databricks_tags": {"pii": "yes"}}
    configs = {"events": {}, "refused": REFUSED, "harmless": HARMLESS, "masked": {}}
    project.write({f"models/{name}.sql": f"{{{{ config({each!r}) }}}} select 1" for name, each in configs.items()})
    project.write({"models/masked.yml": yaml.safe_dump({"models": [{"name": "masked", "columns": [column]}]})})
    project.write({"macros/databricks.sql": MACROS})
    return lambda given: project.attempt("run-operation", "read_table", "--args", json.dumps({"answers": given}))


@pytest.fixture(scope="module")
def table(read_table):
    # The connector's arrays are numpy's, which dbt turns into text.
    done = read_table(answers("['Day']", "['region' \"it's\"\n 'two words']"))
    assert done.success, done.output()
    return next(json.loads(text) for _, text in done.messages if text.startswith("{"))


def test_arrays_are_read_as_the_connector_prints_them(table):
    assert table["partitioned_by"] == ["day"]
    assert table["clustered_by"] == ["region", "it's", "two words"]


def test_tags_keys_and_rules_of_columns_keep_a_table_from_being_replaced(table):
    assert [words.split()[:2] for words in table["attachments"]] == [
        ["the", "tag"],
        ["id", "BIGINT"],
        ["day", "DATE"],
        ["CONSTRAINT", "`events_pk`"],
    ]


def test_each_setting_that_is_not_honoured_is_refused_by_name(table):
    problems = table["problems"]
    assert problems["events"] == problems["harmless"] == []
    named = [text.removeprefix("idem does not honour ").split()[0].rstrip(".") for text in problems["refused"]]
    assert sorted(named) == sorted(REFUSED)
    assert [text.split(".")[0] for text in problems["masked"]] == [
        "idem does not honour column_mask on the column id",
        "idem does not honour databricks_tags on the column id",
    ]


def test_a_tag_that_may_bring_a_policy_is_refused(read_table):
    refused = read_table(answers(policies=[["hide_pii", "COLUMN_MASK"]]))
    assert "has tags that the policy hide_pii may match" in refused.output()
