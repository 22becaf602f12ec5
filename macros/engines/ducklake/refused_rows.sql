{# The commit is signed for vacuum's sake, but not with the load's id, which stands for a version. #}
{% macro _ducklake_keep_refused(spec, relation, columns, rows) %}
  {% set signature = idem._ducklake_sign_commit(dict(spec, id=''), 'refused rows') %}
  {{ return(idem._duckdb_keep_refused(spec, relation, columns, rows, [signature])) }}
{% endmacro %}
