{#
  Delta commits one statement on one table at a time. A load therefore goes:
    1. claim its version, with a `pending` log entry
    2. write the side tables, and add any new columns
    3. write the rows, in one statement: this is the moment at which the load has happened
    4. mark the entry `done`
  Each write fails if the claim has been lost, and leaves the load's id in Delta's history. From that, the next run
  settles a load that stopped on the way (mend.sql).
#}
{% macro _delta_write(spec, stored, plan) %}
  {% set steps = idem._delta_row_steps(spec, stored, plan) %}
  {% set statements = [] %}
  {% for side in plan.sides if not side.is_dropped %}
    {% do statements.extend(idem._delta_side_statements(spec, side)) %}
  {% endfor %}
  {% do statements.extend(steps.before + steps.rows) %}
  {% do idem._delta_create_log(spec) if not stored.has_log %}
  {% if statements %}
    {% do idem._delta_claim(spec, dict(plan.entry, status="'pending'", table_mark='cast(null as string)')) %}
    {% do idem._query(spec, statements, fetch=false) %}
    {% do idem._delta_mark_done(spec, plan.entry, has_written_rows=steps.rows | length > 0) %}
  {% else %}
    {% do idem._delta_claim(spec, plan.entry) %}
  {% endif %}
  {% do idem._query(spec, steps.after, fetch=false) if steps.after %}
  {% for side in plan.sides if side.is_dropped %}
    {% do idem._delta_drop(spec, [side.relation]) %}
    {% do idem._delta_found().remove(side.relation | string) if side.relation | string in idem._delta_found() %}
  {% endfor %}
  {% do idem._delta_drop(spec, idem._delta_abandoned_staging(spec, spec.log)) %}
{% endmacro %}


{# Claims must conflict whatever a cluster's defaults are, and a log gains a file with every load. #}
{% macro _delta_create_log(spec) %}
  {% set create = idem._create_log(spec) | replace('create table', 'create table if not exists', 1) %}
  {% do idem._query(spec, [create ~ ' using delta' ~ idem._delta_properties_clause({
    'delta.isolationLevel': 'Serializable', 'delta.enableDeletionVectors': false,
    'delta.autoOptimize.autoCompact': true,
  })], fetch=false) %}
{% endmacro %}


{# Two INSERTs would both succeed. Of two MERGEs at once Delta fails one, and a later one finds the version taken. #}
{% macro _delta_claim(spec, entry) %}
  {% set claim -%}
    merge into {{ spec.log }} as _idem_log
    using (select {{ zip(entry.values(), entry) | map('join', ' as ') | join(', ') }}) as _idem_entry
    on _idem_log.version >= {{ entry.version }} or _idem_log.status in ('pending', 'mending')
    when not matched then insert *
  {%- endset %}
  {% do idem._delta_give_way(spec) if not idem._query(spec, [claim])[0][0] %}
{% endmacro %}


{# Rows that have landed stand, even if a rival has begun to mend the entry: it will come to the same answer. #}
{% macro _delta_mark_done(spec, entry, has_written_rows) %}
  {% set statuses = ['pending', 'mending'] if has_written_rows else ['pending'] %}
  {% set is_marked = idem._delta_set_status(spec, spec.id, statuses, 'done', {
    'loaded_at': 'current_timestamp', 'table_mark': idem._delta_as_literal(spec, entry.table_mark),
  }) %}
  {% do idem._delta_give_way(spec) if not (is_marked or has_written_rows) %}
{% endmacro %}


{# Delta's UPDATE takes no subquery, so one is run first and its answer becomes a literal. #}
{% macro _delta_as_literal(spec, text_sql) %}
  {% if not text_sql.startswith('(') %}
    {{ return(text_sql) }}
  {% endif %}
  {% set text = idem._query(spec, ['select ' ~ text_sql ~ ' as _idem_text'])[0][0] %}
  {{ return('null' if text is none else idem._delta_string(text)) }}
{% endmacro %}


{# Returns whether the entry had one of the statuses `from`, and so was changed. #}
{% macro _delta_set_status(spec, load_id, from, to, also={}) %}
  {% set update -%}
    update {{ spec.log }} set status = '{{ to }}'
      {%- for name, value in also.items() %}, {{ name }} = {{ value }}{% endfor %}
    where load_id = {{ idem._delta_string(load_id) }} and status in ('{{ from | join("', '") }}')
  {%- endset %}
  {{ return(idem._query(spec, [update])[0][0] > 0) }}
{% endmacro %}


{% macro _delta_give_way(spec) %}
  {% do idem._refuse(spec, idem._overtaken(), 'Run it again.') %}
{% endmacro %}


{#
  A query of `width` columns and no rows, which fails unless the entry has that status. Joined to a write's rows by
  UNION, it runs even if there are none. The hint moves it out of the writing tasks, which would hide its message.
#}
{% macro _delta_guard(spec, width, load_id=none, status='pending') -%}
  {%- set message = 'idem refused ' ~ spec.name ~ ': ' ~ idem._overtaken() ~ ' Run it again.' -%}
  select {{ (['null'] * width) | join(', ') }}
  from (
    select /*+ repartition(1) */
      if(count(*) = 1, false, raise_error({{ idem._delta_string(message) }})) as _idem_is_lost
    from {{ spec.log }} where load_id = {{ idem._delta_string(load_id or spec.id) }} and status = '{{ status }}'
  ) where _idem_is_lost
{%- endmacro %}


{#
  started_from      the commit after which any write but this load's is another's; none if the load makes the table
  follows_version   an overwrite and an ALTER cannot carry the load's id, so they are known by the version before them
#}
{% macro _delta_remembers(spec, stored, plan) %}
  {% if plan.kind == 'create' %}
    {{ return({'started_from': none}) }}
  {% endif %}
  {% set newest = idem._delta_history(spec, spec.target, limit=1)[0] %}
  {% set unsigned = {'follows_version': newest.version} if plan.kind != 'change' or plan.shape.added else {} %}
  {{ return(dict(unsigned, started_from=idem._delta_first_seen(spec, newest))) }}
{% endmacro %}
