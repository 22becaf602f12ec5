{# Jinja cannot catch an error, so every job cleans up after itself. Each also keeps the zone that the header sets. #}
{% macro _bigquery_send(spec, statements, fetch) %}
  {% set sets_zone = '(?im)^(?:[^-#\\n]*;)?\\s*(set\\s+@@time_zone\\s*=\\s*[\'"][^\'"]*[\'"])' %}
  {% set zone = modules.re.findall(sets_zone, spec.header) %}
  {% set has_handler = statements[0].startswith('begin') %}
  {% set body = statements if has_handler or not spec.session.staging else [idem._bigquery_block(spec, statements)] %}
  {{ return(idem._bigquery_execute(spec, (zone[-1:] + body) | join(';\n'), fetch)) }}
{% endmacro %}


{% macro _bigquery_execute(spec, sql, fetch) %}
  {# Room is left for the comment that dbt adds. #}
  {% if sql | length > 1020000 %}
    {% do idem._refuse(
      spec, 'one of its jobs has ' ~ sql | length ~ ' characters of SQL, and BigQuery takes at most 1 MB.',
      "Move long lists of values from the model's SQL into a seed, or split a very wide model in two."
    ) %}
  {% endif %}
  {{ return(idem._execute(spec, sql, fetch)) }}
{% endmacro %}


{# A statement of `on_error` may fail in turn, as ROLLBACK does after a failed COMMIT. It must not hide the cause. #}
{% macro _bigquery_block(spec, statements, on_error=[], reraise='raise') -%}
begin
{{ statements | join(';\n') }};
exception when error then
{%- for statement in on_error %}
  begin {{ statement }}; exception when error then end;
{%- endfor %}
{%- for relation in spec.session.staging %}
  drop table if exists {{ relation }};
{%- endfor %}
  {{ reraise }};
end
{%- endmacro %}


{% macro _bigquery_raise(spec, message) %}
  {{ return('raise using message = ' ~ idem._bigquery_string('idem refused ' ~ spec.name ~ ': ' ~ message)) }}
{% endmacro %}


{# The one value of the first of `queries` that does not fail, as one does on a view that the account may not read. #}
{% macro _bigquery_first_answer(spec, queries) %}
  {% set attempts -%}
    {% for query in queries[:-1] %}begin {{ query }}; exception when error then {% endfor -%}
    {{ queries[-1] }}{{ '; end' * (queries | length - 1) }}
  {%- endset %}
  {{ return(idem._query(spec, [attempts])[0][0]) }}
{% endmacro %}
