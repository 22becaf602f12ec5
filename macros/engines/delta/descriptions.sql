{#
  dbt-spark describes a table only as it creates it, and columns only if the model sets file_format. Each ALTER is a
  commit, so only those that differ are sent.
#}
{% macro _delta_persist_docs(spec) %}
  {% set wanted, node, statements = spec.node.config.persist_docs, spec.node, [] %}
  {% if wanted.get('relation') and node.description != idem._delta_description(spec) %}
    {% do statements.append('comment on table ' ~ spec.target ~ ' is ' ~ idem._delta_string(node.description)) %}
  {% endif %}
  {% set stored = {} %}
  {% for name, _, comment in idem._query(spec, ['describe table ' ~ spec.target]) if wanted.get('columns') %}
    {% do stored.setdefault(name | lower, comment or '') %}
  {% endfor %}
  {% for name, column in node.columns.items() if stored.get(name | lower, column.description) != column.description %}
    {% do statements.append(
      'alter table ' ~ spec.target ~ ' alter column ' ~ idem._delta_quote(name)
      ~ ' comment ' ~ idem._delta_string(column.description)
    ) %}
  {% endfor %}
  {% do idem._query(spec, statements, fetch=false) if statements %}
{% endmacro %}


{% macro _delta_description(spec) %}
  {{ return(idem._query(spec, ['describe detail ' ~ spec.target])[0]['description'] or '') }}
{% endmacro %}
