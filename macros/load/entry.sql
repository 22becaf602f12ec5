{# The finished plan: with its log entry, and with the changed rows that followers need. Returns it and the state. #}
{% macro _with_entry(spec, stored, mark, reading, work) %}
  {% set plan = work.plan %}
  {% set progress = idem._next_progress(spec, plan.shape.mark, mark, plan.window, plan.batch, work.moves)
    if plan.shape.mark else {'state': none, 'table_mark': none} %}
  {% set touched = idem._touched(none) if reading.was_written_unlogged else work.touched %}
  {% set record = idem._record_changed_rows(spec, stored.version, plan.shape, touched, work.table_rows) %}
  {% set state = dict(
    idem._table_state(spec, stored, work),
    progress=progress.state, clock=spec.mark_clock, changed_undated=touched.undated, recorded=record.recorded,
    logic=spec.logic.fingerprint, has_older_logic=work.remade is not none, remade=work.remade,
    scope=spec.settings.scope, scope_id=spec.scope_id, outside=plan.batch.outside,
    lateness=idem._lateness(spec, mark, plan.window, work.moves), backfill_id=spec.vars.backfill_id,
    **dict(plan.shape.remembered, **reading.remembered)
  ) %}
  {% set looking, price = state.pop('looking', 0), state.pop('price', 0) %}
  {% do state.update(idem._recompute_state(spec, stored, plan.window, state.get('recipe'), looking, price)) %}
  {% do state.update(seen=idem._still_seen(spec, state.seen)) if state.get('seen') and not plan.window.is_backfill %}
  {% do state.update(audit=work.audit.remembered) if work.audit %}
  {% do state.update(has_erasures=true) if stored.erasures %}
  {% set is_build = stored.starts_over and plan.only is none %}
  {% set entry = idem._log_entry(spec, stored.version, {
    'action': 'trial' if spec.is_trial else 'backfill' if plan.window.is_backfill else 'build' if is_build else 'load',
    'window': idem._window_text(plan.window), 'counts': work.counts, 'table_mark': progress.table_mark,
    'changed_days': 'all' if touched.days is none else idem._days_text(touched.days), 'state': state,
  }) %}
  {% if state.digest %}
    {# The entry is written after the rows, so the table's digest can be worked out within it. #}
    {% set digest = '(' ~ idem._own_digest(spec, plan.shape.columns) ~ ')' %}
    {% do entry.update(state='replace(' ~ entry.state ~ ", 'digest of " ~ spec.id ~ "', " ~ digest ~ ')') %}
  {% endif %}
  {% set for_reading = idem._side_writes_without_erased(spec, stored.erasures, plan.shape, reading.sides)
    if stored.erasures and stored.erasures.guards_sides else reading.sides %}
  {% set sides = plan.sides + for_reading + [record.write] | select | list + idem._spent_parts(spec, stored, state) %}
  {{ return((dict(plan, sides=sides, entry=entry), state)) }}
{% endmacro %}


{# What the load recomputed and why, what the last part and the last rebuild cost, and its digests' price. #}
{% macro _recompute_state(spec, stored, window, recipe, looking, price) %}
  {% set extent = idem._extent(window) %}
  {% set cost = dict(
    idem._cost_of(spec.session.sent), looking=looking, share=window.share, version=stored.version, write_seconds=none
  ) %}
  {% set goes_on = stored.in_scope and not stored.starts_over and stored.in_scope.pattern == spec.pattern.name
    and stored.in_scope.state.get('recipe') == recipe %}
  {% set earlier = (stored.in_scope.state.get('costs') if goes_on else none) or {} %}
  {% set priced = {'digests': {'seconds': price, 'version': stored.version}} if price else {} %}
  {{ return({
    'recomputed': extent, 'reason': window.reason, 'costs': dict(earlier, **dict(priced, **{extent: cost})),
    'digest': 'digest of ' ~ spec.id if idem._keeps_own_digest(spec) and not window.is_blind else none,
  }) }}
{% endmacro %}


{# The settings that the rows were loaded under, and what else the next load must know of the table. #}
{% macro _table_state(spec, stored, work) %}
  {% set plan, shape = work.plan, work.plan.shape %}
  {% set sides = [] %}
  {% for suffix in spec.pattern.side_tables %}
    {% set relation = idem._side_relation(spec, suffix) %}
    {% if relation in plan.sides | map(attribute='relation') or spec.engine.table_exists(spec, relation) %}
      {% do sides.append(suffix) %}
    {% endif %}
  {% endfor %}
  {{ return({
    'key': idem._lower_names(shape.key), 'row_key': idem._unique_names(shape), 'flag': idem._history_column(spec),
    'event_time': shape.time.name | lower if shape.time else none, 'zone': plan.batch.zone,
    'layout': spec.settings.layout, 'columns': idem._signature(shape.columns),
    'families': idem._matching_families(spec, shape, plan.result),
    'matches_by_mark': shape.mark in idem._matching_columns(spec, shape),
    'partly_filled': idem._partly_filled(spec, stored, plan), 'table_rows': work.table_rows, 'side_tables': sides,
    'scoped_by': idem._scope_names(spec, stored),
    'engine': spec.engine.remembers(spec, stored, plan),
  }) }}
{% endmacro %}


{# The columns that some stored rows were loaded without, or none if the log does not go back far enough to say. #}
{% macro _partly_filled(spec, stored, plan) %}
  {% if plan.kind != 'change' and plan.only is none and not (stored.table and spec.pattern.survivors) %}
    {{ return([]) }}
  {% endif %}
  {% set earlier = stored.state.get('partly_filled') if stored.state else [] %}
  {% set columns = plan.shape.columns %}
  {% set lacking = idem._lower_names(columns) | reject('in', idem._lower_names(stored.table.columns)) | list
    + idem._lower_names(columns | selectattr('origin', 'eq', 'kept')) %}
  {{ return(none if earlier is none else (earlier + lacking) | unique | list) }}
{% endmacro %}


{# How near this load's changes came to the window's edge, for `idem status`. #}
{% macro _lateness(spec, mark, window, moves) %}
  {% if not mark.day or not window.edge %}
    {{ return(none) }}
  {% endif %}
  {% set days = idem._without(moves.days, [[-10000000, 0]] + idem._vouched_days(window)) %}
  {{ return({
    'mark_day': idem._date_text(mark.day), 'from_day': idem._date_text(window.edge),
    'oldest_change': idem._date_text(days[0][0]) if days and days[0][0] <= idem._last_day() else none,
    'lookback_days': spec.settings.lookback_days,
  }) }}
{% endmacro %}


{# A table that --empty or --sample made is recognised by its row count, so that is logged again after a post-hook. #}
{% macro _recount_trial(spec, state) %}
  {% set count = idem._stored_row_count(spec, spec.engine.describe(spec, spec.target)) %}
  {% if count != state.table_rows %}
    {% set recounted = spec.engine.string(tojson(dict(state, table_rows=count))) %}
    {% do idem._query(
      spec, ['update ' ~ spec.log ~ ' set state = ' ~ recounted ~ " where load_id = '" ~ spec.id ~ "'"], fetch=false
    ) %}
  {% endif %}
{% endmacro %}
