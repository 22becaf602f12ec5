{# The table gets its policy and its tags while it is still empty. #}
{% macro _bigquery_keep_refused(spec, relation, columns, rows) %}
  {% set nothing = 'select * from (' ~ rows ~ ') as _idem_refused limit 0' %}
  {% do idem._query(spec, idem._bigquery_make_side(spec, relation, nothing), fetch=false) %}
  {% do idem._bigquery_tag_bookkeeping(spec) %}
  {% do idem._query(spec, ['insert into ' ~ relation ~ ' ' ~ rows], fetch=false) %}
  {{ return(none) }}
{% endmacro %}
