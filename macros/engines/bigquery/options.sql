{# The options of a new table for the model: dbt's own, and whatever protects the table that it replaces. #}
{% macro _bigquery_table_options(spec) %}
  {{ return(dict(adapter.get_table_options(config, model, false), **idem._bigquery_protection(spec).options)) }}
{% endmacro %}


{% macro _bigquery_options(options) %}
  {{ return('\n  ' ~ bigquery_options(options) | trim if options else '') }}
{% endmacro %}


{# Why the table must be made anew for its kms_key_name, or none. #}
{% macro _bigquery_missing_key(spec, table) %}
  {% set is_missing = spec.node.config.get('kms_key_name') and not table.key %}
  {{ return('it has a kms_key_name, and BigQuery cannot add a key to a table that has none.' if is_missing else none) }}
{% endmacro %}


{#
  A pattern that stands in for dbt's `table` may go for long without a new table. So it sets the options that have
  changed since, and renews an expiry on every run, as a rebuild would.
#}
{% macro _bigquery_changed_options(spec) %}
  {% set options = adapter.get_table_options(config, model, false) if spec.pattern.rebuilds else {} %}
  {% if not options %}
    {{ return({}) }}
  {% endif %}
  {% set table, changed = idem._bigquery_api_table(spec.target), {} %}
  {% do options.update(tags=dict(table.resource_tags or {}, **dict(options.tags)).items() | list) if options.tags %}
  {% set lifetime = table.time_partitioning.expiration_ms if table.time_partitioning %}
  {% set now = {
    'labels': table.labels, 'tags': table.resource_tags, 'require_partition_filter': table.require_partition_filter,
    'partition_expiration_days': (lifetime or 0) / 86400000, 'expiration_timestamp': none,
  } %}
  {% for name, value in options.items() if name in now %}
    {% set wanted = dict(value) if name in ['labels', 'tags'] else value %}
    {% do changed.update({name: value}) if (wanted or none) != (now[name] or none) %}
  {% endfor %}
  {{ return(changed) }}
{% endmacro %}


{# The table options of dbt-bigquery that a load cannot honour. #}
{% macro _bigquery_check_settings(spec) %}
  {% set given, problems = spec.node.config, [] %}
  {% if given.get('enable_change_history') and spec.pattern.writes != 'new table' %}
    {% do problems.append(
      'enable_change_history would be of no use: CHANGES() refuses any period that holds a transaction, and every load '
      ~ "is one. Remove it. meta.follows passes a model's changes on."
    ) %}
  {% endif %}
  {% set catalog = given.get('catalog_name') or given.get('catalog') %}
  {% if catalog and catalog != 'info_schema' %}
    {% do problems.append(
      'catalog_name is ' ~ catalog ~ ", and idem loads only BigQuery's own tables, not Iceberg ones. Remove it."
    ) %}
  {% endif %}
  {{ return(problems) }}
{% endmacro %}
