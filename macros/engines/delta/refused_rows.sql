{% macro _delta_keep_refused(spec, relation, columns, rows) %}
  {% set properties = idem._delta_properties_clause(idem._delta_features(columns)) %}
  {% set create = 'create or replace table ' ~ relation ~ ' using delta' ~ properties ~ ' as\n' ~ rows %}
  {% do idem._query(spec, [create], fetch=false) %}
  {{ return(none) }}
{% endmacro %}
