{#
A refused load is no entry of the log, whose versions and followers must not know of it. It is kept in a table of one
row beside the log, one for each scope, which the next load that succeeds drops. `idem status` reads it.
#}
{% macro _refusal_table(spec, scope_id) %}
  {{ return(idem._side_relation(spec, 'refusal' ~ ('_' ~ scope_id if scope_id else ''))) }}
{% endmacro %}


{#
  `message` is the whole refusal, which dbt raises if the record cannot be written. It shows rows, so is not kept.
  A backfill leaves the record of an ordinary load, since a later backfill would end its own and give an all-clear.
#}
{% macro _record_refusal(spec, cause, way_out, message) %}
  {% set string, table = spec.engine.string, idem._refusal_table(spec, spec.scope_id) %}
  {% if spec.vars.start and spec.engine.table_exists(spec, table)
      and idem._count(spec, 'select 1 as one from ' ~ table ~ ' where not is_backfill') %}
    {{ return(none) }}
  {% endif %}
  {% set row -%}
    select
      current_timestamp as refused_at, '{{ invocation_id }}' as invocation_id,
      {{ string(cause | truncate(2000)) }} as cause, {{ string(way_out) }} as way_out,
      {{ string(tojson(spec.settings.scope or {})) }} as scope,
      {{ 'true' if spec.vars.start else 'false' }} as is_backfill
  {%- endset %}
  {% do try_or_compiler_error(
    message ~ '\n(This refusal could not be recorded in ' ~ spec.log.schema ~ ', so idem status will not show it.)',
    spec.engine.write_apart, spec, table, row
  ) %}
{% endmacro %}


{#
  Drops the record of a refusal after a load has succeeded, unless that was a backfill, which does not show that an
  ordinary load would pass. A refusal that was recorded with no scope is dropped by a load of any scope.
#}
{% macro _end_refusal(spec) %}
  {% for scope_id in [spec.scope_id, none] | unique if not spec.vars.start %}
    {% set table = idem._refusal_table(spec, scope_id) %}
    {% do spec.engine.write_apart(spec, table, none) if spec.engine.table_exists(spec, table) %}
  {% endfor %}
{% endmacro %}


{# Makes a table anew from `query`, or with none drops it, whatever becomes of the load. #}
{% macro _write_apart(spec, relation, query, format='') %}
  {% do idem._ensure_log_schema(spec) if query %}
  {% do idem._query(spec, [idem._replace_or_drop(relation, query, format)], fetch=false) %}
{% endmacro %}


{% macro _replace_or_drop(relation, query, format='') %}
  {{ return(
    'create or replace table ' ~ relation ~ format ~ ' as ' ~ query if query else 'drop table if exists ' ~ relation
  ) }}
{% endmacro %}
