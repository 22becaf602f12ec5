{#
  A load that mirrors its result would stage it and then read it again to compare. Instead, one statement reads the
  query and the stored rows, and finds those that are settled: alike on both sides. Of a settled row, the staged columns
  keep only what the checks need, and NULLs are not billed. `_idem_is_returned` says which side any other row is from.
  The result gains:
    unsettled       like `source`, without the settled rows
    held, held_unsettled   queries for the stored rows
    has_whole_rows  `_idem_whole` keeps each settled row, in the partition `_idem_bucket`, to rewrite its own from
#}
{% macro _bigquery_may_stage_side_by_side(spec, stored, window) %}
  {% set pattern, table = spec.pattern, stored.table %}
  {% set mark = idem._find_column(table.columns, spec.settings.window_column) %}
  {% set reads_every_value = pattern.markers or pattern.skips or pattern.check_batch
    or (pattern.is_live and not pattern.history_column) %}
  {% set knows_partitions = window.kind == 'everything' or not table.partition
    or idem._bigquery_window_prunes(table, window, mark) %}
  {{ return(
    pattern.mirrors and not reads_every_value and knows_partitions and table.has_layout and not table.tagged
    and not spec.is_trial and (mark or not spec.settings.window_column)
  ) }}
{% endmacro %}


{# None unless the table has just the query's columns and the pattern's, in their types. #}
{% macro _bigquery_stage_side_by_side(spec, stored, window, query, columns) %}
  {% set table, settings = stored.table, spec.settings %}
  {% set usual = spec.added | rejectattr('is_optional') | map(attribute='name') | list %}
  {% set added = idem._find_columns(table.columns, usual) %}
  {% set own = table.columns | reject('in', added) | list %}
  {% set key = idem._find_columns(own, settings.unique_key) %}
  {% if idem._signature(own) != idem._signature(columns) or added | length < usual | length
      or key | length < settings.unique_key | length or own | selectattr('rounds_to', 'number') | list %}
    {{ return(none) }}
  {% endif %}
  {% set placing = [settings.window_column, settings.event_time, (settings.partition_by or {}).get('field')] %}
  {% set needed = key + idem._find_columns(own, placing + settings.scope | list) %}
  {% set ignored = idem._find_columns(own, settings.ignore_columns) | reject('in', needed) | list %}
  {% set versions = idem._find_columns(own, settings.version_by) %}
  {% set sides = {
    'own': own, 'added': added, 'key': key, 'blanked': own | reject('in', needed) | list,
    'alike_in': own | reject('in', ignored | reject('in', versions) | list) | list,
    'has_whole_rows': true if table.partition and not (key or ignored or added) else false,
  } %}
  {% set rows = idem._bigquery_both_sides(spec, table, window, query, sides) %}
  {% set staged = idem._bigquery_scratch_table(
    spec, 'result', idem._bigquery_blanked(spec, table, idem._bigquery_settled(spec, table, rows, sides), sides),
    ' partition by range_bucket(_idem_bucket, generate_array(0, 1000, 1))' if sides.has_whole_rows else ''
  ) %}
  {% do idem._bigquery_staged(spec, staged) %}
  {% set returned = '(select ' ~ idem._names(own) ~ ' from ' ~ staged.relation ~ ' where _idem_is_returned is ' %}
  {% set held = 'select ' ~ idem._names(table.columns) ~ ' from ' ~ staged.relation ~ ' where _idem_is_returned is ' %}
  {{ return({
    'source': returned ~ 'not false) as _idem_result', 'unsettled': returned ~ 'true) as _idem_result',
    'held': held ~ 'not true', 'held_unsettled': held ~ 'false',
    'relation': staged.relation, 'columns': columns, 'row_count': none, 'is_copy': true,
    'has_whole_rows': sides.has_whole_rows, 'blanked': sides.blanked,
  }) }}
{% endmacro %}


{% macro _bigquery_both_sides(spec, table, window, query, sides) -%}
  {%- set mark = idem._find_column(table.columns, spec.settings.window_column) -%}
  {%- set filter = idem._in_window(spec.engine, window, mark) if window.kind != 'everything' else none -%}
  select true as _idem_is_returned, {{ idem._names(sides.own) }}
    {%- for column in sides.added %}, {{ idem._null_as(column) }} as {{ column.quoted }}{% endfor %}
  from ({{ query }}) as _idem_query
  union all
  select false, {{ idem._names(sides.own + sides.added) }}
  from {{ idem._scan(spec, table, filter, none if filter else 'sync') }}
{%- endmacro %}


{#
  A key is settled if it has one row on each side, and they are alike. Without a key, a value is if both sides have it
  equally often. A stored row that is not live, or whose flag has not been written yet, is never settled.
#}
{% macro _bigquery_settled(spec, table, rows, sides) -%}
  {%- set names_marker = spec.pattern.history_column -%}
  {%- set marker = idem._find_column(sides.added, names_marker(spec.settings)) if names_marker else none -%}
  {%- set is_live = marker.quoted ~ (' is false' if marker.family == 'bool' else ' is null') if marker else 'true' -%}
  select *, _idem_counts and countif(_idem_is_returned) over alike * 2 = count(*) over alike
    {%- if sides.key %}
    and count(*) over alike = 2 and min(_idem_values) over alike = max(_idem_values) over alike
    {%- endif %} as _idem_is_settled
  from (
    select *, _idem_is_returned or {{ is_live }} as _idem_counts,
      {{ idem._identity(spec.engine, sides.alike_in)[0] }} as _idem_values
    from ({{ rows }}) as _idem_sides
  ) as _idem_valued
  window alike as (
    partition by _idem_counts, {{ idem._identity(spec.engine, sides.key)[0] if sides.key else '_idem_values' }}
  )
{%- endmacro %}


{# A settled row is kept once, as the stored one, which also has the pattern's columns. #}
{% macro _bigquery_blanked(spec, table, rows, sides) -%}
  select if(_idem_is_settled, null, _idem_is_returned) as _idem_is_returned
    {%- for column in table.columns %},
    {{ 'if(_idem_is_settled, null, ' ~ column.quoted ~ ') as ' if column in sides.blanked }}{{ column.quoted }}
    {%- endfor %}
    {%- if sides.has_whole_rows %},
    if(_idem_is_settled, struct(
      {%- for column in sides.blanked or sides.own %}{{ column.quoted }} as {{ column.quoted }}
      {{- ', ' if not loop.last }}{% endfor -%}
    ), null) as _idem_whole,
    mod({{ idem._bigquery_partition_number(spec, table.partition) }} + 2, 1000) as _idem_bucket
    {%- endif %}
  from ({{ rows }}) as _idem_compared
  where not (_idem_compared._idem_is_settled and _idem_compared._idem_is_returned)
{%- endmacro %}


{# The result with its settled rows whole again, for these partitions at least. #}
{% macro _bigquery_whole_rows(result, numbers) -%}
  {%- set blanked, buckets = idem._lower_names(result.blanked), [] -%}
  {%- for number in numbers -%}
    {%- do buckets.append((number + 2) % 1000) -%}
  {%- endfor -%}
  select {% for column in result.columns %}{% if column.name | lower in blanked -%}
    if(_idem_is_returned, {{ column.quoted }}, _idem_whole.{{ column.quoted }}) as {% endif -%}
    {{ column.quoted }}{{ ', ' if not loop.last }}{% endfor %}
  from {{ result.relation }}
  where _idem_is_returned is not false and _idem_bucket in ({{ buckets | unique | join(', ') }})
{%- endmacro %}
