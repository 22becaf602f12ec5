{# Stops the load. `offenders` is a query whose one column shows rows that caused it. #}
{% macro _refuse(spec, cause, way_out, offenders=none) %}
  {% set lines = ['idem refused ' ~ spec.name ~ ': ' ~ cause] %}
  {% if offenders %}
    {% for row in idem._query(spec, [offenders ~ ' limit 5']) %}
      {% do lines.append('  - ' ~ row[0] | truncate(300)) %}
    {% endfor %}
  {% endif %}
  {% do spec.engine.discard_staging(spec) %}
  {% set way_out = idem._way_out_of_scope(spec, way_out) %}
  {% set message = (lines + ['The table is unchanged. ' ~ way_out]) | join('\n') %}
  {% do spec.record_refusal(spec, cause, way_out, message) if spec.record_refusal %}
  {% do exceptions.raise_database_error(message) %}
{% endmacro %}


{# A full refresh keeps the rows of other scopes, so it is no way out of a refusal that they cause in one. #}
{% macro _way_out_of_scope(spec, way_out) %}
  {% set is_tried = spec.scope_id and spec.full_refresh and '--full-refresh' in way_out and 'scope' not in way_out %}
  {% set further = " This one keeps the other scopes' rows, so let it read all of them at once, with no meta.scope." %}
  {{ return(way_out ~ further if is_tried else way_out) }}
{% endmacro %}


{% macro _raise_problems(spec, problems) %}
  {% if problems %}
    {% do spec.engine.discard_staging(spec) %}
    {% set message = 'idem cannot run ' ~ spec.name ~ ' with these settings:\n  - '
      ~ problems | unique | join('\n  - ') %}
    {% do spec.record_refusal(spec, problems | unique | join(' '), '', message) if spec.record_refusal %}
    {% do exceptions.raise_compiler_error(message) %}
  {% endif %}
{% endmacro %}


{# Stops an operation. #}
{% macro _stop(operation, message) %}
  {% do exceptions.raise_database_error('idem.' ~ operation ~ ': ' ~ message) %}
{% endmacro %}


{# A fault in a pattern or an engine, which no model can cause. #}
{% macro _fault(message) %}
  {% do exceptions.raise_compiler_error('idem has a fault: ' ~ message) %}
{% endmacro %}


{% macro _warn(spec, message) %}
  {% if message not in spec.session.warned %}
    {% do spec.session.warned.append(message) %}
    {% do exceptions.warn(spec.name ~ ': ' ~ message) %}
  {% endif %}
{% endmacro %}


{# For what concerns the whole invocation rather than one model. #}
{% macro _warn_once(spec, message) %}
  {% if idem._shared('warned: ' ~ message, spec.id) == spec.id %}
    {% do idem._warn(spec, message) %}
  {% endif %}
{% endmacro %}


{% macro _allow_deletes_hint() %}
  {{ return("run it once with --vars '{idem_allow_deletes: true}'") }}
{% endmacro %}
