{% macro _bigquery_change_probes(spec, stored, shape, changes) %}
  {% if not shape.partition %}
    {{ return([]) }}
  {% endif %}
  {% set listed = idem._bigquery_listed_partitions %}
  {{ return([
    'select ' ~ listed(spec, shape.partition.quoted, idem._outcomes('written')) ~ ' as written_partitions, '
    ~ listed(spec, idem._old(shape, shape.partition), idem._outcomes('removed')) ~ ' as removed_partitions from '
    ~ changes
  ]) }}
{% endmacro %}


{% macro _bigquery_apply_changes(spec, stored, plan) %}
  {% set shape, changes = plan.shape, plan.changes %}
  {% set removed = idem._bigquery_partitions([changes.facts.get('removed_partitions')]) %}
  {% set touched = (removed + idem._bigquery_partitions([changes.facts.get('written_partitions')])) | unique | list %}
  {% do idem._bigquery_check_partition_count(spec, touched) %}
  {% set steps = idem._bigquery_alter_table(spec, stored, plan) %}
  {% if not changes.has_changed %}
    {{ return(steps) }}
  {% elif removed and plan.result.get('has_whole_rows') and not plan.window.spares %}
    {{ return(dict(steps, rows=idem._bigquery_replace_partitions(spec, stored.table, plan, touched))) }}
  {% endif %}
  {% set trusted = shape.row_key if idem._bigquery_writes_only_the_result(spec, shape) else shape.columns %}
  {% set rows = idem._bigquery_insist_on_unmasked(spec, stored.table, trusted) %}
  {% if changes.counts.updated or changes.counts.deleted %}
    {% do rows.append(idem._bigquery_delete_changed(spec, stored.table, plan, removed)) %}
  {% endif %}
  {% do rows.append(
    idem._insert_rows(spec.target, shape.columns, idem._written_changes(shape.columns, changes.relation))
  ) %}
  {{ return(dict(steps, rows=rows)) }}
{% endmacro %}


{% macro _bigquery_delete_changed(spec, table, plan, partitions) %}
  {% set never_null = plan.changes.facts.get('null_keys') == 0 %}
  {% set goes = idem._bigquery_has_match(
    spec.engine, plan.shape.row_key, idem._removed_changes(plan.changes.relation), never_null
  ) %}
  {% if not table.partition or (plan.shape.key and idem._bigquery_are_most_partitions(spec, partitions)) %}
    {{ return('delete from ' ~ idem._scan(spec, table, goes, 'probe')) }}
  {% endif %}
  {% set filter = idem._bigquery_partition_filter(spec, partitions) ~ ' and ' ~ goes %}
  {{ return('delete from ' ~ idem._scan(spec, table, filter)) }}
{% endmacro %}


{# Deleting whole partitions is free. With no key and every column compared, the result holds all that they need. #}
{% macro _bigquery_replace_partitions(spec, table, plan, numbers) %}
  {% set partitions, columns = idem._bigquery_partition_filter(spec, numbers), plan.shape.columns %}
  {% set goes = [partitions, idem._stored_window(spec, plan.window, plan.shape)] | select | join(' and ') %}
  {% set whole = idem._bigquery_whole_rows(plan.result, numbers) %}
  {% set comes = goes if plan.batch.outside else partitions %}
  {% set rows = 'select ' ~ idem._names(columns) ~ ' from (' ~ whole ~ ') as _idem_result where ' ~ comes %}
  {{ return(['delete from ' ~ idem._scan(spec, table, goes), idem._insert_rows(spec.target, columns, rows)]) }}
{% endmacro %}


{#
  An account that reads a column masked would store the masks, or miss the keys. BigQuery refuses such an account any
  DELETE that names the column, so these statements name those of `columns` that could be masked, and delete nothing.
#}
{% macro _bigquery_insist_on_unmasked(spec, table, columns) %}
  {% set tagged = idem._find_columns(table.tagged, columns | map(attribute='name')) %}
  {% set never = 'to_json_string(struct(' ~ idem._names(tagged) ~ ')) is null and false' %}
  {{ return(['delete from ' ~ idem._scan(spec, table, never, 'probe')] if tagged else []) }}
{% endmacro %}
