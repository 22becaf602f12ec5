{# Delta skips files by literal bounds, not by a join. So each look at the rows also asks for their bounds. #}

{% macro _delta_batch_probes(spec, stored, window, shape, result, rows) %}
  {% set column = idem._delta_bounded(shape.key[:1]) if not stored.starts_over else none %}
  {{ return([idem._delta_bounds_query('key', column, column.quoted, '(' ~ rows ~ ')')] if column else []) }}
{% endmacro %}


{% macro _delta_change_probes(spec, stored, shape, changes) %}
  {% set removed, queries = '(' ~ idem._removed_changes(changes) ~ ')', [] %}
  {% for name, column in idem._delta_skipping_columns(shape).items() %}
    {% set value = column.quoted if name == 'key' else idem._old(shape, column) %}
    {% do queries.append(idem._delta_bounds_query(name, column, value, removed)) %}
  {% endfor %}
  {{ return(queries) }}
{% endmacro %}


{% macro _delta_skipping_columns(shape) %}
  {% set columns = {
    'key': idem._delta_bounded(shape.key[:1]),
    'place': idem._delta_bounded([shape.partition, shape.time]) if shape.is_unique,
  } %}
  {{ return(dict(columns.items() | selectattr(1))) }}
{% endmacro %}


{# The first of the columns that can be bounded by text. Long texts are rarely in order, and would bloat the SQL. #}
{% macro _delta_bounded(columns) %}
  {% for column in columns if column and column.family in ['integer', 'date', 'datetime', 'instant'] %}
    {{ return(none if column.is_new or column.get('was') else column) }}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{% macro _delta_bounds_query(name, column, value, rows) -%}
  select
    {{ idem._delta_as_text(column.family, 'min(' ~ value ~ ')') }} as least_{{ name }},
    {{ idem._delta_as_text(column.family, 'max(' ~ value ~ ')') }} as greatest_{{ name }}
  from {{ rows }}
{%- endmacro %}


{% macro _delta_within_bounds(engine, name, column, facts) %}
  {% set value = '_idem_target.' ~ column.quoted %}
  {% if facts['least_' ~ name] is none %}
    {{ return(value ~ ' is null') }}
  {% endif %}
  {% set least = idem._literal(engine, column, facts['least_' ~ name]) %}
  {% set greatest = idem._literal(engine, column, facts['greatest_' ~ name]) %}
  {{ return('(' ~ value ~ ' between ' ~ least ~ ' and ' ~ greatest ~ ' or ' ~ value ~ ' is null)') }}
{% endmacro %}


{# The files that can hold a row which the changes remove. #}
{% macro _delta_removal_filters(engine, shape, changes) %}
  {% set filters = [] %}
  {% for name, column in idem._delta_skipping_columns(shape).items() %}
    {% do filters.append(idem._delta_within_bounds(engine, name, column, changes.facts)) %}
  {% endfor %}
  {{ return(filters) }}
{% endmacro %}


{#
  An outer join would shuffle every stored row. Those outside the window are therefore first cut down to the batch's
  keys, by a semi join, which Spark can broadcast.
#}
{% macro _delta_compared_rows(spec, stored, window, shape, batch) %}
  {% set engine, table = spec.engine, stored.table %}
  {% set reads_window = spec.pattern.mirrors or not shape.key %}
  {% set inside = (idem._stored_window(spec, window, shape) or 'true') if reads_window else none %}
  {% set scans = [idem._scan(spec, table, inside)] if inside else [] %}
  {% if shape.key and inside != 'true' %}
    {% set column = idem._delta_bounded(shape.key[:1]) %}
    {% do scans.append(idem._scan(spec, table, [
      'not coalesce(' ~ inside ~ ', false)' if inside,
      idem._delta_within_bounds(engine, 'key', column, batch.facts) if column,
      engine.has_match(engine, shape.key, batch.sql),
    ] | select | join(' and '))) %}
  {% endif %}
  {{ return({
    'batch': batch.sql,
    'stored': idem._stored_rows(shape.columns, scans), 'in_window': idem._stored_rows(shape.columns, scans[:1]),
  }) }}
{% endmacro %}
