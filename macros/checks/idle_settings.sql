{# Warns of each setting that is given and has no effect. `mark` is the result's window column, or none. #}
{% macro _warn_of_idle_settings(spec, mark, calls, other_settings, is_followed) %}
  {% set settings, pattern, node = spec.settings, spec.pattern, spec.node %}
  {% set meta, written = idem._meta_for_idem(node), idem._written_config(node) %}
  {% set has_days = idem._is_time(mark) %}
  {% set applies = {
    'lookback_days': has_days or (mark and settings.lookback_days == 0),
    'window_grain': has_days or (settings.event_time and is_followed) or pattern.window,
    'watermark': pattern.window_on == 'watermark',
    'version_by': settings.unique_key,
    'follows': mark or pattern.window,
    'max_delete_ratio': pattern.guard,
    'partition_is_fixed': settings.unique_key and settings.partition_by and pattern.writes == 'changes',
    'on_logic_change': idem._keeps_older_rows(spec),
  } %}
  {% set idle = [] %}
  {% for name in meta if not applies.get(name, name in settings or name not in other_settings) %}
    {% do idle.append('meta.' ~ name) if meta[name] not in [[], false] or name == 'lookback_days' %}
  {% endfor %}
  {% set updates = settings.unique_key and pattern.writes == 'changes' and (pattern.mirrors or pattern.applies_all) %}
  {% for name, does_apply in {
    'merge_update_columns': updates, 'merge_exclude_columns': updates,
    'incremental_strategy': false, 'incremental_predicates': false, 'predicates': false, 'partitions': false,
    'batch_size': false, 'begin': false,
    'on_schema_change': not pattern.rebuilds
      or settings.scope or settings.on_schema_change == 'sync_all_columns',
  }.items() if not does_apply and name in written and node.config.get(name) %}
    {% do idle.append(name) %}
  {% endfor %}
  {% do idle.append('idem.window') if calls and not mark %}
  {% for name in idle %}
    {% do idem._warn(spec, name ~ ' has no effect on this ' ~ pattern.name ~ ' model' ~ idem._why_idle(name, mark)) %}
  {% endfor %}
  {% for name in settings.ignore_columns if mark and name | lower in settings.version_by | map('lower') %}
    {% do idem._warn(
      spec, 'meta.ignore_columns has no effect on ' ~ name ~ ', since the stored version_by must stay current to '
      ~ 'keep stale rows out. Take it off the list.'
    ) %}
  {% endfor %}
{% endmacro %}


{% macro _why_idle(name, mark) %}
  {% if name in ['meta.lookback_days', 'meta.window_grain'] and mark %}
    {{ return(', whose watermark ' ~ mark.name ~ ' is not a time. Remove it, or choose a time as the watermark.') }}
  {% elif name in ['meta.lookback_days', 'meta.follows', 'idem.window'] %}
    {{ return(
      ', which has no window and reads everything. Remove it, or choose a pattern or watermark that has one.'
    ) }}
  {% endif %}
  {{ return('. Remove it.') }}
{% endmacro %}


{% macro _warn_of_dbts_is_incremental(spec) %}
  {% if 'macro.dbt.is_incremental' in spec.node.depends_on.macros %}
    {% do idem._warn(
      spec, "it calls dbt's is_incremental(), which is always false in a " ~ spec.pattern.name
      ~ ' model. Use idem.window(column) or idem.is_incremental().'
    ) %}
  {% endif %}
{% endmacro %}
