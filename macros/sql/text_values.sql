{# Values travel between SQL and Jinja as text, which keeps every digit. An instant's text is in UTC. #}

{% macro _literal(engine, column, text) %}
  {% if column.family == 'integer' and modules.re.fullmatch('-?[0-9]+', text) %}
    {{ return(text) }}
  {% elif column.family in ['integer', 'decimal', 'float', 'bool'] %}
    {{ return('cast(' ~ engine.string(text) ~ ' as ' ~ column.type ~ ')') }}
  {% endif %}
  {{ return(engine.string(text ~ '+00' if column.family == 'instant' else text)) }}
{% endmacro %}


{% macro _is_below(column, left, right) %}
  {% if column.family == 'integer' %}
    {{ return(left | int < right | int) }}
  {% elif column.family in ['decimal', 'float'] %}
    {{ return(left | float < right | float) }}
  {% endif %}
  {{ return(left < right) }}
{% endmacro %}


{# The greatest of the values that are not none. #}
{% macro _greatest(column, values) %}
  {% set greatest = [] %}
  {% for value in values if value is string and (not greatest or idem._is_below(column, greatest[-1], value)) %}
    {% do greatest.append(value) %}
  {% endfor %}
  {{ return(greatest[-1] if greatest else none) }}
{% endmacro %}


{# The lower of two values, or none if either is. #}
{% macro _least(column, left, right) %}
  {% if left is none or right is none %}
    {{ return(none) }}
  {% endif %}
  {{ return(left if idem._is_below(column, left, right) else right) }}
{% endmacro %}


{# SQL for the greatest `value` among the rows that meet `condition`, as text. #}
{% macro _greatest_where(engine, column, condition, value=none) %}
  {% set picked = 'case when ' ~ condition ~ ' then ' ~ (value or column.quoted) ~ ' end' %}
  {{ return(engine.as_text(column.family, 'max(' ~ picked ~ ')')) }}
{% endmacro %}


{#
  A clock is {time, is_pinned}, with the time as text in UTC. This gives it as a value of `column`'s family. A column
  without a zone is compared with the session's wall clock, or with a pinned time as it was written.
#}
{% macro _clock_sql(engine, clock, column) %}
  {% set type = engine.types[column.family] %}
  {% if column.family != 'instant' and clock.is_pinned %}
    {{ return("cast('" ~ (clock.time[:10] if column.family == 'date' else clock.time) ~ "' as " ~ type ~ ')') }}
  {% endif %}
  {% set instant = "cast('" ~ clock.time ~ "+00' as " ~ engine.types.instant ~ ')' %}
  {{ return(instant if column.family == 'instant' else 'cast(' ~ instant ~ ' as ' ~ type ~ ')') }}
{% endmacro %}


{# The load's clock, to be stored in `column`. Pinned or not, a column without a zone gets the session's time. #}
{% macro _now_sql(spec, column) %}
  {% set now = idem._clock_sql(spec.engine, dict(spec.clock, is_pinned=false), column) %}
  {{ return('cast(' ~ now ~ ' as ' ~ column.type ~ ')') }}
{% endmacro %}


{# The condition that a value can be a mark. A time must have passed, and a float be neither infinite nor NaN. #}
{% macro _has_passed(engine, column, clock, value=none) %}
  {% if column.family == 'float' %}
    {{ return((value or column.quoted) ~ ' < ' ~ idem._literal(engine, column, 'inf')) }}
  {% elif not idem._is_time(column) %}
    {{ return('true') }}
  {% endif %}
  {{ return((value or column.quoted) ~ ' <= ' ~ idem._clock_sql(engine, clock, column)) }}
{% endmacro %}
