{% macro _duckdb_after_erasure() %}
  {{ return({
    'holds': 'A DuckDB file keeps no old versions. The bytes of deleted rows stay in it until their space is used '
      ~ 'again. To be rid of them now, copy it to a new file with COPY FROM DATABASE, and delete the old one.',
    'until': none, 'command': none,
  }) }}
{% endmacro %}
