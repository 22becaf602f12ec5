{#
  Work is a load worked out and checked, before it is logged:
    plan          commit/steps.sql, still without its entry
    counts        inserted, updated, deleted and ignored; `rows_affected` for dbt
    touched       rows/touched.sql; `has_changed` says whether any row does
    moves         what window/progress.sql needs, or none without a window column
    objection     the guard's, in a dry run; or none
    table_rows    how many rows the table will have, in all scopes, or none if they were not counted
    is_new_table  whether the table is made anew
    audit         what the model's tests said (audit/audit.sql), or none
  remade        the days that today's logic has loaded, while rows of older logic stay; otherwise none
#}

{# The table as it will be, with the roles of its columns and the pattern's way of telling rows apart. #}
{% macro _shape(spec, stored, result, policy) %}
  {% set added = idem._added_columns(spec, stored.table, result) if spec.added else [] %}
  {% set columns = idem._plan_columns(spec, stored.table, result, policy, added) %}
  {% set shape = idem._with_roles(spec, columns, none if stored.starts_over else idem._followers_needs(spec)) %}
  {% set shape = dict(shape, scoped_by=idem._find_columns(shape.columns, idem._scope_names(spec, stored))) %}
  {{ return(dict(shape, **spec.pattern.identify(spec, stored, shape))) }}
{% endmacro %}


{# `forgets` is the batch of a rebuild, which starts the side tables afresh, or none. #}
{% macro _open_sides(spec, stored, shape, forgets=none) %}
  {% set sides = {} %}
  {% for suffix, columns_of in spec.pattern.side_tables.items() %}
    {% set columns = columns_of(spec, shape) %}
    {% set starts_empty = forgets and not (spec.scope_id and stored.table) %}
    {% do idem._check_side_table_is_there(spec, stored, suffix) if columns and not forgets %}
    {% set side = idem._open_side_table(spec, suffix, columns, starts_empty) if columns else none %}
    {% do sides.update({suffix: idem._in_scope(spec, shape, side, forgets) if side.rows else side}) if side %}
  {% endfor %}
  {{ return(sides) }}
{% endmacro %}


{% macro _side_writes(spec, shape, sides, changes) %}
  {{ return(spec.pattern.side_changes(spec, shape, sides, changes) | select | list if sides else []) }}
{% endmacro %}


{# The checks of a batch that every load makes. `table` is the stored one, or none if its rows do not count. #}
{% macro _check_batch(spec, table, window, shape, batch, sides) %}
  {% do spec.pattern.check_batch(spec, table, shape, batch, sides) if spec.pattern.check_batch %}
  {% do idem._check_version_order(spec, table, window, shape, batch, sides) if shape.versions and batch.size %}
{% endmacro %}
