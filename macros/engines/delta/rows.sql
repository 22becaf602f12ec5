{#
  A plan as steps, of which `rows` is one statement or none. A restore is a swap like any other, because Delta's own
  RESTORE would drop the constraints and properties that the table has gained since.
#}
{% macro _delta_row_steps(spec, stored, plan) %}
  {% set table, shape = stored.table, plan.shape %}
  {% if plan.kind == 'create' %}
    {{ return(idem._delta_new_table(spec, stored, plan)) }}
  {% endif %}
  {% set has_changed = plan.kind == 'swap' or plan.changes.has_changed %}
  {% set written = plan.rows if plan.kind == 'swap'
    else idem._written_changes(shape.columns, plan.changes.relation) if has_changed else none %}
  {% set layout = idem._delta_kept_layout(table, shape.columns) %}
  {% do idem._delta_check_partitions(spec, layout.partitioned_by, written) if written %}
  {% set after = idem._delta_recluster(spec, table, shape.columns) %}
  {% if idem._delta_needs_rewrite(table, shape) %}
    {{ return(idem._steps([], [idem._delta_rewrite(spec, table, plan, layout, written)], after)) }}
  {% endif %}
  {% set swap = idem._delta_delete_where if plan.only_deletes else idem._delta_overwrite %}
  {% set statement = swap(spec, plan, layout) if plan.kind == 'swap'
    else idem._delta_merge(spec, plan, written) if has_changed else none %}
  {{ return(idem._steps(idem._delta_alterations(spec, table, shape), [statement] if statement else [], after)) }}
{% endmacro %}


{% macro _delta_alterations(spec, table, shape) %}
  {% set alter, statements = 'alter table ' ~ spec.target, [] %}
  {% for name in idem._delta_stale_constraints(spec, table) %}
    {% do statements.append(alter ~ ' drop constraint if exists ' ~ name) %}
  {% endfor %}
  {% set added = zip(shape.added | map(attribute='quoted'), shape.added | map(attribute='type')) | map('join', ' ') %}
  {{ return(statements + ([alter ~ ' add columns (' ~ added | join(', ') ~ ')'] if shape.added else [])) }}
{% endmacro %}


{# With deletion vectors a load writes the rows that changed, instead of every file that holds one. #}
{% macro _delta_new_table(spec, stored, plan) %}
  {% set columns, rows = plan.shape.columns, plan.rows %}
  {% set layout = idem._delta_wanted_layout(spec, stored.table, columns) %}
  {% do idem._delta_check_partitions(spec, layout.partitioned_by, rows) %}
  {% set defaults = {'delta.enableDeletionVectors': true} if spec.pattern.writes == 'changes' else {} %}
  {% set wanted = idem._delta_statistics(columns, layout.clustered_by) %}
  {% do wanted.update(idem._delta_contract_properties(spec, columns)) if adapter.type() != 'databricks' %}
  {% do wanted.update(spec.node.config.get('tblproperties') or {}) %}
  {% if not idem._delta_starts_afresh(spec, stored) %}
    {{ return(idem._steps([], [idem._delta_replace(spec, stored.table, columns, rows, layout, wanted, defaults)])) }}
  {% endif %}
  {% set location = idem._delta_location_clause(spec) %}
  {{ return(idem._steps(
    ['drop view if exists ' ~ spec.target] if stored.relation and not stored.table else [],
    [idem._delta_create(spec, spec.target, columns, rows, dict(defaults, **wanted), layout, location)],
  )) }}
{% endmacro %}


{# A plain overwrite would spare the partitions that get no rows, on a cluster that is set to overwrite dynamically. #}
{% macro _delta_overwrite(spec, plan, layout) -%}
  {%- set every_row = idem._every_row(layout.partitioned_by[0].quoted) if layout.partitioned_by else 'true' -%}
  insert into {{ spec.target }} replace where {{ plan.only or every_row }}
  {{ idem._delta_in_order(idem._delta_guarded(spec, plan.shape.columns, plan.rows), layout) }}
{%- endmacro %}


{# REPLACE WHERE takes only comparisons of bare columns, and a DELETE could neither check the claim nor be signed. #}
{% macro _delta_delete_where(spec, plan, layout) %}
  {{ return(idem._delta_delete_and_insert(spec, spec.target, plan.shape.columns, [], 'select 1', none, [plan.only])) }}
{% endmacro %}


{% macro _delta_merge(spec, plan, written) %}
  {% set shape, columns, changes = plan.shape, plan.shape.columns, plan.changes %}
  {% if not (changes.counts.updated or changes.counts.deleted) %}
    {{ return(idem._delta_delete_and_insert(spec, spec.target, columns, [], none, written)) }}
  {% endif %}
  {% set filters = idem._delta_removable(spec, plan) + idem._delta_removal_filters(spec.engine, shape, changes) %}
  {% if shape.is_unique %}
    {{ return(idem._delta_upsert(spec, columns, shape.row_key, changes.relation, filters)) }}
  {% endif %}
  {% set removed = idem._removed_changes(changes.relation) %}
  {{ return(idem._delta_delete_and_insert(spec, spec.target, columns, shape.row_key, removed, written, filters)) }}
{% endmacro %}


{# Conditions that a stored row must meet to be removed. A keyless row may have its like outside the window. #}
{% macro _delta_removable(spec, plan) %}
  {% set shape, scoped = plan.shape, [] %}
  {% for column in shape.columns if spec.settings.scope %}
    {% do scoped.append(dict(column, quoted=column.stored)) %}
  {% endfor %}
  {% set mark = dict(shape.mark, quoted=shape.mark.stored) if shape.mark else none %}
  {% set alias = '_idem_target' if plan.window.kind == 'keys' else none %}
  {{ return([
    '(' ~ idem._is_covered(spec.engine, plan.window, mark, alias) ~ ')' if not shape.key,
    idem._scope_filter(spec, scoped) if scoped,
  ] | select | list) }}
{% endmacro %}


{#
  ALTER widens few types, and drops a column or takes some types and names only once the table has given up older
  readers. Each step would also be a commit of its own.
#}
{% macro _delta_needs_rewrite(table, shape) %}
  {% set gains = idem._delta_features(shape.added) | reject('in', idem._delta_features(table.columns)) | list %}
  {{ return(shape.widened or shape.replaced or shape.dropped or gains) }}
{% endmacro %}


{# The table in its new columns, with the changes applied. #}
{% macro _delta_rewrite(spec, table, plan, layout, written) %}
  {% set columns, stays = plan.shape.columns, '(' ~ idem._delta_goes(spec, plan) ~ ') is not true' %}
  {% set staying = idem._stored_rows(columns, [idem._scan(spec, table, stays, in_scope=false)]) %}
  {% set rows = staying ~ (' union all (' ~ written ~ ')' if written else '') %}
  {{ return(idem._delta_replace(spec, table, columns, rows, layout)) }}
{% endmacro %}


{# The condition that the plan removes a stored row. #}
{% macro _delta_goes(spec, plan) %}
  {% if plan.kind == 'swap' %}
    {{ return(plan.only or 'true') }}
  {% elif not plan.changes.has_changed %}
    {{ return('false') }}
  {% endif %}
  {% set removed = idem._removed_changes(plan.changes.relation) %}
  {% set matches = spec.engine.has_match(spec.engine, plan.shape.row_key, removed) %}
  {{ return((idem._delta_removable(spec, plan) + [matches]) | join(' and ')) }}
{% endmacro %}
