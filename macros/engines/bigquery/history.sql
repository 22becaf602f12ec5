{#
  The rows of a parent that changed between two stamps: its changed partitions as they were, and as they are. The past
  is a clone, which is free, lists its partitions, and can share a statement with the present.
  `now` gains `at`, a time by BigQuery's clock at which the table stood so, even if the answer is unknown.
#}
{% macro _bigquery_rows_since(spec, relation, earlier, now, columns) %}
  {% set at = idem._query(spec, ['select unix_micros(current_timestamp())'])[0][0] %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% if not table or idem._bigquery_standing(table) != now.id %}
    {{ return(none) }}
  {% endif %}
  {% do now.update(at=at) %}
  {% set is_comparable = earlier and earlier.at and earlier.id.created == now.id.created
    and idem._bigquery_may_stage_values_of(spec, relation, table, columns) %}
  {% set past = idem._bigquery_clone_of_past(spec, relation, earlier.at, columns) if is_comparable else none %}
  {% set changed = idem._bigquery_changed_partitions(spec, relation, past, earlier.id, now.id) if past else none %}
  {% if changed == {} %}
    {{ return({'rows': none}) }}
  {% endif %}
  {% set filter = idem._bigquery_filter_worth_reading(table, changed) if changed else none %}
  {% set queries = [] %}
  {% for change, source in [(-1, past), (1, relation ~ ' ' ~ idem._bigquery_as_of_micros(at))] if filter %}
    {% do queries.append(
      'select 0 as _idem_load, ' ~ change ~ ' as _idem_change' ~ (', ' if columns else '') ~ idem._names(columns)
      ~ ' from ' ~ source ~ ' where ' ~ filter
    ) %}
  {% endfor %}
  {{ return({'rows': queries | join('\n  union all ')} if queries else none) }}
{% endmacro %}


{% macro _bigquery_as_of_micros(micros) %}
  {{ return('for system_time as of timestamp_micros(' ~ micros ~ ')') }}
{% endmacro %}


{# Staging is protected like the follower's table, which may be more open than its parent. #}
{% macro _bigquery_may_stage_values_of(spec, relation, table, columns) %}
  {% set own = idem._bigquery_protection(spec) %}
  {% if idem._bigquery_key(table) and not own.options.kms_key_name %}
    {{ return(false) }}
  {% endif %}
  {% set tagged = idem._find_columns(idem._bigquery_describe(spec, relation).tagged, idem._lower_names(columns)) %}
  {{ return(own.is_guarded or not (tagged or idem._bigquery_has_row_policies(spec, relation, table))) }}
{% endmacro %}


{# None if that time has expired, if the account may not clone the table, or if `columns` were not as they are. #}
{% macro _bigquery_clone_of_past(spec, relation, micros, columns) %}
  {% set clone, create = idem._bigquery_clone(spec, relation ~ ' ' ~ idem._bigquery_as_of_micros(micros)) %}
  {% if not idem._bigquery_first_answer(spec, [create ~ '; select 1', 'select 0']) %}
    {{ return(none) }}
  {% endif %}
  {% set were = idem._find_columns(idem._bigquery_describe(spec, clone).columns, idem._lower_names(columns)) %}
  {{ return(clone if idem._signature(were) == idem._signature(columns) else none) }}
{% endmacro %}


{#
  The rows, then and now together, of each partition that changed, by its id. A partition's time can miss a deletion,
  which its number of rows does not. None if the lists cannot be read, or do not add up to the stamps.
#}
{% macro _bigquery_changed_partitions(spec, relation, past, earlier, now) %}
  {% set listing -%}
    select to_json_string(struct(
      coalesce(sum(old_rows), 0) as old_rows, coalesce(sum(new_rows), 0) as new_rows,
      string_agg(if(old_rows != new_rows or modified > {{ earlier.modified }}, format('%s=%d', id, old_rows + new_rows),
        null), ',') as changed
    ))
    from (
      select coalesce(partition_id, '') as id, sum(if(is_new, 0, total_rows)) as old_rows,
        sum(if(is_new, total_rows, 0)) as new_rows, max(if(is_new, unix_millis(last_modified_time), 0)) as modified
      from (
        {%- for each in [past, relation] %}
        {{ 'union all' if loop.last }}
        select partition_id, total_rows, last_modified_time, {{ loop.last | lower }} as is_new
        from {{ each.without_identifier() }}.INFORMATION_SCHEMA.PARTITIONS
        where table_name = {{ idem._bigquery_string(each.identifier) }}
        {%- endfor %}
      )
      group by id
    )
  {%- endset %}
  {% set found, changed = fromjson(idem._bigquery_first_answer(spec, [listing, "select '{}'"])), {} %}
  {% for pair in (found.changed or '').split(',') if pair %}
    {% do changed.update({pair.split('=')[0]: pair.split('=')[1] | int}) %}
  {% endfor %}
  {{ return(changed if [found.old_rows, found.new_rows] == [earlier.rows, now.rows] else none) }}
{% endmacro %}


{# A filter for those partitions. None if comparing them would bill over a gigabyte and half of reading the table. #}
{% macro _bigquery_filter_worth_reading(table, changed) %}
  {% set share = changed.values() | sum / [table.num_rows, 1] | max %}
  {% set partition = idem._bigquery_partition_by(table) %}
  {% if share > 0.5 and share * table.num_bytes > 10 ** 9 %}
    {{ return(none) }}
  {% elif not partition %}
    {{ return('true') }}
  {% endif %}
  {% set numbers = [] %}
  {% for id in changed %}
    {% do numbers.append(idem._bigquery_number_of_partition(partition, id)) %}
  {% endfor %}
  {{ return(none if none in numbers else idem._bigquery_partition_ranges(partition, numbers)) }}
{% endmacro %}
