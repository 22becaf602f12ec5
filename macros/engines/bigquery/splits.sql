{# What a split query needs of BigQuery. #}

{# A sum of INT64 would overflow. #}
{% macro _bigquery_row_hash(columns) %}
  {% set values = columns | map(attribute='quoted') | list %}
  {{ return('cast(farm_fingerprint(' ~ idem._bigquery_identity(values)[0] ~ ') as numeric)') }}
{% endmacro %}


{# A filter on a later cluster column alone skips next to nothing. #}
{% macro _bigquery_pruned_by(spec, relation) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% set partition = idem._bigquery_partition_by(table) %}
  {{ return((([partition.field] if partition else []) + (table.clustering_fields or [])[:1]) | map('lower') | list) }}
{% endmacro %}


{# None if BigQuery refuses the query, or if a copy of its rows might not be just the same. LIMIT 0 bills nothing. #}
{% macro _bigquery_columns_if_plain(spec, query) %}
  {% set copy = idem._bigquery_scratch_table(spec, 'columns', 'select * from (' ~ query ~ ') as _idem_query limit 0') %}
  {% if not idem._bigquery_first_answer(spec, [copy.create ~ '; select 1', 'select 0']) %}
    {{ return(none) }}
  {% endif %}
  {% set columns = idem._bigquery_describe(spec, copy.relation).columns %}
  {% set is_odd = columns | rejectattr('is_ordered') | list or columns | selectattr('is_collated') | list %}
  {{ return(none if is_odd else columns) }}
{% endmacro %}


{# Side tables take the model's policy tags by column name, and a part has other names. #}
{% macro _bigquery_may_keep_values(spec, relation, names) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% set columns = idem._find_columns(idem._bigquery_describe(spec, relation).columns, names) %}
  {{ return(
    not idem._bigquery_protection(spec).is_guarded and not table.resource_tags
    and idem._bigquery_may_stage_values_of(spec, relation, table, columns)
  ) }}
{% endmacro %}
