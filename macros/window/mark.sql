{#
The mark says how far the source has been read. It is the greatest value of the window's column that had already passed
when its row arrived, so a row dated next week does not make the days before it look loaded.

The log remembers the mark, and beside it the table's greatest value that had passed. If the table still has that
value at its top, the log is believed. If the top is lower, rows were removed by other means, and the mark comes down
to it. If it is higher, something else loaded the table, and the mark goes up to it; but not under a scope, where a run
for some of the scope's values may have done so. With no log, the table's top is the mark, unless rows may be missing
below it. Returns:
  column    the stored window column, or none
  value     the mark, as text, or none if everything must be read; `day` is its day, for a time
  was_cut   whether the table's newest rows were removed by other means
  is_behind whether the table holds values beyond the mark
and, for working out the next mark:
  progress  what the log remembers (window/progress.sql)
  clock     the later of this run's clock and the last load's
  top       the table's greatest value that has passed by `clock`; `top_then` is the same by the last load's clock
  has_ahead whether rows beyond the mark were dated ahead when they came, so that `top` says nothing of the source
#}
{% macro _find_mark(spec, stored) %}
  {% set column = none if stored.starts_over
    else idem._find_column(stored.table.columns, spec.settings.window_column) %}
  {% set progress = idem._logged_progress(none if stored.was_trial else stored.in_scope, column) %}
  {% set is_later = progress.clock and progress.clock.time > spec.mark_clock.time %}
  {% set mark = {
    'column': column, 'value': none, 'day': none, 'was_cut': false, 'is_behind': false,
    'progress': progress, 'clock': progress.clock if is_later else spec.mark_clock,
    'top': none, 'top_then': none, 'has_ahead': false,
  } %}
  {% if not column or column.family in ['bool', 'other'] %}
    {{ return(mark) }}
  {% endif %}

  {% set found = idem._read_tops(spec, stored, mark, progress.table_mark) %}
  {% set was_cut = progress.table_mark is not none and found.top_then is none %}
  {% set found = idem._read_tops(spec, stored, mark, none) if was_cut else found %}
  {% set value = idem._choose_mark(spec, stored, column, progress, found, was_cut) %}
  {% set day = idem._day_of_mark(column, value, found) %}
  {% set greatest = found.greatest_value %}
  {{ return(dict(
    mark, value=value if day or not idem._is_time(column) else none, day=day, was_cut=was_cut,
    is_behind=greatest is not none and idem._greatest(column, [value, greatest]) != value,
    top=found.top, top_then=found.top_then,
    has_ahead=greatest != found.top or (progress.has_ahead and greatest != value),
  )) }}
{% endmacro %}


{% macro _choose_mark(spec, stored, column, progress, found, was_cut) %}
  {% if not progress.is_known %}
    {% set top = found.top_then if progress.clock else found.top %}
    {{ return(none if idem._table_misleads(spec, stored, column) else top) }}
  {% elif was_cut %}
    {{ return(idem._least(column, progress.mark, found.top_then)) }}
  {% endif %}
  {% set was_moved_on = found.top_then is not none and not (spec.has_hooks or spec.scope_id)
    and (progress.table_mark is none or idem._is_below(column, progress.table_mark, found.top_then)) %}
  {% if was_moved_on and (progress.mark is not none or not progress.filled) %}
    {{ return(idem._greatest(column, [progress.mark, found.top_then])) }}
  {% elif progress.may_lower %}
    {{ return(idem._least(column, progress.mark, progress.table_mark)) }}
  {% endif %}
  {# A load's own deletions do not lower the mark, but an empty table starts afresh. #}
  {% set is_empty = found.greatest_value is none and not idem._stored_row_count(spec, stored.table) %}
  {{ return(none if is_empty else progress.mark) }}
{% endmacro %}


{#
Whether rows may be missing below the table's top: it was read by another column, from a sample, by backfills alone, or
under other scopes than this run's.
#}
{% macro _table_misleads(spec, stored, column) %}
  {% set earlier = (stored.in_scope.state.progress if stored.in_scope else none) or {} %}
  {% set is_new_scope = not stored.in_scope and (spec.scope_id or stored.state.get('scope_id')) %}
  {{ return(
    earlier.get('column', column.name | lower) != column.name | lower
    or stored.was_trial or is_new_scope or earlier.get('filled')
  ) }}
{% endmacro %}


{#
The greatest values from `at_least` up: by the last load's clock, by this one's, and of all. A table that only that load
has written need not be read, though only the engine knows an instant's day.
#}
{% macro _read_tops(spec, stored, mark, at_least) %}
  {% set engine, column, progress = spec.engine, mark.column, mark.progress %}
  {% set is_logged = at_least is not none and not (progress.has_ahead or spec.scope_id)
    and engine.bears_out_mark(spec, stored) %}
  {% if is_logged and column.family != 'instant' %}
    {{ return({'top_then': at_least, 'top': at_least, 'greatest_value': at_least}) }}
  {% endif %}
  {% set then = idem._has_passed(engine, column, none) if not idem._is_time(column)
    else idem._has_passed(engine, column, progress.clock) if progress.clock
    else column.quoted ~ ' <= ' ~ idem._literal(engine, column, progress.table_mark) if progress.table_mark
    else 'false' %}
  {% set tops = {'top_then': then, 'top': idem._has_passed(engine, column, mark.clock), 'greatest_value': 'true'} %}
  {% set answers = [] %}
  {% for name, condition in tops.items() %}
    {% set top = 'max(case when ' ~ condition ~ ' then ' ~ column.quoted ~ ' end)' %}
    {% do answers.append(engine.as_text(column.family, top) ~ ' as ' ~ name) %}
    {% do answers.append(engine.day_number(top) ~ ' as ' ~ name ~ '_day') if column.family == 'instant' %}
  {% endfor %}
  {% for name in ['mark', 'table_mark'] if column.family == 'instant' and progress[name] %}
    {% set instant = 'cast(' ~ idem._literal(engine, column, progress[name]) ~ ' as ' ~ engine.types.instant ~ ')' %}
    {% do answers.append(engine.day_number(instant) ~ ' as ' ~ name ~ '_day') %}
  {% endfor %}
  {% set scan = '(select cast(' ~ idem._literal(engine, column, at_least) ~ ' as ' ~ column.type ~ ') as '
    ~ column.quoted ~ ')' if is_logged else idem._mark_scan(spec, stored.table, column, at_least) %}
  {% set row = idem._query(spec, ['select ' ~ answers | join(', ') ~ ' from ' ~ scan])[0] %}
  {{ return(dict(row.items(), mark=progress.mark, table_mark=progress.table_mark)) }}
{% endmacro %}


{#
  The day of a mark, or none if the mark is not a time or lies before the year 1. An instant's day depends on the
  session's zone, so it is taken from the engine's answer in `found`.
#}
{% macro _day_of_mark(column, value, found) %}
  {% if not idem._is_time(column) or not modules.re.fullmatch('[0-9]{4}-[0-9: .-]+', value or '') %}
    {{ return(none) }}
  {% elif column.family != 'instant' %}
    {{ return(idem._day_of(modules.datetime.date.fromisoformat(value[:10]))) }}
  {% endif %}
  {% for name in ['mark', 'table_mark', 'top_then', 'top'] if found[name] == value %}
    {{ return(found[name ~ '_day']) }}
  {% endfor %}
{% endmacro %}
