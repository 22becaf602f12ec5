{# idem's vars without their prefix, each none if it is not set, and dbt's event-time `interval`. #}
{% macro _read_vars(problems) %}
  {# A project can scope vars to a package, so models of different packages may see different values. #}
  {% set vars, found = idem._once('vars of ' ~ model.package_name, idem._parse_vars) %}
  {% do problems.extend(found) %}
  {{ return(vars) }}
{% endmacro %}


{# Returns the vars, and what is wrong with them. #}
{% macro _parse_vars() %}
  {% set readers = {
    'lookback_days': idem._read_days, 'idem_start': idem._read_day, 'idem_end': idem._read_day,
    'idem_now': idem._read_moment, 'idem_allow_deletes': idem._read_switch, 'idem_plan': idem._read_switch,
    'idem_check': idem._read_switch, 'idem_log_schema': idem._read_name, 'idem_own_names': idem._read_names,
    'idem_skip_audit': idem._read_switch,
    'idem_backfill_id': idem._read_text, 'idem_backfill_complete': idem._read_switch,
    'idem_recompute': idem._read_text,
  } %}
  {% set vars, problems = {}, [] %}
  {% for name, read in readers.items() %}
    {% set value = var(name, none) %}
    {% do vars.update({
      name | replace('idem_', ''): none if value is none else read(value, 'The var ' ~ name, problems),
    }) %}
  {% endfor %}
  {% do vars.update(own_names=vars.own_names or [], interval=idem._read_interval(problems)) %}
  {% if (var('idem_start', none) is none) != (var('idem_end', none) is none) %}
    {% do problems.append('A backfill needs both idem_start and idem_end. The end is excluded.') %}
  {% elif vars.start and vars.end and vars.start >= vars.end %}
    {% do problems.append('idem_end must be after idem_start. The end is excluded, so one day ends on the next.') %}
  {% endif %}
  {% do idem._read_choice(vars.recompute, 'The var idem_recompute', ['part', 'everything'], problems)
    if vars.recompute %}
  {% if vars.log_schema and not modules.re.fullmatch('\\w+', vars.log_schema) %}
    {% do problems.append(
      'The var idem_log_schema is "' ~ vars.log_schema ~ '". Give one name of letters, digits and underscores.'
    ) %}
  {% endif %}
  {% do problems.extend(idem._misspelt_vars(readers | list, vars.own_names)) %}
  {{ return((vars, problems)) }}
{% endmacro %}


{# {first, last}: the days that it touches; `end`, its excluded end; and `last_moment`, the one before that. #}
{% macro _read_interval(problems) %}
  {% set start, end = idem._command().interval %}
  {% set start = idem._read_moment(start, '--event-time-start', problems) if start else none %}
  {% set end = idem._read_moment(end, '--event-time-end', problems) if end else none %}
  {% if not start or not end %}
    {{ return(none) }}
  {% endif %}
  {% set last_moment = end - modules.datetime.timedelta(microseconds=1) %}
  {{ return({
    'first': idem._day_of(start), 'last': idem._day_of(last_moment),
    'end': end | string, 'last_moment': last_moment | string,
  }) }}
{% endmacro %}


{# Only the command line's vars can be listed. For the project's, the likeliest slips are tried. #}
{% macro _misspelt_vars(known, own_names) %}
  {% set given, problems = idem._command().vars | list, [] %}
  {% for slip in ['lookback_day', 'look_back_days', 'lookbackdays'] if var(slip, none) is not none %}
    {% do given.append(slip) %}
  {% endfor %}
  {% for name in given if name not in known + own_names %}
    {% set meant = 'lookback_days' if name in ['lookback', 'idem_lookback_days']
      else idem._near_miss(name, known) if (name | string | lower).startswith(('idem', 'idme', 'iedm'))
      else idem._near_miss(name, ['lookback_days'], plainly=true) %}
    {% if meant and not idem._is_var_used(name) %}
      {% do problems.append(
        'The var ' ~ name ~ ' is not used. Did you mean ' ~ meant ~ '? '
        ~ 'If it is yours, list it in the var idem_own_names.'
      ) %}
    {% endif %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}


{% macro _is_var_used(name) %}
  {% set call = 'var\\(\\s*[\'"]' ~ modules.re.escape(name) ~ '[\'"]' %}
  {% for node in graph.nodes.values() if modules.re.search(call, node.raw_code or '') %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}
