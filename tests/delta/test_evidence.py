"""What the engine tells a follower of a table, from Delta's own history."""

import json

# For each statement, what it changed: `same` if the stamp stayed, `unknown`, `nothing`, or how the rows were read and
# the rows that came and went.
MACROS = """
{% macro what_changed(statements) %}
  {% set spec = idem._spec_by_name('events', 'test') %}
  {% set parent, stamps, told = spec.target.incorporate(path={'identifier': 'parent'}), [], [] %}
  {% for statement in statements %}
    {% do idem._query(spec, statement.format(parent).split(';'), fetch=false) %}
    {% do stamps.append(spec.engine.stamp(spec, parent)) %}
    {% if not loop.first %}
      {% set earlier, now = stamps[-2:] %}
      {% set found = spec.engine.rows_since(spec, parent, earlier, now, [spec.engine.column('id', 'int')])
        if now and now != earlier else none %}
      {% set netted = 'select id, sum(_idem_change) as n from (' ~ found.rows ~ ') group by id having n != 0 order by 1'
        if found and found.rows %}
      {% do told.append(
        'no stamp' if not now else 'same' if now == earlier else 'unknown' if not found else 'nothing' if not netted
        else ('feed ' if 'table_changes' in netted else 'versions ')
          ~ idem._query(spec, [netted]) | map('join', ':') | join(' ')
      ) %}
    {% endif %}
  {% endfor %}
  {{ log(tojson(told), info=true) }}
{% endmacro %}

{% macro is_as_logged() %}
  {% set spec = idem._spec_by_name('events', 'test') %}
  {{ log(tojson([spec.engine.is_as_logged(spec, spec.target, idem._read_log(spec, spec.log)[-1])]), info=true) }}
{% endmacro %}
"""
CHANGES = [
    ("create table {} using delta as select 1 as id", None),
    ("select 1", "same"),
    ("comment on table {} is 'ours'", "nothing"),
    (
        "insert into {0} values (2); alter table {0} set tblproperties (delta.enableChangeDataFeed = true)",
        "versions 2:1",
    ),
    ("update {} set id = 3 where id = 1", "feed 1:-1 3:1"),
    ("create or replace table {} using delta as select 2 as id", "unknown"),
    ("create or replace table {} using delta as select 3 as id", "versions 2:-1 3:1"),
    ("alter table {} add columns (v int)", "unknown"),
    (
        "alter table {0} set tblproperties (delta.deletedFileRetentionDuration = '0 seconds'); delete from {0}",
        "unknown",
    ),
    ("drop table {0}; create view {0} as select 1 as id", "no stamp"),
]


def answer(project, macro, **arguments):
    done = project.dbt("run-operation", macro, "--args", json.dumps(arguments))
    return next(json.loads(text) for _, text in done.messages if text.startswith("["))


def test_changed_rows_come_from_the_feed_or_two_versions_and_any_doubt_is_unknown(project):
    project.model("events", "select 1 as id", materialized="replace")
    project.write({"macros/evidence.sql": MACROS})
    statements, expected = zip(*CHANGES, strict=True)
    assert answer(project, "what_changed", statements=statements) == list(expected[1:])


def test_a_write_by_hand_is_told_from_the_loads_own(project, engine):
    project.model("events", materialized="truncate_insert", on_schema_change="append_new_columns")
    project.write({"macros/evidence.sql": MACROS})
    for columns, row in [("id int", (1,)), ("id int, v int", (2, 2))]:
        project.deliver(columns, [row])
        project.dbt("run")
        engine.spark(f"comment on table {engine.schema}.events is 'ours'")
        assert answer(project, "is_as_logged") == [True]
    engine.spark(f"insert overwrite {engine.schema}.events values (3, 3)")
    assert answer(project, "is_as_logged") == [False]
