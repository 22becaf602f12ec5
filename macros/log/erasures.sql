{#
`<table>__erased` lists the values that a model must leave out, as hashes (sql/hashed_values.sql). The log says whether
there is such a list, so a model that has had no erasure never looks for one.
#}
{% macro _erasure_columns(engine) %}
  {% set columns = [] %}
  {% for name, family in {
    'column_name': 'text', 'is_returned': 'bool', 'salt': 'text', 'value_hash': 'text',
  }.items() %}
    {% do columns.append(engine.column(name, engine.types[family])) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{#
What the list says, or none if it is empty or there is none:
  relation, salt
  names          the model's columns that have erased values
  guards_sides   the model reads a table that may still have them, so its side tables could come to hold them
  is_lost        the list `is_expected`, and has gone
#}
{% macro _read_erasures(spec, is_expected) %}
  {% set relation = idem._side_relation(spec, 'erased') %}
  {% if not spec.engine.table_exists(spec, relation) %}
    {{ return({'relation': relation, 'is_lost': true} if is_expected else none) }}
  {% endif %}
  {% set rows = idem._query(spec, ['select distinct column_name, is_returned, salt from ' ~ relation]) | list %}
  {{ return({
    'relation': relation, 'salt': rows[0][2], 'is_lost': false,
    'names': rows | selectattr(1) | map(attribute=0) | sort, 'guards_sides': rows | rejectattr(1) | list | length > 0,
  } if rows else none) }}
{% endmacro %}
