{# Keeps erased people out of a load. `erasures` is what log/erasures.sql has read. #}

{# The rows of `query` that have no erased value. They are left out before staging, so that no table holds them. #}
{% macro _without_erased(spec, erasures, query) %}
  {% if erasures.is_lost %}
    {% do idem._refuse(
      spec, erasures.relation ~ ' has gone, so the people who were erased from it would come back.',
      'Put that table back, or erase them again. To let them back, run `idem erase --forget` for any one of them.'
    ) %}
  {% endif %}
  {% set returned = spec.engine.query_columns(spec, query) if erasures.names else [] %}
  {% for name in erasures.names %}
    {% set column = idem._find_column(returned, name) %}
    {% do idem._refuse_without_erased_column(spec, erasures, name) if not (column and idem._is_hashable(column)) %}
  {% endfor %}
  {{ return(idem._unerased_rows(spec.engine, erasures, query, returned)) }}
{% endmacro %}


{% macro _refuse_without_erased_column(spec, erasures, name) %}
  {% set its_rows = ' where is_returned and column_name = ' ~ spec.engine.string(name) %}
  {% do idem._refuse(
    spec, 'people were erased from it by ' ~ name ~ ', which it does not return as a number, text or date. They '
    ~ 'would come back.',
    'If the column has a new name, run: update ' ~ erasures.relation ~ " set column_name = 'new_name'" ~ its_rows
    ~ '\nIf no row is about one person any more, run: delete from ' ~ erasures.relation ~ its_rows
  ) %}
{% endmacro %}


{# The same for a query of these `columns`, which may lack some of the erased ones. #}
{% macro _unerased_rows(engine, erasures, query, columns) %}
  {% set tests = [] %}
  {% for column in idem._find_columns(columns, erasures.names) %}
    {% set of_column = 'is_returned and lower(_idem_erased.column_name) = ' ~ engine.string(column.name | lower) %}
    {% do tests.append('not ' ~ idem._is_listed(engine, erasures, column, of_column)) %}
  {% endfor %}
  {{ return('select * from (' ~ query ~ ') as _idem_target\nwhere ' ~ tests | join(' and ') if tests else query) }}
{% endmacro %}


{% macro _is_listed(engine, erasures, column, condition) -%}
  exists (
    select 1 from {{ erasures.relation }} as _idem_erased
    where _idem_erased.{{ condition }}
      and _idem_erased.value_hash = {{ idem._value_hash(engine, erasures.salt, column) }}
  )
{%- endmacro %}


{#
A model may keep keys or rows of its parents to save work, under any names. A side table that would gain an erased value
is left empty, which costs a rebuild. Only the names of the model's own columns are known to mean something else.
#}
{% macro _side_writes_without_erased(spec, erasures, shape, writes) %}
  {% set others, safe = idem._lower_names(shape.columns) | reject('in', erasures.names) | list, [] %}
  {% for write in writes %}
    {% set counts = [] %}
    {% for column in write.columns if idem._is_hashable(column) and column.name | lower not in others %}
      {% for rows in [write.made_of, write.added] if rows %}
        {% set named = idem._no_rows(write.columns) ~ ' union all select * from (' ~ rows ~ ') as _idem_written' %}
        {% do counts.append(
          'select count(*) as held_' ~ counts | length ~ ' from (' ~ named ~ ') as _idem_target where '
          ~ idem._is_listed(spec.engine, erasures, column, 'is_returned = false')
        ) %}
      {% endfor %}
    {% endfor %}
    {% set holds_one = counts and idem._facts(spec, counts).values() | sum > 0 %}
    {% do safe.append(
      dict(write, made_of=idem._no_rows(write.columns), removed=none, added=none) if holds_one else write
    ) %}
  {% endfor %}
  {{ return(safe) }}
{% endmacro %}
