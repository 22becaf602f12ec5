{# Whether a load can leave stored rows that it has not compared with the result. #}
{% macro _keeps_older_rows(spec) %}
  {% set pattern = spec.pattern %}
  {{ return(pattern.writes == 'changes' and (not pattern.mirrors or spec.settings.window_column is not none)) }}
{% endmacro %}


{# Whether stored rows were made by other logic than today's. A log that does not say is taken to agree. #}
{% macro _has_older_logic(spec, table, entry) %}
  {% set state = entry.state if table and entry else {} %}
  {% set differs = state.get('has_older_logic')
    or state.get('logic', spec.logic.fingerprint) != spec.logic.fingerprint %}
  {{ return(true if differs and idem._keeps_older_rows(spec) and idem._stored_row_count(spec, table) else false) }}
{% endmacro %}


{#
  Applies on_logic_change to a load that would leave rows of older logic. Under `rebuild` it gets here only if
  `full_refresh: false` forbade the rebuild. A backfill goes ahead, since it is a way to remake those rows.
#}
{% macro _check_logic(spec, stored) %}
  {% set policy = spec.settings.on_logic_change %}
  {% set cause = 'its SQL, or a macro or view under it, has changed, and older rows were made by other logic.' %}
  {% if policy in ['fail', 'rebuild'] and not spec.vars.start %}
    {% do idem._refuse(
      spec, cause ~ ' (meta.on_logic_change is ' ~ policy
      ~ (', but full_refresh is false.)' if policy != 'fail' else '.)'),
      "Rebuild it with --full-refresh, or keep those rows by setting meta.on_logic_change to 'warn' or 'ignore'."
    ) %}
  {% elif policy == 'warn' and stored.in_scope.state.logic != spec.logic.fingerprint %}
    {% do idem._warn(
      spec, cause ~ ' To remake them, run it with --full-refresh. '
      ~ "meta.on_logic_change can be 'fail', 'rebuild' or 'ignore' instead of this warning."
    ) %}
  {% endif %}
{% endmacro %}


{#
The days that loads have remade since the logic changed, or none once no row of older logic stays. So backfills that
cover every stored day count as a rebuild. A pattern that only inserts remakes no row.
#}
{% macro _remade_days(spec, stored, window, shape, changes) %}
  {% set pattern, state = spec.pattern, stored.in_scope.state if stored.in_scope else {} %}
  {% set is_whole = pattern.mirrors and window.kind == 'everything' and not changes.facts.get('spared') %}
  {% if is_whole or not stored.has_older_logic %}
    {{ return(none) }}
  {% endif %}
  {% set earlier = state.get('remade') or [] if state.get('logic') == spec.logic.fingerprint else [] %}
  {% set remakes = (pattern.mirrors or pattern.applies_all) and not (window.until or changes.facts.get('spared')) %}
  {% set days = idem._merged(earlier + (window.days if remakes else [])) %}
  {% if not (window.is_backfill and days) %}
    {{ return(days) }}
  {% endif %}
  {% set is_older = 'not (' ~ idem._in_days(shape.mark.stored, days) ~ ')' %}
  {{ return(days if idem._count(spec, 'select 1 as one from ' ~ idem._scan(spec, stored.table, is_older, 'count'))
    else none) }}
{% endmacro %}
