{# The analyser's SQL for a split, with real tables and filters in place of its placeholders. #}

{# Each of `parts` has a query for its `rows`, and their `columns`. #}
{% macro _finish_query(spec, split, parts) %}
  {% set values = {} %}
  {% for part in parts %}
    {% set name = '_idem_part_' ~ loop.index %}
    {% do values.update({name: '(' ~ part.rows ~ ')'}) %}
    {% for column in part.columns %}
      {% do values.update({name ~ '_type_of_' ~ column.name: column.type}) %}
    {% endfor %}
  {% endfor %}
  {{ return(idem._marked(idem._filled_in(spec, split, split.finish, values))) }}
{% endmacro %}


{# `ranges` are slices, and `narrowed` has by unique_id a filter for some of the parents. #}
{% macro _part_query(spec, split, part, slicing=none, ranges=none, narrowed={}) %}
  {% set values = {
    '_idem_slice_of_row': slicing.of_row, '_idem_in_slices': '(' ~ idem._around_slices(slicing, ranges) ~ ')',
  } if slicing else {'_idem_slice_of_row': 'cast(0 as ' ~ spec.engine.types.integer ~ ')', '_idem_in_slices': 'true'} %}
  {{ return(idem._filled_in(spec, split, part.sql, values, narrowed)) }}
{% endmacro %}


{# A query that is right for the window's rows of a part. It may give others too, and those may be wrong. #}
{% macro _changed_part_query(spec, split, part, window, slicing) %}
  {% if not spec.engine.is_local %}
    {{ return(idem._slices_query(spec, split, part, slicing, idem._changed_slices(window)) if slicing
      else idem._part_query(spec, split, part)) }}
  {% endif %}
  {% set column, ranges = idem._key_ranges(spec, window, is_wanted=slicing is not none) %}
  {% set branches = [] %}
  {% for range in ranges %}
    {% if slicing %}
      {% set query = idem._slices_query(spec, split, part, slicing, [range] if range[0] is not none else none) %}
    {% else %}
      {% set narrowed = idem._narrowed(spec, part, column.name | lower, idem._in_range('{}', range)) %}
      {% set query = idem._part_query(spec, split, part, narrowed=narrowed) %}
    {% endif %}
    {% set bounds = idem._in_range(column.quoted, range) %}
    {% do branches.append('select * from (' ~ query ~ ') as _idem_inner where ' ~ bounds) %}
  {% endfor %}
  {{ return(branches | join('\nunion all ') or idem._part_query(spec, split, part, slicing)) }}
{% endmacro %}


{% macro _slices_query(spec, split, part, slicing, ranges) %}
  {% set filter = idem._around_slices(dict(slicing, value='{}'), ranges) %}
  {% set narrowed = idem._narrowed(spec, part, none, filter) if ranges and not idem._is_time(slicing.column) else {} %}
  {{ return(idem._part_query(spec, split, part, slicing, ranges, narrowed)) }}
{% endmacro %}


{#
Where a parent's row can alter only the part's rows that have its own value in `name`, its other rows need not be read.
An engine does not find that out in a subquery. A slice's routes have one column, so it needs no name.
#}
{% macro _narrowed(spec, part, name, filter) %}
  {% set narrowed = {} %}
  {% for id, parent in part.parents.items() %}
    {% set own = [] %}
    {% for route in parent.routes %}
      {% do own.append(route.same.get(name or route.by[0])) %}
    {% endfor %}
    {% do narrowed.update({id: filter | replace('{}', spec.engine.quote(own[0]))})
      if own and own[0] and own == own[:1] * own | length %}
  {% endfor %}
  {{ return(narrowed) }}
{% endmacro %}


{# Puts the parents and `others` in their places. It takes one pass, so that no value is taken for a placeholder. #}
{% macro _filled_in(spec, split, sql, others, narrowed={}) %}
  {% set values = dict(others) %}
  {% for parent in idem._parents(spec.node) %}
    {% for schema, id in split.tables.items() if id == parent.node.unique_id %}
      {% set rows = '(select * from ' ~ parent.relation ~ ' where ' ~ narrowed[id] ~ ')' if id in narrowed %}
      {% do values.update({schema ~ '._idem_table': rows or parent.relation | string}) %}
    {% endfor %}
  {% endfor %}
  {% set pieces = [] %}
  {% for piece in modules.re.split('\\b(_idem_[0-9]+[.]_idem_table|_idem_\\w+)\\b', sql) %}
    {% do pieces.append(values.get(piece, piece)) %}
  {% endfor %}
  {{ return(pieces | join) }}
{% endmacro %}
