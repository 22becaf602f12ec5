{#
  Settles an entry that was left pending. Its load may be dead or still at work, so it is stopped first:
    1. the entry becomes `mending`, which fails every statement that the load has yet to send
    2. each of its tables gets a change of properties, which fails a statement that is under way
    3. if Delta's history shows its rows, all else came before them, and the entry is done
    4. otherwise what came before is taken back, and the entry has failed
  Every step can be repeated, so a run that stops here is mended in turn.
#}
{% macro _delta_mend(spec, log) %}
  {% set entry = log.newest %}
  {% if not (entry.status == 'mending'
      or (entry.status == 'pending' and idem._delta_set_status(spec, entry.load_id, ['pending'], 'mending'))) %}
    {{ return(none) }}
  {% endif %}
  {% set has_table = idem._delta_table_exists(spec, spec.target)
    and idem._delta_view_definition(spec, spec.target) is none %}
  {% do idem._delta_refuse_policies(spec) if has_table %}
  {% set sides = idem._delta_side_tables(spec, entry.state.side_tables + log.state.get('side_tables', [])) %}
  {% set fence = idem._delta_properties_clause({'idem.mended_at': idem._utc_now()}) %}
  {% for relation in sides + ([spec.target] if has_table else []) %}
    {% do idem._query(spec, ['alter table ' ~ relation ~ ' set' ~ fence], fetch=false) %}
  {% endfor %}

  {% set commits = idem._delta_history(spec, spec.target) if has_table else [] %}
  {% set landed = idem._delta_commit_of(entry, commits) %}
  {% if landed %}
    {% do idem._delta_set_status(spec, entry.load_id, ['mending'], 'done', {
      'loaded_at': "timestamp '" ~ landed.time ~ "+00'",
      'table_mark': idem._delta_mark_after(spec, entry, commits[commits.index(landed):]),
    }) %}
  {% else %}
    {% for relation in sides %}
      {% do idem._delta_take_back_side(spec, entry, relation) %}
    {% endfor %}
    {% do idem._delta_take_back_columns(spec, entry, commits) %}
    {% do idem._delta_set_status(spec, entry.load_id, ['mending'], 'failed', {'changed_days': "'all'"}) %}
  {% endif %}
{% endmacro %}


{# The side tables with these suffixes that exist. #}
{% macro _delta_side_tables(spec, suffixes) %}
  {% set relations = [] %}
  {% for suffix in suffixes | unique %}
    {% set relation = idem._side_relation(spec, suffix) %}
    {% do relations.append(relation) if idem._delta_table_exists(spec, relation) %}
  {% endfor %}
  {{ return(relations) }}
{% endmacro %}


{# The commit in which the entry's load wrote its rows, or none. Earlier releases restored with RESTORE. #}
{% macro _delta_commit_of(entry, commits) %}
  {% set follows = entry.state.engine.get('follows_version') %}
  {% for commit in commits %}
    {% set is_overwrite = (commit.operation == 'WRITE' and 'Overwrite' in commit.parameters)
      or (commit.operation == 'RESTORE' and entry.action == 'restore') %}
    {% if entry.load_id in commit.parameters or (is_overwrite and follows is not none and commit.version > follows) %}
      {{ return(commit) }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{# The entry's table_mark, read as its load would have: in its scope, and before any later change by hand. #}
{% macro _delta_mark_after(spec, entry, from_landed) %}
  {% set progress = entry.state.get('progress') %}
  {% if not progress or not progress.get('clock') %}
    {{ return('null') }}
  {% endif %}
  {% set has_changed = from_landed[1:] | rejectattr('operation', 'eq', 'SET TBLPROPERTIES') | list %}
  {% set past = spec.target ~ (' version as of ' ~ from_landed[0].version if has_changed else '') %}
  {% set then = dict(spec, target_sql=past, settings={'scope': entry.state.get('scope') or {}}) %}
  {% set table = {'columns': idem._delta_columns_of(spec, 'select * from ' ~ past), 'partition': none} %}
  {% set column = idem._find_column(table.columns, progress.column) %}
  {{ return(idem._delta_as_literal(spec, idem._table_mark_query(then, table, column, progress.clock))) }}
{% endmacro %}


{% macro _delta_take_back_side(spec, entry, relation) %}
  {% set versions = [] %}
  {% for commit in idem._delta_history(spec, relation) if entry.load_id in commit.parameters %}
    {% do versions.append(commit.version) %}
  {% endfor %}
  {% if 0 in versions %}
    {% do idem._delta_while_mending(spec, entry, 'drop table ' ~ relation) %}
    {% do idem._delta_found().remove(relation | string) %}
  {% elif versions %}
    {% do idem._delta_while_mending(spec, entry, idem._delta_open_past(relation)) %}
    {% set rows = 'select * from ' ~ relation ~ ' version as of ' ~ (versions[0] - 1) %}
    {% set columns = idem._delta_columns_of(spec, rows) %}
    {% set guard = idem._delta_guard(spec, columns | length, entry.load_id, 'mending') %}
    {% set properties = idem._delta_properties_clause(idem._delta_side_properties(columns)) %}
    {% do idem._query(spec, [
      'create or replace table ' ~ relation ~ ' using delta' ~ properties ~ ' as ' ~ rows ~ ' union all ' ~ guard
    ], fetch=false) %}
  {% endif %}
{% endmacro %}


{#
  A column that is there, but was never filled, would pass for one that has been loaded. RESTORE also takes back the
  properties, so those that have been set since are set again.
#}
{% macro _delta_take_back_columns(spec, entry, commits) %}
  {% set follows = entry.state.engine.get('follows_version') %}
  {% set since = commits | selectattr('version', 'gt', follows) | map(attribute='operation') | list
    if follows is not none else [] %}
  {% if since | reject('in', ['SET TBLPROPERTIES', 'DROP CONSTRAINT']) | list == ['ADD COLUMNS'] %}
    {% set kept = idem._delta_kept_properties(spec, []) %}
    {% do idem._delta_while_mending(spec, entry, idem._delta_open_past(spec.target)) %}
    {% do idem._delta_while_mending(spec, entry, 'restore table ' ~ spec.target ~ ' to version as of ' ~ follows) %}
    {% do idem._delta_set_properties(spec, dict(kept.items() | rejectattr(1, 'eq', idem._delta_for_ever()))) %}
  {% endif %}
{% endmacro %}


{#
  Newer releases of Delta refuse to read a version that is older than the retention, as that of a table which seldom
  changes soon is. The statement that takes the table back also resets these properties.
#}
{% macro _delta_open_past(relation) %}
  {{ return('alter table ' ~ relation ~ ' set' ~ idem._delta_properties_clause({
    'delta.logRetentionDuration': idem._delta_for_ever(), 'delta.deletedFileRetentionDuration': idem._delta_for_ever(),
  })) }}
{% endmacro %}


{% macro _delta_for_ever() %}
  {{ return('interval 9999 days') }}
{% endmacro %}


{# Runs a statement only if the entry is still being mended. Another run may have mended it and loaded since. #}
{% macro _delta_while_mending(spec, entry, statement) %}
  {% do idem._query(spec, [idem._delta_guard(spec, 1, entry.load_id, 'mending'), statement], fetch=false) %}
{% endmacro %}
