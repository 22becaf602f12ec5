{#
A window says which rows a load stands for. Its `kind` is one of:
  everything
  days      rows whose window column lies in `days`, is at or past `start`, or is NULL
  keys      rows that meet any of `keys`
  nothing   no row: the query need not run
The rest is optional:
  start        {column, value, day}, from which a watermark is read; `new_from` is the same without the overlap
  until        {day, time}: the last day of an interval that ends within it, and that time
  keys         each a list of {quoted, tests} that must all hold; `tests` are alternatives, each a list of SQL tails
  awaits_type  it holds only if the result shows that the watermark is a time
  edge         the first day that an ordinary run reaches
  asked        the range of days that is there only because a var or a flag asked for it
  vouched      the ranges of days on which a followed model changed; true for all rows; none if none changed
  spares       {before, before_day, nulls}: the stored rows that stay though the result lacks them
  reason       for the result line: why a follower's window is what it is
  is_empty, share   for keys: whether no row can meet them, and for large tables the share of a parent that changed
  is_blind     for everything: later runs will not look for changes either, so the table's digest is not kept
  tables       for keys: the scratch tables that hold them
  query, extent     for a split model: what to read in place of its SQL, and how much of that was recomputed
window/evidence.sql says how `vouched` and `spares` decide whether a stored row may go.
#}
{% macro _window(kind) %}
  {{ return(dict({
    'kind': kind, 'days': [], 'start': none, 'new_from': none, 'until': none, 'keys': [], 'is_backfill': false,
    'awaits_type': false, 'edge': none, 'asked': none, 'vouched': none, 'spares': none, 'reason': none,
    'is_empty': false, 'share': none, 'is_blind': false, 'tables': [], 'query': none, 'extent': none,
  }, **kwargs)) }}
{% endmacro %}


{% macro _vouched_days(window) %}
  {{ return(window.vouched if window.vouched is sequence else []) }}
{% endmacro %}


{# Whether some day that is left out is later than one that is read. #}
{% macro _has_gaps(window) %}
  {{ return(window.kind == 'days' and window.days and (window.start or window.days[0][1] < idem._last_day())) }}
{% endmacro %}


{#
The condition that a value is at or past a window's `start`, as `at_or_past` has it for most. Text sorts part-10 before
part-9, so it also passes text that has a longer number where the start has one. Engines disagree on where NaN sorts.
#}
{% macro _from_start(engine, value, start, at_or_past) %}
  {% if start.column.family == 'float' %}
    {{ return('not (' ~ value ~ ' < ' ~ idem._literal(engine, start.column, start.value) ~ ')') }}
  {% endif %}
  {% set terms, text = [at_or_past], 'cast(' ~ value ~ ' as string)' %}
  {% set is_hex = modules.re.fullmatch('[0-9A-F]+/[0-9A-F]+', start.value) %}
  {% set numbers = '([0-9A-F]+)' if is_hex else '[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9][0-9:.]*)?|([0-9]+)' %}
  {% set before = namespace(length=0) %}
  {% for piece in modules.re.split('(' ~ numbers ~ ')', start.value) | batch(3) if start.column.family == 'text' %}
    {% set prefix = start.value[:before.length] ~ piece[0] %}
    {% set before.length = (prefix ~ (piece[1] or '')) | length %}
    {% do terms.append(
      (value ~ ' >= ' ~ engine.string(prefix) ~ ' and substr(' ~ text ~ ', 1, ' ~ prefix | length ~ ') = '
        ~ engine.string(prefix) ~ ' and ' if prefix else '')
      ~ 'substr(' ~ text ~ ', ' ~ (before.length + 1) ~ ", 1) between '0' and '" ~ ('F' if is_hex else '9') ~ "'"
    ) if piece[2] %}
  {% endfor %}
  {{ return(terms | join(' or ')) }}
{% endmacro %}


{#
  The window as a condition on `column`, whose value is `value`. A window of keys has columns of its own, on `alias`.
  Days are bare string literals, which every engine reads as the column's own type, and for an instant as midnight in
  the session's zone: the same day that `cast(column as date)` gives.
#}
{% macro _in_window(engine, window, column, value=none, alias=none) %}
  {% if window.kind == 'keys' %}
    {{ return(idem._keys_condition(window['keys'], alias ~ '.' if alias else '')) }}
  {% elif window.kind != 'days' %}
    {{ return('true' if window.kind == 'everything' else 'false') }}
  {% endif %}
  {% set value = value or (alias ~ '.' if alias else '') ~ column.quoted %}
  {% set terms = [] %}
  {% if window.start %}
    {% set bound = idem._literal(engine, window.start.column, window.start.value) %}
    {% do terms.append(idem._from_start(engine, value, window.start, value ~ ' >= ' ~ bound)) %}
  {% endif %}
  {% for days in window.days %}
    {% set is_cut = window.until and days[1] == window.until.day and column.family != 'date' %}
    {% do terms.append(
      idem._in_days(value, [days]) ~ (' and ' ~ value ~ ' < ' ~ idem._literal(engine, column, window.until.time)
      if is_cut else '')
    ) %}
  {% endfor %}
  {{ return('(' ~ (terms + [value ~ ' is null']) | join(' or ') ~ ')') }}
{% endmacro %}


{# The condition that a stored row is one that the result stands for: in the window, and not spared. #}
{% macro _is_covered(engine, window, column, alias=none) %}
  {% set inside = idem._in_window(engine, window, column, alias=alias) %}
  {{ return(inside ~ ' and not ' ~ idem._is_spared(engine, window, column, alias) if window.spares else inside) }}
{% endmacro %}


{% macro _is_spared(engine, window, column, alias=none) %}
  {% set value, spares = (alias ~ '.' if alias else '') ~ column.quoted, window.spares %}
  {% set terms = [
    value ~ ' is not null',
    value ~ ' < ' ~ idem._literal(engine, column, spares.before) if spares.before,
    value ~ " < '" ~ idem._date_text(spares.before_day) ~ "'" if spares.before_day,
    'not (' ~ idem._in_days(value, window.vouched) ~ ')' if window.vouched,
  ] %}
  {{ return('(' ~ terms | select | join(' and ') ~ (' or ' ~ value ~ ' is null' if spares.nulls else '') ~ ')') }}
{% endmacro %}


{# Without parentheses. `format` writes the bounds as text of another form. #}
{% macro _in_days(value, ranges, format=none) %}
  {% set terms = [] %}
  {% for tails in idem._day_tests(ranges, format) %}
    {% do terms.append(value ~ tails | join(' and ' ~ value)) %}
  {% endfor %}
  {{ return(terms | join(' or ') or 'false') }}
{% endmacro %}


{# For each range, the comparisons that bound it, each lacking its left side. #}
{% macro _day_tests(ranges, format=none) %}
  {% set tests, last_day = [], idem._last_day() %}
  {% for first, last in ranges %}
    {% set tails = [] %}
    {% for comparison, day in [(' >= ', first), (' < ', last + 1)] if 1 < day <= last_day %}
      {% set text = idem._date_of(day).strftime(format) if format else idem._date_text(day) %}
      {% do tails.append(comparison ~ "'" ~ text ~ "'") %}
    {% endfor %}
    {% do tests.append(tails or [' is not null']) %}
  {% endfor %}
  {{ return(tests) }}
{% endmacro %}


{% macro _keys_condition(keys, prefix) %}
  {% set alternatives = [] %}
  {% for conditions in keys %}
    {% set all = [] %}
    {% for condition in conditions %}
      {% set value, any = prefix ~ condition.quoted, [] %}
      {% for tails in condition.tests %}
        {% do any.append(value ~ tails | join(' and ' ~ value)) %}
      {% endfor %}
      {% do all.append('(' ~ any | join(' or ') ~ ')') %}
    {% endfor %}
    {% do alternatives.append(all | join(' and ')) %}
  {% endfor %}
  {{ return('(' ~ alternatives | join(' or ') ~ ')') }}
{% endmacro %}


{# The window as a filter on the stored table, or none for all of it. #}
{% macro _stored_window(spec, window, shape) %}
  {% if window.kind == 'everything' or (shape.mark and shape.mark.is_new) %}
    {{ return(none) }}
  {% endif %}
  {{ return(idem._in_window(spec.engine, window, shape.mark)) }}
{% endmacro %}


{% macro _window_text(window) %}
  {% if window.kind != 'days' %}
    {{ return(window.kind) }}
  {% endif %}
  {% set parts = [] %}
  {% for first, last in window.days %}
    {% do parts.append(
      'from ' ~ idem._date_text(first) if last == idem._last_day()
      else 'up to ' ~ idem._date_text(last) if first == 1
      else idem._days_text([[first, last]])
    ) %}
  {% endfor %}
  {{ return((parts + (['from ' ~ window.start.value] if window.start else [])) | join(', ')) }}
{% endmacro %}


{% macro _extent(window) %}
  {{ return(window.extent if window.extent else 'nothing' if window.kind == 'nothing' or window.is_empty
    else 'everything' if window.kind == 'everything' else 'part') }}
{% endmacro %}
