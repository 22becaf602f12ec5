{# A project has few types and many columns, so each type is worked out once. #}
{% macro _duckdb_column(name, type) %}
  {% set typed = idem._once('duckdb type ' ~ type, idem._duckdb_type, type) %}
  {{ return(dict(typed, name=name, quoted='"' ~ name | replace('"', '""') ~ '"')) }}
{% endmacro %}


{% macro _duckdb_type(type) %}
  {% set type = modules.re.sub('"NULL"(?! )', 'INTEGER', type) if '"NULL"' in type else type %}
  {% set element = type.rstrip('[]') if type.endswith('[]') else type %}
  {% set family, kind = {
    'TINYINT': ('integer', 'number'), 'SMALLINT': ('integer', 'number'), 'INTEGER': ('integer', 'number'),
    'BIGINT': ('integer', 'number'), 'HUGEINT': ('integer', 'number'), 'UTINYINT': ('integer', 'number'),
    'USMALLINT': ('integer', 'number'), 'UINTEGER': ('integer', 'number'), 'UBIGINT': ('integer', 'number'),
    'UHUGEINT': ('integer', 'number'), 'DECIMAL': ('decimal', 'number'),
    'FLOAT': ('float', 'number'), 'DOUBLE': ('float', 'number'),
    'VARCHAR': ('text', 'text'), 'ENUM': ('text', 'text'), 'UUID': ('text', 'text'),
    'DATE': ('date', 'clock'), 'TIMESTAMP_S': ('datetime', 'clock'), 'TIMESTAMP_MS': ('datetime', 'clock'),
    'TIMESTAMP': ('datetime', 'clock'), 'TIMESTAMP_NS': ('datetime', 'clock'),
    'TIMESTAMP WITH TIME ZONE': ('instant', none), 'BOOLEAN': ('bool', none),
  }.get(element.split('(')[0] if not element.endswith(']') else none, ('other', none)) %}
  {{ return({
    'type': type,
    'has_own_order': type.startswith('ENUM'),
    'family': family if element == type else 'other',
    'kind': kind ~ type[element | length:] if kind
      else 'struct' if element.startswith('STRUCT(') and element[-1] == ')'
      else none,
    'is_ordered': not type.endswith(']')
      and type.split('(')[0] not in ['STRUCT', 'MAP', 'UNION', 'JSON', 'GEOMETRY', 'VARIANT'],
    'exact': '{} collate "binary"' if type == 'VARCHAR'
      else 'cast({} as varchar)' if type == 'VARIANT' or modules.re.search('\\bINTERVAL\\b', type)
      else '{}',
    'shown': 'cast({} as varchar)',
  }) }}
{% endmacro %}


{# A type to try for two columns of one kind. The caller proves on the values that it holds both. #}
{% macro _duckdb_wider_type(left, right) %}
  {% if left.kind == 'struct' %}
    {# DuckDB casts one STRUCT to another by name, so fields that are only in another order need no new type. #}
    {% set grows = idem._has_fields_of(right.type, left.type) and not idem._has_fields_of(left.type, right.type) %}
    {{ return(right.type if grows else none) }}
  {% endif %}
  {% set lists = left.kind.lstrip('abcdefghijklmnopqrstuvwxyz') %}
  {% set types = [left.type.rstrip('[]'), right.type.rstrip('[]')] %}
  {% if left.kind.startswith('text') %}
    {{ return('VARCHAR' ~ lists) }}
  {% elif left.kind.startswith('clock') %}
    {% set by_precision = ['DATE', 'TIMESTAMP_S', 'TIMESTAMP_MS', 'TIMESTAMP', 'TIMESTAMP_NS'] %}
    {{ return((by_precision | select('in', types) | list)[-1] ~ lists) }}
  {% endif %}
  {{ return(idem._duckdb_wider_number(types) ~ lists) }}
{% endmacro %}


{% macro _duckdb_wider_number(types) %}
  {% if 'FLOAT' in types or 'DOUBLE' in types %}
    {{ return('DOUBLE') }}
  {% endif %}
  {% set digits_of = {
    'TINYINT': 3, 'UTINYINT': 3, 'SMALLINT': 5, 'USMALLINT': 5, 'INTEGER': 10, 'UINTEGER': 10,
    'BIGINT': 19, 'UBIGINT': 20, 'HUGEINT': 39, 'UHUGEINT': 39,
  } %}
  {% if types[0] in digits_of and types[1] in digits_of %}
    {% if types[0].startswith('U') == types[1].startswith('U') %}
      {{ return((digits_of | select('in', types) | list)[-1]) }}
    {% endif %}
    {{ return('BIGINT' if not ['UBIGINT', 'HUGEINT', 'UHUGEINT'] | select('in', types) | list else 'HUGEINT') }}
  {% endif %}
  {{ return(idem._decimal_for(types, digits_of)) }}
{% endmacro %}
