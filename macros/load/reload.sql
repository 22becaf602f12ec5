{#
  A load that writes every row: `replace`, `truncate_insert`, and the first build or full refresh of any pattern. The
  pattern works out its changes as it always does, against an empty table or against the rows that it keeps.
#}
{% macro _work_out_reload(spec, stored, mark, reading, result) %}
  {% set engine, window, table = spec.engine, reading.window, stored.table %}
  {% set shares_table = true if table and spec.scope_id else false %}
  {% set keeps_table = shares_table
    or (table and table.has_layout and (spec.pattern.writes == 'all rows' or engine.keeps_table(spec, stored))) %}
  {% set policy = 'new table' if not keeps_table
    else 'follow' if (stored.starts_over or spec.pattern.writes != 'all rows') and not shares_table
    else spec.settings.on_schema_change %}
  {% set result = engine.hold(spec, result, true) if keeps_table and idem._has_drifted(table, result) else result %}
  {% set shape = idem._shape(spec, stored, result, policy) %}
  {% do idem._check_matching_columns(spec, stored, shape) if shares_table %}
  {% set old_rows = idem._stored_row_count(spec, table) if table else 0 %}
  {% set all_rows = engine.row_count(spec, spec.target, table) if shares_table and not spec.is_trial else old_rows %}
  {# A plan, and the first load of a table that something else built, report how the rows differ. #}
  {% set is_reported = spec.is_dry or (spec.pattern.window and not stored.state.get('recipe')) %}
  {% set is_compared = not stored.starts_over and (is_reported or idem._followers(spec)) %}
  {% set kind = 'swap' if keeps_table else 'create' %}

  {% if engine.write_unseen and not is_compared and not idem._needs_a_look(spec, shape) %}
    {% set new = idem._reload_unseen(spec, stored, idem._write_plan(kind, shape, window, result)) %}
  {% else %}
    {% set plan = idem._write_plan(
      kind, shape, window, engine.hold(spec, result, false),
      only=idem._scope_filter(spec, table.columns) if shares_table else none
    ) %}
    {% set new = idem._reload_inspected(spec, stored, plan, reading.was_padded) %}
  {% endif %}
  {% set objection = none if stored.starts_over
    else idem._guard_objection(spec, window, new.size, old_rows, old_rows - new.size) %}
  {% do idem._enforce_guard(spec, objection) %}

  {% set touched = idem._touched_by_reload(spec, table, shape, new.plan.rows) if is_compared else idem._touched(none) %}
  {% set counts = touched.counts if is_reported and touched.counts else {'inserted': new.size, 'deleted': old_rows} %}
  {{ return({
    'plan': new.plan, 'rows_affected': new.size, 'table_rows': all_rows - old_rows + new.size,
    'counts': dict(counts, updated=0, ignored=0),
    'touched': touched,
    'has_changed': touched.days != [] or touched.undated,
    'moves': dict(new.moves, left=none, stays=none, table=table, days=[]) if shape.mark else none,
    'objection': objection, 'is_new_table': not keeps_table, 'remade': none,
  }) }}
{% endmacro %}


{% macro _needs_a_look(spec, shape) %}
  {{ return(
    shape.key or shape.mark or spec.is_dry or spec.is_trial or spec.scope_id or idem._has_contract(spec.node)
    or spec.settings.audit or not idem._inserts_every_row(spec.pattern)
  ) }}
{% endmacro %}


{# With the default hooks every returned row is inserted, so the rows need not be counted before they are written. #}
{% macro _inserts_every_row(pattern) %}
  {{ return(
    idem._is_same_macro(pattern.outcome, idem._mirror_outcome)
    and idem._is_same_macro(pattern.changes, idem._compared_rows)
    and not (pattern.skips or pattern.side_tables or pattern.survivors or pattern.check_batch)
  ) }}
{% endmacro %}


{# Where DDL rolls back, a result that needs no checks goes straight into the table, and is counted there. #}
{% macro _reload_unseen(spec, stored, plan) %}
  {% set shape, batch = plan.shape, idem._batch(idem._typed_result(spec, plan.shape, plan.result)) %}
  {% set query = spec.pattern.changes(spec, stored, plan.window, shape, batch, {'rows': none, 'sides': {}}) %}
  {% set rows = idem._written_changes(shape.columns, '(' ~ query ~ ') as _idem_changes') %}
  {% set size = spec.engine.write_unseen(spec, stored, dict(plan, batch=batch, rows=rows)) %}
  {{ return({'plan': dict(plan, kind='entry', batch=batch), 'size': size, 'moves': {}}) }}
{% endmacro %}


{# Returns {plan, size, moves}. #}
{% macro _reload_inspected(spec, stored, plan, was_padded) %}
  {% set shape, window = plan.shape, plan.window %}
  {% set cut = idem._batch_cut(spec, window, shape, was_padded) %}
  {% set batch = idem._inspect_batch(spec, stored, window, shape, plan.result, cut) %}
  {% do idem._check_keys_in_scope(spec, stored.table, shape, batch) if plan.only %}
  {% set kept = idem._surviving_rows(spec, stored, plan, batch) %}
  {% set sides = idem._open_sides(spec, stored, shape, forgets=none if kept else batch) %}
  {% do idem._check_batch(spec, stored.table if kept else none, window, kept.shape if kept else shape, batch, sides) %}
  {% set known = {'rows': kept.rows if kept else none, 'sides': sides} %}
  {% set query = spec.pattern.changes(spec, stored, window, shape, batch, known) %}
  {% set changes = idem._first_changes(spec, window, shape, batch, query, is_held=kept is not none) %}
  {% set rows = idem._written_changes(shape.columns, changes.relation) %}
  {% set rows = idem._with_survivors(spec, stored.table, kept, rows, changes) if kept else rows %}
  {% set others = idem._staying_rows(
    spec, stored.table, shape.columns, 'not coalesce(' ~ plan.only ~ ', false)', 'constraint', in_scope=false
  ) if plan.only else none %}
  {% do idem._check_constraints(spec, shape, rows, others) %}
  {% set size = idem._count(spec, rows) if kept else changes.counts.inserted + changes.facts.get('flagged', 0) %}
  {% set is_result = plan.kind == 'create' and batch.is_result and size == batch.size and not (kept or spec.added) %}
  {{ return({
    'plan': dict(plan, batch=batch, rows=rows, is_result=is_result,
      sides=idem._side_writes(spec, shape, sides, changes)),
    'size': size, 'moves': {'arrived': changes.facts.get('arrived'), 'arrived_any': changes.facts.get('arrived_any')},
  }) }}
{% endmacro %}


{# The changes of a reload are as large as the table, so they stay a query unless that reads the table itself. #}
{% macro _first_changes(spec, window, shape, batch, query, is_held) %}
  {% set copy = spec.engine.scratch_table(spec, 'changes', query) if is_held else none %}
  {% set source = copy.relation if copy else '(' ~ query ~ ')' %}
  {% if idem._inserts_every_row(spec.pattern) and not batch.facts.get('surplus') %}
    {% set facts = {'inserted': batch.size, 'arrived': batch.newest, 'arrived_any': batch.greatest} %}
  {% else %}
    {% set facts = idem._facts(
      spec, [idem._change_totals(spec, window, shape, source)], [copy.create] if copy else []
    ) %}
    {% do idem._check_outcomes(spec, shape, source ~ ' as _idem_changes', facts) %}
  {% endif %}
  {{ return(idem._changes(source if copy else source ~ ' as _idem_changes', facts)) }}
{% endmacro %}


{# The stored rows that a rebuild keeps because no source can give them back, as {rows, filter, shape}; or none. #}
{% macro _surviving_rows(spec, stored, plan, batch) %}
  {% if not spec.pattern.survivors or not stored.table or spec.vars.allow_deletes %}
    {{ return(none) }}
  {% endif %}
  {% set columns = idem._carried_columns(spec.engine, stored.table, plan.shape.columns) %}
  {% set shape = dict(plan.shape, columns=columns) %}
  {% for role in ['key', 'row_key'] %}
    {% do shape.update({role: idem._find_columns(columns, shape[role] | map(attribute='name'))}) %}
  {% endfor %}
  {% set filter = spec.pattern.survivors(spec, stored, shape, batch) %}
  {% if filter is none %}
    {{ return(none) }}
  {% endif %}
  {% do idem._check_carried_values(spec, stored.table, shape, filter) %}
  {% set rows = idem._staying_rows(spec, stored.table, columns, filter, 'reload') %}
  {% do spec.pattern.check_stored(spec, shape, rows) %}
  {{ return({'rows': rows, 'filter': filter, 'shape': shape}) }}
{% endmacro %}


{# The written rows and the stored rows that stay, copied to staging because their table is about to be replaced. #}
{% macro _with_survivors(spec, table, kept, written, changes) %}
  {% set is_replaced = spec.engine.has_match(
    spec.engine, kept.shape.row_key, idem._removed_changes(changes.relation)
  ) %}
  {% set staying = idem._staying_rows(
    spec, table, kept.shape.columns, kept.filter ~ ' and not ' ~ is_replaced, 'reload'
  ) %}
  {% set copy = spec.engine.scratch_table(spec, 'rows', written ~ '\n  union all' ~ staying) %}
  {% do idem._query(spec, [copy.create], fetch=false) %}
  {{ return('select * from ' ~ copy.relation) }}
{% endmacro %}
