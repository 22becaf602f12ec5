{# Files with deleted rows are rewritten first, since DuckLake merges only files that have none. #}
{% macro _ducklake_optimize(spec, stored) %}
  {% set before = idem._ducklake_file_count(spec) %}
  {% for table in [spec.target] + idem._bookkeeping_tables(spec).values() | list %}
    {% do idem._ducklake_rewrite_files(spec, table) %}
    {% do idem._ducklake_maintain(spec, 'merge_adjacent_files', idem._ducklake_table_options(table)) %}
  {% endfor %}
  {{ return(
    'compacted ' ~ before ~ ' files into ' ~ idem._ducklake_file_count(spec) ~ '. idem.vacuum frees the old ones.'
  ) }}
{% endmacro %}


{% macro _ducklake_rewrite_files(spec, table) %}
  {% set options = idem._ducklake_table_options(table) + ['delete_threshold => 0.0'] %}
  {% do idem._ducklake_maintain(spec, 'rewrite_data_files', options) %}
{% endmacro %}


{# The commit is signed for vacuum's sake, but not with the load's id, which stands for a version. #}
{% macro _ducklake_maintain(spec, function, options) %}
  {% do idem._open_transaction() %}
  {% do idem._query(spec, [
    idem._ducklake_sign_commit(dict(spec, id='upkeep'), 'optimize'),
    'call ' ~ idem._ducklake_call(spec, function, options),
  ]) %}
  {% do adapter.commit() %}
{% endmacro %}


{% macro _ducklake_table_options(table) %}
  {{ return([idem._duckdb_string(table.identifier), 'schema => ' ~ idem._duckdb_string(table.schema)]) }}
{% endmacro %}


{% macro _ducklake_file_count(spec) %}
  {% set files = idem._ducklake_call(spec, 'list_files', idem._ducklake_table_options(spec.target)) %}
  {{ return(idem._query(spec, ['select count(data_file) + count(delete_file) from ' ~ files])[0][0]) }}
{% endmacro %}


{% macro _ducklake_vacuum(specs, options) %}
  {% set spec = specs[0] %}
  {% set dry_run = 'dry_run => ' ~ (options.dry_run or false) %}
  {% set old = idem._ducklake_old_snapshots(spec, options.days) %}
  {% set expiring = (old if options.whole_lake else old | selectattr(1, 'eq', 'idem')) | map(attribute=0) | list %}
  {% if expiring %}
    {% set expire = idem._ducklake_call(spec, 'expire_snapshots', ['versions => ' ~ expiring, dry_run]) %}
    {% do idem._query(spec, ['select count(*) from ' ~ expire]) %}
  {% endif %}
  {# A reader that began before a compaction is still on its old files, so files are left a day after they fall free. #}
  {% set age = 'older_than => now() - interval 1 day' if options.days else 'cleanup_all => true' %}
  {% set files = idem._query(spec, [
    'select count(*) from ' ~ idem._ducklake_call(spec, 'cleanup_old_files', [age, dry_run])
  ])[0][0] %}
  {% set lines = [
    ('would expire %d snapshots and delete %d files that are already unused.' if options.dry_run
     else 'expired %d snapshots and deleted %d files.') | format(expiring | length, files)
    ~ (' Files stay for a day after their last use, for readers that are still open.' if options.days else '')
  ] %}
  {% if expiring | length < old | length %}
    {% do lines.append(
      'Kept ' ~ (old | length - expiring | length) ~ ' old snapshots that idem did not make, and every file they use. '
      ~ 'With whole_lake: true they go too, and with them the history of other tables.'
    ) %}
  {% endif %}
  {{ return(lines + idem._ducklake_clear_strays(specs, options)) }}
{% endmacro %}


{# The newest snapshot before the cutoff stays: it is what the lake looked like at the cutoff. #}
{% macro _ducklake_old_snapshots(spec, days) %}
  {% set query -%}
    select snapshot_id, author
    from {{ idem._ducklake_call(spec, 'snapshots') }}
    where snapshot_time <= now() - to_days({{ [days, 100000] | min }})
    qualify snapshot_id < max(snapshot_id) over ()
  {%- endset %}
  {{ return(idem._query(spec, [query]) | list) }}
{% endmacro %}


{#
  Files that a killed load wrote and never committed. A running load's files look the same, so they must be a day old,
  unless the catalog is a DuckDB file, which no other process can have open. DuckLake deletes all strays or none.
#}
{% macro _ducklake_clear_strays(specs, options) %}
  {% set spec = specs[0] %}
  {% set lake = idem._facts(spec, ['select catalog_type, data_path from ' ~ idem._ducklake_call(spec, 'settings')]) %}
  {% set age = 'cleanup_all => true' if lake.catalog_type == 'duckdb' else 'older_than => now() - interval 1 day' %}
  {% set strays = idem._query(spec, [
    'select path from ' ~ idem._ducklake_call(spec, 'delete_orphaned_files', [age, 'dry_run => true'])
  ]) | map(attribute=0) | list %}
  {% set folders = [] %}
  {% for each in specs %}
    {% do folders.append(modules.re.escape(each.target.schema ~ '/' ~ each.target.identifier)) %}
    {% do folders.append(modules.re.escape(each.log.schema ~ '/') ~ idem._bookkeeping_form(each)) %}
  {% endfor %}
  {% set ours = '/(' ~ folders | join('|') ~ ')/([^/]+=[^/]*/)*ducklake-[^/]+\\.parquet$' %}
  {% for path in strays if not modules.re.search(ours, path | replace('\\', '/')) %}
    {{ return(['Left ' ~ strays | length ~ ' stray files alone, since idem did not write all of them: ' ~ path]) }}
  {% endfor %}
  {% if strays and not options.dry_run %}
    {% do idem._query(spec, ['select count(*) from ' ~ idem._ducklake_call(spec, 'delete_orphaned_files', [age])]) %}
  {% endif %}
  {{ return([('Would delete ' if options.dry_run else 'Deleted ') ~ strays | length ~ ' files left by killed loads.']
    if strays else []) }}
{% endmacro %}
