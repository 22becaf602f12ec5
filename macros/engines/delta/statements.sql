{# The statements that write. Each checks the load's claim, and is signed: Delta's history will show the load's id. #}

{% macro _delta_guarded(spec, columns, rows) %}
  {{ return('select * from (' ~ rows ~ ')\n  union all\n  ' ~ idem._delta_guard(spec, columns | length)) }}
{% endmacro %}


{% macro _delta_create(spec, relation, columns, rows, properties={}, layout={}, clauses='') -%}
  {%- set properties = dict(idem._delta_features(columns), **dict(properties, **{'idem.load': spec.id})) -%}
  create or replace table {{ relation }} using delta
  {%- if layout.partitioned_by %} partitioned by ({{ idem._names(layout.partitioned_by) }}){% endif %}
  {%- if layout.clustered_by %} cluster by ({{ idem._names(layout.clustered_by) }}){% endif %}
  {{- clauses ~ idem._delta_properties_clause(properties) }} as
  {{ idem._delta_in_order(idem._delta_guarded(spec, columns, rows), layout) }}
{%- endmacro %}


{# Delta clusters only on OPTIMIZE. Rows that are written in order can be skipped from the start. #}
{% macro _delta_in_order(rows, layout) %}
  {% set order = layout.partitioned_by or layout.clustered_by %}
  {{ return('select * from (' ~ rows ~ ') order by ' ~ idem._names(order) if order else rows) }}
{% endmacro %}


{# For a table with one row for each of `key`. `changes` has outcomes, and `filters` narrow the stored rows. #}
{% macro _delta_upsert(spec, columns, key, changes, filters) -%}
  {%- set rows -%}
    select _idem_outcome, {{ idem._names(columns) }} from {{ changes }}
    where {{ idem._outcomes('written') }} or {{ idem._outcomes('removed') }}
  {%- endset -%}
  merge into {{ spec.target }} as _idem_target
  using ({{ idem._delta_signed(spec, ['outcome'] + columns, rows) }}) as _idem_source
  on {{ ([spec.engine.matching(spec.engine, key, '_idem_target', '_idem_source')] + filters) | join('\n    and ') }}
  when matched and _idem_source._idem_outcome = 'delete' then delete
  when matched then update set
    {%- for column in columns %} {{ column.quoted }} = _idem_source.{{ column.quoted }}{{ ',' if not loop.last }}
    {%- endfor %}
  {{ idem._delta_insert_clause(spec, columns, "_idem_source._idem_outcome != 'delete'") }}
{%- endmacro %}


{# Deletes the stored rows that match one of `removed` on `matched_on`, and inserts `added`. Either may be none. #}
{% macro _delta_delete_and_insert(spec, relation, columns, matched_on, removed, added, filters=[]) -%}
  {%- set engine, values = spec.engine, [] -%}
  {%- set identity = idem._identity(engine, matched_on) if removed else [] -%}
  {%- set named -%}
    {% for value in identity %}, {{ value }} as _idem_value_{{ loop.index }}
      {%- do values.append('_idem_source._idem_value_' ~ loop.index) %}{% endfor %}
  {%- endset -%}
  {%- set rows -%}
    select false as _idem_goes{{ named }}, *
    from ({{ added or idem._no_rows(columns) }}) as _idem_added ({{ idem._names(columns) }})
    {%- if removed %}
    union all
    select *{{ ', null' * columns | length }} from (select distinct true{{ named }} from ({{ removed }}))
    {%- endif %}
  {%- endset -%}
  merge into {{ relation }} as _idem_target
  using ({{ idem._delta_signed(spec, ['goes'] + values + columns, rows) }}) as _idem_source
  {%- if removed %}
  on {{ (['_idem_source._idem_goes'] + filters) | join('\n    and ') }}
    and {{ idem._same_identity(engine, idem._identity(engine, matched_on, '_idem_target'), values) }}
  when matched then delete
  {%- else %}
  on false
  {%- endif %}
  {{ idem._delta_insert_clause(spec, columns, 'not _idem_source._idem_goes') }}
{%- endmacro %}


{% macro _delta_signed(spec, columns, rows) %}
  {{ return("select *, '" ~ spec.id ~ "' as _idem_writer from (" ~ idem._delta_guarded(spec, columns, rows) ~ ')') }}
{% endmacro %}


{# The history keeps a MERGE's conditions, so one of them names the load. #}
{% macro _delta_insert_clause(spec, columns, condition) -%}
  when not matched and _idem_source._idem_writer = '{{ spec.id }}' and {{ condition }}
  then insert ({{ idem._names(columns) }})
  values ({% for column in columns %}_idem_source.{{ column.quoted }}{{ ', ' if not loop.last }}{% endfor %})
{%- endmacro %}


{% macro _delta_side_statements(spec, side) %}
  {% set relation, columns = side.relation, side.columns %}
  {% set properties = idem._delta_side_properties(columns) %}
  {% set removed = side.removed if side.matched_on else none %}
  {% set made_of = idem._no_rows(columns) if side.removed and not removed else side.made_of %}
  {% if made_of and not removed %}
    {% set rows = '(' ~ made_of ~ ')' ~ (' union all (' ~ side.added ~ ')' if side.added else '') %}
    {{ return([idem._delta_create(spec, relation, columns, rows, properties)]) }}
  {% endif %}
  {{ return([
    idem._delta_create(spec, relation, columns, made_of, properties) if made_of,
    idem._delta_delete_and_insert(spec, relation, columns, side.matched_on, removed, side.added),
  ] | select | list) }}
{% endmacro %}


{% macro _delta_side_properties(columns) %}
  {{ return(dict(idem._delta_features(columns), **{'delta.autoOptimize.autoCompact': true})) }}
{% endmacro %}
