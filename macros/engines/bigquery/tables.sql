{#
  A model that always makes a new table is staged as that table, with its layout and in its dataset, and then copied,
  which is free. The copy would inherit an expiry, so this staging table has none but the model's. It would inherit
  the policy that closes a guarded table's staging, too.
#}
{% macro _bigquery_may_stage_as_table(spec, stored, window) %}
  {% set is_plain = not (spec.is_dry or spec.is_trial or spec.scope_id or idem._has_contract(spec.node)) %}
  {{ return(spec.pattern.rebuilds and is_plain and not idem._bigquery_protection(spec).is_guarded) }}
{% endmacro %}


{% macro _bigquery_stage_as_table(spec, stored, window, query, columns) %}
  {% if not idem._bigquery_can_lay_out(spec, columns) %}
    {{ return(none) }}
  {% endif %}
  {% set relation = idem._bigquery_staging_name(spec, 'result', beside=spec.target) %}
  {% set options = idem._bigquery_table_options(spec) %}
  {% do options.pop('require_partition_filter', none) %}
  {% set create = 'create table ' ~ relation ~ idem._bigquery_layout(spec, columns) ~ idem._bigquery_options(options)
    ~ ' as\nselect * from (' ~ query ~ ') as _idem_query' %}
  {{ return(dict(idem._bigquery_staged(spec, {'relation': relation, 'create': create}), is_table=true)) }}
{% endmacro %}


{# Whether partition_by and cluster_by suit these columns. If they do not, a check after the staging says why. #}
{% macro _bigquery_can_lay_out(spec, columns) %}
  {% set partition, clusters = spec.settings.partition_by, idem._find_columns(columns, spec.settings.cluster_by) %}
  {% set column = idem._find_column(columns, partition.field) if partition else none %}
  {{ return(
    (not partition or (column and column.family in spec.engine.partition_families[partition.data_type]))
    and idem._bigquery_plain_columns(clusters) | length == spec.settings.cluster_by | length
  ) }}
{% endmacro %}


{% macro _bigquery_create_table(spec, stored, plan, reason='its partition_by or cluster_by has changed.') %}
  {% if stored.table and idem._bigquery_keeps_table(spec, stored) %}
    {% do idem._bigquery_check_nothing_is_dropped(spec, plan.shape, reason) %}
  {% endif %}
  {% do idem._bigquery_check_partition_count(spec, idem._bigquery_partitions([plan.batch.facts.get('partitions')])) %}
  {% do idem._bigquery_check_declared_scales(spec, plan.result) if idem._has_contract(spec.node) %}
  {% set carries_rows = stored.table and spec.pattern.survivors and not spec.vars.allow_deletes %}
  {% set before = idem._bigquery_insist_on_unmasked(spec, stored.table, stored.table.columns) if carries_rows else [] %}
  {% if not stored.relation or (stored.table and stored.table.has_layout) %}
    {{ return(idem._steps(before + [idem._bigquery_create(spec, spec.target, plan)])) }}
  {% endif %}
  {{ return(idem._steps(before + idem._bigquery_build_then_drop(spec, stored.relation, plan))) }}
{% endmacro %}


{# Neither a view nor another layout can be replaced in place, so the new table is built before the old one goes. #}
{% macro _bigquery_build_then_drop(spec, old, plan) %}
  {% set built = spec.target.incorporate(path={'identifier': idem._bigquery_staging_prefix(spec) ~ 'new_' ~ spec.id}) %}
  {% set kind = {'materialized_view': 'materialized view', 'external': 'external table'}.get(old.type | string) %}
  {% set drop_old = 'drop ' ~ (kind or old.type) ~ ' ' ~ spec.target %}
  {% set statements = [
    idem._bigquery_create(spec, built, plan), idem._bigquery_block(spec, [drop_old], ['drop table ' ~ built]),
  ] %}
  {% if not idem._constraints(spec.node) | selectattr('type', 'in', ['primary_key', 'foreign_key']) | list %}
    {{ return(statements + ['alter table ' ~ built ~ ' rename to ' ~ idem._bigquery_quote(spec.target.identifier)]) }}
  {% endif %}
  {# A table with keys cannot be renamed. #}
  {{ return(statements + [idem._bigquery_create(spec, spec.target, plan), 'drop table ' ~ built]) }}
{% endmacro %}


{% macro _bigquery_create(spec, relation, plan) -%}
  {%- set node, columns = spec.node, plan.shape.columns -%}
  {%- set options = idem._bigquery_options(idem._bigquery_table_options(spec)) -%}
  create or replace table {{ relation }}
  {%- if plan.is_result and plan.result.get('is_table') %} copy {{ plan.result.relation }}
  {{- idem._bigquery_options(idem._bigquery_protection(spec).options) }}
  {{- ';\nalter table ' ~ relation ~ ' set' ~ options if options }}
  {%- elif idem._has_contract(node) %} {{ idem._contract_ddl(node, columns) }}
  {{- idem._bigquery_layout(spec, columns) }}{{ options }} as
  select {{ idem._names(idem._declared_columns(node, columns) + idem._undeclared_columns(node, columns)) }}
  from ({{ plan.rows }}) as _idem_reloaded
  {%- else %}{{ idem._bigquery_layout(spec, columns) }}{{ options }} as
  {{ plan.rows }}
  {%- endif %}
{%- endmacro %}


{% macro _bigquery_layout(spec, columns) -%}
  {%- set partition, clusters = spec.settings.partition_by, idem._find_columns(columns, spec.settings.cluster_by) -%}
  {%- if partition %}{% set column = idem._find_column(columns, partition.field).quoted %}
  partition by {% if partition.data_type == 'int64' -%}
    range_bucket({{ column }}, generate_array({{ partition.start }}, {{ partition.end }}, {{ partition.interval }}))
  {%- elif partition.data_type == 'date' and partition.granularity == 'day' -%}
    {{ column }}
  {%- else -%}
    {{ partition.data_type }}_trunc({{ column }}, {{ partition.granularity }})
  {%- endif %}
  {%- endif %}
  {%- if clusters %}
  cluster by {{ idem._names(clusters) }}
  {%- endif %}
{%- endmacro %}


{# dbt's contract check takes NUMERIC for NUMERIC(10, 2), and the table would then round. #}
{% macro _bigquery_check_declared_scales(spec, result) %}
  {% for declared in spec.node.columns.values() %}
    {% set sized = modules.re.fullmatch(
      '(?i)\\s*(?:big)?(?:numeric|decimal)\\s*\\(\\s*\\d+\\s*(?:,\\s*(\\d+)\\s*)?\\)\\s*', declared.data_type or ''
    ) %}
    {% set column = idem._find_column(result.columns, declared.name) if sized else none %}
    {% set to = dict(column, rounds_to=(sized.group(1) or 0) | int) if column else none %}
    {% if column and not idem._survives(spec, column, to, result.source ~ ' where true') %}
      {% do idem._refuse(
        spec, "the contract's " ~ declared.data_type ~ ' would round values of ' ~ column.name ~ ':',
        'Round them in the model, or widen the contract.',
        idem._altered_values(spec.engine, column, to, result.source ~ ' where true')
      ) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro _bigquery_swap_rows(spec, stored, plan) %}
  {% set table, is_whole = stored.table, plan.only is none and not plan.restores %}
  {% set is_refresh = is_whole and (stored.starts_over or spec.pattern.writes != 'all rows') %}
  {% set obstacle = idem._bigquery_missing_key(spec, table) or idem._bigquery_obstacle(table, plan.shape) %}
  {% if is_refresh and obstacle %}
    {{ return(idem._bigquery_create_table(spec, stored, plan, obstacle)) }}
  {% endif %}
  {% set partitions = plan.batch.facts.get('partitions') if plan.batch else none %}
  {% do idem._bigquery_check_partition_count(spec, idem._bigquery_partitions([partitions])) %}
  {% set steps = idem._bigquery_alter_table(spec, stored, plan) %}
  {% set filled_as, columns = idem._bigquery_second_names(spec, plan, 'new'), [] %}
  {% for column in plan.shape.columns %}
    {% do columns.append({'quoted': filled_as.get(column.quoted, column.quoted)}) %}
  {% endfor %}
  {# Whether TRUNCATE is allowed under require_partition_filter is not documented. This DELETE is. #}
  {% set empty = 'truncate table ' ~ spec.target if not (table.requires_filter or plan.only)
    else 'delete from ' ~ idem._scan(spec, table, plan.only, 'reload', in_scope=false) %}
  {% set carried = table.columns if plan.restores or spec.pattern.survivors else [] %}
  {% set options = idem._bigquery_table_options(spec) if is_refresh else none %}
  {{ return(dict(
    steps,
    rows=idem._bigquery_insist_on_unmasked(spec, table, carried)
      + [empty, idem._insert_rows(spec.target, columns, plan.rows)],
    after=steps.after + idem._bigquery_alters(spec, ['set' ~ idem._bigquery_options(options)] if options else []),
  )) }}
{% endmacro %}
