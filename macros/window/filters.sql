{#
  The filters that idem.window puts in a model. A call is {column, value, pad, format, sql}: its arguments, the column
  as SQL, and the text that it returned.
#}
{% macro _model_filter(engine, window, call) %}
  {% if window.kind != 'days' or window.awaits_type %}
    {{ return(idem._every_row(call.value)) }}
  {% endif %}
  {% set days, start = idem._days_read(window, call), idem._exact_start(window, call) %}
  {% set terms = [
    idem._from_start(engine, call.value, start, engine.from_start(engine, call.value, start)) if start,
    idem._in_days(call.value, days, call.format) if days,
    idem._bare_column(call.value) ~ ' is null',
  ] %}
  {{ return('(' ~ terms | select | join(' or ') ~ ')') }}
{% endmacro %}


{# IS NULL around a function keeps BigQuery from pruning. These functions are NULL just where their column is. #}
{% macro _bare_column(value) %}
  {% set name = '([`"A-Za-z_][`"\\w.]*)' %}
  {% set rest = "(?:,\\s*(?:\\w+|'[^']*')\\s*)*|as\\s+date\\s*" %}
  {% set wrapper = '(?i)\\s*(?:date|cast|(?:date|datetime|timestamp)_trunc)\\(\\s*'
    ~ name ~ '\\s*(?:' ~ rest ~ ')\\)\\s*' %}
  {% set wrapped = modules.re.fullmatch(wrapper, value) if '(' in value else none %}
  {{ return(wrapped.group(1) if wrapped else value) }}
{% endmacro %}


{# The window's exact start, or none if the call pads it or formats it as text, since those work in whole days. #}
{% macro _exact_start(window, call) %}
  {{ return(none if window.start and window.start.day and (call.pad or call.format) else window.start) }}
{% endmacro %}


{% macro _days_read(window, call) %}
  {% set from_start = window.start and not idem._exact_start(window, call) %}
  {% set days = window.days + ([[window.start.day, idem._last_day()]] if from_start else []) %}
  {% set grain = 'day' if not call.format or '%d' in call.format else 'month' if '%m' in call.format else 'year' %}
  {{ return(idem._widened(days, call.pad, grain) if call.pad or call.format else days) }}
{% endmacro %}


{#
  The model's SQL with every filter set to the final window. While the model was rendered, later calls of idem.window
  were not known yet, and no hook had run.
#}
{% macro _with_final_filters(spec, model_sql, calls, window) %}
  {% set finals = {} %}
  {% for call in calls | sort(attribute='pad') %}
    {% set final = idem._model_filter(spec.engine, window, call) %}
    {% if call.sql in model_sql %}
      {% do finals.update({call.sql: idem._checked_filter(spec, window, call, final)}) %}
    {% elif call.sql not in [final, idem._every_row(call.value)] %}
      {% do idem._refuse(
        spec, "its window grew after idem.window('" ~ call.column ~ "') had been used outside the model's own SQL.",
        'Use idem.window in the query itself, call the one with the widest pad_days first, and keep pre-hooks from '
        ~ 'deleting rows.'
      ) %}
    {% endif %}
  {% endfor %}
  {% set pieces = [] %}
  {% set escaped = [] %}
  {% for text in finals %}
    {% do escaped.append(modules.re.escape(text)) %}
  {% endfor %}
  {% for piece in modules.re.split('(' ~ escaped | join('|') ~ ')', model_sql) if finals %}
    {% do pieces.append(finals.get(piece, piece)) %}
  {% endfor %}
  {{ return(pieces | join if finals else model_sql) }}
{% endmacro %}


{#
  The column may be text, which idem cannot see from outside the query, and bounds misorder text of another form.
  So the filter itself fails on such text. A year, month and day in any form do sort after an ISO lower bound.
#}
{% macro _checked_filter(spec, window, call, filter) %}
  {% set days = idem._days_read(window, call) if window.kind == 'days' and not window.awaits_type else [] %}
  {% if not (days or (window.start and window.start.day)) or '_table_suffix' in call.column | lower and call.format %}
    {{ return(filter) }}
  {% endif %}
  {% set strays, pattern = [call.value ~ " < '1900-01-01'"], '^[0-9]{4}-[0-9]{2}-[0-9]{2}' %}
  {% set ends = days | map(attribute=1) | reject('eq', idem._last_day()) | list %}
  {% if call.format %}
    {% set digits = modules.re.escape(call.format) | replace('%Y', '[0-9]{4}') %}
    {% set strays, pattern = ['true'], '^(?:[^0-9]|' ~ modules.re.sub('%[a-zA-Z]', '[0-9]{2}', digits) ~ ')' %}
  {% elif ends %}
    {% for year in range(idem._date_of(ends | min).year, [idem._date_of(ends | max).year, 9998] | min + 1) %}
      {% do strays.append("%s > '%04d-12-31' and %s < '%04d-01-01'" | format(call.value, year, call.value, year + 1)) %}
    {% endfor %}
  {% else %}
    {% set pattern = '^[0-9]{4}[-/._]?(?:0[1-9]|1[0-2])[-/._]?[0-3][0-9]' %}
  {% endif %}
  {% set message = 'idem refused ' ~ spec.name ~ ': ' ~ call.column ~ ' holds text that the bounds of idem.window '
    ~ 'would misorder. The table is unchanged. Give its format, as in idem.window(column, format="%Y%m%d"), '
    ~ 'or parse it as a date.' %}
  {{ return('(' ~ spec.engine.refusing_text(spec.engine, filter, call.value, pattern, strays, message) ~ ')') }}
{% endmacro %}


{# The least value that a window reads, as a literal, or none if it has none. #}
{% macro _start_literal(engine, window) %}
  {% set start, first = window.start, window.days[0][0] if window.days else none %}
  {% if window.kind != 'days' or window.awaits_type or first == 1 %}
    {{ return(none) }}
  {% elif first and not (start and first > start.day) %}
    {{ return("'" ~ idem._date_text(first) ~ "'") }}
  {% endif %}
  {{ return(idem._literal(engine, start.column, start.value)) }}
{% endmacro %}
