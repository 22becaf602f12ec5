{#
  A load's changes are a query with the table's columns, some of the stored row's (_idem_old_N) and an _idem_outcome:
    insert, update, delete
    flag     the row is written again, marked as gone. It counts as deleted
    keep     an identical copy of a deleted row, which a delete by value takes along, so it is written back
    ignore   an older version, or a stored key in a pattern that only inserts
    tie      a delete and another event share a version, and nothing says which wins. The load is refused
    note     nothing happens to the table. The row is there for the pattern's own checks or side tables
#}
{% macro _outcomes(which) %}
  {{ return("_idem_outcome in ('" ~ {
    'known': ['insert', 'update', 'delete', 'flag', 'keep', 'ignore', 'tie', 'note'],
    'written': ['insert', 'update', 'flag', 'keep'],
    'removed': ['update', 'flag', 'delete', 'keep'],
    'arriving': ['insert', 'update', 'flag'],
    'leaving': ['update', 'flag', 'delete'],
  }[which] | join("', '") ~ "')") }}
{% endmacro %}


{% macro _written_changes(columns, changes) -%}
  select {{ idem._names(columns) }} from {{ changes }} where {{ idem._outcomes('written') }}
{%- endmacro %}


{% macro _removed_changes(changes) -%}
  select * from {{ changes }} where {{ idem._outcomes('removed') }}
{%- endmacro %}


{# The name under which a change holds the stored row's value of one of shape.watched. #}
{% macro _old(shape, column) %}
  {{ return('_idem_old_' ~ ((shape.watched | map(attribute='name') | list).index(column.name) + 1)) }}
{% endmacro %}


{# The columns that end every query of changes. `alias` is the stored row's, or none where there is none. #}
{% macro _change_context(shape, alias) -%}
  {%- for column in shape.watched -%}
    , {{ alias ~ '.' ~ column.quoted if alias else idem._null_as(column) }} as _idem_old_{{ loop.index }}
  {%- endfor -%}
{%- endmacro %}
