{# Whether anything but its own loads has written a model's table, by the same evidence as for a parent. #}

{#
  Whether the engine's stamps show a write that no load made, which the next log entry must tell followers of. Followers
  that go by digests see such a write for themselves.
#}
{% macro _was_written_unlogged(spec, stored) %}
  {% set is_stamped = stored.table and stored.finished and not spec.settings.sole_writer
    and idem._goes_by_stamps(spec.engine, spec.node) %}
  {{ return(is_stamped and not idem._once(spec.id, spec.engine.is_as_logged, spec, spec.target, stored.finished)) }}
{% endmacro %}


{# Whether the rows of this run's scope have yet to be recomputed since something else wrote the table. #}
{% macro _is_own_table_altered(spec, stored) %}
  {{ return(idem._altered_at(spec, stored) != (stored.in_scope.state.get('mended') if stored.in_scope else none)) }}
{% endmacro %}


{#
A backfill or a run for one scope mends only some rows, so the log carries the evidence forward:
  altered_at   the last load that found the table written by something else
  mended       what `altered_at` was when this scope last recomputed everything
#}
{% macro _own_table_state(spec, stored, window) %}
  {% set is_whole = window.kind == 'everything' %}
  {% if not (idem._must_equal_rebuild(spec) and stored.table) or (is_whole and not spec.scope_id) %}
    {{ return({'altered_at': none, 'mended': none}) }}
  {% endif %}
  {% set at = idem._altered_at(spec, stored) %}
  {{ return({'altered_at': at, 'mended': at if is_whole else (stored.in_scope or stored).state.get('mended')}) }}
{% endmacro %}


{% macro _altered_at(spec, stored) %}
  {% set is_altered = idem._once('altered ' ~ spec.id, idem._differs_from_log, spec, stored) %}
  {{ return(stored.version if is_altered else stored.state.get('altered_at')) }}
{% endmacro %}


{# A lookback that has only now begun to keep a digest has none to compare with. #}
{% macro _differs_from_log(spec, stored) %}
  {% if not idem._keeps_own_digest(spec) %}
    {{ return(idem._was_written_unlogged(spec, stored)) }}
  {% endif %}
  {% set logged = stored.state.get('digest') %}
  {{ return(logged != idem._query(spec, [idem._own_digest(spec, stored.table.columns)])[0][0] if logged
    else spec.pattern.window is not none) }}
{% endmacro %}


{% macro _must_equal_rebuild(spec) %}
  {{ return(spec.pattern.window or (spec.pattern.mirrors and spec.settings.window_column and spec.settings.follows)) }}
{% endmacro %}


{% macro _keeps_own_digest(spec) %}
  {{ return(idem._must_equal_rebuild(spec) and spec.engine.is_local and not spec.settings.sole_writer
    and not idem._goes_by_stamps(spec.engine, spec.node)) }}
{% endmacro %}


{% macro _own_digest(spec, columns) %}
  {% set hash = spec.engine.row_hash(columns | sort(attribute='name')) %}
  {{ return('select cast(' ~ idem._summed(spec.engine, hash) ~ ' as string) from ' ~ spec.target) }}
{% endmacro %}
