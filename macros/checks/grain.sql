{#
A row that sums up a month is dated before a window that starts within the month, so its changes would be left out.
Called when a model that filters by idem.window returns rows outside the window. It is refused if every returned day
starts a month, or all fall on one day of the week.
#}
{% macro _check_grain(spec, window, shape, result, pad) %}
  {% set listed = idem._listed(spec.engine.day_number(shape.mark.incoming)) %}
  {% set days = (idem._query(spec, ['select ' ~ listed ~ ' from ' ~ result.source])[0][0] or '').split(',')
    | map('int') | select('gt', 0) | select('le', idem._last_day()) | list %}
  {% set grains = [] %}
  {% for day in days %}
    {% set date = idem._date_of(day) %}
    {% do grains.append({'month': date.day, 'quarter': (date.month - 1) % 3, 'week': date.weekday()}) %}
  {% endfor %}
  {% set is_monthly = grains | map(attribute='month') | unique | list == [1] %}
  {% set is_weekly = grains | map(attribute='week') | unique | list | length == 1 %}
  {% set is_cut = idem._without(idem._ranges_of(days | join(',')), idem._widened(window.days, pad)) %}
  {% if is_cut and (is_monthly or is_weekly) %}
    {% set is_longer = is_monthly and (spec.settings.window_grain == 'month' or (
      days | length > 1 and grains | map(attribute='quarter') | unique | list == [0]
    )) %}
    {% set grain = 'year' if is_longer else 'month' if is_monthly else 'week' %}
    {% do idem._refuse(
      spec, 'its rows seem to sum up longer periods than its window goes by. Those of '
        ~ idem._days_text(is_cut) | truncate(80) ~ ' lie outside the window, so their changes would be lost.',
      "Set meta.window_grain to '" ~ grain ~ "'"
        ~ (', whose weeks start on Monday, or for other weeks give idem.window pad_days=7.' if grain == 'week' else '.')
        ~ ' If ' ~ shape.mark.name ~ ' is not the day that the model filters by, give idem.window that day.'
    ) %}
  {% endif %}
{% endmacro %}
