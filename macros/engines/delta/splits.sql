{# What a split query needs of Delta. #}

{# The hash passes over a NULL, so that (1, NULL) would be (NULL, 1). A sum of BIGINT would overflow. #}
{% macro _delta_row_hash(columns) %}
  {% set values = [] %}
  {% for column in columns %}
    {% do values.append('isnull(' ~ column.quoted ~ '), ' ~ column.quoted) %}
  {% endfor %}
  {{ return('cast(xxhash64(' ~ values | join(', ') ~ ') as decimal(20, 0))') }}
{% endmacro %}


{# None for a table with no layout, whose files are skipped by any column in whose order they were written. #}
{% macro _delta_pruned_by(spec, relation) %}
  {% if idem._delta_followable_columns(spec, relation, doubts=['policy']) is none %}
    {{ return(none) }}
  {% endif %}
  {% set detail = idem._query(spec, ['describe detail ' ~ relation])[0] %}
  {% set names = idem._delta_listed_names(detail['partitionColumns']) %}
  {{ return(names + idem._delta_listed_names(detail.get('clusteringColumns')) or none) }}
{% endmacro %}


{# None if Spark refuses the query, or if a copy of its rows might not be just the same. EXPLAIN raises no error. #}
{% macro _delta_columns_if_plain(spec, query) %}
  {% set plan = idem._query(spec, ['explain ' ~ query]) | map('first') | join('\n') %}
  {% if not plan.startswith('== Physical Plan ==') or modules.re.search('(?m)^[\\w.]+Exception\\b', plan) %}
    {{ return(none) }}
  {% endif %}
  {% set columns = idem._delta_columns_of(spec, query) %}
  {% set types = columns | map(attribute='type') | join(' ') %}
  {{ return(none if modules.re.search('<|VOID|INTERVAL|VARIANT|COLLATE', types) else columns) }}
{% endmacro %}
