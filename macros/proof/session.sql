{# What a query's result depends on besides its text and its parents, and that may differ between targets. #}

{# In DuckDB a query costs little, and any model's hook can have set the zone. Elsewhere models share the answer. #}
{% macro _session_zone(spec) %}
  {% set query = ['select ' ~ spec.engine.zone() ~ ' as zone'] %}
  {% set rows = idem._query(spec, query) if idem._dialect() == 'duckdb'
    else idem._once('zone after ' ~ idem._session_setup(spec), idem._query, spec, query) %}
  {{ return(rows[0][0]) }}
{% endmacro %}


{# A stored function can hide a built-in one, except on BigQuery, where a call must name its dataset. #}
{% macro _stored_functions(spec) %}
  {{ return(idem._once('functions after ' ~ idem._session_setup(spec), idem._list_stored_functions, spec)) }}
{% endmacro %}


{% macro _list_stored_functions(spec) %}
  {% set listing = {
    'duckdb': 'select distinct function_name from duckdb_functions() where not internal',
    'spark': 'show user functions',
  }.get(idem._dialect()) %}
  {% set names = [] %}
  {% for row in (idem._query(spec, [listing]) if listing else []) %}
    {% do names.append(row[0].split('.')[-1].strip('`') | lower) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}


{% macro _session_setup(spec) %}
  {{ return([spec.header] + (spec.node.config.get('pre-hook') or []) | map(attribute='sql') | list) }}
{% endmacro %}
