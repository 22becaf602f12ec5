{# What BigQuery's own record of a table says of its changes. A stamp is one API call, and bills nothing. #}

{# Rows can come and go with no new stamp in a streaming buffer, by expiry, by CDC, and outside BigQuery's storage. #}
{% macro _bigquery_stamp(spec, relation) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% if not table or table.table_type != 'TABLE' or table.streaming_buffer or table.max_staleness
      or table.biglake_configuration or (table.time_partitioning and table.time_partitioning.expiration_ms) %}
    {{ return(none) }}
  {% endif %}
  {{ return({'id': idem._bigquery_standing(table)}) }}
{% endmacro %}


{% macro _bigquery_standing(table) %}
  {% set given = table.to_api_repr() %}
  {{ return({'created': given.creationTime | int, 'modified': given.lastModifiedTime | int, 'rows': table.num_rows}) }}
{% endmacro %}


{#
  An entry commits with its rows, so it cannot hold the stamp that they leave. That goes in the log's description, which
  takes no job. A load that is killed before then counts as a write from outside.
#}
{% macro _bigquery_note_stamp(spec, load_id) %}
  {% set note = 'Load ' ~ load_id ~ idem._bigquery_stamp_note(idem._bigquery_api_table(spec.target)) %}
  {% do adapter.update_table_description(spec.log.database, spec.log.schema, spec.log.identifier, note) %}
{% endmacro %}


{% macro _bigquery_stamp_note(table) %}
  {{ return(' left the table as ' ~ tojson(idem._bigquery_standing(table), sort_keys=true)) }}
{% endmacro %}


{# The id of the load that left an idem table as it is now, or none. #}
{% macro _bigquery_last_writer(spec, relation) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% set log = idem._bigquery_api_table(idem._bookkeeping(relation, spec.vars.log_schema, 'log')) %}
  {% set is_noted = table and log and (log.description or '').endswith(idem._bigquery_stamp_note(table)) %}
  {{ return(log.description.split()[1] if is_noted and not table.streaming_buffer else none) }}
{% endmacro %}


{% macro _bigquery_is_as_logged(spec, relation, entry) %}
  {{ return(not entry.state.engine.get('is_stamped') or idem._bigquery_last_writer(spec, relation) == entry.load_id) }}
{% endmacro %}
