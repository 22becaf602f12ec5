{# A rebuild that keeps stored rows asks for the new types, so any value that comes back intact may be carried over. #}

{# `columns`, each with SQL for its value in the old table. #}
{% macro _carried_columns(engine, table, columns) %}
  {% set carried = [] %}
  {% for column in columns %}
    {% set was = idem._find_column(table.columns, column.name) %}
    {% set value = '_idem_target.' ~ was.quoted if was else idem._null_as(column) %}
    {% set is_retyped = was and was.type != column.type %}
    {% do carried.append(dict(column, stored=idem._try_cast(engine, value, column.type) if is_retyped else value)) %}
  {% endfor %}
  {{ return(carried) }}
{% endmacro %}


{# `filter` picks the stored rows that stay. Every key counts, since the keys decide which those are. #}
{% macro _check_carried_values(spec, table, shape, filter) %}
  {% set way_out = "To rebuild without those rows, add --vars '{idem_allow_deletes: true}'." %}
  {% for column in shape.key + shape.columns | reject('in', shape.key) | list %}
    {% set was = idem._find_column(table.columns, column.name) %}
    {% if not was and column in shape.key %}
      {% do idem._refuse(
        spec, 'its deleted rows cannot be kept, as the table lacks the key column ' ~ column.name ~ '.', way_out
      ) %}
    {% elif was and was.type != column.type %}
      {% set from, to = dict(was, kind='any'), dict(column, kind='any') %}
      {% set scan = idem._scan(spec, table, none if column in shape.key else filter, 'cast') %}
      {% if not idem._survives(spec, from, to, scan) %}
        {% do idem._refuse(
          spec,
          'its deleted rows hold values of ' ~ column.name ~ ' that the new type ' ~ column.type ~ ' would change:',
          'Give the column a wider type in the model. ' ~ way_out, idem._altered_values(spec.engine, from, to, scan)
        ) %}
      {% endif %}
    {% endif %}
  {% endfor %}
{% endmacro %}
