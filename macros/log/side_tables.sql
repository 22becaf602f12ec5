{#
  A side table holds what a pattern must remember outside the user's table, and commits with it. Opened, it is:
    relation, columns
    exists    whether the table is there now
    held      the columns that it has now
    rows      a query for its rows in the types of `columns`, or none if it has none
    made_of   a query from which it must first be made again, as when its types change; or none
#}
{% macro _open_side_table(spec, suffix, columns, starts_empty) %}
  {% set relation = idem._side_relation(spec, suffix) %}
  {% set exists = spec.engine.table_exists(spec, relation) %}
  {% set side = {
    'relation': relation, 'columns': columns, 'exists': exists, 'held': [], 'rows': none, 'made_of': none,
  } %}
  {% if starts_empty or not exists %}
    {{ return(dict(side, made_of=idem._no_rows(columns) if starts_empty else none)) }}
  {% endif %}
  {% set held = spec.engine.describe(spec, relation).columns %}
  {% set carried = [] %}
  {% for column in columns %}
    {% do carried.append(idem._side_column(spec, relation, idem._find_column(held, column.name), column)) %}
  {% endfor %}
  {% set rows = idem._stored_rows(carried, [relation ~ ' as _idem_target']) %}
  {% set is_same = idem._signature(held) == idem._signature(carried) %}
  {{ return(dict(side, rows=rows, made_of=none if is_same else rows, held=held)) }}
{% endmacro %}


{% macro _side_column(spec, relation, was, column) %}
  {% if not was %}
    {{ return(dict(column, stored=idem._null_as(column))) }}
  {% elif was.type != column.type
      and not idem._survives(spec, dict(was, kind='any'), dict(column, kind='any'), relation ~ ' where true') %}
    {% do idem._refuse(
      spec, 'what it remembers in ' ~ relation.identifier ~ ' holds values of ' ~ column.name ~ ' that ' ~ column.type
      ~ ' would change.', 'Cast the column to ' ~ was.type ~ ' in the model, or run it with --full-refresh'
      ~ (" --vars '{idem_allow_deletes: true}', which discards the history." if spec.pattern.survivors else '.')
    ) %}
  {% endif %}
  {{ return(dict(column, name=was.name, stored=spec.engine.converted(was, column, '_idem_target.' ~ was.quoted))) }}
{% endmacro %}


{% macro _no_rows(columns) -%}
  select * from (
    select
      {%- for column in columns %} {{ idem._null_as(column) }} as {{ column.quoted }}{{ ',' if not loop.last }}
      {%- endfor %}
  ) as _idem_empty where false
{%- endmacro %}


{#
  What a load does to a side table, in this order, or none if nothing:
    made_of             it is created, or made again, from this query
    matched_on, removed rows that match one of this query's on these columns go. With no columns, all rows go
    added               this query's rows, in the order of `columns`, are added
  On DuckDB, a table that only saves time may have `pays_after`, and is not made if the load took fewer seconds.
#}
{% macro _side_write(side, matched_on=[], removed=none, added=none) %}
  {% set made_of = side.made_of or (idem._no_rows(side.columns) if added and not side.exists else none) %}
  {% set removed = removed if side.rows else none %}
  {% if not (made_of or removed or added) %}
    {{ return(none) }}
  {% endif %}
  {{ return({
    'relation': side.relation, 'exists': side.exists, 'columns': side.columns,
    'made_of': made_of, 'matched_on': idem._on_target(matched_on), 'removed': removed, 'added': added,
  }) }}
{% endmacro %}


{#
  Writes that drop the side tables of a split which the load's `state` no longer lists. A restore puts back an older
  state, which need not know of them all.
#}
{% macro _spent_parts(spec, stored, state) %}
  {% set first = (state.get('split') or {}).get('parts', []) | length + 1 %}
  {% set known, writes = (stored.state.get('split') or {}).get('parts', []) | length, [] %}
  {% for number in range(first, 9) if stored.state.get('recipe') %}
    {% set relation = idem._side_relation(spec, 'part_' ~ number) %}
    {% if spec.engine.table_exists(spec, relation) %}
      {% do writes.append({'relation': relation, 'is_dropped': true}) %}
    {% elif number > known %}
      {{ return(writes) }}
    {% endif %}
  {% endfor %}
  {{ return(writes) }}
{% endmacro %}
