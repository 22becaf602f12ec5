{% macro _define_engine_bigquery() %}
  {# A filter is repeated in a job's statements, and a job takes at most 1 MB. #}
  {{ return({
    'serves': idem._bigquery_serves, 'called': 'BigQuery',
    'types': {
      'integer': 'INT64', 'text': 'STRING', 'bool': 'BOOL',
      'date': 'DATE', 'datetime': 'DATETIME', 'instant': 'TIMESTAMP',
    },
    'max_filter_length': 150000,
    'check_settings': idem._bigquery_check_settings,

    'quote': idem._bigquery_quote, 'string': idem._bigquery_string, 'as_text': idem._bigquery_as_text,
    'day_number': idem._bigquery_day_number, 'zone': idem._bigquery_zone,
    'functions': {'matches': 'regexp_contains', 'fail': 'error', 'try_cast': 'safe_cast', 'divide': 'div'},
    'identity': idem._bigquery_identity, 'matching': idem._bigquery_matching, 'has_match': idem._bigquery_has_match,

    'column': idem._bigquery_column, 'wider_type': idem._bigquery_wider_type, 'converted': idem._bigquery_converted,

    'describe': idem._bigquery_describe, 'table_exists': idem._bigquery_table_exists,
    'row_count': idem._bigquery_row_count, 'view_definition': idem._bigquery_view_definition,
    'create_log_schema': idem._bigquery_create_log_schema,

    'send': idem._bigquery_send, 'nestable': idem._bigquery_nestable,
    'stage': idem._bigquery_stage, 'scratch_table': idem._bigquery_scratch_table,
    'discard_staging': idem._bigquery_discard_staging,
    'batch_probes': idem._bigquery_batch_probes, 'compared_rows': idem._bigquery_compared_rows,
    'change_probes': idem._bigquery_change_probes,
    'bears_out_mark': idem._bigquery_bears_out_mark, 'remembers': idem._bigquery_remembers,

    'write': idem._bigquery_write, 'mend': idem._bigquery_mend, 'finish': idem._bigquery_finish,
    'keeps_table': idem._bigquery_keeps_table, 'write_apart': idem._bigquery_write_apart,

    'stamp': idem._bigquery_stamp, 'rows_since': idem._bigquery_rows_since,
    'is_as_logged': idem._bigquery_is_as_logged,
    'row_hash': idem._bigquery_row_hash, 'pruned_by': idem._bigquery_pruned_by,
    'plain_columns': idem._bigquery_columns_if_plain, 'may_keep_values': idem._bigquery_may_keep_values,
    'moments': idem._bigquery_moments, 'moment_at': idem._bigquery_moment_at,
    'keep_refused': idem._bigquery_keep_refused,
    'optimize': idem._bigquery_optimize, 'vacuum': idem._bigquery_vacuum,
    'table_names': idem._bigquery_table_names, 'query_columns': idem._bigquery_query_columns, 'md5': idem._bigquery_md5,
    'values_list': idem._bigquery_values_list, 'after_erasure': idem._bigquery_after_erasure,
  }) }}
{% endmacro %}


{% macro _bigquery_serves(relation) %}
  {{ return(adapter.type() == 'bigquery') }}
{% endmacro %}
