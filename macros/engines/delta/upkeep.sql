{% macro _delta_optimize(spec, stored) %}
  {% set metrics = idem._query(spec, ['optimize ' ~ spec.target])[0]['metrics'] | string %}
  {% set added, removed = modules.re.findall('numFiles(?:Added|Removed)\\W+([0-9]+)', metrics)[:2] %}
  {{ return('nothing to compact.' if removed == '0' else 'rewrote ' ~ removed ~ ' files as ' ~ added ~ '.') }}
{% endmacro %}


{% macro _delta_vacuum(specs, options) %}
  {% set tables, abandoned = [], [] %}
  {% for spec in specs %}
    {% do tables.extend(idem._delta_vacuumed_tables(spec)) %}
    {% do abandoned.extend(idem._delta_abandoned_staging(spec, spec.log)) %}
    {% do abandoned.extend(idem._delta_abandoned_staging(spec, spec.target)) %}
  {% endfor %}
  {% if not options.dry_run %}
    {% do idem._delta_drop(specs[0], abandoned) %}
    {% set allow = ['set spark.databricks.delta.retentionDurationCheck.enabled = false'] if options.force else [] %}
    {% for table in tables %}
      {% do idem._query(specs[0], allow + ['vacuum ' ~ table ~ ' retain ' ~ options.days * 24 ~ ' hours']) %}
    {% endfor %}
  {% endif %}
  {{ return([
    ('would delete' if options.dry_run else 'deleted') ~ ' the files that ' ~ tables | length ~ ' tables have not '
    ~ 'used for ' ~ options.days ~ ' days, logs and side tables included.',
    ('would drop ' if options.dry_run else 'dropped ') ~ abandoned | length ~ ' staging tables left by failed runs.',
  ]) }}
{% endmacro %}


{# The tables to vacuum: none if idem has not loaded the model, or if mending its last load will need their past. #}
{% macro _delta_vacuumed_tables(spec) %}
  {% set log = idem._read_log_ending(spec) %}
  {% set relation = adapter.get_relation(spec.target.database, spec.target.schema, spec.target.identifier) %}
  {% if not (log.finished and relation and relation.is_table) or log.newest.status in ['pending', 'mending'] %}
    {{ return([]) }}
  {% endif %}
  {{ return([spec.target] + idem._bookkeeping_tables(spec).values() | list) }}
{% endmacro %}
