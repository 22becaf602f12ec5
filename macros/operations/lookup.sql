{% macro _idem_models() %}
  {% set models = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') %}
  {{ return(models | selectattr('config.materialized', 'in', idem._pattern_names()) | list) }}
{% endmacro %}


{% macro _spec_of(node) %}
  {{ return(idem._spec(node, api.Relation.create(node.database, node.schema, node.alias))) }}
{% endmacro %}


{# The model that an operation was asked for, all scopes of it. `orders.v1` names one version of a model. #}
{% macro _spec_by_name(name, operation) %}
  {% set models, found = graph.nodes.values() | selectattr('resource_type', 'eq', 'model') | list, [] %}
  {% for node in models %}
    {% set is_meant = (node.name == name and node.version == node.latest_version)
      or node.unique_id.split('.', 2)[2] == name %}
    {% do found.append(node) if is_meant %}
  {% endfor %}
  {% if not name %}
    {% do idem._stop(operation, "name the model, as in --args '{model: orders}'.") %}
  {% elif not found %}
    {% do idem._stop(
      operation, 'there is no model named ' ~ name ~ '.' ~ idem._suggestion(name, models | map(attribute='name'))
    ) %}
  {% endif %}
  {% set node = (found | selectattr('package_name', 'eq', project_name) | list or found)[0] %}
  {% if not idem._is_pattern(node.config.materialized) %}
    {% do idem._stop(
      operation, name ~ ' is materialized as ' ~ node.config.materialized ~ ", not with one of idem's patterns."
    ) %}
  {% endif %}
  {% set spec = idem._spec_of(node) %}
  {% do idem._raise_problems(spec, spec.problems) %}
  {{ return(dict(spec, settings=dict(spec.settings, scope={}), scope_id=none)) }}
{% endmacro %}


{% macro _existing_table(spec, operation) %}
  {% set stored = idem._look_at_table(spec, not spec.is_dry) %}
  {% if not stored.table %}
    {% do idem._stop(operation, 'the table ' ~ spec.target ~ ' does not exist. Run the model first.') %}
  {% endif %}
  {{ return(stored) }}
{% endmacro %}


{% macro _whole_log(place, operation) %}
  {% set entries = idem._read_log(place, place.log) %}
  {% if not entries %}
    {% do idem._stop(
      operation, 'no load of ' ~ place.name ~ ' is logged in ' ~ place.log
      ~ '. Run the model first, or check the var idem_log_schema.'
    ) %}
  {% endif %}
  {{ return(entries) }}
{% endmacro %}


{# What the idem command needs to know of each idem model, by unique_id. It sends no SQL. #}
{% macro _describe_models() %}
  {% set described = {} %}
  {% for node in idem._idem_models() %}
    {% set spec, sides = idem._spec_of(node), [] %}
    {% for suffix in spec.pattern.side_tables | list + ['changed_rows', 'refused_rows'] %}
      {% do sides.append(idem._side_relation(spec, suffix)) %}
    {% endfor %}
    {% set traits = {} %}
    {% for name, value in spec.pattern.items() if value is string or value is boolean %}
      {% do traits.update({name: value}) %}
    {% endfor %}
    {% do described.update({node.unique_id: {
      'pattern': spec.pattern.name, 'traits': traits, 'settings': spec.settings, 'problems': spec.problems,
      'added_columns': spec.added | map(attribute='name') | list, 'history_column': idem._history_column(spec),
      'log': spec.log, 'side_tables': sides, 'erasures': idem._side_relation(spec, 'erased'),
      'logic': spec.logic.fingerprint,
      'keeps_older_rows': idem._keeps_older_rows(spec),
    }}) %}
  {% endfor %}
  {{ return(described) }}
{% endmacro %}
