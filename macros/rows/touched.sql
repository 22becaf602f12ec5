{#
  What a load touched, for its followers:
    days      ranges of days; none if they cannot be told, which means everything
    undated   whether a row with no day changed
    rows      a query for the old and new rows, as shape.recorded and _idem_change, and their `size`; or none
#}
{% macro _touched(days, undated=false, rows=none, size=0) %}
  {% set is_beyond = days and (days[0][0] < 1 or days[-1][1] > idem._last_day()) %}
  {{ return({'days': none if is_beyond else days, 'undated': true if undated else false, 'rows': rows,
    'size': size}) }}
{% endmacro %}


{% macro _touched_by_changes(shape, changes) %}
  {% if not changes.has_changed %}
    {{ return(idem._touched([])) }}
  {% endif %}
  {% set facts = changes.facts %}
  {% set days = idem._ranges_of([facts.new_days, facts.old_days] | select | join(',')) if shape.time else none %}
  {% set rows -%}
    select 1 as _idem_change, {{ idem._names(shape.recorded) }}
    from {{ changes.relation }} where {{ idem._outcomes('arriving') }}
    union all
    select -1{% for column in shape.recorded %}, {{ idem._old(shape, column) }}{% endfor %}
    from {{ changes.relation }} where {{ idem._outcomes('leaving') }}
  {%- endset %}
  {% set size = facts.inserted + 2 * facts.updated + facts.deleted + facts.flagged %}
  {{ return(idem._touched(days, facts.get('undated'), rows if shape.recorded else none, size)) }}
{% endmacro %}


{# Compares all of `rows` with the table. That reads both whole, so it is done only for a follower or a plan. #}
{% macro _touched_by_reload(spec, table, shape, rows) %}
  {% if idem._signature(table.columns) != idem._signature(shape.columns) %}
    {{ return(idem._touched(none)) }}
  {% endif %}
  {% set engine, time = spec.engine, shape.time %}
  {% set reported = (([time] if time else []) + shape.recorded) | unique(attribute='name') | list %}
  {% set columns = shape.columns | reject('in', shape.ignored | reject('in', reported) | list) | list %}
  {% set stored = 'select * from ' ~ idem._scan(spec, table, whole_because='days') %}
  {% set uneven -%}
    select cast(_idem_new_copies - _idem_old_copies as {{ engine.types.integer }}) as _idem_change
      {{- ', ' if reported }}{{ idem._names(reported) }}
    from ({{ idem._uneven_rows(engine, columns, rows, stored, reported) }}) as _idem_uneven
  {%- endset %}
  {% set copy = engine.scratch_table(spec, 'touched', uneven) if shape.recorded else none %}
  {% set summary -%}
    select count(*) as size,
      cast(coalesce(sum(greatest(_idem_change, 0)), 0) as {{ engine.types.integer }}) as inserted,
      cast(coalesce(sum(greatest(-_idem_change, 0)), 0) as {{ engine.types.integer }}) as deleted
      {%- if time %}, count(*) - count({{ time.quoted }}) as undated,
      {{ idem._listed(engine.day_number(time.quoted)) }} as days{% endif %}
    from {{ copy.relation if copy else '(' ~ uneven ~ ')' }} as _idem_uneven
  {%- endset %}
  {% set facts = idem._facts(spec, [summary], first=[copy.create] if copy else []) %}
  {% set counts = {'inserted': facts.inserted, 'deleted': facts.deleted} %}
  {% if not (facts.inserted or facts.deleted) %}
    {{ return(dict(idem._touched([]), counts=counts)) }}
  {% endif %}
  {% set days = idem._ranges_of(facts.days) if time else none %}
  {% set rows = 'select * from ' ~ copy.relation if copy else none %}
  {{ return(dict(idem._touched(days, facts.get('undated'), rows, facts.size), counts=counts)) }}
{% endmacro %}
