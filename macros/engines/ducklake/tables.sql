{# DuckLake sorts by the table's own setting, so rows are written as they come. #}

{% macro _ducklake_create_table(spec, stored, plan) %}
  {# A history's text versions come out with the collation that ordered them, which DuckLake would refuse to store. #}
  {% set has_text_span = plan.shape.span and plan.shape.span.start.family == 'text' %}
  {% set is_declared = has_text_span or idem._has_contract(spec.node) or spec.settings.layout != [none, []] %}
  {{ return(idem._duckdb_create(spec, stored, plan, plan.rows, idem._ducklake_definition(spec, plan) if is_declared)) }}
{% endmacro %}


{% macro _ducklake_swap_rows(spec, stored, plan) %}
  {{ return(idem._steps(idem._ducklake_alter(spec, stored, plan), idem._duckdb_swap(spec, plan, plan.rows))) }}
{% endmacro %}


{% macro _ducklake_apply_changes(spec, stored, plan) %}
  {% set written = idem._written_changes(plan.shape.columns, plan.changes.relation) %}
  {{ return(
    idem._steps(idem._ducklake_alter(spec, stored, plan), idem._duckdb_delete_and_insert(spec, plan, written))
  ) }}
{% endmacro %}


{% macro _ducklake_definition(spec, plan) %}
  {{ return([idem._duckdb_create_empty(spec, plan, ['not_null'])] + idem._ducklake_set_layout(spec, plan.shape)) }}
{% endmacro %}


{# DuckLake has no transform for ranges of integers, so such a column leads the sort order instead. #}
{% macro _ducklake_set_layout(spec, shape, resets=false) %}
  {% set partition, column = spec.settings.partition_by, shape.partition %}
  {% set parts, order = [], idem._find_columns(shape.columns, spec.settings.cluster_by) %}
  {% if column and partition.data_type == 'int64' and partition.interval > 1 %}
    {% set order = [column] + order | reject('eq', column) | list %}
  {% elif column and (partition.data_type == 'int64' or (column.family == 'date' and partition.granularity == 'day')) %}
    {% do parts.append(column.quoted) %}
  {% elif column %}
    {% set grains = ['year', 'month', 'day', 'hour'] %}
    {% for grain in grains[:grains.index(partition.granularity) + 1] %}
      {% do parts.append(grain ~ '(' ~ column.quoted ~ ')') %}
    {% endfor %}
  {% endif %}
  {% set statements = [] %}
  {% for setting, value in {'partitioned by': parts | join(', '), 'sorted by': idem._names(order)}.items() %}
    {% set action = ' set ' ~ setting ~ ' (' ~ value ~ ')' if value else ' reset ' ~ setting %}
    {% do statements.append('alter table ' ~ spec.target ~ action) if value or resets %}
  {% endfor %}
  {{ return(statements) }}
{% endmacro %}


{#
  Parquet files are never rewritten by an ALTER, so DuckLake allows only promotions that a reader can apply, and it
  drops no column that its layout uses. For any other change the table is made again and refilled. Its earlier
  versions stay readable under the same name.
#}
{% macro _ducklake_alter(spec, stored, plan) %}
  {% set shape, layout, earlier = plan.shape, spec.settings.layout, stored.state.get('layout') %}
  {% set promotable, unpromotable = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'FLOAT', 'DOUBLE'], [] %}
  {% for column in shape.widened %}
    {% if column.type not in promotable or column.was.type not in promotable or column.family != column.was.family %}
      {% do unpromotable.append(column) %}
    {% endif %}
  {% endfor %}
  {% set laid_out_by = ([layout[0].field] if layout[0] else []) + layout[1] %}
  {% set is_relaid = earlier != layout and (earlier or laid_out_by) or idem._find_columns(shape.added, laid_out_by) %}
  {% if unpromotable or shape.replaced or (is_relaid and shape.dropped)
    or idem._find_columns(shape.dropped, laid_out_by) %}
    {{ return(idem._duckdb_refill(spec, stored, plan, idem._ducklake_definition(spec, plan))) }}
  {% endif %}
  {% set relaid = idem._ducklake_set_layout(spec, shape, resets=true) if is_relaid else [] %}
  {{ return(idem._duckdb_column_changes(spec, shape) + relaid) }}
{% endmacro %}
