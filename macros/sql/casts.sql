{# Types of different kinds share only NULL: 1 is not '1', and a wall-clock time is not an instant. #}
{% macro _cast_between(from, to, value) %}
  {% if from.type == to.type %}
    {{ return(value) }}
  {% endif %}
  {{ return('cast(' ~ (value if idem._may_fit(from, to) else 'null') ~ ' as ' ~ to.type ~ ')') }}
{% endmacro %}


{# Whether a column like `to` can hold any value of `from` but NULL. #}
{% macro _may_fit(from, to) %}
  {% set is_alike = from.type == to.type or (from.kind and from.kind == to.kind) %}
  {{ return(is_alike and (from.kind != 'struct' or idem._has_fields_of(to.type, from.type))) }}
{% endmacro %}


{% macro _try_cast(engine, value, type) %}
  {{ return(engine.functions.try_cast ~ '(' ~ value ~ ' as ' ~ type ~ ')') }}
{% endmacro %}


{# The condition that a value of `from` would change in a column like `to`. #}
{% macro _is_altered(engine, from, to) %}
  {% if not idem._may_fit(from, to) %}
    {{ return(from.quoted ~ ' is not null') }}
  {% elif from.kind == 'struct' %}
    {{ return('false') }}
  {% endif %}
  {% set there = idem._try_cast(engine, from.quoted, to.type) %}
  {% if to.rounds_to is number %}
    {% set there = 'round(' ~ there ~ ', ' ~ to.rounds_to ~ ')' %}
  {% endif %}
  {% set back = from.exact | replace('{}', idem._try_cast(engine, there, from.type)) %}
  {{ return(back ~ ' is distinct from ' ~ from.exact | replace('{}', from.quoted)) }}
{% endmacro %}


{# Whether every value in `source`, which reads `TABLE where ...`, comes back from `to` as it was. #}
{% macro _survives(spec, from, to, source) %}
  {% set altered = 'select count(*) from ' ~ source ~ ' and ' ~ idem._is_altered(spec.engine, from, to) %}
  {{ return(not idem._query(spec, [altered])[0][0]) }}
{% endmacro %}


{# A query that shows the values that would not. #}
{% macro _altered_values(engine, from, to, source) -%}
  select {{ idem._shown(engine, [from]) }} from {{ source }} and {{ idem._is_altered(engine, from, to) }}
{%- endmacro %}


{# A decimal of up to 38 digits for all of `types`. `digits_of` gives each integer type's digits. #}
{% macro _decimal_for(types, digits_of) %}
  {% set digits, scales = [], [] %}
  {% for type in types %}
    {% set precision, scale = modules.re.findall('[0-9]+', type) | map('int') | list or (digits_of[type], 0) %}
    {% do digits.append(precision - scale) %}
    {% do scales.append(scale) %}
  {% endfor %}
  {{ return('DECIMAL(' ~ [digits | max + scales | max, 38] | min ~ ',' ~ scales | max ~ ')') }}
{% endmacro %}
