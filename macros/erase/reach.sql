{# By unique id, parents first: each model, seed, snapshot and source, as {node, relation, columns}. #}
{% macro _survey_tables() %}
  {% set models, found = idem._idem_models(), [] %}
  {% do idem._stop('erase', 'this project has no idem models.') if not models %}
  {% set spec = idem._spec_of(models[0]) %}
  {% set nodes = graph.nodes.values() | selectattr('resource_type', 'in', ['model', 'seed', 'snapshot']) | list %}
  {% for node in graph.sources.values() | list + nodes %}
    {% set relation = idem._relation_read(node, false)[0] %}
    {% set is_there = node.config.materialized != 'ephemeral' and not idem._is_external(node)
      and adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {% do found.append({
      'node': node, 'relation': relation, 'columns': spec.engine.describe(spec, relation).columns if is_there else [],
      'depth': idem._upstream_nodes(node, all_the_way=true) | length if node.depends_on else 0,
    }) %}
  {% endfor %}
  {% set ordered = found | sort(attribute='depth,node.name') %}
  {{ return(dict(zip(ordered | map(attribute='node.unique_id'), ordered))) }}
{% endmacro %}


{#
How the request bears on each table of the survey. `traced` may have, by unique id, the names of the columns that are
`handed_on` from the one asked for, `made_from` it, or its `origins`; and a `doubt` if the SQL could not be read.
  name, held    what to call it, and its columns that hold the values
  is_selected   it is an idem model, and selected; `spec` and `stored` are then there
  is_covered    its rows are erased
  is_below      it is made, at whatever remove, from a table that is covered
  exposed_to    the names of the tables that it is made from, itself included, which will still have the person
  hidden        the columns under which the values may reach it from a table that is not covered
#}
{% macro _erasure_reach(request, survey, traced) %}
  {% set reach = {} %}
  {% for id, table in survey.items() %}
    {% set node, trace = table.node, traced.get(id, {}) %}
    {% set names = [request.column] + request.also.get(id, []) + trace.get('handed_on', []) %}
    {% set each = dict(
      table, trace=trace, held=idem._find_columns(table.columns, names | unique), is_covered=false,
      name=(node.source_name ~ '.' if node.source_name else '') ~ node.name
        ~ ('.v' ~ node.version if node.resource_type == 'model' and node.version else ''),
      is_idems=node.resource_type == 'model' and idem._is_pattern(node.config.materialized),
    ) %}
    {% do each.update(is_selected=each.is_idems and (request.models is none or id in request.models)) %}
    {% do each.update(idem._opened_for_erasure(request, each)) if each.is_selected %}
    {% do reach.update({id: dict(each, **idem._lineage_of(each, reach))}) %}
  {% endfor %}
  {% do idem._check_column_is_there(request, reach) %}
  {{ return(reach) }}
{% endmacro %}


{# Each load of the model is erased from, whatever scope this run's vars would give it. #}
{% macro _opened_for_erasure(request, each) %}
  {% set scoped = idem._spec_of(each.node) %}
  {% set spec = dict(scoped, settings=dict(scoped.settings, scope={}), scope_id=none) %}
  {% do idem._raise_problems(spec, spec.problems) if each.held %}
  {% set stored = idem._look_at_table(spec, request.confirm) %}
  {% set is_loaded = true if stored.table and stored.finished else false %}
  {{ return({'spec': spec, 'stored': stored, 'is_loaded': is_loaded, 'is_covered': is_loaded and each.held != []}) }}
{% endmacro %}


{% macro _lineage_of(each, reach) %}
  {% set parents, exposed_to = [], [] %}
  {% for id in (each.node.depends_on or {}).get('nodes') or [] if id in reach %}
    {% do parents.append(reach[id]) %}
    {% do exposed_to.extend(reach[id].exposed_to) %}
  {% endfor %}
  {% set is_below = parents | selectattr('is_covered') | list + parents | selectattr('is_below') | list != [] %}
  {% set is_remade = is_below and each.node.resource_type == 'model' and not each.is_idems %}
  {% set has_person = (each.held or each.trace.get('origins')) and not idem._is_transparent(each.node) %}
  {% set read = [] %}
  {% for upstream in (idem._upstream_nodes(each.node) if each.is_selected else []) %}
    {% do read.append(reach[upstream.node.unique_id]) if upstream.node.unique_id in reach %}
  {% endfor %}
  {% set tables = read | rejectattr('node.config.materialized', 'in', ['view', 'ephemeral']) | list %}
  {% set hidden = ([each] + read) | map(attribute='held') | sum(start=[]) %}
  {{ return({
    'parents': parents | map(attribute='node.unique_id') | list, 'is_below': is_below,
    'hidden': hidden if tables | rejectattr('is_covered') | list else [],
    'exposed_to': [] if each.is_covered
      else (exposed_to + ([each.name] if has_person and not is_remade else [])) | unique | list,
  }) }}
{% endmacro %}


{% macro _check_column_is_there(request, reach) %}
  {% for id, names in request.also.items() %}
    {% for name in names if not idem._find_column(reach[id].columns, name) %}
      {% do idem._stop(
        'erase', reach[id].name ~ ' has no column ' ~ name ~ '.'
        ~ idem._suggestion(name, reach[id].columns | map(attribute='name')) ~ ' Nothing was changed.'
      ) %}
    {% endfor %}
  {% endfor %}
  {% set selected = reach.values() | selectattr('is_selected') | list %}
  {% set may_be_listed = request.forget and selected | selectattr('stored.erasures') | list %}
  {% if not (selected | selectattr('held') | list or may_be_listed) %}
    {% set known = selected | map(attribute='columns') | sum(start=[]) | map(attribute='name') | unique | list %}
    {% set others = reach.values() | selectattr('held') | map(attribute='name') | join(', ') %}
    {% do idem._stop(
      'erase', 'no selected idem model that is built has a column ' ~ request.column ~ '.'
      ~ (' These have it: ' ~ others ~ '.' if others else idem._suggestion(request.column, known))
      ~ ' Nothing was changed.'
    ) %}
  {% endif %}
{% endmacro %}
