{# What Delta's history tells of a table that a model follows. Nothing here writes, and any doubt gives none. #}

{# A table's id can change when it is replaced, and its versions start again when it is dropped, so both are kept. #}
{% macro _delta_stamp(spec, relation) %}
  {% set columns = idem._delta_followable_columns(spec, relation, doubts=['policy', 'tag']) %}
  {% if columns is none %}
    {{ return(none) }}
  {% endif %}
  {% set newest = idem._delta_history(spec, relation, limit=1)[0] %}
  {% set detail = idem._query(spec, ['describe detail ' ~ relation])[0] %}
  {% set has_feed = modules.re.search('(?i)"delta.enableChangeDataFeed"\\W+true', detail['properties'] | string) %}
  {{ return({
    'table': detail['id'], 'version': newest.version, 'time': newest.time, 'columns': local_md5(columns),
    'keeps_every_change': has_feed is not none,
  }) }}
{% endmacro %}


{#
  The columns, as text, of a Delta table whose history can be read; otherwise none. Databricks hides the history of a
  table under a policy, and `doubts` lists the kinds of governance that are taken for one.
#}
{% macro _delta_followable_columns(spec, relation, doubts) %}
  {% if not idem._delta_table_exists(spec, relation) %}
    {{ return(none) }}
  {% endif %}
  {% set rows = idem._query(spec, ['describe extended ' ~ relation]) %}
  {% set facts = dict(zip(rows | map(attribute=0), rows | map(attribute=1))) %}
  {% if facts.get('Provider') | lower != 'delta' or facts.get('Type') not in ['MANAGED', 'EXTERNAL']
    or idem._delta_governance(spec, relation) | selectattr(0, 'in', doubts) | list %}
    {{ return(none) }}
  {% endif %}
  {{ return(idem._signature(idem._delta_columns_of(spec, 'select * from ' ~ relation)) | string) }}
{% endmacro %}


{% macro _delta_rows_since(spec, relation, earlier, now, columns) %}
  {% if not earlier or earlier.columns != now.columns or earlier.version >= now.version %}
    {{ return(none) }}
  {% endif %}
  {# A few more are asked for, in case the table is being written now. #}
  {% set commits = idem._delta_history(spec, relation, limit=now.version - earlier.version + 20) %}
  {% set later = idem._delta_commits_after(commits, earlier) %}
  {% set was_replaced = later and later | map(attribute='operation') | select('in', [
    'REPLACE TABLE', 'REPLACE TABLE AS SELECT', 'CREATE OR REPLACE TABLE', 'CREATE OR REPLACE TABLE AS SELECT',
  ]) | list %}
  {% if not later or (earlier.table != now.table and not was_replaced) %}
    {{ return(none) }}
  {% elif not idem._delta_writes(later) %}
    {{ return({'rows': none}) }}
  {% endif %}
  {% set properties = idem._delta_properties(spec, relation) %}
  {% set has_feed = idem._delta_has_feed(properties, later) %}
  {% if earlier.keeps_every_change and not has_feed %}
    {# The follower may have read past its stamp, and two versions would not show a write that was taken back. #}
    {{ return(none) }}
  {% endif %}
  {% set retained_from = idem._delta_retained_from(spec, properties) %}
  {% set readable = idem._delta_surviving(commits, retained_from if idem._delta_blocks_the_past(spec) else '') %}
  {% set first_read = earlier.version + 1 if has_feed else earlier.version %}
  {# A VACUUM need not leave a commit, so whatever it would be free to delete counts as gone. #}
  {% if readable[0].version > first_read or idem._delta_writes(later)[0].time < retained_from %}
    {{ return(none) }}
  {% endif %}
  {{ return({'rows': idem._delta_changes_between(relation, earlier.version, now.version, columns, has_feed)}) }}
{% endmacro %}


{# The commits after `known`, which is {version, time}, or none if this history does not hold it. #}
{% macro _delta_commits_after(commits, known) %}
  {% for commit in commits if commit.version == known.version and commit.time == known.time %}
    {{ return(commits | selectattr('version', 'gt', known.version) | list) }}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{# Those that may have changed a row, which is any whose operation is not known to leave them alone. #}
{% macro _delta_writes(commits) %}
  {{ return(commits | rejectattr('operation', 'in', [
    'OPTIMIZE', 'REORG', 'VACUUM START', 'VACUUM END', 'COMPUTE STATS', 'CLUSTER BY', 'UPGRADE PROTOCOL',
    'SET TBLPROPERTIES', 'UNSET TBLPROPERTIES', 'ADD CONSTRAINT', 'DROP CONSTRAINT', 'CHANGE COLUMN', 'CHANGE COLUMNS',
  ]) | list) }}
{% endmacro %}


{# Whether the change feed is on, and has been throughout these commits. #}
{% macro _delta_has_feed(properties, commits) %}
  {% set recorded = ['WRITE', 'MERGE', 'UPDATE', 'DELETE', 'TRUNCATE', 'STREAMING UPDATE', 'COPY INTO'] %}
  {{ return(
    properties.get('delta.enableChangeDataFeed') | lower == 'true'
    and not idem._delta_writes(commits) | rejectattr('operation', 'in', recorded) | list
    and 'enablechangedatafeed' not in commits | map(attribute='parameters') | join | lower
  ) }}
{% endmacro %}


{# Without a feed, every row of the old version goes and every row of the new one comes. The caller nets them. #}
{% macro _delta_changes_between(relation, old, new, columns, has_feed) -%}
  {%- set names = ', ' ~ idem._names(columns) if columns else '' -%}
  {%- if has_feed -%}
  select _commit_version as _idem_load, if(_change_type in ('insert', 'update_postimage'), 1, -1) as _idem_change
    {{- names }}
  from table_changes({{ idem._delta_string(relation | string) }}, {{ old + 1 }}, {{ new }})
  {%- else -%}
  select {{ new }} as _idem_load, -1 as _idem_change{{ names }} from {{ relation }} version as of {{ old }}
  union all
  select {{ new }}, 1{{ names }} from {{ relation }} version as of {{ new }}
  {%- endif -%}
{%- endmacro %}


{# Whether the entry's own commits are the only writes since the commit that its load started from. #}
{% macro _delta_is_as_logged(spec, relation, entry) %}
  {% set is_own = relation | string == spec.target_sql %}
  {% if not is_own and idem._delta_followable_columns(spec, relation, doubts=['policy']) is none %}
    {{ return(false) }}
  {% endif %}
  {% set recent = idem._delta_history(spec, relation, limit=20) %}
  {% do idem._delta_first_seen(spec, recent[-1]) if is_own %}
  {% if 'started_from' not in (entry.state.get('engine') or {}) %}
    {{ return(true) }}
  {% endif %}
  {% set others = idem._delta_writes_by_others(entry, recent) %}
  {% if others is none and recent | length == 20 %}
    {% set others = idem._delta_writes_by_others(entry, idem._delta_history(spec, relation)) %}
  {% endif %}
  {{ return(others == []) }}
{% endmacro %}


{# None if these commits do not go back to the load. One that made the table starts from its own commit. #}
{% macro _delta_writes_by_others(entry, commits) %}
  {% set until_done = commits | selectattr('time', 'le', entry.loaded_at) | list %}
  {% set own = idem._delta_commit_of(entry, until_done) %}
  {% set start = entry.state.engine.started_from or own %}
  {% set later = idem._delta_commits_after(commits, start) if start else none %}
  {% set ours = [own] + until_done | selectattr('operation', 'eq', 'ADD COLUMNS') | list %}
  {{ return(none if later is none else idem._delta_writes(later) | reject('in', ours) | list) }}
{% endmacro %}


{# The first commit of its own table that this load saw, so that a write while it works is not taken for checked. #}
{% macro _delta_first_seen(spec, commit) %}
  {{ return(idem._shared('first commit seen by ' ~ spec.id, {'version': commit.version, 'time': commit.time})) }}
{% endmacro %}
