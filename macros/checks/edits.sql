{# What an edit of a live model, to its pattern or its settings, could do to the rows already stored. #}

{% macro _check_switch(spec, stored) %}
  {% do spec.pattern.check_table(spec, stored) if spec.pattern.check_table %}
  {% set history = idem._history_column(spec) %}
  {% set old = idem._find_column(stored.table.columns, stored.state.get('flag')) %}
  {% set may_go = stored.is_full_refresh and (spec.vars.allow_deletes or not spec.pattern.survivors) %}
  {% if old and old.name | lower != history | lower and not may_go %}
    {% do idem._check_no_history(spec, stored.table, old, history) %}
  {% endif %}
  {% set makes_table = stored.starts_over or spec.pattern.rebuilds %}
  {% if not stored.table.has_layout and (spec.settings.scope or not makes_table) %}
    {% do idem._refuse(
      spec, "partition_by or cluster_by differs from the table's, and the table cannot change them in place.",
      'Run it once with --full-refresh' ~ (' and no meta.scope' if spec.settings.scope else '')
      ~ ', which builds the new table before it gives up the old, or put the settings back.'
    ) %}
  {% endif %}
{% endmacro %}


{# The column that marks rows which no source can give back: a flag that is true, or anything else that is set. #}
{% macro _history_column(spec) %}
  {{ return(spec.pattern.history_column(spec.settings) if spec.pattern.history_column else none) }}
{% endmacro %}


{% macro _check_no_history(spec, table, old, new_name) %}
  {% set is_marked = old.quoted ~ ('' if old.family == 'bool' else ' is not null') %}
  {% set count = idem._count(
    spec, 'select 1 as one from ' ~ idem._scan(spec, table, is_marked, 'count', in_scope=false)
  ) %}
  {% if count %}
    {% do idem._refuse(
      spec, 'it holds ' ~ count ~ ' rows ' ~ ('flagged' if old.family == 'bool' else 'closed') ~ ' by ' ~ old.name
      ~ ', which the model as now set would lose or treat as live.',
      'Rename that column in the table to ' ~ new_name ~ ', or put back the setting that names it.' if new_name
      else 'Copy them elsewhere if you need them, then run it with --full-refresh.'
    ) %}
  {% endif %}
{% endmacro %}


{# The columns by which stored rows are found again. A pattern that replaces the whole table relies on none. #}
{% macro _matching_columns(spec, shape) %}
  {% set pattern = spec.pattern %}
  {% set scope = idem._find_columns(shape.columns, spec.settings.scope) %}
  {% if pattern.mirrors and not shape.mark and not pattern.history_column %}
    {{ return(scope) }}
  {% endif %}
  {{ return(shape.key + scope + ([shape.mark] if shape.mark and (pattern.mirrors or not shape.key) else [])) }}
{% endmacro %}


{# A column that came after some rows is NULL in them, so it would not find them, and they would be doubled or lost. #}
{% macro _check_matching_columns(spec, stored, shape) %}
  {% set state = stored.state %}
  {% set relied_on = (state.get('key') or []) + (state.get('scope') or {}) | map('lower') | list
    + ([(state.get('progress') or {}).get('column')] if state.get('matches_by_mark') else []) %}
  {% set partly_filled = state.get('partly_filled') %}
  {% for column in idem._matching_columns(spec, shape) if column.name | lower not in relied_on %}
    {% set may_lack = state and (partly_filled is none or column.name | lower in partly_filled) %}
    {% if column in shape.added or may_lack %}
      {% set scan = idem._scan(spec, stored.table, column.stored ~ ' is null', 'keys', in_scope=false) %}
      {% set count = idem._count(spec, 'select 1 as one from ' ~ scan) %}
      {% do idem._refuse(
        spec, 'its rows are now matched by ' ~ column.name ~ ', which ' ~ count ~ ' stored rows were loaded without. '
        ~ 'They would be doubled or lost.',
        'Run it with --full-refresh, or first rename or fill that column in the table, or put the setting back.'
      ) if count %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{#
  For each time column by which rows are matched, whether the result has it as a date or a datetime. The table's type
  cannot tell, since it may have been widened.
#}
{% macro _matching_families(spec, shape, result) %}
  {% set families = {} %}
  {% set by_value = [shape.mark] if shape.mark and not (spec.pattern.mirrors or spec.pattern.applies_all) else [] %}
  {% for column in shape.key + by_value if column.family in ['date', 'datetime'] %}
    {% do families.update({column.name | lower: idem._find_column(result.columns, column.name).family}) %}
  {% endfor %}
  {{ return(families) }}
{% endmacro %}


{# A day that gains or loses its time of day no longer equals the stored value, though no stored value changes. #}
{% macro _check_matching_families(spec, stored, shape, families) %}
  {% for name, family in families.items() if idem._keeps_older_rows(spec) or spec.pattern.history_column %}
    {% set column = idem._find_column(shape.columns, name) %}
    {% set was = (stored.state.get('families') or {}).get(name) or (column.was.family if column in shape.widened) %}
    {% if was and was != family and idem._stored_row_count(spec, stored.table) %}
      {% do idem._refuse(
        spec, 'its rows are matched by ' ~ column.name ~ ', which was a ' ~ was ~ ' and is now a ' ~ family
        ~ ', so stored rows would be doubled or new ones missed.', 'Cast it back, or run it with --full-refresh.'
      ) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# The default `check_stored` hook, for `rows` that were not loaded by this key and so may hold it twice. #}
{% macro _check_stored_keys(spec, shape, rows) %}
  {% set repeated = idem._repeated(spec.engine, shape.row_key, rows) %}
  {% if shape.is_unique and idem._count(spec, repeated) %}
    {% do idem._refuse_stored_duplicates(spec, repeated) %}
  {% endif %}
{% endmacro %}


{% macro _refuse_stored_duplicates(spec, repeated) %}
  {% do idem._refuse(
    spec, 'the table already holds duplicate rows for a unique_key:',
    'Remove the extra rows, correct unique_key, or rebuild it with --full-refresh'
    ~ (" --vars '{idem_allow_deletes: true}', which discards its deleted rows." if spec.pattern.survivors else '.'),
    repeated
  ) %}
{% endmacro %}


{# A key that another scope holds would be doubled, or taken from that scope. A truncate names no key. #}
{% macro _check_keys_in_scope(spec, table, shape, batch) %}
  {% if shape.key and spec.settings.scope | map('lower') | reject('in', idem._lower_names(shape.key)) | list %}
    {% set keyed = 'select * from (' ~ batch.sql ~ ') as _idem_batch where not _idem_truncates'
      if spec.settings.get('truncate_when') else batch.sql %}
    {% set filter = 'not coalesce(' ~ idem._scope_filter(spec, table.columns) ~ ', false) and '
      ~ spec.engine.has_match(spec.engine, shape.key, keyed) %}
    {% set taken = 'select ' ~ idem._shown(spec.engine, shape.key) ~ ' as _idem_offender from '
      ~ idem._scan(spec, table, filter, 'keys', in_scope=false) %}
    {% do idem._refuse(
      spec, 'the result has keys that are stored outside meta.scope:',
      'If each scope has keys of its own, add ' ~ spec.settings.scope | join(', ') ~ ' to unique_key. '
      ~ 'If they have moved, load the scope that they left first.', taken
    ) if idem._count(spec, taken) %}
  {% endif %}
{% endmacro %}


{# Without what a side table remembered, a late event could bring a deleted key back or change a newer row. #}
{% macro _check_side_table_is_there(spec, stored, suffix) %}
  {% set relation = idem._side_relation(spec, suffix) %}
  {% if suffix in stored.state.get('side_tables', []) and not spec.vars.allow_deletes
      and not spec.engine.table_exists(spec, relation) %}
    {% do idem._refuse(
      spec, 'its side table ' ~ relation ~ ' is gone, and without it late events would be applied wrongly.',
      'Put it back' ~ ('' if spec.pattern.survivors else ', or rebuild with --full-refresh')
      ~ '. To go on without it, ' ~ idem._allow_deletes_hint() ~ '.'
    ) %}
  {% endif %}
{% endmacro %}
