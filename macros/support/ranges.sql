{# A range is [first, last], both included, of whole numbers: partitions, or days with 0001-01-01 as day 1. #}

{# 9999-12-31. A range that ends here has no end. #}
{% macro _last_day() %}
  {{ return(3652059) }}
{% endmacro %}


{% macro _day_of(date) %}
  {% set make = modules.datetime.date %}
  {{ return((make(date.year, date.month, date.day) - make(1, 1, 1)).days + 1) }}
{% endmacro %}


{% macro _date_of(day) %}
  {{ return(modules.datetime.date(1, 1, 1) + modules.datetime.timedelta(days=day - 1)) }}
{% endmacro %}


{# From SQL's comma-separated numbers. #}
{% macro _ranges_of(listed) %}
  {% set numbers = (listed or '').split(',') | select | map('int') | list %}
  {{ return(idem._merged(zip(numbers, numbers) | list)) }}
{% endmacro %}


{# Sorts and joins ranges. Past 200 the closest are joined too: covering more is safe, and the SQL stays small. #}
{% macro _merged(ranges, gap=1) %}
  {% set merged = [] %}
  {% for first, last in ranges | sort(attribute=0) %}
    {% if merged and first - merged[-1][1] <= gap %}
      {% set previous = merged.pop() %}
      {% do merged.append([previous[0], [previous[1], last] | max]) %}
    {% else %}
      {% do merged.append([first, last]) %}
    {% endif %}
  {% endfor %}
  {{ return(merged if merged | length <= 200 else idem._merged(merged, gap * 2)) }}
{% endmacro %}


{# Widens day ranges by `pad` on both sides, then outward to whole periods of `grain`. #}
{% macro _widened(ranges, pad=0, grain='day') %}
  {% set last_day = idem._last_day() %}
  {% set widened = [] %}
  {% for first, last in ranges %}
    {% set first, last = [first - pad, 1] | max, [last + pad, last_day] | min %}
    {% do widened.append(
      [first, last] if grain == 'day' else [idem._period(first, grain)[0], idem._period(last, grain)[1]]
    ) %}
  {% endfor %}
  {{ return(idem._merged(widened)) }}
{% endmacro %}


{# The parts of `ranges` that lie in none of `holes`, which must be sorted. #}
{% macro _without(ranges, holes) %}
  {% set left = [] %}
  {% for first, last in ranges %}
    {% set starts = [first] %}
    {% for hole in holes if hole[0] <= last and hole[1] >= first %}
      {% do left.append([starts[-1], hole[0] - 1]) if starts[-1] < hole[0] %}
      {% do starts.append(hole[1] + 1) %}
    {% endfor %}
    {% do left.append([starts[-1], last]) if starts[-1] <= last %}
  {% endfor %}
  {{ return(left) }}
{% endmacro %}


{% macro _period(day, grain) %}
  {% set date = idem._date_of(day) %}
  {% if grain == 'week' %}
    {{ return([day - date.weekday(), [day - date.weekday() + 6, idem._last_day()] | min]) }}
  {% endif %}
  {% set first = idem._day_of(date.replace(day=1, month=date.month if grain == 'month' else 1)) %}
  {% if grain == 'year' or date.month == 12 %}
    {{ return([first, idem._day_of(date.replace(month=12, day=31))]) }}
  {% endif %}
  {{ return([first, idem._day_of(date.replace(month=date.month + 1, day=1)) - 1]) }}
{% endmacro %}


{% macro _date_text(day) %}
  {{ return(idem._date_of(([1, day, idem._last_day()] | sort)[1]).isoformat()) }}
{% endmacro %}


{# As the log keeps them: "2026-01-03..2026-01-05,2026-02-01". #}
{% macro _days_text(ranges) %}
  {% set parts = [] %}
  {% for first, last in ranges %}
    {% do parts.append(idem._date_text(first) ~ ('' if first == last else '..' ~ idem._date_text(last))) %}
  {% endfor %}
  {{ return(parts | join(',')) }}
{% endmacro %}


{% macro _parse_days(text) %}
  {% set parse = modules.datetime.date.fromisoformat %}
  {% set ranges = [] %}
  {% for part in text.split(',') if part %}
    {% do ranges.append([idem._day_of(parse(part[:10])), idem._day_of(parse(part[-10:]))]) %}
  {% endfor %}
  {{ return(ranges) }}
{% endmacro %}
