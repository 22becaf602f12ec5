{#
  A pending entry means that DDL is running outside any transaction. Changes worked out against the old table could
  duplicate rows in the new one. A script that fails says so in its entry; only a cancelled one leaves it pending.
#}
{% macro _check_no_load_pending(spec, stored) %}
  {% set entry = stored.newest %}
  {% if entry and entry.status == 'pending' and idem._began_within_six_hours(spec, entry) %}
    {% do idem._refuse(
      spec, 'another run has been rebuilding or altering it since ' ~ entry.loaded_at[:19] ~ ' UTC.',
      'Run again when it has finished. If it was cancelled, first run: update ' ~ spec.log
      ~ " set status = 'failed' where status = 'pending'"
    ) %}
  {% endif %}
{% endmacro %}
