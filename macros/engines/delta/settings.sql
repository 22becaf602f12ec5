{# The settings of dbt-spark and dbt-databricks that idem does not honour. docs/delta.md lists those that it does. #}
{% macro _delta_check_settings(spec) %}
  {% set config, problems = spec.node.config, [] %}
  {% for name, only in {'file_format': 'delta', 'table_format': 'default'}.items() %}
    {% do problems.append(
      name ~ ' is ' ~ config[name] ~ ', and on Spark idem makes only Delta tables. Remove it, or set it to '
      ~ only ~ '.'
    ) if (config.get(name) or only) | lower != only %}
  {% endfor %}
  {% for names, way_out in idem._delta_refused_settings() %}
    {% for name in names %}
      {% do problems.append('idem does not honour ' ~ name ~ '. ' ~ way_out) if config.get(name) %}
      {% for column in spec.node.columns.values() if column.get(name) %}
        {% do problems.append('idem does not honour ' ~ name ~ ' on the column ' ~ column.name ~ '. ' ~ way_out) %}
      {% endfor %}
    {% endfor %}
  {% endfor %}
  {% do idem._read_names(config.get('liquid_clustered_by') or [], 'liquid_clustered_by', problems) %}
  {{ return(problems) }}
{% endmacro %}


{% macro _delta_refused_settings() %}
  {{ return([
    (['row_filter', 'column_mask', 'databricks_tags'],
      'Its staging tables would hold the same rows without it. ' ~ idem._delta_protect_downstream()),
    (['zorder', 'clustered_by', 'buckets', 'auto_liquid_cluster'], 'Name the columns in liquid_clustered_by instead.'),
    (['options'], 'Give them as tblproperties instead.'),
    (['catalog_name'], 'Set database and location_root instead.'),
    (['matched_condition', 'not_matched_condition', 'skip_matched_step', 'skip_not_matched_step'],
      'Remove it, and filter in the model, set meta.version_by, or use watermark_insert.'),
    (['not_matched_by_source_action', 'not_matched_by_source_condition'],
      'Remove it, and use hard_delete_sync or soft_delete_sync.'),
  ]) }}
{% endmacro %}
