{# A load that compares its batch with the table and writes only the changes. #}
{% macro _work_out_changes(spec, stored, mark, reading, result) %}
  {% set engine, pattern = spec.engine, spec.pattern %}
  {% set is_read_often = idem._has_drifted(stored.table, result) or not (spec.settings.unique_key or pattern.mirrors) %}
  {% set result = engine.hold(spec, result, is_read_often) %}
  {% set shape = idem._shape(spec, stored, result, spec.settings.on_schema_change) %}
  {% do idem._check_edits(spec, stored, mark, shape, result) %}
  {% set sides = idem._open_sides(spec, stored, shape) %}
  {% set window, batch, changes = idem._compare(spec, stored, reading, shape, result, sides) %}
  {% set wider = idem._window_over_later_rows(spec, reading.window, shape, changes) %}
  {% if wider %}
    {{ return({'wider_window': wider}) }}
  {% endif %}

  {% set remade = idem._remade_days(spec, stored, window, shape, changes) %}
  {% do idem._check_logic(spec, stored) if remade is not none %}
  {% if batch.outside and pattern.mirrors and reading.calls %}
    {% do idem._check_grain(spec, window, shape, result, reading.calls | map(attribute='pad') | max) %}
  {% endif %}
  {% set objection = idem._check_changes(spec, stored, window, shape, batch, changes) %}
  {% do idem._warn_of_spared_rows(spec, window, batch, changes, reading.filters_itself) %}

  {% set is_counted = pattern.rebuilds or idem._followers(spec) %}
  {% set row_count = engine.row_count(spec, spec.target, stored.table) if is_counted else none %}
  {% set is_unknown = mark.was_cut or shape.dropped %}
  {% set counts = changes.counts %}
  {{ return({
    'plan': idem._write_plan(
      'change', shape, window, result, batch=batch, changes=changes,
      sides=idem._side_writes(spec, shape, sides, changes)
    ),
    'counts': counts, 'rows_affected': counts.inserted + counts.updated + counts.deleted,
    'touched': idem._touched(none) if is_unknown else idem._touched_by_changes(shape, changes),
    'has_changed': changes.has_changed,
    'moves': idem._moves(spec, stored, shape, batch, changes) if shape.mark else none,
    'objection': objection, 'is_new_table': false, 'remade': remade,
    'table_rows': row_count + counts.inserted - counts.deleted + changes.facts.get('flagged', 0)
      if is_counted else none,
  }) }}
{% endmacro %}


{% macro _check_edits(spec, stored, mark, shape, result) %}
  {% do idem._check_matching_columns(spec, stored, shape) %}
  {% do idem._check_matching_families(spec, stored, shape, idem._matching_families(spec, shape, result)) %}
  {% set is_same_key = stored.state.get('key') == idem._lower_names(shape.key)
    and stored.state.get('row_key') == idem._unique_names(shape) %}
  {% if shape.key and (mark.was_cut or not is_same_key) %}
    {% do spec.pattern.check_stored(spec, shape, idem._staying_rows(spec, stored.table, shape.columns, none, 'keys')) %}
  {% endif %}
{% endmacro %}


{% macro _unique_names(shape) %}
  {{ return(idem._lower_names(shape.row_key) if shape.is_unique else []) }}
{% endmacro %}


{# Compares the result with the table. Returns the window with the rows that it spares, the batch and the changes. #}
{% macro _compare(spec, stored, reading, shape, result, sides) %}
  {% set batch = idem._incremental_batch(spec, stored, reading, shape, result) %}
  {% do idem._check_keys_in_scope(spec, stored.table, shape, batch) if spec.scope_id %}
  {% do idem._check_batch(spec, stored.table, reading.window, shape, batch, sides) %}
  {% set window = idem._sparing_window(spec, reading.window, batch, reading.filters_itself) %}
  {% set changes = idem._find_changes(spec, stored, window, shape, batch, sides) %}
  {% if batch.facts.get('is_distinct') and idem._is_miscounted(spec, shape, batch, changes) %}
    {# The counts do not add up if the table has several copies of a row that the result has once, so count copies. #}
    {% set counted = dict(batch, facts=dict(batch.facts, is_distinct=false)) %}
    {% set changes = idem._find_changes(spec, stored, window, shape, counted, sides) %}
  {% endif %}
  {% if not result.is_copy and idem._is_miscounted(spec, shape, batch, changes) %}
    {# The result differed between two reads, as when a view under it is random, so compare a copy of it. #}
    {{ return(idem._compare(spec, stored, reading, shape, spec.engine.hold(spec, result, true), sides)) }}
  {% endif %}
  {{ return((window, batch, changes)) }}
{% endmacro %}


{# A returned row whose key is stored in the window is taken wherever it now lies, or the key would be deleted. #}
{% macro _incremental_batch(spec, stored, reading, shape, result) %}
  {% set engine, window = spec.engine, reading.window %}
  {% set cut = idem._batch_cut(spec, window, shape, reading.was_padded) %}
  {% set batch = idem._inspect_batch(spec, stored, window, shape, result, cut) %}
  {% if not (batch.outside and shape.key and spec.pattern.mirrors) or shape.mark in shape.key %}
    {{ return(batch) }}
  {% endif %}
  {% set is_pruned = idem._is_partitioned_by(stored.table, shape.mark) %}
  {% set in_window = idem._staying_rows(
    spec, stored.table, shape.key, idem._stored_window(spec, window, shape), none if is_pruned else 'probe'
  ) %}
  {{ return(idem._inspect_batch(spec, stored, window, shape, result, cut, or_keys_of=in_window)) }}
{% endmacro %}


{# Returns the guard's objection, in a dry run. #}
{% macro _check_changes(spec, stored, window, shape, batch, changes) %}
  {% set engine = spec.engine %}
  {% if changes.facts.get('repeated_keys') %}
    {% do idem._refuse_stored_duplicates(spec, idem._repeated(engine, shape.row_key, idem._acting(changes.relation))) %}
  {% endif %}
  {% do spec.pattern.check_changes(spec, shape, changes) if spec.pattern.check_changes and changes.relation %}
  {% set objection = idem._objection_to_changes(spec, stored, window, batch, changes) %}
  {% do idem._enforce_guard(spec, objection, shape.key, changes.relation if batch.size) %}
  {% if changes.has_changed and idem._has_contract(spec.node) %}
    {% set stays = 'not ' ~ engine.has_match(engine, shape.row_key, idem._removed_changes(changes.relation)) %}
    {% set staying = idem._staying_rows(spec, stored.table, shape.columns, stays, 'constraint', in_scope=false) %}
    {% do idem._check_constraints(spec, shape, idem._written_changes(shape.columns, changes.relation), staying) %}
  {% endif %}
  {{ return(objection) }}
{% endmacro %}


{% macro _moves(spec, stored, shape, batch, changes) %}
  {% set facts = changes.facts %}
  {% set days = [facts.get('new_days'), facts.get('old_days') if spec.pattern.mirrors] if shape.mark == shape.time
    else [facts.get('new_mark_days')] %}
  {{ return({
    'arrived': facts.get('arrived'), 'arrived_any': facts.get('arrived_any'), 'left': facts.get('greatest_left'),
    'stays': batch.newest if spec.pattern.mirrors and not changes.counts.ignored and not batch.facts.get('surplus')
      else none,
    'table': stored.table, 'days': idem._ranges_of(days | select | join(',')),
  }) }}
{% endmacro %}
