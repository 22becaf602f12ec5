{#
  Changed keys lie all over a table, so comparing their stored rows reads every column of it, while deleting them reads
  only the keys. Where that is most of the work, and no follower needs to know which rows differ, they are swapped
  unseen.
#}
{% macro _swaps_keys(spec, stored, window) %}
  {% set least_rows = spec.engine.swaps_keys_from %}
  {{ return(
    window.kind == 'keys' and least_rows and (stored.state.get('table_rows') or 0) >= least_rows
    and idem._inserts_every_row(spec.pattern) and not idem._followers(spec)
    and not (spec.settings.unique_key or spec.settings.ignore_columns or spec.scope_id or spec.is_dry)
    and not idem._has_contract(spec.node)
  ) }}
{% endmacro %}


{% macro _work_out_key_swap(spec, stored, mark, reading, result) %}
  {% set result = spec.engine.hold(spec, result, true) %}
  {% set shape = idem._shape(spec, stored, result, spec.settings.on_schema_change) %}
  {% set of_keys = idem._in_window(spec.engine, reading.window, none) %}
  {% set inserted = result.row_count %}
  {% set deleted = idem._count(spec, 'select 1 as one from ' ~ idem._scan(spec, stored.table, of_keys)) %}
  {% set counts = {'inserted': inserted, 'updated': 0, 'deleted': deleted, 'ignored': 0} %}
  {% do idem._enforce_guard(spec, idem._objection_to_part(spec, stored, reading.window, counts)) %}
  {% set batch = idem._batch(idem._typed_result(spec, shape, result), size=inserted) %}
  {% set rows = 'select ' ~ idem._names(shape.columns) ~ ' from (' ~ batch.sql ~ ') as _idem_batch' %}
  {{ return({
    'plan': idem._write_plan('swap', shape, reading.window, result, batch=batch, rows=rows, only=of_keys),
    'counts': counts,
    'rows_affected': inserted + deleted, 'table_rows': stored.state.table_rows + inserted - deleted,
    'touched': idem._touched(none), 'has_changed': inserted + deleted > 0,
    'moves': none, 'objection': none, 'is_new_table': false, 'remade': none,
  }) }}
{% endmacro %}
