{# Delta Lake on Apache Spark, through dbt-spark or dbt-databricks. commit.sql explains how a load stays atomic. #}
{% macro _define_engine_delta() %}
  {{ return({
    'serves': idem._delta_serves, 'called': 'Delta Lake',
    'types': {
      'integer': 'BIGINT', 'text': 'STRING', 'bool': 'BOOLEAN',
      'date': 'DATE', 'datetime': 'TIMESTAMP_NTZ', 'instant': 'TIMESTAMP',
    },
    'quote': idem._delta_quote, 'string': idem._delta_string, 'as_text': idem._delta_as_text,
    'day_number': idem._delta_day_number, 'zone': idem._delta_zone,
    'functions': {'matches': 'regexp_like', 'fail': 'raise_error', 'try_cast': 'try_cast', 'divide': 'div'},
    'column': idem._delta_column, 'wider_type': idem._delta_wider_type,
    'takes_subqueries': false,

    'read_partition_by': idem._delta_read_partition_by, 'check_settings': idem._delta_check_settings,
    'partition_families': {
      'date': ['date'], 'datetime': ['datetime', 'instant'], 'timestamp': ['datetime', 'instant'], 'int64': ['integer'],
      'any': ['integer', 'decimal', 'text', 'bool', 'date', 'datetime', 'instant'],
    },
    'describe': idem._delta_describe, 'table_exists': idem._delta_table_exists,
    'view_definition': idem._delta_view_definition,

    'set_session': idem._delta_set_session, 'stage': idem._delta_stage,
    'scratch_table': idem._delta_scratch_table, 'discard_staging': idem._delta_discard_staging,
    'batch_probes': idem._delta_batch_probes, 'compared_rows': idem._delta_compared_rows,
    'change_probes': idem._delta_change_probes, 'read_twice': idem._delta_read_twice,
    'remembers': idem._delta_remembers, 'write': idem._delta_write, 'mend': idem._delta_mend,
    'keeps_table': idem._delta_keeps_table, 'finish': idem._delta_finish, 'write_apart': idem._delta_write_apart,

    'stamp': idem._delta_stamp, 'rows_since': idem._delta_rows_since, 'is_as_logged': idem._delta_is_as_logged,
    'row_hash': idem._delta_row_hash, 'pruned_by': idem._delta_pruned_by, 'plain_columns': idem._delta_columns_if_plain,
    'moments': idem._delta_moments, 'moment_at': idem._delta_moment_at, 'side_moment': idem._delta_side_moment,
    'keep_refused': idem._delta_keep_refused,
    'optimize': idem._delta_optimize, 'vacuum': idem._delta_vacuum,
    'table_names': idem._delta_table_names, 'query_columns': idem._delta_columns_of,
    'purge': idem._delta_purge, 'after_erasure': idem._delta_after_erasure,
  }) }}
{% endmacro %}


{% macro _delta_serves(relation) %}
  {{ return(adapter.type() in ['spark', 'databricks']) }}
{% endmacro %}


{% macro _delta_write_apart(spec, relation, query) %}
  {% do idem._write_apart(spec, relation, query, ' using delta') %}
{% endmacro %}
