{#
  The batch is the staged result in the table's types, cut to the window, with one row for each of shape.batch_key.
    sql        its query: the table's columns, the pattern's `markers`, and _idem_is_returned
    taken      the same before each key was reduced to one row
    size       its rows, or none if it has not been looked at; `inside` of them lie in the window
    outside    rows left out for lying outside the window; `skipped`, for being of no use to the pattern
    result     the staged result that it was made from; `is_result` if it is that as it came
    null_keys, undated, unfollowed   rows with a NULL in the key, with no time, and on days that are not followed
    earliest, first_day              the least value of the window's column, and its day
    newest, newest_day, greatest     its greatest value that has passed, that one's day, and its greatest of all
    zone       the session's, if event_time is an instant
    facts      the answers to the engine's own `batch_probes`
#}
{% macro _inspect_batch(spec, stored, window, shape, result, cut, or_keys_of=none) %}
  {% set engine, returned = spec.engine, idem._typed_result(spec, shape, result) %}
  {% set skips = spec.pattern.skips(spec, shape) if spec.pattern.skips else none %}
  {% if cut and shape.key and not shape.batch_key %}
    {# The key names a group, which is taken whole. #}
    {% set or_keys_of = idem._taken_rows(engine, shape, returned, cut, none, skips) %}
  {% endif %}
  {% set rows = idem._taken_rows(engine, shape, returned, cut, or_keys_of, skips) %}
  {% set queries = [idem._batch_totals(spec, window, shape, rows)] %}
  {% do queries.extend(engine.batch_probes(spec, stored, window, shape, result, rows)) %}
  {% if shape.batch_key and not engine.proves_key_unique(spec, shape.batch_key, result, rows) %}
    {% do queries.append(idem._surplus_rows(engine, shape.batch_key, rows, 'surplus')) %}
  {% endif %}
  {% if skips or spec.settings.scope or (cut and result.row_count is none) %}
    {% do queries.append(idem._result_totals(spec, shape, returned, skips)) %}
  {% endif %}
  {% set facts = idem._facts(spec, queries) %}
  {% do idem._refuse_out_of_scope(spec, shape, returned) if facts.get('out_of_scope') %}
  {% set surplus, skipped = facts.get('surplus', 0), facts.get('skipped', 0) %}
  {% set outside = facts.get('returned', result.row_count) - skipped - facts.result_rows if cut else 0 %}
  {{ return(idem._batch(
    spec.pattern.reduce(spec, window, shape, rows) if surplus else rows,
    size=facts.result_rows - surplus, inside=facts.get('inside', facts.result_rows), outside=outside, skipped=skipped,
    is_result=not (surplus or outside or skipped), facts=facts, taken=rows, result=result,
  )) }}
{% endmacro %}


{# The returned rows that pass `cut` or have the key of a row of `or_keys_of`, less those that the pattern skips. #}
{% macro _taken_rows(engine, shape, returned, cut, or_keys_of, skips) -%}
  select * from ({{ returned }}) as _idem_returned
  where {{ cut or 'true' }}{{ ' and not (' ~ skips ~ ')' if skips }}
  {%- if or_keys_of %}
  union all
  {{ idem._rows_of_keys(engine, shape.key, returned, or_keys_of) }} and not {{ cut }}
  {%- endif %}
{%- endmacro %}


{% macro _batch(sql, size=none, inside=none, outside=0, skipped=0, is_result=true, facts={}) %}
  {% set batch = {
    'sql': sql, 'size': size, 'inside': inside, 'outside': outside, 'skipped': skipped, 'is_result': is_result,
    'facts': facts, 'taken': kwargs.get('taken'), 'result': kwargs.get('result'),
    'unfollowed': [facts.get('unfollowed', size), size] | min if size else 0,
  } %}
  {% for name in ['null_keys', 'undated', 'earliest', 'first_day', 'newest', 'newest_day', 'zone'] %}
    {% do batch.update({name: facts.get(name)}) %}
  {% endfor %}
  {{ return(dict(batch, greatest=facts.get('greatest_value'))) }}
{% endmacro %}


{% macro _markers(spec, shape) %}
  {{ return(dict(spec.pattern.markers(spec, shape) if spec.pattern.markers else {}, _idem_is_returned='true')) }}
{% endmacro %}


{% macro _typed_result(spec, shape, result) -%}
  select
    {% for column in shape.columns %}{{ column['incoming'] }} as {{ column['quoted'] }}, {% endfor %}
    {% for name, sql in idem._markers(spec, shape).items() %}{{ sql }} as {{ name }}{{ ', ' if not loop.last }}
    {%- endfor %}
  from {{ result.source }}
{%- endmacro %}


{#
  The condition for the returned rows that the load takes, or none for all. A pattern that applies all its rows cuts
  them only where the model read more than was meant: in a backfill, past an interval's end, or for its padding.
#}
{% macro _batch_cut(spec, window, shape, was_padded) %}
  {% if window.kind != 'days' %}
    {{ return(none) }}
  {% elif not spec.pattern.applies_all or window.is_backfill or was_padded %}
    {{ return(idem._in_window(spec.engine, window, shape.mark)) }}
  {% elif window.start or window.days[-1][1] == idem._last_day() %}
    {{ return(none) }}
  {% endif %}
  {% set up_to_the_end = idem._merged([[1, spec.vars.interval.last]] + window.days) %}
  {{ return(idem._in_window(spec.engine, dict(window, days=up_to_the_end), shape.mark)) }}
{% endmacro %}


{% macro _batch_totals(spec, window, shape, rows) -%}
  {%- set engine, mark = spec.engine, shape.mark -%}
  select
    count(*) as result_rows
    {%- if shape.key %},
    {{ idem._count_where(idem._any_null(shape.key)) }} as null_keys
    {%- endif %}
    {%- if mark %}
    {%- set has_passed = idem._has_passed(engine, mark, spec.mark_clock) %}
    {%- set newest = 'max(case when ' ~ has_passed ~ ' then ' ~ mark.quoted ~ ' end)' %},
    {{ engine.as_text(mark.family, newest) }} as newest,
    {{ engine.as_text(mark.family, 'max(' ~ mark.quoted ~ ')') }} as greatest_value
    {%- endif %}
    {%- if mark and spec.pattern.mirrors %},
    count(*) - count({{ mark.quoted }}) as undated,
    {{ engine.as_text(mark.family, 'min(' ~ mark.quoted ~ ')') }} as earliest,
    {{ engine.day_number('min(' ~ mark.quoted ~ ')') }} as first_day,
    {{ engine.day_number(newest) }} as newest_day
    {%- if shape.key and window.kind == 'days' %},
    {{ idem._count_where(idem._in_window(engine, window, mark)) }} as inside
    {%- endif %}
    {%- if window.vouched is sequence %},
    {{ idem._count_where(idem._is_unfollowed(window, mark)) }} as unfollowed
    {%- endif %}
    {%- endif %}
    {%- if shape.time and shape.time.family == 'instant' %},
    {{ engine.zone() }} as zone
    {%- endif %}
    from ({{ rows }}) as _idem_batch
{%- endmacro %}


{# A row with no day is in every window, so any followed change may be about it. #}
{% macro _is_unfollowed(window, mark) %}
  {{ return(mark.quoted ~ ' is not null and not (' ~ idem._in_days(mark.quoted, window.vouched) ~ ')') }}
{% endmacro %}


{% macro _result_totals(spec, shape, returned, skips) -%}
  select count(*) as returned, {{ idem._count_where(skips or 'false') }} as skipped
    {%- if spec.settings.scope %}, {{ idem._count_where(idem._is_out_of_scope(spec, shape)) }} as out_of_scope
    {%- endif %}
  from ({{ returned }}) as _idem_returned
{%- endmacro %}


{% macro _is_out_of_scope(spec, shape) %}
  {{ return('not coalesce(' ~ idem._scope_filter(spec, shape.columns) ~ ', false)') }}
{% endmacro %}


{% macro _refuse_out_of_scope(spec, shape, returned) %}
  {% do idem._refuse(
    spec, 'the result has rows outside meta.scope ' ~ tojson(spec.settings.scope) ~ ':',
    'Filter the model by the same values, or correct meta.scope.',
    'select distinct ' ~ idem._shown(spec.engine, idem._find_columns(shape.columns, spec.settings.scope))
    ~ ' from (' ~ returned ~ ') as _idem_returned where ' ~ idem._is_out_of_scope(spec, shape)
  ) %}
{% endmacro %}
