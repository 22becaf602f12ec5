{# Whether a split is built, and in which of its ways each part is kept. #}

{# A part would serve every scope at once, and hold again what an erasure has removed. #}
{% macro _cannot_split(spec, stored, split) %}
  {% set nodes = idem._parents(spec.node) | map(attribute='node') | selectattr('unique_id', 'in', split.columns) %}
  {% for node in nodes if idem._is_external(node) %}
    {{ return(true) }}
  {% endfor %}
  {{ return(
    spec.scope_id or (stored.erasures and stored.erasures.guards_sides) or spec.vars.recompute == 'everything'
    or spec.settings.follows | selectattr('trust') | list
  ) }}
{% endmacro %}


{# By unique_id, the rows of each parent that is read, the largest last. #}
{% macro _parent_sizes(spec, split) %}
  {% set sizes = {} %}
  {% for parent in idem._parents(spec.node) if parent.node.unique_id in split.columns %}
    {% do sizes.update({parent.node.unique_id: (spec.engine.row_count(spec, parent.relation, none) or 0) | int}) %}
  {% endfor %}
  {{ return(dict(sizes | dictsort(by='value'))) }}
{% endmacro %}


{# What the log will keep of a split that is yet to be built, or none if its parents are too small for one. #}
{% macro _new_split(spec, stored, split, recipe, sizes) %}
  {% set largest = sizes | last %}
  {% if not sizes or not idem._is_worth_splitting(spec, stored, split, largest, sizes[largest]) %}
    {{ return(none) }}
  {% endif %}
  {% set parent = idem._parents(spec.node) | selectattr('node.unique_id', 'eq', largest) | first %}
  {% set pruned_by = spec.engine.pruned_by(spec, parent.relation) %}
  {% set memory = {'recipe': recipe, 'parts': [], 'is_compared': false, 'declined': none, 'dear_runs': 0} %}
  {% set ways = [] %}
  {% for part in split.parts %}
    {% set usable = idem._pruning_ways(part, largest, pruned_by) %}
    {% if not (usable or idem._is_cost_overridden(spec, split)) %}
      {% set why = 'its largest parent is not partitioned or clustered by a column that would confine a change' %}
      {{ return(idem._declined(stored, memory, why).memory) }}
    {% endif %}
    {% do ways.append(idem._chosen_way(spec, split, part, usable or part.ways, sizes)) %}
    {% do memory.parts.append({'way': part.ways.index(ways[-1])}) %}
  {% endfor %}
  {{ return(
    memory if split.loose or ways | selectattr('slice') | list
    else idem._declined(stored, memory, 'its groups are small enough to be recomputed whole').memory
  ) }}
{% endmacro %}


{# The ways in which recomputing some of a part need not read all of that parent. Its partition comes first. #}
{% macro _pruning_ways(part, parent, pruned_by) %}
  {% if pruned_by is none or parent not in part.ways[0].parents %}
    {{ return(part.ways) }}
  {% endif %}
  {% set ways = [] %}
  {% for name in pruned_by %}
    {% for way in part.ways if name in way.parents[parent].key_columns and way not in ways %}
      {% do ways.append(way) %}
    {% endfor %}
  {% endfor %}
  {{ return(ways) }}
{% endmacro %}


{#
Partial aggregates are sliced by the largest table, which costs most to read again. Where their groups are as small as
slices would be, and that table has their keys itself, they are kept by key instead.
#}
{% macro _chosen_way(spec, split, part, ways, sizes) %}
  {% set sliced, by_key, rows = ways | selectattr('slice') | list, ways | rejectattr('slice') | list, [] %}
  {% for way in sliced %}
    {% do rows.append(sizes.get(way.slice.parent, 0)) %}
  {% endfor %}
  {% set largest = sizes | last %}
  {% set routes = by_key[0].parents.get(largest, {}).get('routes', []) if by_key else [] %}
  {% set is_by_key = not sliced or (
    by_key and sizes[largest] > idem._most_slices() and not routes | selectattr('lookups') | list
    and idem._count(spec, idem._marked(idem._part_query(spec, split, part))) > idem._most_slices()
  ) %}
  {{ return(by_key[0] if is_by_key else sliced[rows.index(rows | max)]) }}
{% endmacro %}


{# A part is finer than the model's table, and has its values under other names. This can change between two loads. #}
{% macro _why_parts_would_leak(spec, parents) %}
  {% set may_keep = spec.engine.may_keep_values %}
  {% for parent in parents if may_keep and not may_keep(spec, parent.relation, parent.columns) %}
    {{ return('side tables would not protect the values of ' ~ parent.node.name ~ ' as they are protected now') }}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{# The analyser can ask only DuckDB whether it takes the rewritten SQL. Another engine is asked here, for nothing. #}
{% macro _why_engine_refuses(spec, split, model_sql) %}
  {% set ask, why, parts = spec.engine.plain_columns, spec.engine.called ~ ' cannot run or store its split', [] %}
  {% if not ask %}
    {{ return(none) }}
  {% endif %}
  {% for part in split.parts %}
    {% set rows = idem._part_query(spec, split, part) %}
    {% do parts.append({'rows': rows, 'columns': ask(spec, idem._marked(rows))}) %}
    {% if not parts[-1].columns %}
      {{ return(why) }}
    {% endif %}
  {% endfor %}
  {% set names = (ask(spec, idem._marked(model_sql)) or []) | map(attribute='name') | list %}
  {% set is_taken = names and names | unique | list == names and ask(spec, idem._finish_query(spec, split, parts)) %}
  {{ return(none if is_taken else why) }}
{% endmacro %}
