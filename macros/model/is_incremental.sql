{% macro is_incremental() %}
  {% if not execute or model.resource_type != 'model' %}
    {{ return(false) }}
  {% endif %}
  {% set prepared = idem._preparation() %}
  {% if not prepared %}
    {{ return(dbt.is_incremental()) }}
  {% elif prepared.said_incremental is none %}
    {% do prepared.update(said_incremental=idem._adds_to_rows(prepared)) %}
  {% endif %}
  {{ return(prepared.said_incremental) }}
{% endmacro %}


{% macro _adds_to_rows(prepared) %}
  {% set spec, stored = prepared.spec, prepared.stored %}
  {% if not stored or idem._is_reload(spec, stored) or spec.is_trial or stored.was_trial or spec.pattern.rebuilds
      or idem._own_filter_loses_rows(prepared) %}
    {{ return(false) }}
  {% endif %}
  {# On an empty table the usual `> (select max(...) from this)` would load nothing, for ever. #}
  {{ return(idem._stored_row_count(spec, stored.table) > 0) }}
{% endmacro %}


{#
A model's own filter usually starts at its table's greatest value, and idem cannot widen it. Where this load must read
anything older, the model is told that the load is not incremental, and idem cuts the whole result to the window itself.
#}
{% macro _own_filter_loses_rows(prepared) %}
  {% set spec, code = prepared.spec, prepared.spec.logic.text %}
  {% set adds_condition = modules.re.search(
    '(?i)is_incremental \\( \\)[^%]*% \\} (where|and|having)\\b(?! \\{ \\{ idem \\. window [^}]*\\} \\} \\{ %)', code
  ) %}
  {% if not idem._keeps_older_rows(spec) %}
    {# To a pattern that compares the whole table, a row that is filtered out is a row that was deleted. #}
    {{ return(adds_condition) }}
  {% elif not adds_condition and 'window' in idem._calls_in(code) | map(attribute=1) %}
    {{ return(false) }}
  {% elif spec.vars.start or spec.scope_id %}
    {{ return(true) }}
  {% elif not spec.settings.window_column %}
    {{ return(false) }}
  {% endif %}
  {% set position = idem._position_of(prepared) %}
  {% set is_asked = position.window.asked and (spec.vars.interval or "var ( 'lookback_days'" not in code) %}
  {{ return(spec.settings.follows or is_asked or position.mark.is_behind) }}
{% endmacro %}
