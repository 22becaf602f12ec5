{# A deleted row stays in its file, or inlined in the catalog, until that is written again without it. #}
{% macro _ducklake_purge(spec, tables) %}
  {% for table in tables %}
    {% set name, schema = idem._duckdb_string(table.identifier), idem._duckdb_string(table.schema) %}
    {% do idem._ducklake_maintain(spec, 'flush_inlined_data', ['table_name => ' ~ name, 'schema_name => ' ~ schema]) %}
    {% do idem._ducklake_rewrite_files(spec, table) %}
  {% endfor %}
{% endmacro %}


{% macro _ducklake_after_erasure() %}
  {{ return({
    'holds': "The lake's older snapshots and their files hold the person until they are expired, which never happens "
      ~ "by itself. Its catalog may keep each column's least and greatest value until the table is made anew. This "
      ~ 'deletes the files now, and ends time travel for every table in the lake:',
    'until': none,
    'command': "dbt run-operation idem.vacuum --args '{retain_days: 0, force: true, whole_lake: true}'",
  }) }}
{% endmacro %}
