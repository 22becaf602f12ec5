{# The record of a refused load may name a value in its cause or its scope. It loses those, and stays on record. #}

{% macro _refusals_with_values(request, subject) %}
  {% set found = [] %}
  {% for suffix, side in subject.sides.items() if suffix.startswith('refusal') %}
    {% set text = idem._query(subject.spec, [
      'select cause, way_out, scope from ' ~ side.relation ~ " where cause != '" ~ idem._erased_cause() ~ "'"
    ]) | map('join', ' ') | join(' ') %}
    {% for value in request['values'] if value in text or tojson(value) in text %}
      {% set forms = modules.re.escape(value) ~ '|' ~ modules.re.escape(tojson(value)) %}
      {% do found.append(side.relation) if modules.re.search('(?<!\\w)(' ~ forms ~ ')(?!\\w)', text) %}
    {% endfor %}
  {% endfor %}
  {{ return(found | unique(attribute='identifier') | list) }}
{% endmacro %}


{% macro _erased_cause() %}
  {{ return('its cause was erased. Run it again to see it.') }}
{% endmacro %}


{% macro _erase_refusal(spec, relation) %}
  {% set row -%}
    select refused_at, invocation_id, '{{ idem._erased_cause() }}' as cause, '' as way_out, '{}' as scope, is_backfill
    from {{ relation }}
  {%- endset %}
  {% do spec.engine.write_apart(spec, relation, row) %}
{% endmacro %}
