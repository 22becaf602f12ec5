{#
The window that the mark, the vars and dbt's flags give, before anything is followed. A backfill reads its own days. An
interval that ends behind the mark is a backfill, and any other is an ordinary run that stops at its end. An ordinary
run reads from lookback_days before the mark's day, or for a watermark without them from its overlap. With no mark it
reads everything.
#}
{% macro _own_window(spec, stored, mark) %}
  {% set vars, column = spec.vars, mark.column %}
  {% set always_rebuilds = spec.full_refresh and not idem._command().full_refresh %}
  {% set takes_days = not always_rebuilds and (column is none or idem._is_time(column)) %}
  {# Before a watermark's first build, nothing says whether it is a time. #}
  {% set awaits_type = column is none and spec.pattern.window_on == 'watermark' %}
  {% if vars.start and takes_days %}
    {{ return(idem._backfill_window(spec, vars.start, vars.end - 1, awaits_type)) }}
  {% endif %}
  {% set ordinary = idem._window('everything') if mark.value is none else idem._window_from_mark(spec, stored, mark) %}
  {{ return(idem._interval_window(spec, mark, ordinary, awaits_type) if vars.interval and takes_days else ordinary) }}
{% endmacro %}


{% macro _window_from_mark(spec, stored, mark) %}
  {% set settings, grain = spec.settings, spec.settings.window_grain %}
  {% set own_days = settings.lookback_days %}
  {% set days = [own_days, spec.vars.lookback_days or 0] | max %}
  {% set at_mark = {'column': mark.column, 'value': mark.value, 'day': mark.day} %}
  {% set overlaps = settings.overlaps and not (mark.day and own_days) %}
  {% set start = idem._overlap_start(spec, stored, mark) if overlaps else at_mark %}
  {% if not start %}
    {{ return(idem._window('everything', new_from=at_mark)) }}
  {% elif not mark.day or (spec.pattern.window_on == 'watermark' and days == 0 and grain == 'day') %}
    {{ return(idem._window('days', start=start, new_from=at_mark, edge=start.day)) }}
  {% endif %}
  {% set usual = idem._first_day(start.day - own_days, grain) %}
  {% set first = [usual, idem._first_day(mark.day - days, grain)] | min %}
  {{ return(idem._window(
    'days', days=[[first, idem._last_day()]], edge=first, asked=[first, usual - 1] if first < usual else none
  )) }}
{% endmacro %}


{% macro _first_day(day, grain) %}
  {% set day = [day, 1] | max %}
  {{ return(day if grain == 'day' else idem._period(day, grain)[0]) }}
{% endmacro %}


{% macro _backfill_window(spec, first, last, awaits_type) %}
  {% set days = idem._widened([[first, last]], grain=spec.settings.window_grain) %}
  {{ return(idem._window('days', days=days, asked=days[0], is_backfill=true, awaits_type=awaits_type)) }}
{% endmacro %}


{# The window for a run with --event-time-start and --event-time-end. #}
{% macro _interval_window(spec, mark, ordinary, awaits_type) %}
  {% set interval, grain = spec.vars.interval, spec.settings.window_grain %}
  {% if mark.value is not none and mark.value > interval.last_moment %}
    {{ return(idem._backfill_window(spec, interval.first, interval.last, false)) }}
  {% endif %}
  {% set edge = ordinary.edge or 1 %}
  {% set days = idem._widened([[[edge, interval.first] | min, interval.last]], grain=grain) %}
  {% set asked_up_to = ordinary.asked[1] if ordinary.asked else edge - 1 %}
  {% set ends_within_a_day = grain == 'day' and not interval.end.endswith(' 00:00:00') %}
  {{ return(idem._window(
    'days', days=days, awaits_type=awaits_type, edge=ordinary.edge,
    asked=[days[0][0], asked_up_to] if days[0][0] <= asked_up_to else none,
    until={'day': interval.last, 'time': interval.end} if ends_within_a_day else none,
  )) }}
{% endmacro %}


{# The window once the result has shown the type of its column. #}
{% macro _settled_window(spec, stored, window, column) %}
  {% set window = window if not window.awaits_type
    else dict(window, awaits_type=false) if idem._is_time(column)
    else idem._window('everything') %}
  {% if window.is_backfill and stored.is_full_refresh and stored.table %}
    {% do idem._refuse(
      spec, 'a full refresh with idem_start and idem_end would keep only those days.', 'Use one or the other.'
    ) %}
  {% endif %}
  {{ return(window) }}
{% endmacro %}


{#
A keyed lookback may meet a key whose stored row is from a later day that its window left out. Either the row's date was
corrected, or the model returned an old row because it did not see the new one. Only reading those days tells which, so
this gives a window that has them, or none if no such key changes. `changes` are those of the narrower window.
#}
{% macro _window_over_later_rows(spec, window, shape, changes) %}
  {% if not (shape.key and spec.pattern.mirrors and idem._has_gaps(window)) %}
    {{ return(none) }}
  {% endif %}
  {% set days = idem._without(window.days, [[window.until.day, window.until.day]]) if window.until else window.days %}
  {% set is_read = idem._merged([[1, window.days[0][0] - 1]] + days) %}
  {% set later = idem._without(idem._ranges_of(changes.facts.get('moved_days')), is_read) %}
  {% set first = idem._first_day(later[0][0], spec.settings.window_grain) if later else none %}
  {% set wider = idem._merged(window.days + [[first, idem._last_day()]]) if later else window.days %}
  {{ return(dict(window, days=wider, until=none) if wider != window.days else none) }}
{% endmacro %}
