{#
An inner part of a split lives in `<table>__part_N`. What the log keeps of it is:
  way             which of the part's `ways` confines it
  width, slices   for partial aggregates, how many values a slice spans, and how many slices there were
  digest, size, columns   of its rows, by which one that was lost, edited or left behind by a restore is known
#}

{#
Works out what the side table must become, and writes nothing yet:
  rows, columns   a query for its rows as they will be
  kept, write   for the log, and to the side table. There is no write if no change reaches it
  why_whole   why all of it was recomputed; or else `text`, which says what was
#}
{% macro _updated_part(spec, stored, run, part, kept) %}
  {% set way, parents = part.ways[kept.way], {} %}
  {% set relation = idem._side_relation(spec, 'part_' ~ part.number) %}
  {% set part = dict(part, slice=way.slice, parents=way.parents, relation=relation) %}
  {% for id, parent in run.parents.items() if id in way.parents %}
    {% do parents.update({id: dict(parent, routes=way.parents[id].routes)}) %}
  {% endfor %}
  {% set why_whole = run.doubt or parents.values() | map(attribute='doubt') | select | first
    or idem._why_rebuild_is_cheaper(spec, stored, idem._size_of_change(stored, parents.values())) %}
  {% set table = none if why_whole else idem._intact_part(spec, part.relation, kept) %}
  {% if not table %}
    {{ return(idem._whole_part(spec, run, part, kept, why_whole or 'a side table of its split was lost or changed')) }}
  {% endif %}
  {% set slicing = idem._slicing(spec, run, part.slice, kept.width) if part.slice else none %}
  {% set window = idem._window_of_routes(
    dict(spec, settings=dict(spec.settings, version_by=[])), dict(stored, table=table),
    idem._with_routes_to_slices(spec, parents, slicing) if slicing else parents
  ) %}
  {% set why_whole = window.reason if window.kind == 'everything'
    else idem._why_all_slices(spec, window, kept) if slicing else none %}
  {% if why_whole %}
    {{ return(idem._whole_part(spec, run, part, kept, why_whole)) }}
  {% elif window.is_empty %}
    {{ return({'rows': 'select * from ' ~ part.relation, 'columns': table.columns, 'kept': kept, 'write': none}) }}
  {% endif %}
  {{ return(idem._changed_part(spec, run, dict(part, columns=table.columns), kept, window, slicing)) }}
{% endmacro %}


{# The side table's description, or none if it is not as the last load left it. #}
{% macro _intact_part(spec, relation, kept) %}
  {% set table = spec.engine.describe(spec, relation) if spec.engine.table_exists(spec, relation) else none %}
  {% set found = idem._part_facts(spec, table.columns, 'select * from ' ~ relation) if table else none %}
  {{ return(table if found and dict(kept, **found) == kept else none) }}
{% endmacro %}


{% macro _part_facts(spec, columns, rows) %}
  {% set facts = idem._facts(spec, [
    'select cast(' ~ idem._summed(spec.engine, spec.engine.row_hash(columns)) ~ ' as string) as digest, '
    ~ 'count(*) as size from (' ~ rows ~ ') as _idem_rows'
  ]) %}
  {{ return({'digest': facts.digest, 'size': facts.size | int, 'columns': idem._signature(columns)}) }}
{% endmacro %}


{% macro _whole_part(spec, run, part, kept, why) %}
  {% set slicing = idem._slicing(spec, run, part.slice) if part.slice else none %}
  {% set most = idem._most_rows_of_part(spec, run) %}
  {% set query = 'select * from (' ~ idem._part_query(spec, run.split, part, slicing) ~ ') as _idem_inner' %}
  {% set limit = ' limit ' ~ (most + 1) if most is not none else '' %}
  {% set copy = idem._costed_copy(spec, 'part', idem._marked(query) ~ limit) %}
  {% set rows, columns = 'select * from ' ~ copy.relation, copy.columns %}
  {% set sliced = {'width': slicing.width, 'slices': slicing.slices} if slicing else {} %}
  {{ return({
    'rows': rows, 'columns': columns, 'why_whole': why,
    'kept': dict(sliced, way=kept.way, **idem._part_facts(spec, columns, rows)),
    'write': idem._side_write({
      'relation': part.relation, 'columns': columns, 'exists': spec.engine.table_exists(spec, part.relation),
      'rows': none, 'made_of': rows,
    }),
  }) }}
{% endmacro %}


{% macro _changed_part(spec, run, part, kept, window, slicing) %}
  {% set changed = idem._in_window(spec.engine, window, none) %}
  {% set query = idem._marked(idem._changed_part_query(spec, run.split, part, window, slicing)) %}
  {% set copy = idem._costed_copy(spec, 'part', 'select * from (' ~ query ~ ') as _idem_inner where ' ~ changed) %}
  {% set fresh = 'select * from ' ~ copy.relation %}
  {% set stored = 'select * from ' ~ part.relation %}
  {% set rows = stored ~ ' where not coalesce(' ~ changed ~ ', false) union all ' ~ fresh %}
  {% set names = window['keys'] | sum(start=[]) | map(attribute='quoted') | list %}
  {% set keys = part.columns | selectattr('quoted', 'in', names) | list %}
  {% set side = {'relation': part.relation, 'columns': part.columns, 'exists': true, 'rows': stored, 'made_of': none} %}
  {{ return({
    'rows': rows, 'columns': part.columns, 'kept': dict(kept, **idem._part_facts(spec, part.columns, rows)),
    'write': idem._side_write(
      side, keys, added=fresh,
      removed='select distinct ' ~ idem._names(keys) ~ ' from ' ~ part.relation ~ ' where ' ~ changed,
    ),
    'text': window.reason.removeprefix('only ') if not slicing
      else 'the changed slices of ' ~ run.parents[part.slice.parent].node.name ~ ' by ' ~ part.slice.column,
  }) }}
{% endmacro %}
