{#
An erased value is known only by a salted hash of its text. Jinja works that out for the values that it is given, and
the engine for those that it holds, so no statement carries a value. Both must spell a value alike, and a number keeps
its spelling when its column is widened.
#}

{% macro _is_hashable(column) %}
  {{ return(column.family in ['integer', 'decimal', 'float', 'text', 'date']) }}
{% endmacro %}


{# The spelling of `text` as a value of `column`, or none if it is no such value. #}
{% macro _spelling(column, text) %}
  {% if column.type == 'UUID' %}
    {% set is_uuid = modules.re.fullmatch('(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}', text) %}
    {{ return(text | lower if is_uuid else none) }}
  {% elif column.family == 'text' %}
    {{ return(text) }}
  {% elif column.family == 'date' %}
    {{ return(text if text | length == 10 and idem._read_moment(text, '', []) else none) }}
  {% endif %}
  {% set number = modules.re.fullmatch('(?:[+]|(-))?0*([0-9]+)(?:[.]([0-9]*?)0*)?', text) %}
  {% if not number or (number[3] and column.family == 'integer') %}
    {{ return(none) }}
  {% endif %}
  {{ return((number[1] or '') ~ number[2] ~ ('.' ~ number[3] if number[3] else '')) }}
{% endmacro %}


{# SQL for the hash of a column of `_idem_target`. It is NULL for NULL. #}
{% macro _value_hash(engine, salt, column) %}
  {% set value = '_idem_target.' ~ column.quoted %}
  {% set text, is_whole = 'cast(' ~ value ~ ' as string)', value ~ ' = floor(' ~ value ~ ')' %}
  {% set spelt = {
    'decimal': 'if(' ~ is_whole ~ ', regexp_replace(' ~ text ~ ", '[.]0*$', ''), regexp_replace(" ~ text
      ~ ", '0+$', ''))",
    'float': 'if(' ~ is_whole ~ ', cast(' ~ idem._try_cast(engine, value, engine.types.integer) ~ ' as string), '
      ~ text ~ ')',
  }.get(column.family, text) %}
  {{ return(engine.md5(engine.string(salt) ~ ' || ' ~ spelt)) }}
{% endmacro %}


{% macro _md5_call(text) %}
  {{ return('md5(' ~ text ~ ')') }}
{% endmacro %}


{# An item of FROM that has a row for each of the SQL `literals`, in the column `_idem_item`. #}
{% macro _values_list(literals) %}
  {{ return('(values (' ~ literals | join('), (') ~ ')) as _idem_items (_idem_item)') }}
{% endmacro %}
