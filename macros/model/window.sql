{% macro window(column, pad_days=0, format=none) %}
  {% if column is not string or not column.strip() %}
    {% do exceptions.raise_compiler_error("idem.window takes a column name in quotes, as in idem.window('day').") %}
  {% endif %}
  {% if not execute %}
    {{ return(idem._every_row(column)) }}
  {% endif %}
  {% set prepared = idem._preparation() %}
  {% set call = idem._window_call(prepared.spec if prepared else none, column, pad_days, format) %}
  {% if not prepared or not prepared.stored %}
    {{ return(idem._every_row(call.value)) }}
  {% endif %}
  {% set spec, stored = prepared.spec, prepared.stored %}
  {% do idem._position_of(prepared) %}
  {# A changed upstream day reaches as far as the widest padding, and later calls have not been made yet. #}
  {% set later = [] %}
  {% for pad in modules.re.findall('pad_days = ([0-9]+)', spec.logic.text) if prepared.position.news %}
    {% do later.append(dict(call, pad=pad | int)) %}
  {% endfor %}
  {% set window = idem._plan_window(spec, stored, prepared.position, prepared.calls + [call] + later).window %}
  {% set sql = idem._model_filter(spec.engine, window, call) %}
  {% do prepared.calls.append(dict(call, sql=sql)) %}
  {{ return(sql) }}
{% endmacro %}


{% macro _window_call(spec, column, pad_days, format) %}
  {% set pad, place = idem._whole_number(pad_days), 'idem.window in ' ~ model.name ~ ': ' %}
  {% if pad is none %}
    {% do exceptions.raise_compiler_error(
      place ~ 'pad_days is ' ~ pad_days ~ '. Give a whole number of days, 0 or more.'
    ) %}
  {% endif %}
  {% set gap = '[\\w ./:=-]*' %}
  {% set sorts_by_date = gap ~ '%Y' ~ gap ~ '(%m' ~ gap ~ '(%d' ~ gap ~ '(%H' ~ gap ~ '(%M' ~ gap ~ '(%S)?)?)?)?)?' %}
  {% if format is not none and not modules.re.fullmatch(sorts_by_date, format | string) %}
    {% do exceptions.raise_compiler_error(
      place ~ 'text in the format "' ~ format ~ '" does not sort by date. Give %Y, %m and %d in that order, as in '
      ~ "'%Y%m%d', or parse the text as a date."
    ) %}
  {% endif %}
  {# A row's day in another zone may be a day off, and a day that is read in part would replace a whole one. #}
  {% set other_zone = "\\b(?i:at time zone|\\w*timezone \\(|\\w+_utc_timestamp)|'[A-Z][a-z]+/[A-Z]\\w+'" %}
  {% set pad = 1 if not pad and spec and spec.pattern.mirrors and modules.re.search(other_zone, spec.logic.text)
    else pad %}
  {{ return({'column': column, 'value': idem._column_reference(spec, column), 'pad': pad, 'format': format}) }}
{% endmacro %}


{# Plain names are quoted, so that reserved words work. Anything else is the author's own SQL. #}
{% macro _column_reference(spec, column) %}
  {% set quote = spec.engine.quote if spec else adapter.quote %}
  {% if spec and column in [spec.settings.event_time, spec.settings.watermark] and '.' not in column %}
    {{ return(quote(column)) }}
  {% elif not modules.re.fullmatch('\\w+(\\.\\w+)*', column) %}
    {{ return(column) }}
  {% endif %}
  {% set parts = [] %}
  {% for part in column.split('.') %}
    {% do parts.append(quote(part)) %}
  {% endfor %}
  {{ return(parts | join('.')) }}
{% endmacro %}
