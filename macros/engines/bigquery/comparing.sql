{# Chooses the stored rows that a batch is compared with, so that as few columns and partitions as can be are billed. #}

{% macro _bigquery_batch_probes(spec, stored, window, shape, result, rows) %}
  {% if not shape.partition or result.get('unsettled') %}
    {{ return([]) }}
  {% endif %}
  {% set listed = idem._bigquery_listed_partitions(spec, shape.partition.quoted) %}
  {{ return(['select ' ~ listed ~ ' as partitions from (' ~ rows ~ ') as _idem_batch']) }}
{% endmacro %}


{% macro _bigquery_compared_rows(spec, stored, window, shape, batch) %}
  {% set table, result = stored.table, batch.result %}
  {% if window.is_empty %}
    {% set rows = idem._no_rows(shape.columns) %}
    {{ return({'batch': batch.sql, 'stored': rows, 'in_window': rows}) }}
  {% elif result.get('unsettled') %}
    {{ return(idem._bigquery_unsettled_rows(spec, table, window, shape, batch, result)) }}
  {% endif %}
  {% set needs_window = spec.pattern.mirrors or not shape.key %}
  {% set in_window = idem._stored_window(spec, window, shape) if needs_window else none %}
  {% set witness = idem._bigquery_witness(spec, shape) if not needs_window else none %}
  {% if not table.partition or (needs_window and not in_window) %}
    {% set narrow = idem._bigquery_unpartitioned_rows(spec, table, shape, batch, witness) if witness else none %}
    {{ return(narrow or idem._rows_in_window_or_by_key(spec, stored, window, shape, batch)) }}
  {% endif %}
  {% set own = idem._bigquery_partitions([batch.facts.partitions]) %}
  {% if witness and not idem._bigquery_keys_stay_put(spec, shape) and idem._bigquery_are_most_partitions(spec, own) %}
    {% set rows = idem._bigquery_narrow_rows(spec, table, shape, batch, witness, none) %}
    {{ return({'batch': batch.sql, 'stored': rows, 'in_window': rows}) }}
  {% endif %}
  {% set holding = idem._bigquery_holding(spec, table, shape, batch, own) if shape.key and batch.size else [] %}
  {% set filters = [
    idem._bigquery_window_filter(spec, table, window, shape) if needs_window,
    idem._bigquery_partition_filter(spec, holding) if holding or not needs_window,
  ] | select | join(' or ') %}
  {% set rows = idem._bigquery_narrow_rows(spec, table, shape, batch, witness, filters) if witness and holding
    else idem._stored_rows(shape.columns, [idem._scan(spec, table, '(' ~ filters ~ ')')]) %}
  {{ return({'batch': batch.sql, 'stored': rows, 'in_window': rows}) }}
{% endmacro %}


{# The window's rows were staged with the result. A key that is new to the window may still be stored elsewhere. #}
{% macro _bigquery_unsettled_rows(spec, table, window, shape, batch, result) %}
  {% set unsettled = idem._bigquery_unsettled_batch(spec, window, shape, batch, result) %}
  {% set rows = [result.held_unsettled] %}
  {% set stays_put = window.kind == 'days' and (
    shape.mark in shape.key or (shape.mark == shape.partition and spec.settings.partition_is_fixed)
  ) %}
  {% if shape.key and window.kind != 'everything' and not stays_put %}
    {% set entering -%}
      select * from ({{ unsettled }}) as _idem_batch
      where {{ idem._identity(spec.engine, shape.key)[0] }} not in (
        select {{ idem._identity(spec.engine, shape.key)[0] }} from ({{ result.held_unsettled }}) as _idem_held
      )
    {%- endset %}
    {% set is_held = idem._bigquery_has_match(spec.engine, shape.key, entering, batch.null_keys == 0) %}
    {% if idem._count(spec, entering) and idem._count(spec, idem._bigquery_holders(spec, table, is_held)) %}
      {% set found = idem._bigquery_partitions_where(spec, table, is_held) if table.partition else none %}
      {% set filter = idem._bigquery_partition_filter(spec, found) ~ ' and ' ~ is_held if found else is_held %}
      {% do rows.append(idem._stored_rows(shape.columns, [idem._scan(spec, table, filter)])) %}
    {% endif %}
  {% endif %}
  {{ return({'batch': unsettled, 'stored': rows | join('\n  union all '), 'in_window': result.held}) }}
{% endmacro %}


{# The batch without its settled rows. Without a key, a batch is just the result's rows that lie in the window. #}
{% macro _bigquery_unsettled_batch(spec, window, shape, batch, result) %}
  {% set returned = 'select *, true as _idem_is_returned from ' ~ result.unsettled %}
  {% if shape.key %}
    {{ return(idem._rows_of_keys(spec.engine, shape.key, batch.sql, returned)) }}
  {% endif %}
  {{ return(returned ~ (' where ' ~ idem._in_window(spec.engine, window, shape.mark) if batch.outside else '')) }}
{% endmacro %}


{% macro _bigquery_keys_stay_put(spec, shape) %}
  {{ return(spec.settings.partition_is_fixed or shape.partition in shape.key) }}
{% endmacro %}


{% macro _bigquery_window_prunes(table, window, mark) %}
  {% for conditions in window['keys'] %}
    {% if table.partition | lower not in conditions | map(attribute='quoted') | map('lower') %}
      {{ return(false) }}
    {% endif %}
  {% endfor %}
  {{ return(window.kind == 'keys' or idem._is_partitioned_by(table, mark)) }}
{% endmacro %}


{# A filter that prunes and passes the window's rows: the window itself, or the partitions that a probe finds. #}
{% macro _bigquery_window_filter(spec, table, window, shape) %}
  {% set in_window = idem._stored_window(spec, window, shape) %}
  {% if idem._bigquery_window_prunes(table, window, shape.mark) %}
    {{ return(in_window) }}
  {% endif %}
  {{ return(idem._bigquery_partition_filter(spec, idem._bigquery_partitions_where(spec, table, in_window))) }}
{% endmacro %}


{% macro _bigquery_holders(spec, table, condition) %}
  {{ return('select 1 as one from ' ~ idem._scan(spec, table, condition, 'probe')) }}
{% endmacro %}


{% macro _bigquery_partitions_where(spec, table, condition) %}
  {% set listed = idem._bigquery_listed_partitions(spec, table.partition) %}
  {% set found = idem._query(spec, ['select ' ~ listed ~ ' from ' ~ idem._scan(spec, table, condition, 'probe')]) %}
  {{ return(idem._bigquery_partitions([found[0][0]])) }}
{% endmacro %}


{#
  The partitions that hold the batch's keys. Usually they are among the batch's `own`, which a count over the key alone
  can prove at half the price of asking where each is. It cannot where keys move with the watermark, or where every
  read must name the partition column.
#}
{% macro _bigquery_holding(spec, table, shape, batch, own) %}
  {% set is_held = idem._bigquery_has_match(spec.engine, shape.key, batch.sql, batch.null_keys == 0) %}
  {% if idem._bigquery_keys_stay_put(spec, shape) %}
    {{ return(own) }}
  {% elif not table.requires_filter and not (spec.pattern.applies_all and shape.mark == shape.partition) %}
    {% set facts = idem._facts(spec, [
      'select count(*) as anywhere from ' ~ idem._scan(spec, table, is_held, 'probe'),
      'select count(*) as here, ' ~ idem._bigquery_listed_partitions(spec, table.partition) ~ ' as partitions from '
      ~ idem._scan(spec, table, idem._bigquery_partition_filter(spec, own) ~ ' and ' ~ is_held),
    ]) %}
    {% if facts.anywhere == facts.here %}
      {{ return(idem._bigquery_partitions([facts.partitions])) }}
    {% endif %}
  {% endif %}
  {{ return(idem._bigquery_partitions_where(spec, table, is_held)) }}
{% endmacro %}
