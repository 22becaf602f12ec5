{#
A number of 61 bits for the columns' values. DuckDB's own hash is the same for [] and [NULL], so such types are hashed
as text. It is the same for 0 and -1 in 128 bits too, which are slow to print, so such a number also counts as a float.
The outer hash keeps values that swap rows from cancelling out in a sum. A row of zeros hashes to 0, and would add
nothing to a sum without the 1.
#}
{% macro _duckdb_row_hash(columns) %}
  {% set values = [] %}
  {% for column in columns %}
    {% set is_wide = modules.re.match('U?HUGEINT|DECIMAL\\((19|[23][0-9])', column.type) %}
    {% do values.append(
      column.quoted ~ ', cast(' ~ column.quoted ~ ' as double)' if is_wide and column.family != 'other'
      else 'cast(' ~ column.quoted ~ ' as varchar)'
        if column.type == 'UUID' or column.family == 'other' or column.has_own_order
      else column.exact | replace('{}', column.quoted)
    ) %}
  {% endfor %}
  {{ return('(cast(hash(hash(' ~ (values or ['1']) | join(', ') ~ ')) >> 3 as bigint) + 1)') }}
{% endmacro %}
