{#
With no scope a run stands for the whole table, so one that a var has narrowed to another part than the last run's would
delete, flag, close or skip the other parts' rows. It is refused. Returns whether the part has grown instead, so that
everything must be read.
#}
{% macro _check_part(spec, stored, part) %}
  {% set earlier = stored.state.get('part') %}
  {% if not earlier or stored.starts_over or spec.is_trial or earlier.selectors == part.selectors %}
    {{ return(false) }}
  {% endif %}
  {% set changed, narrowed = [], [] %}
  {% for name in (earlier.narrowing + part.narrowing) | unique %}
    {% set was, now = earlier.vars.get(name, []), part.vars.get(name, []) %}
    {% set is_new_to_model = name not in earlier.vars and stored.state.logic != spec.logic.fingerprint %}
    {% if was | sort != now | sort and not is_new_to_model %}
      {% do changed.append(name) %}
      {% do narrowed.append(name) if name in part.narrowing and (not was or was | reject('in', now) | list) %}
    {% endif %}
  {% endfor %}
  {% if narrowed and idem._stored_row_count(spec, stored.table) %}
    {% set name = narrowed[0] %}
    {% do idem._refuse(
      spec, 'the var ' ~ name ~ " narrows it to other rows than the last run's, and with no meta.scope a run stands "
        ~ "for the whole table. The other runs' rows would be deleted, or this one's skipped.",
      "To load one part at a time, set meta={'scope': {'<column>': var('" ~ name ~ "')}}. If the table should hold "
        ~ 'only these rows from now on, run it with --full-refresh. If the var does not pick a part of the '
        ~ 'table, list it in meta.idem_own_names.'
    ) %}
  {% endif %}
  {{ return(changed | length > 0) }}
{% endmacro %}


{# An upsert or a feed that reads all it is given, and removes only the keys that it names, is right for any part. #}
{% macro _can_lose_other_parts(spec, prepared) %}
  {% set pattern, settings = spec.pattern, spec.settings %}
  {% set removes = pattern.mirrors or settings.get('truncate_when') %}
  {% set skips = settings.window_column or prepared.said_incremental is not none %}
  {{ return(pattern.writes == 'changes' and not (pattern.rebuilds or spec.scope_id) and (removes or skips)) }}
{% endmacro %}
