{# Builds a new table from the whole result and swaps it in. #}
{% materialization replace, default %}
  {{ return(idem._run_load()) }}
{% endmaterialization %}


{% macro _define_pattern_replace() %}
  {{ return({'writes': 'new table', 'rebuilds': true, 'guard': 'net loss'}) }}
{% endmacro %}
