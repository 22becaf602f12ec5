{#
What was asked for. No message shows a value, so each has a label.
  column, values, labels
  models    the unique ids of the selected models, or none for all
  also      by unique id, further columns that hold the same values
  confirm, forget
#}
{% macro _erasure_request(column, values, options, labels=none) %}
  {% set values = [] if values is none else idem._as_list(values) %}
  {% if column is not string or not column.strip() or not values %}
    {% do idem._stop('erase', "name the column and its values, as in --args '{column: id, values: [\"42\"]}'.") %}
  {% endif %}
  {% set places = [] %}
  {% for value in values %}
    {% do places.append(labels[loop.index0] if labels else 'value ' ~ loop.index) %}
    {% if value is not string %}
      {% do idem._stop('erase', places[-1] ~ ' is not in quotes. Quote every value, since YAML reads 010 as 8.') %}
    {% elif not value.strip() %}
      {% do idem._stop('erase', places[-1] ~ ' is empty.') %}
    {% endif %}
  {% endfor %}
  {% set vars, models = idem._read_vars([]), [] %}
  {% for name in options.models or [] %}
    {% do models.append(name if name in graph.nodes else idem._spec_by_name(name, 'erase').node.unique_id) %}
  {% endfor %}
  {{ return({
    'column': idem._read_name(column.strip(), 'column', []), 'values': values, 'labels': places,
    'models': none if options.models is none else models, 'also': idem._further_columns(options.also),
    'confirm': options.confirm and not (vars.plan or vars.check), 'forget': options.forget,
  }) }}
{% endmacro %}


{# Each of `given` is MODEL.COLUMN. #}
{% macro _further_columns(given) %}
  {% set further = {} %}
  {% for text in given %}
    {% set name, _, column = (text | string).rpartition('.') %}
    {% if not (name and column) %}
      {% do idem._stop('erase', 'give each further column as MODEL.COLUMN, such as orders.buyer.') %}
    {% endif %}
    {% do further.setdefault(idem._spec_by_name(name, 'erase').node.unique_id, []).append(column) %}
  {% endfor %}
  {{ return(further) }}
{% endmacro %}


{# The values as `column` spells them, in their order. One that it cannot hold is none. #}
{% macro _spellings(request, column) %}
  {% set known = request.setdefault('spellings', {}) %}
  {% if column.type not in known %}
    {% do known.update({column.type: []}) %}
    {% for value in request['values'] %}
      {% do known[column.type].append(idem._spelling(column, value)) %}
    {% endfor %}
  {% endif %}
  {{ return(known[column.type]) }}
{% endmacro %}


{% macro _check_erasable(request, spec, columns) %}
  {% for column in columns %}
    {% set place = column.name ~ ' is ' ~ column.type ~ ' in ' ~ spec.name %}
    {% if not idem._is_hashable(column) %}
      {% do idem._stop('erase', place ~ ', and people are erased by a number, text or date. Nothing was changed.') %}
    {% elif none in idem._spellings(request, column) %}
      {% set label = request.labels[idem._spellings(request, column).index(none)] %}
      {% do idem._stop('erase', place ~ ', and ' ~ label ~ ' is no value of that type. Nothing was changed.') %}
    {% endif %}
  {% endfor %}
  {# A hash takes 36 characters in a list. #}
  {% set most = spec.engine.max_filter_length // (36 * [columns | length, 1] | max) %}
  {% if request['values'] | length > most %}
    {% do idem._stop(
      'erase', spec.name ~ ' can take ' ~ most ~ ' values at a time on ' ~ spec.engine.called
      ~ '. Erase them in several batches. Nothing was changed.'
    ) %}
  {% endif %}
{% endmacro %}


{# The hashes of the values that `column` can hold, each with the positions of those values. #}
{% macro _hashes(request, salt, column) %}
  {% set hashes = {} %}
  {% for spelling in idem._spellings(request, column) %}
    {% do hashes.setdefault(local_md5(salt ~ spelling), []).append(loop.index0) if spelling is not none %}
  {% endfor %}
  {{ return(hashes) }}
{% endmacro %}


{# The condition that a row of `_idem_target` has one of the values in any of `columns`. It is never NULL. #}
{% macro _has_a_value(request, subject, columns) %}
  {% set tests = [] %}
  {% for column in columns %}
    {% set hashes = idem._hashes(request, subject.salt, column) %}
    {% do tests.append(
      idem._value_hash(subject.spec.engine, subject.salt, column) ~ " in ('" ~ hashes | join("', '") ~ "')"
    ) if hashes %}
  {% endfor %}
  {{ return('coalesce(' ~ (tests | join(' or ') or 'false') ~ ', false)') }}
{% endmacro %}
