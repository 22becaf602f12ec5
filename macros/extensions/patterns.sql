{#
  A pattern is a materialization and a macro `_define_pattern_<name>`, which returns those of these that differ from the
  defaults. docs/internals/architecture.md explains each and gives the hooks' arguments.
#}
{% macro _pattern_defaults() %}
  {{ return({
    'writes': 'changes',
    'needs': [],
    'settings': {},
    'window_on': none,
    'lookback_days': 0,
    'default_event_time': none,
    'mirrors': false,
    'applies_all': false,
    'guard': none,
    'refuses_new_columns': false,
    'relies_on_versions': false,
    'only_compares': false,
    'rebuilds': false,
    'side_tables': {},
    'onward_columns': [],
    'contract_advice': '',

    'for_settings': none,
    'check_settings': none,
    'check_table': none,
    'added_columns': none,
    'history_column': none,
    'window': none,
    'identify': idem._identify_by_key,
    'markers': none,
    'skips': none,
    'check_batch': none,
    'reduce': idem._one_row_per_key,
    'check_stored': idem._check_stored_keys,
    'outcome': idem._mirror_outcome,
    'added_values': none,
    'changes': idem._compared_rows,
    'probes': none,
    'check_changes': none,
    'is_live': none,
    'survivors': none,
    'side_changes': none,
  }) }}
{% endmacro %}


{% macro _pattern_names() %}
  {{ return(idem._own_macros_named('_define_pattern_')) }}
{% endmacro %}


{% macro _is_pattern(materialization) %}
  {{ return(idem._own_macro('_define_pattern_' ~ materialization) is not none) }}
{% endmacro %}


{# Given a model's settings, the pattern as it is for that model. #}
{% macro _pattern(name, settings=none) %}
  {% set pattern = idem._overridden(idem._pattern_defaults(), idem._own_macro('_define_pattern_' ~ name)(), name) %}
  {% if settings and pattern.for_settings %}
    {% set pattern = idem._overridden(pattern, pattern.for_settings(settings), name) %}
  {% endif %}
  {{ return(dict(pattern, name=name)) }}
{% endmacro %}


{% macro _overridden(defaults, given, owner) %}
  {% for name in given if name not in defaults or given[name] is undefined %}
    {% do idem._fault(
      owner ~ ' sets ' ~ name ~ ' to a macro that does not exist.' if name in defaults
      else owner ~ ' sets ' ~ name ~ ', which nothing reads.' ~ idem._suggestion(name, defaults)
    ) %}
  {% endfor %}
  {{ return(dict(defaults, **given)) }}
{% endmacro %}


{# The patterns' `names`, the meta `settings` that any of them adds, and those `following_all` their parents. #}
{% macro _registry() %}
  {{ return(idem._once('registry', idem._read_registry)) }}
{% endmacro %}


{% macro _read_registry() %}
  {% set registry = {'names': idem._pattern_names(), 'settings': [], 'following_all': []} %}
  {% for name in registry.names %}
    {% set given = idem._own_macro('_define_pattern_' ~ name)() %}
    {% do registry.settings.extend(given.get('settings', {})) %}
    {% do registry.following_all.append(name) if given.get('window') %}
  {% endfor %}
  {{ return(registry) }}
{% endmacro %}
