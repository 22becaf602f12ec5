{# A model's data tests: the generic ones declared on it, and the singular ones that read it. #}
{% macro _tests_of(node) %}
  {{ return(idem._once('tests by model', idem._index_tests).get(node.unique_id, [])) }}
{% endmacro %}


{% macro _index_tests() %}
  {% set index = {} %}
  {% for test in graph.nodes.values() | selectattr('resource_type', 'eq', 'test') | sort(attribute='name') %}
    {% for id in ([test.attached_node] if test.test_metadata else test.depends_on.nodes | unique) %}
      {% do index.setdefault(id, []).append(test) %}
    {% endfor %}
  {% endfor %}
  {{ return(index) }}
{% endmacro %}


{# Why a test cannot run before this load, or none. Another table that it reads must be there, and up to date. #}
{% macro _why_test_waits(spec, test) %}
  {% if test.depends_on.nodes | unique | list == [spec.node.unique_id] %}
    {{ return(none) }}
  {% endif %}
  {% set ancestors = idem._upstream_nodes(spec.node, all_the_way=true) | map(attribute='node.unique_id') | list %}
  {% set others = test.depends_on.nodes | reject('eq', spec.node.unique_id) | list %}
  {% for each in idem._upstream_nodes({'depends_on': {'nodes': others}}) %}
    {% set node, relation = each.node, each.relation %}
    {% set is_apart, reads = node.unique_id not in ancestors, 'it reads ' ~ node.name %}
    {% if is_apart and not test.test_metadata %}
      {{ return(reads ~ ', which is not an ancestor') }}
    {% elif is_apart and idem._is_built_from(node, spec.node) %}
      {{ return(reads ~ ', which is built from this model') }}
    {% elif is_apart and node.resource_type != 'source' and node.unique_id in selected_resources %}
      {{ return(reads ~ ', which this run may build later') }}
    {% elif node.config.materialized == 'ephemeral' %}
      {% if modules.re.search('\\b(this|model)\\b|\\bidem\\s*\\.', idem._jinja_in(node.raw_code)) %}
        {{ return(reads ~ ', which only dbt can compile') }}
      {% endif %}
    {% elif node.resource_type in ['model', 'seed', 'snapshot']
        and not adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
      {{ return(reads ~ ', which is not built yet') }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{% macro _is_built_from(node, ancestor) %}
  {% set upstream = idem._upstream_nodes(node, all_the_way=true) if node.depends_on else [] %}
  {{ return(ancestor.unique_id in upstream | map(attribute='node.unique_id')) }}
{% endmacro %}


{% macro _jinja_in(code) %}
  {{ return(modules.re.findall('(?s)\\{[{%].*?[%}]\\}', code) | join(' ')) }}
{% endmacro %}
