{#
  Commits the refused rows, and nothing else. What a pre-hook wrote must be rolled back first, and the staging goes
  with it. Only a variable outlives a rollback, and that is held in memory, so it takes a limited number of rows.
  Returns that limit, or none.
#}
{% macro _duckdb_keep_refused(spec, relation, columns, rows, signature=[]) %}
  {% set has_hooks = (spec.node.config.get('pre-hook') or []) | selectattr('transaction') | list %}
  {% set most, create = 10000 if has_hooks else none, 'create or replace table ' ~ relation ~ ' as ' %}
  {% set statements = [
    'set variable _idem_refused = (select list(_idem_row) from (' ~ rows ~ ' limit ' ~ most ~ ') as _idem_row)',
    'rollback', 'begin',
    create ~ "select _idem_row.* from (select unnest(getvariable('_idem_refused')) as _idem_row)",
    'reset variable _idem_refused',
  ] if has_hooks else [create ~ rows] %}
  {% do idem._query(spec, statements + signature, fetch=false) %}
  {% do adapter.commit() %}
  {% do idem._open_transaction() %}
  {{ return(most) }}
{% endmacro %}
