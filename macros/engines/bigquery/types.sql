{% macro _bigquery_column(name, type) %}
  {% set type = 'BOOL' if type == 'BOOLEAN' else type %}
  {% set family, kind = {
    'INT64': ('integer', 'number'), 'NUMERIC': ('decimal', 'number'), 'BIGNUMERIC': ('decimal', 'number'),
    'FLOAT64': ('float', 'number'), 'STRING': ('text', 'text'), 'DATE': ('date', 'clock'),
    'DATETIME': ('datetime', 'clock'), 'TIMESTAMP': ('instant', none), 'BOOL': ('bool', none),
  }.get(type, ('other', 'struct' if type.startswith(('STRUCT<', 'ARRAY<STRUCT<')) else none)) %}
  {% set is_nested = type.startswith(('ARRAY', 'STRUCT')) or type == 'JSON' %}
  {{ return({
    'name': name, 'quoted': idem._bigquery_quote(name), 'type': type, 'family': family, 'kind': kind,
    'is_ordered': not is_nested and type != 'GEOGRAPHY', 'loses_null': type.startswith('ARRAY'),
    'exact': idem._bigquery_exact(type) if family in ['text', 'other'] else '{}',
    'shown': 'st_astext({})' if type == 'GEOGRAPHY' else 'to_json_string({})' if family == 'other'
      else 'cast({} as string)',
  }) }}
{% endmacro %}


{#
  Nested types have no equality, and TO_JSON_STRING alone would take JSON's null for SQL's. Text may have a collation,
  even by its dataset's default, which an empty one removes.
#}
{% macro _bigquery_exact(type, value='{}', depth=1) %}
  {% set element, is_opaque = idem._element_type(type), modules.re.search('[ <](JSON|GEOGRAPHY)\\b', type) %}
  {% if is_opaque and not element %}
    {% set parts = [value ~ ' is null'] %}
    {% for field in idem._struct_fields(type) %}
      {% do parts.append(idem._bigquery_exact(field.type, value ~ '.' ~ field.quoted, depth)) %}
    {% endfor %}
    {{ return(idem._bigquery_identity(parts)[0]) }}
  {% elif type.startswith(('ARRAY', 'STRUCT', 'JSON')) %}
    {% set item = '_idem_part_' ~ depth %}
    {% set shown = idem._bigquery_each(value, item, idem._bigquery_exact(element, item, depth + 1))
      if is_opaque and element != 'JSON' else value %}
    {{ return('if(' ~ value ~ ' is null, null, to_json_string(' ~ shown ~ '))') }}
  {% endif %}
  {{ return({
    'STRING': "collate(%s, '')", 'GEOGRAPHY': 'st_asbinary(%s)', 'INTERVAL': 'cast(%s as string)',
  }.get(type, '%s') | format(value)) }}
{% endmacro %}


{# From a field of the API's schema. NUMERIC(P, S) rounds on insert, and no CAST can name it, so S is kept aside. #}
{% macro _bigquery_field_column(field) %}
  {% set column = idem._bigquery_column(field.name, idem._bigquery_type(field)) %}
  {% do column.update(is_required=field.mode == 'REQUIRED') %}
  {% do column.update(is_collated=true if field.to_api_repr().get('collation') else false) %}
  {% do column.update(rounds_to=field.scale or 0) if column.family == 'decimal' and field.precision %}
  {{ return(column) }}
{% endmacro %}


{% macro _bigquery_type(field) %}
  {% set type = {'INTEGER': 'INT64', 'FLOAT': 'FLOAT64', 'BOOLEAN': 'BOOL'}.get(field.field_type, field.field_type) %}
  {% if type in ['RECORD', 'STRUCT'] %}
    {% set fields = {} %}
    {% for child in field.fields %}
      {% do fields.update({child.name: idem._bigquery_type(child)}) %}
    {% endfor %}
    {% set type = idem._bigquery_struct_type(fields) %}
  {% elif type == 'RANGE' %}
    {% set type = 'RANGE<' ~ field.range_element_type.element_type ~ '>' %}
  {% endif %}
  {{ return('ARRAY<' ~ type ~ '>' if field.mode == 'REPEATED' else type) }}
{% endmacro %}


{# SET DATA TYPE widens numbers, and the API adds fields to a STRUCT. Nothing else changes in place. #}
{% macro _bigquery_wider_type(stored, incoming) %}
  {% if stored.kind == 'struct' %}
    {% set grows = idem._has_fields_of(incoming.type, stored.type) %}
    {{ return(idem._bigquery_grown_type(stored.type, incoming.type) if grows else none) }}
  {% endif %}
  {% set widest = ['INT64', 'NUMERIC', 'BIGNUMERIC', 'FLOAT64'] | select('in', [stored.type, incoming.type]) | list %}
  {{ return(widest[-1] if widest else none) }}
{% endmacro %}


{% macro _bigquery_converted(from, to, value) %}
  {% set is_rebuilt = from.kind == 'struct' and idem._may_fit(from, to) %}
  {{ return(idem._bigquery_rebuilt(value, from.type, to.type) if is_rebuilt else idem._cast_between(from, to, value)) }}
{% endmacro %}
