{# Tells that a stored row differs from the batch's by one column, so that the others are not billed. #}

{# Whether the load is known to need stored values only to tell that a row differs. Any other pattern may keep some. #}
{% macro _bigquery_writes_only_the_result(spec, shape) %}
  {% set settings = spec.settings %}
  {% set from_table = shape.frozen or shape.columns | rejectattr('origin', 'eq', 'model') | list
    or settings.get('keep_if_null') or settings.get('truncate_when') or settings.get('replace_groups') %}
  {{ return(spec.pattern.only_compares and not from_table) }}
{% endmacro %}


{# A column that changes whenever its row does, as a watermark or a version is meant to; or none. #}
{% macro _bigquery_witness(spec, shape) %}
  {% set candidates = ([shape.mark] + shape.versions) | select('in', shape.compared) | reject('in', shape.key) | list %}
  {{ return(candidates[0] if candidates and idem._bigquery_writes_only_the_result(spec, shape) else none) }}
{% endmacro %}


{#
  A stored row whose witness differs from the batch's is known to differ, so its other columns need not be read, and are
  NULL here. Only partitions with a row that ties are read whole. `filter` prunes, or is none.
#}
{% macro _bigquery_narrow_rows(spec, table, shape, batch, witness, filter) %}
  {% set engine = spec.engine %}
  {% set is_held = idem._bigquery_has_match(engine, shape.key, batch.sql, batch.null_keys == 0) %}
  {% set held = idem._bigquery_narrow_copy(spec, table, shape, is_held, filter) %}
  {% set ties = idem._bigquery_partitions([idem._facts(spec, [
    'select ' ~ idem._bigquery_listed_partitions(spec, '_idem_held.' ~ table.partition) ~ ' as ties from '
    ~ held.relation ~ ' as _idem_held join (' ~ batch.sql ~ ') as _idem_batch on '
    ~ idem._matching_identities(engine, shape.key + [witness], '_idem_held', '_idem_batch')
  ], first=[held.create]).ties]) %}
  {% set in_ties = idem._bigquery_partition_filter(spec, ties) %}
  {% set rows -%}
    {{ held.rows }}
    {%- if ties %} where not coalesce({{ in_ties }}, false)
    union all {{ idem._stored_rows(shape.columns, [idem._scan(spec, table, in_ties ~ ' and ' ~ is_held)]) }}
    {%- endif %}
  {%- endset %}
  {{ return(rows) }}
{% endmacro %}


{#
  A write to an unpartitioned table bills all of it, and reading the rows that tie would bill it all again. So where a
  large table must be written anyway, those are written too, unseen, and count as updated. A rerun has only ties, and
  is compared in full. Returns what `compared_rows` does, or none to compare in full.
#}
{% macro _bigquery_unpartitioned_rows(spec, table, shape, batch, witness) %}
  {% if (table.row_count or 0) < 50000 or not batch.takes_all_differ %}
    {{ return(none) }}
  {% endif %}
  {% set is_held = idem._bigquery_has_match(spec.engine, shape.key, batch.sql, batch.null_keys == 0) %}
  {% set held = idem._bigquery_narrow_copy(spec, table, shape, is_held, none) %}
  {% set differs = idem._differs([witness], '_idem_batch', '_idem_stored') %}
  {% set is_older = idem._precedes(
    idem._exact_values(shape.versions, '_idem_batch'), idem._exact_values(shape.versions, '_idem_stored')
  ) %}
  {% set facts = idem._facts(spec, [
    'select countif(not ' ~ differs ~ ') as ties, countif(' ~ differs ~ ' and not ' ~ is_older ~ ') as updates from '
    ~ held.relation ~ ' as _idem_stored join (' ~ batch.sql ~ ') as _idem_batch on '
    ~ idem._matching_identities(spec.engine, shape.key, '_idem_stored', '_idem_batch')
  ], first=[held.create]) %}
  {% set rows = {'batch': batch.sql, 'stored': held.rows, 'in_window': held.rows, 'all_differ': true} %}
  {{ return(rows if not facts.ties or (facts.updates and spec.pattern.applies_all and not shape.ignored) else none) }}
{% endmacro %}


{# A scratch table of the batch's stored rows. Its `rows` have every column, and NULL in those that were not read. #}
{% macro _bigquery_narrow_copy(spec, table, shape, is_held, filter) %}
  {% set narrow = (shape.key + shape.versions + shape.watched) | unique(attribute='name') | list %}
  {% set condition = '(' ~ filter ~ ') and ' ~ is_held if filter else is_held %}
  {% set held = idem._bigquery_scratch_table(
    spec, 'held', idem._stored_rows(narrow, [idem._scan(spec, table, condition, none if filter else 'probe')])
  ) %}
  {% set rows -%}
    select {% for column in shape.columns %}{{ idem._null_as(column) ~ ' as ' if column not in narrow }}
      {{- column.quoted }}{{ ', ' if not loop.last }}{% endfor %}
    from {{ held.relation }}
  {%- endset %}
  {{ return(dict(held, rows=rows)) }}
{% endmacro %}
