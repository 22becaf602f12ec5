{# DuckLake runs on the DuckDB adapter and speaks its dialect. What differs is how tables are stored and committed. #}
{% macro _define_engine_ducklake() %}
  {{ return(dict(
    idem._define_engine_duckdb(),
    serves=idem._ducklake_serves, called='a DuckLake',
    send=idem._ducklake_send, stage=idem._ducklake_stage, begin=idem._ducklake_begin, write=idem._ducklake_write,
    write_unseen=idem._ducklake_write_unseen, write_apart=idem._ducklake_write_apart, swaps_keys_from=false,
    remembers=idem._ducklake_remembers, is_as_logged=idem._ducklake_is_as_logged,
    stamp=idem._ducklake_stamp, rows_since=idem._ducklake_rows_since,
    moments=idem._ducklake_moments, moment_at=idem._ducklake_moment_at,
    keep_refused=idem._ducklake_keep_refused, hooks_need_new_table=idem._do_nothing,
    optimize=idem._ducklake_optimize, vacuum=idem._ducklake_vacuum,
    purge=idem._ducklake_purge, after_erasure=idem._ducklake_after_erasure,
  )) }}
{% endmacro %}


{% macro _ducklake_serves(relation) %}
  {{ return(adapter.type() == 'duckdb' and adapter.is_ducklake(relation)) }}
{% endmacro %}
