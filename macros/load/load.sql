{# The lifecycle that every pattern shares. Nothing touches the table until every check has passed. #}
{% macro _run_load() %}
  {# Hooks may call idem.window and idem.is_incremental too. The model's own calls are copied before they do. #}
  {% set shared = idem._preparation() %}
  {% set prepared = dict(shared, calls=shared.calls | list) %}
  {% set spec = idem._in_this_context(prepared.spec) %}
  {% do idem._report_problems(spec, sql, pre_hooks) if spec.problems %}
  {% do idem._warn_of_dbts_is_incremental(spec) %}
  {% if spec.is_dry and idem._report_missing_parent(spec) %}
    {{ return({'relations': []}) }}
  {% endif %}

  {% set is_left_alone = spec.is_trial and not prepared.stored.starts_over %}
  {% set stored, position = idem._begin(spec, prepared, pre_hooks, sql, writes=not (spec.is_dry or is_left_alone)) %}
  {% do shared.update(position=shared.position or position) %}
  {% set reading = idem._plan_reading(spec, stored, position, prepared, sql) %}
  {% if reading.window.kind == 'nothing' %}
    {{ return(idem._finish_idle(spec, stored, reading.window, post_hooks)) }}
  {% endif %}

  {% set reading, result = idem._stage(spec, stored, reading) %}
  {% do idem._warn_of_idle_settings(
    spec, idem._find_column(result.columns, spec.settings.window_column), prepared.calls, idem._registry().settings,
    idem._followers(spec)
  ) %}
  {% if is_left_alone %}
    {% do spec.engine.discard_staging(spec) %}
    {% do idem._report(spec, 'unchanged: --empty and --sample leave a loaded table alone') %}
    {{ return({'relations': []}) }}
  {% endif %}

  {% do idem._check_switch(spec, stored) if stored.table %}
  {% set reading, work = idem._work_out(spec, stored, position.mark, reading, result, sql) %}
  {% set work = dict(work, audit=idem._audit(spec, stored, work.plan)) %}
  {% if spec.is_dry %}
    {% do spec.engine.discard_staging(spec) %}
    {% do idem._report_dry_run(spec, work) %}
    {{ return({'relations': []}) }}
  {% endif %}

  {% set plan, state = idem._with_entry(spec, stored, position.mark, reading, work) %}
  {% do spec.engine.write(spec, stored, plan) %}
  {% do spec.engine.finish(spec, stored, {'hooks': post_hooks, 'is_new_table': work.is_new_table}) %}
  {% do idem._recount_trial(spec, state) if spec.is_trial and post_hooks %}
  {% do idem._report_load(spec, work) %}
  {{ return({'relations': [spec.target]}) }}
{% endmacro %}


{# Runs the pre-hooks and the header. They can change the table and the time zone, so what was read is read again. #}
{% macro _begin(spec, prepared, hooks, model_sql, writes) %}
  {% set stored = prepared.stored %}
  {% if writes %}
    {% do idem._check_no_load_pending(spec, stored) if not spec.is_trial and not idem._is_reload(spec, stored) %}
    {% do idem._ensure_log_schema(spec) if not stored.has_log %}
    {% do spec.engine.begin(spec, hooks) %}
  {% endif %}
  {% set is_stale = spec.engine.set_session(spec) or (writes and hooks) %}
  {% if writes and hooks and stored.table %}
    {% set stored = dict(stored, table=spec.engine.describe(spec, spec.target)) %}
  {% endif %}
  {% set position = prepared.position if prepared.position and not is_stale else idem._find_position(spec, stored) %}
  {% if writes and hooks and prepared.said_incremental and not prepared.calls %}
    {% do idem._check_own_filter_holds(spec, stored, position.mark, model_sql) %}
  {% endif %}
  {{ return((stored, position)) }}
{% endmacro %}


{#
What the load will read:
  window, sql     the model's SQL, filtered to that window
  remembered      what the next load needs to know of this one's reading
  sides           the writes to the side tables in which it keeps digests of its parents
  was_padded      the model reads beyond the window
  was_written_unlogged   something else has written the table, which its followers must be told
  filters_itself  the model has a filter of its own, which need not cover the window
#}
{% macro _plan_reading(spec, stored, position, prepared, model_sql) %}
  {% set calls = prepared.calls %}
  {% set own = spec.pattern.window(spec, stored, position.seen, model_sql) if spec.pattern.window
    else idem._final_window(spec, stored, position, calls, model_sql) %}
  {% set part = idem._part_read(spec, model_sql) if idem._can_lose_other_parts(spec, prepared) else none %}
  {% set has_grown = part and idem._check_part(spec, stored, part) %}
  {% set reading = {
    'remembered': dict(own.remembered, part=part, **idem._own_table_state(spec, stored, own.window)),
    'sides': own.sides, 'calls': calls,
    'was_padded': calls | selectattr('pad') | list | length > 0, 'said_start': prepared.said_start,
    'was_written_unlogged': idem._followers(spec) and idem._was_written_unlogged(spec, stored),
    'filters_itself': true if prepared.said_incremental and not calls else false,
  } %}
  {% if has_grown and (reading.filters_itself or own.window.is_backfill) %}
    {% do idem._refuse(
      spec, 'a var has widened it to rows that earlier runs left out, and this run would not read all of those.',
      'Set meta.scope if it is loaded one part at a time. Otherwise run it once with --full-refresh.'
    ) %}
  {% endif %}
  {% set window = idem._window('everything') if has_grown else own.window %}
  {{ return(idem._reading_of(spec, reading, window, model_sql)) }}
{% endmacro %}


{% macro _reading_of(spec, reading, window, model_sql) %}
  {% if reading.said_start is not none and reading.said_start != idem._start_literal(spec.engine, window) %}
    {% do idem._refuse(
      spec, 'its window grew after idem.start() had said where it starts.',
      'Filter with idem.window(column) instead, or keep pre-hooks from deleting rows.'
    ) %}
  {% endif %}
  {% set sql = idem._with_final_filters(spec, model_sql, reading.calls, window) if reading.calls else model_sql %}
  {{ return(dict(reading, window=window, sql=window.query or sql)) }}
{% endmacro %}


{# Returns the reading and the checked work. The comparison can show that a wider window must be read. #}
{% macro _work_out(spec, stored, mark, reading, result, model_sql) %}
  {% set work_out = idem._work_out_reload if idem._is_reload(spec, stored, reading.window)
    else idem._work_out_key_swap if idem._swaps_keys(spec, stored, reading.window)
    else idem._work_out_changes %}
  {% set work = work_out(spec, stored, mark, reading, result) %}
  {% if 'wider_window' not in work %}
    {{ return((reading, work)) }}
  {% endif %}
  {% set wider = idem._reading_of(spec, reading, work.wider_window, model_sql) %}
  {% set wider, result = idem._stage(spec, stored, wider) %}
  {{ return(idem._work_out(spec, stored, mark, wider, result, model_sql)) }}
{% endmacro %}


{#
  Runs the query into the engine's staging. Returns the reading, which the result's columns can change, and the
  result.
#}
{% macro _stage(spec, stored, reading) %}
  {% set reading = dict(reading, sql=spec.engine.nestable(spec, reading.sql)) %}
  {% do idem._check_contract(spec, reading.sql) %}
  {% set window = reading.window %}
  {% set query = idem._marked(reading.sql) %}
  {% if window.kind == 'keys' %}
    {% set query = 'select * from (' ~ query ~ ') as _idem_query where ' ~ idem._in_window(spec.engine, window, none) %}
  {% endif %}
  {% set query = idem._without_erased(spec, stored.erasures, query) if stored.erasures else query %}
  {% set result = spec.engine.stage(spec, stored, window, query, idem._is_reload(spec, stored, window)) %}
  {% do idem._check_columns(spec, result.columns) %}
  {% if window.kind == 'keys' and idem._signature(result.columns) != idem._signature(stored.table.columns) %}
    {% set everything = idem._window('everything', reason='its columns changed', vouched=window.vouched) %}
    {{ return(idem._stage(spec, stored, dict(reading, window=everything))) }}
  {% endif %}
  {% set column = idem._find_column(result.columns, spec.settings.window_column) %}
  {{ return((dict(reading, window=idem._settled_window(spec, stored, window, column)), result)) }}
{% endmacro %}


{# The query need not run, and there is nothing to log. Hooks, grants and descriptions still apply. #}
{% macro _finish_idle(spec, stored, window, hooks) %}
  {% set audit = idem._audit(spec, stored) %}
  {% do spec.engine.discard_staging(spec) %}
  {% set reason = window.reason ~ ('; ' ~ audit.summary if audit else '') %}
  {% do spec.engine.finish(spec, stored, {'hooks': hooks, 'is_new_table': false}) if not spec.is_dry %}
  {% do log('Plan for ' ~ spec.name ~ ': ' ~ reason, info=true) if spec.vars.plan %}
  {% do idem._report(spec, 'inserted 0, updated 0, deleted 0; recomputed nothing: ' ~ reason, 0, window) %}
  {{ return({'relations': [] if spec.is_dry else [spec.target]}) }}
{% endmacro %}
