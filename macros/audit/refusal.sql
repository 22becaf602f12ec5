{% macro _refuse_failed_tests(spec, table, failed) %}
  {% set causes, shown = [], [] %}
  {% for test in failed %}
    {% do causes.append('the test ' ~ test.name ~ ' ' ~ test.cause) %}
  {% endfor %}
  {% for test in failed[:5] %}
    {% for row in idem._failing_rows(spec, table, test, 5 // failed[:5] | length) %}
      {% do shown.append((test.name ~ ': ' if failed | length > 1 else '') ~ row) %}
    {% endfor %}
  {% endfor %}
  {% set kept = idem._keep_refused_rows(spec, table) if table.has_changed
    else 'This load would change no row, so the stored rows are at fault.' %}
  {% do idem._refuse(
    spec, causes | join('; ') ~ (':' if shown else '.'),
    kept ~ " Correct the rows or the test, or run it once with --vars '{idem_skip_audit: true}'.",
    idem._texts_as_rows(spec, shown) if shown else none
  ) %}
{% endmacro %}


{# A few of the rows that a test finds, as text. Whole rows cost little to read among those that the load brings. #}
{% macro _failing_rows(spec, table, test, count) %}
  {% set queries, texts = [test.sql], [] %}
  {% if test.is_by_row and table.written %}
    {% set text = idem._test_text(spec, table, test.node, shows_whole_rows=true) %}
    {% do queries.insert(0, idem._on_rows(spec, text, table.written)) %}
  {% endif %}
  {% for query in queries if not texts %}
    {% for row in idem._query(spec, ['select * from (' ~ idem._marked(query) ~ ') as _idem_found limit ' ~ count]) %}
      {% set values = [] %}
      {% for name, value in row.items() %}
        {% do values.append(name ~ '=' ~ ('NULL' if value is none else value)) %}
      {% endfor %}
      {% do texts.append(values | join(', ') | truncate(300)) %}
    {% endfor %}
  {% endfor %}
  {{ return(texts) }}
{% endmacro %}


{# Keeping the refused rows can end the transaction that holds the staging, so the failing rows are read first. #}
{% macro _texts_as_rows(spec, texts) -%}
  select _idem_offender from (
    {%- for text in texts %}
    {{ 'union all ' if not loop.first }}select {{ spec.engine.string(text) }} as _idem_offender, {{ loop.index }} as n
    {%- endfor %}
  ) as _idem_texts order by n
{%- endmacro %}


{# Puts the load's rows in a side table, each with its outcome, and returns a sentence that says where they are. #}
{% macro _keep_refused_rows(spec, table) %}
  {% set plan, relation = table.plan, idem._side_relation(spec, 'refused_rows') %}
  {% set rows -%}
    {%- if plan.kind == 'change' -%}
      select {{ idem._names(table.columns) }}, _idem_outcome from {{ plan.changes.relation }}
      where {{ idem._outcomes('arriving') }} or {{ idem._outcomes('leaving') }}
    {%- else -%}
      select *, 'insert' as _idem_outcome from ({{ table.written }}) as _idem_written
    {%- endif -%}
  {%- endset %}
  {% set most = spec.engine.keep_refused(spec, relation, table.columns, rows) %}
  {{ return(('Up to ' ~ most ~ ' of the' if most else 'The') ~ ' refused rows are in ' ~ relation ~ '.') }}
{% endmacro %}


{# Another scope's refused rows may still be wanted. #}
{% macro _drop_refused_rows(spec) %}
  {% set relation = idem._side_relation(spec, 'refused_rows') %}
  {% if not spec.scope_id and spec.engine.table_exists(spec, relation) %}
    {% do idem._query(spec, ['drop table if exists ' ~ relation], fetch=false) %}
  {% endif %}
{% endmacro %}
