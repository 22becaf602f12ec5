{#
Partial aggregates are kept for each slice of one table: a run of `width` whole numbers or days of one of its columns.
A change recomputes the slices that it reaches, which keeps MIN and MAX right when rows go.
#}

{# {column, value, width, of_row}. With no `width` it chooses one, and also says how many `slices` that makes. #}
{% macro _slicing(spec, run, slice, width=none) %}
  {% set relation = run.parents[slice.parent].relation %}
  {% set table = spec.engine.describe(spec, relation) %}
  {% set column = idem._find_column(table.columns, slice.column) %}
  {% set sized = {'width': width} if width else idem._slice_width(spec, relation, table, column) %}
  {% set slicing = dict(sized, column=column) %}
  {{ return(dict(slicing, value=slice.value, of_row=idem._slice_of(spec, slicing, slice.value))) }}
{% endmacro %}


{#
A slice of under some thousand rows would skip no more blocks, and each one adds rows for the finish to read. A
partition is skipped however small it is.
#}
{% macro _slice_width(spec, relation, table, column) %}
  {% set text = ' as string)' %}
  {% set number = idem._slice_number(spec, column, column.quoted) %}
  {% set facts = idem._facts(spec, [
    'select cast(min(' ~ number ~ ')' ~ text ~ ' as least, cast(max(' ~ number ~ ')' ~ text ~ ' as greatest, '
    ~ 'count(*) as size from ' ~ idem._scan(dict(spec, target_sql=relation | string), table, none, 'probe', false)
  ]) %}
  {% set span = [(facts.greatest or 0) | int - (facts.least or 0) | int, 2 ** 62] | min %}
  {% set most = facts.size | int // (1 if idem._is_partitioned_by(table, column) else 4096) %}
  {% set width = span // [8, [most, idem._most_slices()] | min] | max + 1 %}
  {{ return({'width': width, 'slices': span // width + 1}) }}
{% endmacro %}


{% macro _most_slices() %}
  {{ return(1024) }}
{% endmacro %}


{% macro _slice_number(spec, column, value) %}
  {{ return(spec.engine.day_number(value) if idem._is_time(column) else value) }}
{% endmacro %}


{% macro _slice_of(spec, slicing, value) %}
  {% set number = idem._slice_number(spec, slicing.column, value) %}
  {% set number = idem._try_cast(spec.engine, number, spec.engine.types.integer) %}
  {{ return(spec.engine.functions.divide ~ '(' ~ number ~ ', ' ~ slicing.width ~ ')') }}
{% endmacro %}


{# The proof's routes lead to values of the sliced column. These go on to their slices. #}
{% macro _with_routes_to_slices(spec, parents, slicing) %}
  {% set slice = idem._slice_of(spec, slicing, idem._try_cast(spec.engine, '_idem_by_1', slicing.column.type)) %}
  {% set routed = {} %}
  {% for id, parent in parents.items() %}
    {% set routes = [] %}
    {% for route in parent.routes %}
      {% set sql = 'select ' ~ slice ~ ' as _idem_by_1 from (' ~ route.sql ~ ') as _idem_values' %}
      {% do routes.append(dict(route, by=['_idem_slice'], sql=sql)) %}
    {% endfor %}
    {% do routed.update({id: dict(parent, routes=routes)}) %}
  {% endfor %}
  {{ return(routed) }}
{% endmacro %}


{# The slices of a window, as ranges, or none if they are too many to list. NULL has [none, none]. #}
{% macro _changed_slices(window) %}
  {% set conditions = window['keys'] | map('first') | list %}
  {% if none in conditions | map(attribute='texts') %}
    {{ return(none) }}
  {% endif %}
  {% set has_null = [' is null'] in conditions | sum(attribute='tests', start=[]) %}
  {% set ranges = idem._ranges_of(conditions | sum(attribute='texts', start=[]) | join(',')) %}
  {{ return(ranges + ([[none, none]] if has_null else [])) }}
{% endmacro %}


{# A filter on the bare column, by which the engine can skip blocks. It passes at least the rows of these slices. #}
{% macro _around_slices(slicing, ranges) %}
  {% set terms = [] %}
  {% for first, last in ranges or [] %}
    {# Division rounds towards zero, so a slice below one begins before its multiple of the width. #}
    {% set range = [none, none] if first is none
      else [(first - (1 if first < 1 else 0)) * slicing.width, (last + 1) * slicing.width - 1] %}
    {% do terms.append(
      idem._in_days(slicing.value, [range]) if idem._is_time(slicing.column) and first is not none
      else idem._in_range(slicing.value, range)
    ) %}
  {% endfor %}
  {{ return(terms | join(' or ') or 'true') }}
{% endmacro %}
