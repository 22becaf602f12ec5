{% macro start(otherwise) %}
  {% set prepared = idem._preparation() if execute else none %}
  {% if not prepared or not prepared.stored %}
    {{ return(otherwise) }}
  {% endif %}
  {% set planned = idem._plan_window(prepared.spec, prepared.stored, idem._position_of(prepared), prepared.calls) %}
  {% do prepared.update(said_start=idem._start_literal(prepared.spec.engine, planned.window)) %}
  {{ return(otherwise if prepared.said_start is none else prepared.said_start) }}
{% endmacro %}
