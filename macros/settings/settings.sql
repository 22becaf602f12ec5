{# The meta keys that any pattern may read. Each has a reader, or `choices` to be checked. Patterns add their own. #}
{% macro _shared_meta_settings() %}
  {{ return({
    'lookback_days': {'read': idem._read_days, 'default': none},
    'watermark': {'read': idem._read_name, 'default': none},
    'version_by': {'read': idem._read_names, 'default': []},
    'follows': {'read': idem._read_follows, 'default': []},
    'window_grain': {'choices': ['day', 'week', 'month', 'year'], 'default': 'day'},
    'ignore_columns': {'read': idem._read_names, 'default': []},
    'max_delete_ratio': {'read': idem._read_ratio, 'default': 0.5},
    'sole_writer': {'read': idem._read_switch, 'default': false},
    'partition_is_fixed': {'read': idem._read_switch, 'default': false},
    'on_logic_change': {'choices': ['warn', 'fail', 'rebuild', 'ignore'], 'default': 'warn'},
    'scope': {'read': idem._read_scope, 'default': {}},
    'audit': {'read': idem._read_switch, 'default': false},
    'idem_own_names': {'read': idem._read_names, 'default': []},
  }) }}
{% endmacro %}


{# The model's meta, less the keys that its author has declared to be their own. #}
{% macro _meta_for_idem(node) %}
  {% set meta = node.config.meta or {} %}
  {% set own = idem._as_list(meta.get('idem_own_names') or []) + idem._read_vars([]).own_names if meta else [] %}
  {{ return(dict(meta.items() | rejectattr(0, 'in', own) | rejectattr(1, 'none'))) }}
{% endmacro %}


{# A model's settings with defaults filled in. Values that cannot be read are added to `problems`. #}
{% macro _read_settings(node, pattern, engine, problems) %}
  {% set meta, settings = idem._meta_for_idem(node), {} %}
  {% for name, setting in dict(idem._shared_meta_settings(), **pattern.settings).items() %}
    {% set value = setting.read(meta[name], 'meta.' ~ name, problems) if name in meta and 'read' in setting
      else meta.get(name) %}
    {% do settings.update({name: setting['default'] if value is none else value}) %}
  {% endfor %}
  {% do settings.update(idem._read_dbt_settings(node, engine, problems)) %}
  {% set partition = settings.partition_by %}
  {% set is_implied = not settings.event_time and partition and partition.granularity %}
  {% do settings.update(
    event_time=partition.field if is_implied else settings.event_time,
    event_time_is_implied=true if is_implied else false,
    layout=[partition, settings.cluster_by],
  ) %}
  {% set traits = dict(pattern, **pattern.for_settings(settings)) if pattern.for_settings else pattern %}
  {{ return(dict(
    settings,
    event_time=settings.event_time or traits.default_event_time,
    lookback_days=traits.lookback_days if settings.lookback_days is none else settings.lookback_days,
    overlaps=traits.window_on == 'watermark' and settings.lookback_days != 0,
    window_column=settings[traits.window_on] if traits.window_on else none,
  )) }}
{% endmacro %}


{% macro _read_dbt_settings(node, engine, problems) %}
  {% set given, settings = node.config, {} %}
  {% for name, read, default in [
    ('unique_key', idem._read_names, []), ('event_time', idem._read_name, none),
    ('cluster_by', idem._read_names, []), ('partition_by', engine.read_partition_by, none),
    ('merge_update_columns', idem._read_names, []), ('merge_exclude_columns', idem._read_names, []),
  ] %}
    {% do settings.update({name: default if given.get(name) is none else read(given[name], name, problems)}) %}
  {% endfor %}
  {# dbt fills in 'ignore' for a model that says nothing. #}
  {% set policy = given.get('on_schema_change') %}
  {% set is_unset = not policy or (policy == 'ignore' and 'on_schema_change' not in idem._written_config(node)) %}
  {% set policies = ['ignore', 'fail', 'append_new_columns', 'sync_all_columns'] %}
  {{ return(dict(
    settings, on_schema_change=none if is_unset else idem._read_choice(policy, 'on_schema_change', policies, problems)
  )) }}
{% endmacro %}


{#
  Reads meta.scope, with its values as text. If it is not a dictionary, the author uses the word `scope` for something
  else, and it is ignored.
#}
{% macro _read_scope(value, name, problems) %}
  {% set scope = {} %}
  {% for column, given in (value.items() if value is mapping else []) %}
    {% set texts = [] %}
    {% for each in idem._as_list(given) %}
      {% if each is mapping or each is undefined %}
        {% do problems.append(name ~ ' gives ' ~ column ~ ' "' ~ each ~ '". Give a value, or a list of values.') %}
      {% endif %}
      {% do texts.append(none if each is none else each | string | lower if each is boolean else each | string) %}
    {% endfor %}
    {% do scope.update({column | string: texts[0] if texts | length == 1 else texts}) %}
  {% endfor %}
  {{ return(scope) }}
{% endmacro %}
