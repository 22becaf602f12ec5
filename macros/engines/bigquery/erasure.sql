{# No dataset's window for time travel is longer than a week, and fail-safe storage adds another. #}
{% macro _bigquery_after_erasure() %}
  {% set week = modules.datetime.timedelta(days=7) %}
  {% set readable, kept = idem._utc_now() + week, idem._utc_now() + 2 * week %}
  {{ return({
    'holds': "BigQuery's time travel holds the person until " ~ readable.strftime('%Y-%m-%d %H:%M') ~ ' UTC at the '
      ~ 'latest, and its fail-safe storage until ' ~ kept.strftime('%Y-%m-%d %H:%M') ~ ' UTC. No command ends that '
      ~ "sooner, though a dataset's max_time_travel_hours can be as low as 48.",
    'until': kept.strftime('%Y-%m-%dT%H:%M:%SZ'), 'command': none,
  }) }}
{% endmacro %}
