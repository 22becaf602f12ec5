{# Runs statements in as few round trips as the engine allows, and returns the last one's rows. #}
{% macro _query(spec, statements, fetch=true) %}
  {{ return(spec.engine.send(spec, statements, fetch)) }}
{% endmacro %}


{# One round trip, noted for target/run and for its cost. #}
{% macro _execute(spec, sql, fetch) %}
  {% set began = modules.datetime.datetime.now() %}
  {% set response, table = adapter.execute(sql, auto_begin=false, fetch=fetch) %}
  {% set seconds = (modules.datetime.datetime.now() - began).total_seconds() %}
  {% do spec.session.sent.append({'sql': sql, 'response': response, 'seconds': seconds}) %}
  {{ return(table.rows) }}
{% endmacro %}


{# `bytes` are those billed, and 0 where the engine reports none. #}
{% macro _cost_of(sent) %}
  {{ return({
    'seconds': sent | sum(attribute='seconds') | round(3),
    'bytes': sent | map(attribute='response.bytes_billed') | select | sum,
  }) }}
{% endmacro %}


{# Answers several one-row queries at once, as one dictionary. The statements in `first` run before them. #}
{% macro _facts(spec, queries, first=[]) %}
  {% set sql -%}
    select * from
    {%- for query in queries %}
    {{ 'cross join ' if not loop.first }}({{ query }}) as _idem_facts_{{ loop.index }}
    {%- endfor %}
  {%- endset %}
  {{ return(dict(spec.engine.send(spec, first + [sql], true)[0].items())) }}
{% endmacro %}


{% macro _count(spec, rows) %}
  {{ return(idem._query(spec, ['select count(*) from (' ~ rows ~ ') as _idem_counted'])[0][0]) }}
{% endmacro %}


{# Sets the author's SQL apart from idem's. The line breaks keep a closing `-- comment` from swallowing what follows. #}
{% macro _marked(model_sql) %}
  {{ return('/* idem: model */\n' ~ model_sql ~ '\n/* idem: end of model */') }}
{% endmacro %}
