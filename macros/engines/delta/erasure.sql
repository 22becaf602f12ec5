{# A row that a deletion vector hides stays in its file, which VACUUM keeps for as long as the table uses it. #}
{% macro _delta_purge(spec, tables) %}
  {% for table in tables if table != spec.log %}
    {% do idem._query(spec, ['reorg table ' ~ table ~ ' apply (purge)'], fetch=false) %}
  {% endfor %}
{% endmacro %}


{% macro _delta_after_erasure() %}
  {{ return({
    'holds': "Delta's older versions hold the person until a VACUUM deletes their files, which by default it may after "
      ~ "7 days. Its own log keeps each file's least and greatest values for delta.logRetentionDuration, by default 30 "
      ~ 'days. This deletes the files now, and ends time travel for every idem model:',
    'until': none, 'command': "dbt run-operation idem.vacuum --args '{retain_days: 0, force: true}'",
  }) }}
{% endmacro %}
