{% macro _bigquery_quote(name) %}
  {{ return('`' ~ name | replace('\\', '\\\\') | replace('`', '\\`') ~ '`') }}
{% endmacro %}

{% macro _bigquery_string(text) %}
  {% set escaped = text | replace('\\', '\\\\') | replace("'", "\\'") | replace('\n', '\\n') | replace('\r', '\\r') %}
  {{ return("'" ~ escaped | replace('\x00', '\\x00') ~ "'") }}
{% endmacro %}

{% macro _bigquery_as_text(family, value) %}
  {{ return('cast(' ~ ('datetime(' ~ value ~ ", 'UTC')" if family == 'instant' else value) ~ ' as string)') }}
{% endmacro %}

{% macro _bigquery_day_number(value) %}
  {{ return('(date_diff(cast(' ~ value ~ " as date), date '0001-01-01', day) + 1)") }}
{% endmacro %}

{% macro _bigquery_md5(text) %}
  {{ return('to_hex(md5(' ~ text ~ '))') }}
{% endmacro %}

{% macro _bigquery_values_list(literals) %}
  {{ return('unnest([' ~ literals | join(', ') ~ ']) as _idem_item') }}
{% endmacro %}

{% macro _bigquery_zone() %}
  {{ return('@@time_zone') }}
{% endmacro %}

{#
  One string for all the values. It is never NULL and holds NaN, so a plain equality serves, and that is the only
  condition BigQuery accepts in every kind of join.
#}
{% macro _bigquery_identity(values) %}
  {% set fields = [] %}
  {% for value in values %}
    {% do fields.append(value ~ ' as v' ~ loop.index) %}
  {% endfor %}
  {{ return(['to_json_string(struct(' ~ fields | join(', ') ~ '))']) }}
{% endmacro %}

{# Only a bare column lets BigQuery skip the blocks of a clustered table, and `=` on it holds only without NULLs. #}
{% macro _bigquery_matching(engine, columns, left, right, never_null=false) %}
  {% set terms = [] %}
  {% for column in idem._bigquery_plain_columns(columns) if never_null %}
    {% do terms.append(idem._bigquery_value(column, left) ~ ' = ' ~ idem._bigquery_value(column, right)) %}
  {% endfor %}
  {% if terms | length < columns | length or columns | rejectattr('exact', 'eq', '{}') | list or not terms %}
    {% do terms.append(idem._matching_identities(engine, columns, left, right)) %}
  {% endif %}
  {{ return(terms | join(' and ')) }}
{% endmacro %}


{% macro _bigquery_has_match(engine, columns, rows, never_null=false) %}
  {% set pairs = [] %}
  {% for column in idem._bigquery_plain_columns(columns) if never_null %}
    {% do pairs.append((column.stored, '_idem_other.' ~ column.quoted)) %}
  {% endfor %}
  {% if not (pairs and columns | length == 1 and columns[0].exact == '{}') %}
    {% do pairs.append((
      idem._identity(engine, columns, '_idem_target')[0], idem._identity(engine, columns, '_idem_other')[0],
    )) %}
  {% endif %}
  {% set terms = [] %}
  {% for own, other in pairs %}
    {% do terms.append(own ~ ' in (select ' ~ other ~ ' from (' ~ rows ~ ') as _idem_other)') %}
  {% endfor %}
  {{ return('(' ~ terms | join(' and ') ~ ')') }}
{% endmacro %}


{# The columns in which identical values are sure to compare as equal, which leaves out floats and nested values. #}
{% macro _bigquery_plain_columns(columns) %}
  {{ return(columns | rejectattr('family', 'in', ['float', 'other']) | rejectattr('counts_above') | list) }}
{% endmacro %}

{% macro _bigquery_value(column, alias) %}
  {{ return(column.stored if alias == '_idem_target' else alias ~ '.' ~ column.quoted) }}
{% endmacro %}
