{# A STRUCT may gain fields, at any depth and inside arrays. Fields match by name, where a CAST would go by position. #}

{% macro _bigquery_struct_type(fields) %}
  {% set parts = [] %}
  {% for name, type in fields.items() %}
    {% do parts.append('`' ~ name ~ '` ' ~ type) %}
  {% endfor %}
  {{ return('STRUCT<' ~ parts | join(', ') ~ '>') }}
{% endmacro %}


{# `old` with the further fields of `new`, which has all of its own, at the end, where BigQuery puts them. #}
{% macro _bigquery_grown_type(old, new) %}
  {% if old == new %}
    {{ return(old) }}
  {% elif idem._element_type(old) %}
    {{ return('ARRAY<' ~ idem._bigquery_grown_type(idem._element_type(old), idem._element_type(new)) ~ '>') }}
  {% endif %}
  {% set had, wanted, grown = idem._struct_fields(old), idem._struct_fields(new), {} %}
  {% for field in (had + wanted) | unique(attribute='name') %}
    {% set type = idem._bigquery_grown_type(field.type, idem._find_column(wanted, field.name).type) %}
    {% do grown.update({field.name: type}) %}
  {% endfor %}
  {{ return(idem._bigquery_struct_type(grown)) }}
{% endmacro %}


{# SQL for `value` in a type that has all its fields. The others are NULL, or for an array empty, as stored. #}
{% macro _bigquery_rebuilt(value, from, to, depth=1) %}
  {% if from == to %}
    {{ return(value) }}
  {% elif from is none %}
    {{ return(to ~ '[]' if idem._element_type(to) else 'cast(null as ' ~ to ~ ')') }}
  {% elif idem._element_type(to) %}
    {% set item = '_idem_item_' ~ depth %}
    {% set rebuilt = idem._bigquery_rebuilt(item, idem._element_type(from), idem._element_type(to), depth + 1) %}
    {{ return(idem._bigquery_each(value, item, rebuilt)) }}
  {% endif %}
  {% set had, parts = idem._struct_fields(from), [] %}
  {% for field in idem._struct_fields(to) %}
    {% set was = idem._find_column(had, field.name) %}
    {% set rebuilt = idem._bigquery_rebuilt(value ~ '.' ~ field.quoted, was and was.type, field.type, depth) %}
    {% do parts.append(rebuilt ~ ' as ' ~ field.quoted) %}
  {% endfor %}
  {{ return('if(' ~ value ~ ' is null, null, struct(' ~ parts | join(', ') ~ '))') }}
{% endmacro %}


{# The array of `expression` for each element of `array`, which it knows as `item`, in their order. #}
{% macro _bigquery_each(array, item, expression) -%}
  array(
    select {{ expression }} from unnest({{ array }}) as {{ item }} with offset as {{ item }}_at order by {{ item }}_at
  )
{%- endmacro %}


{# No SQL adds a field, so this is an API call. It changes no stored value, and keeps descriptions and policy tags. #}
{% macro _bigquery_add_fields(spec, columns, staged) %}
  {% set names, additions = idem._lower_names(columns), [] %}
  {% set incoming = idem._bigquery_api_table(staged).schema %}
  {% for old in idem._bigquery_api_table(spec.target).schema if old.name | lower in names %}
    {% do additions.extend(idem._bigquery_new_fields(old.name, old, idem._find_column(incoming, old.name))) %}
  {% endfor %}
  {% do adapter.alter_table_add_columns(spec.target, additions) %}
{% endmacro %}


{# dbt places an addition by its dotted `name`, and would give the field that name too if it were a plain column. #}
{% macro _bigquery_new_fields(path, old, new) %}
  {% set additions = [] %}
  {% for field in new.fields %}
    {% set was = idem._find_column(old.fields, field.name) %}
    {% do additions.extend(idem._bigquery_new_fields(path ~ '.' ~ field.name, was, field) if was else [namespace(
      name=path ~ '.' ~ field.name, column_to_bq_schema=api.Column.create_from_field(field).column_to_bq_schema
    )]) %}
  {% endfor %}
  {{ return(additions) }}
{% endmacro %}
