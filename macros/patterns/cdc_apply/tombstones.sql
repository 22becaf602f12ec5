{# cdc_apply remembers the key and version of each hard delete, so that an older event cannot bring the row back. #}

{% macro _tombstone_columns(spec, shape) %}
  {{ return(idem._with_scope_columns(shape, shape.key + shape.versions | reject('in', shape.key) | list)) }}
{% endmacro %}


{# {join, is_there, versions}: the join to a key's tombstone, whether it has one, and its newest known version. #}
{% macro _tombstone_join(spec, shape, batch, known) %}
  {% set engine, side = spec.engine, known.sides.tombstones %}
  {% if not side.rows %}
    {{ return({'join': '', 'is_there': 'false', 'versions': none}) }}
  {% endif %}
  {% do idem._check_remembered_by(spec, side) %}
  {% set newest = idem._one_across_scopes(engine, side, shape.key, idem._version_order(shape)) %}
  {% set versions = [] %}
  {% for column in shape.versions %}
    {% set value = '_idem_tombstone.' ~ column.quoted %}
    {% set either = 'if(_idem_stored._idem_is_stored, _idem_stored.' ~ column.quoted ~ ', ' ~ value ~ ')' %}
    {% do versions.append(column.exact | replace('{}', either if known.rows else value)) %}
  {% endfor %}
  {{ return({
    'join': 'left join (select *, true as _idem_is_tombstone from (' ~ newest ~ ') as _idem_tombstone)'
      ~ ' as _idem_tombstone on '
      ~ engine.matching(engine, shape.key, '_idem_batch', '_idem_tombstone', batch.null_keys == 0),
    'is_there': '_idem_tombstone._idem_is_tombstone is not null', 'versions': versions,
  }) }}
{% endmacro %}


{% macro _check_remembered_by(spec, side, way_out='Put those settings back, or run it with --full-refresh.') %}
  {% set of_scope = idem._lower_names(side.columns | selectattr('is_scope')) %}
  {% if side.rows and idem._lower_names(side.held) | reject('in', of_scope) | sort
      != idem._lower_names(side.columns) | reject('in', of_scope) | sort %}
    {% set names = [] %}
    {% for column in side.held if not column.name.startswith('_idem_') %}
      {% do names.append(column.name) %}
    {% endfor %}
    {% do idem._refuse(
      spec, ('the origins of its values' if '_idem_columns' in idem._lower_names(side.held) else 'its deletes')
      ~ ' are remembered by ' ~ names | join(', ') ~ ' in ' ~ side.relation.identifier
      ~ ', which no longer fits its unique_key and version_by.', way_out
    ) %}
  {% endif %}
{% endmacro %}


{% macro _tombstone_changes(spec, shape, sides, changes) %}
  {% set side = sides.tombstones %}
  {% set deletes = not spec.settings.soft_delete and (changes.counts.deleted or changes.facts.get('noted')) %}
  {% set rows = 'select ' ~ idem._names(side.columns) ~ ' from ' ~ changes.relation ~ ' where _idem_outcome ' %}
  {% set outdone = rows ~ "!= 'ignore'" %}
  {# Another scope's tombstone of the same key stays. #}
  {% set is_shared = side.rows and side.columns | selectattr('is_scope') | list %}
  {% set outdone = idem._rows_of_keys(spec.engine, shape.key, side.rows, outdone) if is_shared else outdone %}
  {{ return([idem._side_write(
    side, side.columns if is_shared else shape.key,
    removed=outdone if deletes or changes.counts.inserted else none,
    added=rows ~ "in ('delete', 'note')" if deletes else none,
  )]) }}
{% endmacro %}
