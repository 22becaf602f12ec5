{#
  A write plan is all that an engine is told about a write:
    kind      create (a new table of `rows`), swap (`rows` replace the table's), change (apply `changes`) or entry
    shape     the table as it will be, with its changes of columns (schema/shape.sql)
    rows      for create and swap: a query that does not read the table
    only      for swap: the condition for the stored rows that go, or none for all
    only_deletes   for swap: `rows` has none, and `only` names its columns on the alias _idem_target
    changes   for change: see rows/changes.sql. Rows are removed by shape.row_key
    window, batch, result   what these were made from. A restore has no batch
    is_result for create and swap: `rows` is the staged result as it is
    restores  the past that a restore goes back to (operations/past.sql), or none
    sides     the writes to side tables (log/side_tables.sql)
    entry     the log entry, as SQL for each column; `version` is its number
#}
{% macro _write_plan(kind, shape, window, result) %}
  {{ return(dict({
    'kind': kind, 'shape': shape, 'window': window, 'result': result, 'batch': none, 'rows': none, 'only': none,
    'changes': none, 'is_result': false, 'restores': none, 'sides': [], 'entry': none, 'only_deletes': false,
  }, **kwargs)) }}
{% endmacro %}


{#
  A plan's statements, less its log entry, for an engine that uses one of the shared protocols:
    before  DDL that changes no stored value
    rows    DML
    after   DDL that must wait for the rows
    undo    what takes `before` back if the rows fail
#}
{% macro _steps(before=[], rows=[], after=[], undo=[]) %}
  {{ return({'before': before, 'rows': rows, 'after': after, 'undo': undo}) }}
{% endmacro %}


{#
  `makers` has the engine's macro `(spec, stored, plan)` for the steps of each kind of plan: create, swap and change.
  It may have `side(spec, relation, query)`, for the statements that make a side table.
#}
{% macro _steps_of(spec, stored, plan, makers) %}
  {% set engine = spec.engine %}
  {% set make, make_side = makers.get(plan.kind), makers.get('side', idem._replace_table) %}
  {% set steps = make(spec, stored, plan) if make else idem._steps() %}
  {% set before, rows = [], [] %}
  {% for side in plan.sides %}
    {% do before.extend(make_side(spec, side.relation, side.made_of)) if side.made_of %}
    {% do before.append('drop table if exists ' ~ side.relation) if side.is_dropped %}
    {% if side.removed %}
      {% set goes = engine.has_match(engine, side.matched_on, side.removed) if side.matched_on else 'true' %}
      {% do rows.append('delete from ' ~ side.relation ~ ' as _idem_target where ' ~ goes) %}
    {% endif %}
    {% do rows.append(idem._insert_rows(side.relation, side.columns, side.added)) if side.added %}
  {% endfor %}
  {{ return(dict(steps, before=steps.before + before, rows=steps.rows + rows)) }}
{% endmacro %}


{% macro _replace_table(spec, relation, query) %}
  {{ return(['create or replace table ' ~ relation ~ ' as ' ~ query]) }}
{% endmacro %}


{# Whether the load writes every row. With no window yet, whether it is sure to. #}
{% macro _is_reload(spec, stored, window=none) %}
  {% set recomputes_all = spec.pattern.rebuilds and window and window.kind == 'everything' %}
  {{ return(true if stored.starts_over or spec.pattern.writes != 'changes' or recomputes_all else false) }}
{% endmacro %}
