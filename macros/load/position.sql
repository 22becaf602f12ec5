{#
What is known of this model's load while its SQL is rendered, or none if it is not an idem model. It is made once,
by whichever asks first: idem.window, idem.start, idem.is_incremental or the materialization.
  spec, stored       `stored` is none if the settings have problems
  position           see `_find_position`; none until it is needed
  calls              of idem.window (window/filters.sql)
  said_incremental   what idem.is_incremental() answered, or none
  said_start         the literal that idem.start() gave, or none
#}
{% macro _preparation() %}
  {% set is_idems = model.resource_type == 'model' and idem._is_pattern(model.config.materialized) %}
  {{ return(idem._once(model.unique_id, idem._prepare) if is_idems else none) }}
{% endmacro %}


{% macro _prepare() %}
  {% set spec = idem._spec(model, this, should_full_refresh()) %}
  {% set spec = dict(spec, problems=spec.problems + idem._settings_problems(spec, idem._registry().settings)) %}
  {% set loads = idem._command().loads %}
  {% do spec.update(record_refusal=idem._record_refusal) if loads and not (spec.is_dry or spec.is_trial) %}
  {# A run reports problems later, together with unknown columns, which only the model's query can reveal. #}
  {% do idem._raise_problems(spec, spec.problems) if not loads %}
  {{ return({
    'spec': spec, 'position': none, 'calls': [], 'said_incremental': none, 'said_start': none,
    'stored': none if spec.problems else idem._look_at_table(spec, loads and not spec.is_dry),
  }) }}
{% endmacro %}


{% macro _position_of(prepared) %}
  {% do prepared.update(position=idem._find_position(prepared.spec, prepared.stored)) if not prepared.position %}
  {{ return(prepared.position) }}
{% endmacro %}


{#
How far the table has got. It is worked out once, and again only if a pre-hook or the header may have changed it.
  mark, window   window/mark.sql, and the window that it gives
  seen, news     the upstream versions that the table has taken in, and what those models have done since
#}
{% macro _find_position(spec, stored) %}
  {% set is_left_alone = spec.is_trial and not stored.starts_over %}
  {% set mark = idem._find_mark(spec, dict(stored, starts_over=true) if is_left_alone else stored) %}
  {% set has_window = spec.settings.window_column and not is_left_alone %}
  {% set is_trusted = stored.in_scope and not (stored.starts_over or stored.was_trial or mark.was_cut) %}
  {% set seen = stored.in_scope.state.seen if is_trusted else {} %}
  {{ return({
    'mark': mark, 'window': idem._own_window(spec, stored, mark) if has_window else idem._window('everything'),
    'seen': seen, 'news': idem._news_by_day(spec, seen) if has_window and spec.settings.follows else [],
  }) }}
{% endmacro %}


{# The model's own window with the days that it follows, as {window, unplaced}. A backfill by vars follows nothing. #}
{% macro _plan_window(spec, stored, position, calls, proof=none) %}
  {% set own = position.window %}
  {% if not position.news or stored.starts_over or (own.is_backfill and spec.vars.start) %}
    {{ return({'window': own, 'unplaced': []}) }}
  {% endif %}
  {{ return(idem._follow_by_day(spec, own, position.news, calls, proof)) }}
{% endmacro %}


{# {window, remembered, sides}, now that every call of idem.window is known and the pre-hooks have run. #}
{% macro _final_window(spec, stored, position, calls, model_sql) %}
  {% set is_backfill = position.window.is_backfill and spec.vars.start and not stored.starts_over %}
  {% set follows = position.news and not is_backfill %}
  {% set proof = idem._proof_of_days(spec, position.news, calls, model_sql) if follows else none %}
  {% set news = idem._with_evidence_by_day(spec, position.news, position.seen, calls, proof) if follows else [] %}
  {% set planned = idem._plan_window(spec, stored, dict(position, news=news), calls, proof) %}
  {% for each in planned.unplaced if calls %}
    {% do idem._warn(spec, idem._cannot_follow_by_day(spec, each, calls)) %}
  {% endfor %}
  {% set has_days = calls and planned.window.kind == 'days' and spec.pattern.mirrors %}
  {% set verdict = idem._verdict_on_days(spec, stored, calls, model_sql, proof)
    if has_days and not spec.settings.follows | selectattr('trust') | list else {} %}
  {% set reason = verdict.get('cut_short')
    or ('the table was changed outside idem' if has_days and follows and idem._is_own_table_altered(spec, stored)) %}
  {{ return({
    'window': idem._window('everything', reason=reason, vouched=planned.window.vouched) if reason else planned.window,
    'sides': news | map(attribute='write') | select | list,
    'remembered': {
      'seen': position.seen if is_backfill else idem._versions_seen(news),
      'reads': idem._reads_by_day(position.news, proof), 'verdict': verdict or stored.state.get('verdict'),
    },
  }) }}
{% endmacro %}


{#
Whether a day's rows need days that idem.window leaves out, as a running total's do: {logic, cut_short}, where
`cut_short` is the reason or none. The analyser is asked once for each version of the logic.
#}
{% macro _verdict_on_days(spec, stored, calls, model_sql, proof) %}
  {% set known = stored.state.get('verdict') %}
  {% if known and known.logic == [spec.logic.fingerprint, spec.settings.window_grain] %}
    {{ return(known) }}
  {% endif %}
  {# The bare answer will do, and saves the queries that a proof's fingerprint takes. #}
  {% set proof = idem._answer(spec, idem._question(spec, model_sql, calls))
    if not proof and idem._can_ask_of_days(spec) else proof %}
  {{ return(
    {'logic': [spec.logic.fingerprint, spec.settings.window_grain], 'cut_short': proof.get('cut_short')}
    if proof and (proof.is_lasting or not proof.doubt) else {}
  ) }}
{% endmacro %}


{# A pre-hook has run since the model chose its own filter, which idem cannot widen. #}
{% macro _check_own_filter_holds(spec, stored, mark, model_sql) %}
  {% set reads_table = spec.target.identifier | lower in model_sql | lower %}
  {% if (mark.was_cut and not reads_table) or not idem._stored_row_count(spec, stored.table) %}
    {% do idem._refuse(
      spec, 'a pre-hook removed its newest rows after the model had chosen its own filter, which would miss them.',
      'Filter with idem.window(column) instead of idem.is_incremental(), or remove the hook.'
    ) %}
  {% endif %}
{% endmacro %}
