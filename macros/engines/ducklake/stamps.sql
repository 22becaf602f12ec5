{# What the lake's snapshots say of a table's changes. None of this reads a data file. #}

{% macro _ducklake_stamp(spec, relation) %}
  {# A listing is slow after each change of the catalog, so only a table that is newer than the last one needs one. #}
  {% set facts = idem._facts(spec, [
    'select max(snapshot_id) as id from ' ~ idem._ducklake_call({'target': relation}, 'snapshots'),
    'select 1 as tables' if idem._duckdb_table_exists(spec, relation)
      else 'select count(*) as tables from duckdb_tables() where ' ~ idem._duckdb_names_table(relation),
  ]) %}
  {{ return({'id': facts.id, 'keeps_every_change': true} if facts.tables else none) }}
{% endmacro %}


{#
The kinds of change that snapshots after `after` made to the table, or none if any of them has expired. Snapshots name
tables by ids that do not tell schemas apart, so a namesake counts too, unless the snapshot is one of its own loads.
#}
{% macro _ducklake_changes_after(spec, relation, after, but_for_load='') %}
  {% set place, string = {'target': relation}, idem._duckdb_string %}
  {% set name = 'lower(' ~ string(relation.schema ~ '.' ~ relation.identifier) ~ ')' %}
  {% set loaded = "lower(regexp_extract(commit_message, '^(.*) version [0-9]+$', 1))" %}
  {% set snapshots = idem._ducklake_call(place, 'snapshots') ~ ' where snapshot_id > ' ~ after %}
  {% set kinds -%}
    select string_agg(distinct entry.key, ',') as kinds
    from (
      select unnest(map_entries(changes)) as entry from {{ snapshots }}
        and commit_extra_info is distinct from {{ string(but_for_load) }}
        and not coalesce(ends_with({{ loaded }}, lower({{ string('.' ~ relation.identifier) }}))
          and {{ loaded }} != {{ name }}, false)
    )
    where list_has_any(entry.value, (
        select list(cast(table_id as varchar)) from {{ idem._ducklake_call(place, 'table_info') }}
        where lower(table_name) = lower({{ string(relation.identifier) }})
      ))
      or list_contains(list_transform(entry.value, lambda each: lower(replace(each, '"', ''))), {{ name }})
  {%- endset %}
  {% set facts = idem._facts(spec, [
    kinds, 'select count(*) as kept from ' ~ snapshots,
    'select max(snapshot_id) as newest from ' ~ idem._ducklake_call(place, 'snapshots'),
  ]) %}
  {{ return((facts.kinds or '').split(',') | select | list if facts.kept == facts.newest - after else none) }}
{% endmacro %}


{% macro _ducklake_compactions() %}
  {{ return(['rewrite_delete', 'merge_adjacent', 'compacted_table', 'flushed_inlined', 'inline_flush']) }}
{% endmacro %}


{#
The feed can repeat a deletion, which might cancel a real insertion of the same row, so every event counts as a change.
A compaction can remove what the feed reads.
#}
{% macro _ducklake_rows_since(spec, relation, earlier, now, columns) %}
  {% set kinds = idem._ducklake_changes_after(spec, relation, earlier.id) if earlier else none %}
  {% set writes = ['tables_inserted_into', 'tables_deleted_from', 'inlined_insert', 'inlined_delete'] %}
  {% if kinds is not none and not kinds | reject('in', idem._ducklake_compactions()) | list %}
    {{ return({'rows': none}) }}
  {% elif kinds is none or kinds | reject('in', writes) | list %}
    {{ return(none) }}
  {% endif %}
  {% set range = [
    idem._duckdb_string(relation.schema), idem._duckdb_string(relation.identifier), earlier.id + 1, now.id,
  ] %}
  {% set queries = [] %}
  {% for feed in ['table_insertions', 'table_deletions'] %}
    {% do queries.append(
      'select 0 as _idem_load, 1 as _idem_change' ~ (', ' if columns else '') ~ idem._names(columns)
      ~ ' from ' ~ idem._ducklake_call({'target': relation}, feed, range)
    ) %}
  {% endfor %}
  {{ return({'rows': queries | join('\n  union all ')}) }}
{% endmacro %}


{% macro _ducklake_remembers(spec, stored, plan) %}
  {% set newest = idem._query(spec, ['select max(snapshot_id) from ' ~ idem._ducklake_call(spec, 'snapshots')]) %}
  {{ return(dict(idem._duckdb_remembers(spec, stored, plan), snapshot=newest[0][0], had_hooks=spec.has_hooks)) }}
{% endmacro %}


{# A hook's writes share the load's snapshot, so they cannot be told from it. #}
{% macro _ducklake_is_as_logged(spec, relation, entry) %}
  {% set memory = entry.state.engine %}
  {% if 'snapshot' not in memory %}
    {{ return(true) }}
  {% endif %}
  {% set kinds = idem._ducklake_changes_after(spec, relation, memory.snapshot, entry.load_id) %}
  {% set is_untouched = kinds is not none and not kinds | reject('in', idem._ducklake_compactions()) | list %}
  {{ return(is_untouched and not memory.had_hooks) }}
{% endmacro %}
