{% macro _delta_column(name, type) %}
  {% set type = idem._delta_type(type) %}
  {% set element = type.split('ARRAY<')[-1].rstrip('>') if 'STRUCT<' not in type and 'MAP<' not in type else type %}
  {% set family, kind = {
    'TINYINT': ('integer', 'number'), 'SMALLINT': ('integer', 'number'), 'INT': ('integer', 'number'),
    'BIGINT': ('integer', 'number'), 'DECIMAL': ('decimal', 'number'),
    'FLOAT': ('float', 'number'), 'DOUBLE': ('float', 'number'),
    'STRING': ('text', 'text'), 'BOOLEAN': ('bool', none),
    'DATE': ('date', 'clock'), 'TIMESTAMP_NTZ': ('datetime', 'clock'), 'TIMESTAMP': ('instant', none),
  }.get(modules.re.match('\\w+', element)[0], ('other', none)) %}
  {{ return({
    'name': name, 'quoted': idem._delta_quote(name), 'type': type,
    'family': family if element == type else 'other',
    'kind': type | replace(element, kind) if kind else none,
    'is_ordered': '<' not in type and type != 'VARIANT',
    'exact': idem._delta_exact(type, '{}'),
    'shown': 'cast({} as string)',
  }) }}
{% endmacro %}


{# A type as Spark prints it, in a form that it can read back: in capitals, with a struct's field names quoted. #}
{% macro _delta_type(printed) %}
  {% set parts = [] %}
  {% for part in modules.re.split('(?<=[<,])([^<>,:]+)(?=:)', printed) %}
    {% do parts.append(loop.cycle(part | upper, part if part.startswith('`') else idem._delta_quote(part))) %}
  {% endfor %}
  {{ return(parts | join) }}
{% endmacro %}


{# Spark cannot compare maps or variants, at any depth, and a collation may take different texts for equal. #}
{% macro _delta_exact(type, value, depth=0) %}
  {% if not modules.re.search('MAP<|VARIANT| COLLATE ', type) %}
    {{ return(value) }}
  {% elif '<' not in type %}
    {{ return('to_json(' ~ value ~ ')' if type == 'VARIANT' else value ~ ' collate utf8_binary') }}
  {% endif %}
  {% set each, parts = '_idem_each_' ~ depth, [] %}
  {% if type.startswith('ARRAY') %}
    {% set element = idem._delta_exact(idem._element_type(type), each, depth + 1) %}
    {{ return('transform(' ~ value ~ ', ' ~ each ~ ' -> ' ~ element ~ ')') }}
  {% elif type.startswith('MAP') %}
    {% for inner in idem._inner_types(type) %}
      {% do parts.append(idem._delta_exact(inner, each ~ loop.cycle('.key', '.value'), depth + 1)) %}
    {% endfor %}
    {% set entry = 'struct(' ~ parts | join(', ') ~ ')' %}
    {{ return('sort_array(transform(map_entries(' ~ value ~ '), ' ~ each ~ ' -> ' ~ entry ~ '))') }}
  {% endif %}
  {% for field in idem._struct_fields(type) %}
    {% do parts.append(idem._delta_exact(field.type, value ~ '.' ~ field.quoted, depth + 1)) %}
  {% endfor %}
  {{ return('if(' ~ value ~ ' is null, null, struct(' ~ parts | join(', ') ~ '))') }}
{% endmacro %}


{# A type to try for two columns of one kind. The caller proves on the values that it holds both. #}
{% macro _delta_wider_type(left, right) %}
  {% set types = [left.type.split('ARRAY<')[-1].rstrip('>'), right.type.split('ARRAY<')[-1].rstrip('>')] %}
  {% set wider = 'STRING' if 'text' in left.kind
    else 'TIMESTAMP_NTZ' if 'clock' in left.kind
    else idem._delta_wider_number(types) %}
  {{ return(left.type | replace(types[0], wider)) }}
{% endmacro %}


{% macro _delta_wider_number(types) %}
  {% set digits_of = {'TINYINT': 3, 'SMALLINT': 5, 'INT': 10, 'BIGINT': 19} %}
  {% if 'FLOAT' in types or 'DOUBLE' in types %}
    {{ return('DOUBLE') }}
  {% elif types[0] in digits_of and types[1] in digits_of %}
    {{ return(digits_of | select('in', types) | list | last) }}
  {% endif %}
  {{ return(idem._decimal_for(types, digits_of)) }}
{% endmacro %}
