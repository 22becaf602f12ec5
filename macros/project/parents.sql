{% macro _graph_node(id) %}
  {{ return(graph.nodes.get(id) or graph.sources.get(id) or (graph.get('functions') or {}).get(id)) }}
{% endmacro %}


{% macro _is_transparent(node) %}
  {{ return(node.resource_type == 'model' and node.config.materialized in ['view', 'ephemeral']) }}
{% endmacro %}


{#
  What a model reads, each as {node, relation}, where the relation is the one that this run's query reaches.
  The walk goes on through views and ephemeral models, or with `all_the_way` through everything.
#}
{% macro _upstream_nodes(node, all_the_way=false) %}
  {% set found, waiting = {}, [] %}
  {% for id in node.depends_on.nodes or [] %}
    {% do waiting.append((id, false)) %}
  {% endfor %}
  {# The list grows while it is walked. #}
  {% for id, is_behind_deferred in waiting %}
    {% set parent = idem._graph_node(id) if id not in found else none %}
    {% if parent %}
      {% set relation, is_deferred = idem._relation_read(parent, is_behind_deferred) %}
      {% do found.update({id: {'node': parent, 'relation': relation}}) %}
      {% if parent.depends_on and (all_the_way or idem._is_transparent(parent)) %}
        {% for next in parent.depends_on.nodes or [] %}
          {% do waiting.append((next, is_deferred)) %}
        {% endfor %}
      {% endif %}
    {% endif %}
  {% endfor %}
  {{ return(found.values() | list) }}
{% endmacro %}


{# As ref() decides under --defer. A deferred view reads its own environment's tables, whatever this run has built. #}
{% macro _relation_read(node, is_behind_deferred) %}
  {% set own = api.Relation.create(node.database, node.schema, node.alias or node.identifier or node.name) %}
  {% set other = node.defer_relation %}
  {% set is_deferred = other and (
    is_behind_deferred
    or (idem._command().favors_state and node.unique_id not in selected_resources)
    or not adapter.get_relation(own.database, own.schema, own.identifier)
  ) %}
  {% if is_deferred %}
    {{ return((api.Relation.create(other.database, other.schema, other.alias), true)) }}
  {% endif %}
  {{ return((own, is_behind_deferred)) }}
{% endmacro %}


{# The tables, sources and seeds among `_upstream_nodes`: those that hold rows. #}
{% macro _parents(node) %}
  {% set parents = [] %}
  {% for each in idem._upstream_nodes(node) if not idem._is_transparent(each.node) %}
    {% do parents.append(each) %}
  {% endfor %}
  {{ return(parents) }}
{% endmacro %}


{# Whether an entry of meta.follows names this node. #}
{% macro _is_named_by(node, follow) %}
  {{ return(node.name == follow.model and (
    node.source_name == follow.source[0] if follow.source else node.resource_type in ['model', 'seed', 'snapshot']
  )) }}
{% endmacro %}


{# A source that dbt-duckdb reads from files has no relation of its name. #}
{% macro _is_external(node) %}
  {% set metas = [node.get('source_meta'), node.get('meta'), node.config.get('meta')] | select %}
  {{ return(metas | selectattr('external_location') | list | length > 0) }}
{% endmacro %}
