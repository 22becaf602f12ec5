{#
  Reads the names of nested types, in any engine's spelling: STRUCT<`a` INT64>, STRUCT<`a`:INT> or STRUCT(a INTEGER),
  and ARRAY<T> or T[].
#}

{# What stands between a type's outer brackets, split at the commas that are neither nested nor quoted. #}
{% macro _inner_types(type) %}
  {% set parts, at = [[]], namespace(depth=0) %}
  {% set inside = modules.re.split('[<(]', type, maxsplit=1)[1][:-1] %}
  {% for token in modules.re.findall('`[^`]*`|"[^"]*"|\'[^\']*\'|[^`"\'<>(),]+|.', inside) %}
    {% set at.depth = at.depth + {'<': 1, '(': 1, '>': -1, ')': -1}.get(token, 0) %}
    {% do parts.append([]) if token == ',' and at.depth == 0 else parts[-1].append(token) %}
  {% endfor %}
  {{ return(parts | map('join') | map('trim') | select | list) }}
{% endmacro %}


{# The type of an array's elements, or none for any other type. #}
{% macro _element_type(type) %}
  {{ return(type[6:-1] if type.startswith('ARRAY<') else type[:-2] if type.endswith('[]') else none) }}
{% endmacro %}


{# A struct's fields as {name, quoted, type}, which `_find_column` can search. Any other type has none. #}
{% macro _struct_fields(type) %}
  {% set fields = [] %}
  {% for part in (idem._inner_types(type) if type.startswith('STRUCT') and type[-1] != ']' else []) %}
    {% set quoted, inner = modules.re.fullmatch('(?s)((?:`[^`]*`|"[^"]*")+|[^ :]+)[ :]?(.*)', part).groups() %}
    {% do fields.append({'name': quoted[1:-1] if quoted[0] in '`"' else quoted, 'quoted': quoted, 'type': inner}) %}
  {% endfor %}
  {{ return(fields) }}
{% endmacro %}


{# Whether the type `new` has every field of `old` in the same type, at any depth and inside arrays. #}
{% macro _has_fields_of(new, old) %}
  {% if new == old %}
    {{ return(true) }}
  {% elif idem._element_type(new) and idem._element_type(old) %}
    {{ return(idem._has_fields_of(idem._element_type(new), idem._element_type(old))) }}
  {% endif %}
  {% set fields, wanted = idem._struct_fields(new), idem._struct_fields(old) %}
  {% for field in wanted %}
    {% set found = idem._find_column(fields, field.name) %}
    {% if not (found and idem._has_fields_of(found.type, field.type)) %}
      {{ return(false) }}
    {% endif %}
  {% endfor %}
  {{ return(wanted | length > 0) }}
{% endmacro %}
