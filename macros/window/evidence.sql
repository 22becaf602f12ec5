{#
May a stored row go, if it lies in a mirroring load's window and the result lacks it?

Yes, if a followed model changed on its day: the window's `vouched` days. Yes, under idem_allow_deletes. No, if it lies
before the result's earliest row and its absence proves nothing, which is so when the model's own filter may have
skipped it, or when an outage has stretched the window back to days that the source may have expired: such a row is
spared. Otherwise yes, unless the guard objects (checks/guard.sql), which counts the rows that are neither
vouched nor spared.

Returns the window with its `spares`.
#}
{% macro _sparing_window(spec, window, batch, filters_itself) %}
  {% if spec.vars.allow_deletes or window.vouched is true
      or not (spec.settings.window_column and spec.pattern.mirrors) %}
    {{ return(window) }}
  {% elif filters_itself %}
    {{ return(dict(window, spares={'before': batch.earliest, 'before_day': none, 'nulls': not batch.undated})) }}
  {% elif window.is_backfill or not batch.newest_day %}
    {{ return(window) }}
  {% endif %}
  {% set days = [spec.settings.lookback_days, spec.vars.lookback_days or 0] | max %}
  {% set recent = idem._first_day(batch.newest_day - days - 1, spec.settings.window_grain) %}
  {% set is_stretched = (window.days[0][0] if window.days else 1) < recent %}
  {% set spares = {'before': batch.earliest, 'before_day': recent, 'nulls': false} %}
  {{ return(dict(window, spares=spares) if is_stretched else window) }}
{% endmacro %}
