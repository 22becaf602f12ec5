{# dbt-spark turns ANSI mode off and a SQL warehouse has it on, so nothing in this folder may depend on it. #}

{% macro _delta_quote(name) %}
  {{ return('`' ~ name | replace('`', '``') ~ '`') }}
{% endmacro %}


{# Spark fills in `${name}` even inside a literal. #}
{% macro _delta_string(text) %}
  {% set escaped = text | replace('\\', '\\\\') | replace("'", "\\'") | replace('\x00', '\\u0000') %}
  {{ return("'" ~ escaped | replace('${', '$\\{') ~ "'") }}
{% endmacro %}


{# Spark's functions for time zones go by way of the session's wall clock, which repeats an hour each autumn. #}
{% macro _delta_as_text(family, value) %}
  {% if family != 'instant' %}
    {{ return('cast(' ~ value ~ ' as string)') }}
  {% endif %}
  {% set seconds = 'cast(unix_micros(' ~ value ~ ') as decimal(20, 0)) / 1000000' %}
  {{ return("cast(timestamp_ntz '1970-01-01 00:00:00' + make_dt_interval(0, 0, 0, " ~ seconds ~ ') as string)') }}
{% endmacro %}


{% macro _delta_day_number(value) %}
  {{ return('(datediff(cast(' ~ value ~ " as date), date '0001-01-01') + 1)") }}
{% endmacro %}


{% macro _delta_zone() %}
  {{ return('current_timezone()') }}
{% endmacro %}
