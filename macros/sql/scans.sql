{#
  Every read of the stored table goes through here: `TABLE as _idem_target where ...`, kept to the run's scope.
  Where partitions are billed, a read that cannot skip any must say why (see docs/internals/engines.md).
  Aliases start with _idem_ throughout, because on BigQuery a table's alias hides a column of the same name.
#}
{% macro _scan(spec, table, filter=none, whole_because=none, in_scope=true) %}
  {% set is_whole = whole_because and table.partition %}
  {% set filters = [
    idem._every_row(table.partition) if is_whole and table.requires_filter,
    idem._scope_filter(spec, table.columns) if in_scope and spec.settings.scope,
    filter,
  ] %}
  {{ return(
    spec.target_sql ~ (' /* idem whole table: ' ~ whole_because ~ ' */' if is_whole else '')
    ~ ' as _idem_target\n  where ' ~ (filters | select | join(' and ') or 'true')
  ) }}
{% endmacro %}


{# Passes every row while naming the column, as BigQuery's require_partition_filter demands. #}
{% macro _every_row(column_sql) %}
  {{ return('(' ~ column_sql ~ ' is null or ' ~ column_sql ~ ' is not null)') }}
{% endmacro %}


{# The condition that a row with these columns lies in meta.scope. #}
{% macro _scope_filter(spec, columns) %}
  {% set terms = [] %}
  {% for name, values in spec.settings.scope.items() %}
    {% set column = idem._find_column(columns, name) %}
    {% set tests = [] %}
    {% for value in idem._as_list(values) if column %}
      {% do tests.append(
        column.quoted ~ (' is null' if value is none else ' = ' ~ idem._literal(spec.engine, column, value))
      ) %}
    {% endfor %}
    {% do terms.append('(' ~ (tests | join(' or ') or 'false') ~ ')') %}
  {% endfor %}
  {{ return(terms | join(' and ')) }}
{% endmacro %}


{% macro _is_partitioned_by(table, column) %}
  {{ return(table is not none and column is not none and (table.partition or '') | lower == column.quoted | lower) }}
{% endmacro %}


{# The number of stored rows in the run's scope. #}
{% macro _stored_row_count(spec, table) %}
  {% if spec.settings.scope %}
    {{ return(idem._query(spec, ['select count(*) from ' ~ idem._scan(spec, table, whole_because='count')])[0][0]) }}
  {% endif %}
  {{ return(spec.engine.row_count(spec, spec.target, table)) }}
{% endmacro %}


{#
  The stored rows that pass any of `scans`, in the columns and types that the table is about to have.
  The table itself is altered only after every check.
#}
{% macro _stored_rows(columns, scans) -%}
  {%- for scan in scans %}
  {{ 'union all' if not loop.first }}
  select {% for each in columns %}{{ each['stored'] }} as {{ each['quoted'] }}{{ ', ' if not loop.last }}{% endfor %}
  from {{ scan }}
  {%- endfor %}
{%- endmacro %}


{% macro _staying_rows(spec, table, columns, filter, whole_because, in_scope=true) %}
  {{ return(idem._stored_rows(columns, [idem._scan(spec, table, filter, whole_because, in_scope)])) }}
{% endmacro %}


{% macro _insert_rows(relation, columns, rows) %}
  {{ return('insert into ' ~ relation ~ ' (' ~ idem._names(columns) ~ ')\n  ' ~ rows) }}
{% endmacro %}


{# `hint` is the engine's own filter on the partitions that can hold such values. #}
{% macro _mark_scan(spec, table, column, at_least) %}
  {% set bound = none if at_least is none
    else column.quoted ~ ' >= ' ~ idem._literal(spec.engine, column, at_least) %}
  {% set is_pruned = bound and idem._is_partitioned_by(table, column) %}
  {{ return(idem._scan(spec, table, bound, none if is_pruned else 'mark')) }}
{% endmacro %}


{# SQL that reads table_mark once the rows are written. #}
{% macro _table_mark_query(spec, table, column, clock, at_least=none) %}
  {% set top = idem._greatest_where(spec.engine, column, idem._has_passed(spec.engine, column, clock)) %}
  {{ return('(select ' ~ top ~ ' from ' ~ idem._mark_scan(spec, table, column, at_least) ~ ')') }}
{% endmacro %}
