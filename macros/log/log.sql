{# Each table's own log of loads. docs/internals/log-format.md describes the format. #}

{% macro _log_columns() %}
  {{ return({
    'version': 'integer', 'load_id': 'text', 'invocation_id': 'text', 'loaded_at': 'instant', 'status': 'text',
    'pattern': 'text', 'action': 'text', 'load_window': 'text',
    'inserted': 'integer', 'updated': 'integer', 'deleted': 'integer', 'changed_days': 'text',
    'table_mark': 'text', 'state': 'text', 'format': 'integer',
  }) }}
{% endmacro %}


{# The table's log, or one of its side tables, by the last part of its name. #}
{% macro _bookkeeping(relation, log_schema, suffix) %}
  {% set own_schema = relation.schema ~ '__idem' %}
  {% set schema = log_schema or own_schema %}
  {# A shared schema may serve tables of the same name from several schemas. #}
  {% set prefix = ('' if schema == own_schema else relation.schema ~ '__') ~ relation.identifier %}
  {{ return(api.Relation.create(relation.database, schema, prefix ~ '__' ~ suffix, type='table')) }}
{% endmacro %}


{% macro _side_relation(spec, suffix) %}
  {{ return(idem._bookkeeping(spec.target, spec.vars.log_schema, suffix)) }}
{% endmacro %}


{# Threads that create one schema at once conflict on DuckDB, so the first does it and the others wait. #}
{% macro _ensure_log_schema(spec) %}
  {% set first = idem._shared(spec.log.without_identifier() | string, {'load': spec.id}) %}
  {# If the first one fails, the others try for themselves after a while, and so get its error. #}
  {% set patience = idem._utc_now() + modules.datetime.timedelta(seconds=90) %}
  {% for _ in range(100000) %}
    {% if first.load == spec.id or first.is_done or idem._utc_now() > patience
      or adapter.check_schema_exists(spec.log.database, spec.log.schema) %}
      {% break %}
    {% endif %}
  {% endfor %}
  {% if not first.is_done %}
    {% do spec.engine.create_log_schema(spec) %}
    {% do first.update(is_done=true) %}
  {% endif %}
{% endmacro %}


{# The entries that pass `filter`, oldest first, or none if there is no such log. #}
{% macro _read_log(spec, log, filter='true') %}
  {% if not spec.engine.table_exists(spec, log) %}
    {{ return(none) }}
  {% endif %}
  {% set columns = idem._log_columns() | reject('eq', 'loaded_at') | join(', ') %}
  {% set entries = [] %}
  {% for row in idem._query(spec, [
    'select ' ~ columns ~ ', ' ~ spec.engine.as_text('instant', 'loaded_at') ~ ' as loaded_at from ' ~ log
    ~ ' where ' ~ filter
  ]) %}
    {% if row['format'] > 1 %}
      {% do idem._refuse(spec, log ~ ' was written by a later release of idem.', 'Upgrade idem.') %}
    {% endif %}
    {% set state = idem._migrated_state(fromjson(row['state']), row['table_mark']) %}
    {% do entries.append(dict(row.items(), state=state)) %}
  {% endfor %}
  {{ return(entries | sort(attribute='version')) }}
{% endmacro %}


{% macro _newest_done(log, also='true') -%}
  (select coalesce(max(version), 0) from {{ log }} where status = 'done' and {{ also }})
{%- endmacro %}


{#
  What the log says now:
    has_log
    newest    the newest entry, or none
    finished  the newest one that is done. The two differ only where DDL cannot roll back
    in_scope  the newest finished one for this run's meta.scope, unless a restore or a build has come since
    state     that of `finished`, or {}
    version   the one that this load will have
#}
{% macro _read_log_ending(spec) %}
  {% set filter = 'version >= ' ~ idem._newest_done(spec.log) %}
  {% if spec.scope_id %}
    {% set counts = "(state like '%" ~ spec.scope_id ~ "%' or action in ('build', 'restore', 'trial'))" %}
    {% set filter = filter ~ ' or version = ' ~ idem._newest_done(spec.log, counts) %}
  {% endif %}
  {% set entries = idem._read_log(spec, spec.log, filter) %}
  {% set done = (entries or []) | selectattr('status', 'eq', 'done') | list %}
  {{ return({
    'has_log': entries is not none,
    'newest': entries[-1] if entries else none,
    'finished': done[-1] if done else none,
    'in_scope': done[0] if done and done[0].state.get('scope_id') == spec.scope_id else none,
    'state': done[-1].state if done else {},
    'version': entries[-1].version + 1 if entries else 1,
  }) }}
{% endmacro %}


{#
  An entry as SQL for each column. `facts` has action, window (text), counts, changed_days, table_mark (SQL or none)
  and state.
#}
{% macro _log_entry(spec, version, facts) %}
  {% set string = spec.engine.string %}
  {{ return({
    'version': version,
    'load_id': "'" ~ spec.id ~ "'",
    'invocation_id': "'" ~ invocation_id ~ "'",
    'loaded_at': 'current_timestamp',
    'status': "'done'",
    'pattern': "'" ~ spec.pattern.name ~ "'",
    'action': "'" ~ facts.action ~ "'",
    'load_window': string(facts.window),
    'inserted': facts.counts.inserted,
    'updated': facts.counts.updated,
    'deleted': facts.counts.deleted,
    'changed_days': "'" ~ facts.changed_days ~ "'",
    'table_mark': facts.table_mark or 'cast(null as string)',
    'state': string(tojson(facts.state)),
    'format': 1,
  }) }}
{% endmacro %}


{% macro _insert_log_entry(spec, entry) -%}
  insert into {{ spec.log }} ({{ entry.keys() | join(', ') }})
  select {{ entry.values() | join(', ') }}
{%- endmacro %}


{% macro _create_log(spec) -%}
  create table {{ spec.log }} (
    {%- for name, family in idem._log_columns().items() -%}
      {{ name }} {{ spec.engine.types[family] }}{{ ', ' if not loop.last }}
    {%- endfor -%}
  )
{%- endmacro %}


{# Changes one row if `version` is still the newest, and none otherwise. As an UPDATE, it also locks out a rival. #}
{% macro _claim_version(spec, version, assignments='format = format') -%}
  update {{ spec.log }} set {{ assignments }}
  where version = {{ version }}
    and not exists (select 1 from {{ spec.log }} as _idem_later where _idem_later.version > {{ version }})
{%- endmacro %}


{% macro _overtaken() %}
  {{ return('another run loaded it while this one was working.') }}
{% endmacro %}
