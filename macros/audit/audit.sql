{#
  Runs the model's dbt tests on the table as `plan` would leave it, and refuses the load if one fails. With no plan the
  load is idle, and the table is tested as it is. Returns none without meta.audit, and otherwise:
    summary     the counts, for the result line
    lines       what a dry run says of each test that did not pass
    has_failed  a test failed, which only a dry run lives to report
    remembered  the tests that find no row, for the log entry
#}
{% macro _audit(spec, stored, plan=none) %}
  {% if not spec.settings.audit %}
    {{ return(none) }}
  {% endif %}
  {% set table = idem._table_to_be(spec, stored, plan) %}
  {% set excuse = 'idem_skip_audit is set' if spec.vars.skip_audit
    else '--empty and --sample load only some rows' if spec.is_trial else none %}
  {% set tests = [] %}
  {% for node in idem._tests_of(spec.node) %}
    {% set waits = excuse or idem._why_test_waits(spec, node) %}
    {% do tests.append({'name': node.name, 'verdict': 'left', 'cause': waits} if waits
      else idem._prepared_test(spec, table, node)) %}
  {% endfor %}
  {% set tests = idem._with_verdicts(spec, tests) %}
  {% set failed = tests | selectattr('verdict', 'eq', 'failed') | list %}
  {% if not spec.is_dry %}
    {% do idem._refuse_failed_tests(spec, table, failed) if failed %}
    {% for test in tests if test.verdict == 'warned' %}
      {% do idem._warn(spec, 'the test ' ~ test.name ~ ' ' ~ test.cause ~ '.') %}
    {% endfor %}
    {% do idem._drop_refused_rows(spec) %}
  {% endif %}
  {% set lines = [] %}
  {% for test in tests if test.verdict != 'passed' %}
    {% do lines.append('test ' ~ test.name ~ ': ' ~ ('left, as ' if test.verdict == 'left' else '') ~ test.cause) %}
  {% endfor %}
  {{ return({
    'summary': idem._audit_summary(tests), 'lines': lines, 'has_failed': failed != [],
    'remembered': {'version': stored.version, 'clean': tests | selectattr('is_clean') | map(attribute='id') | list},
  }) }}
{% endmacro %}


{#
  A test that is ready to run:
    name, node
    id         a digest of all that decides its verdict, besides the rows
    rows       the rows that it must read; or none, if it found nothing before and nothing has changed
    sql        its query of those rows
    is_steady  its result depends on this table's rows alone
#}
{% macro _prepared_test(spec, table, node) %}
  {% set text = idem._test_text(spec, table, node) %}
  {% set id = local_md5(
    [text.sql, idem._signature(table.columns), spec.header, node.config.warn_if, node.config.error_if,
      node.config.fail_calc, node.config.severity] | join('\n')
  )[:8] %}
  {% set reach = idem._reach_of_test(node, text) %}
  {% set was_clean = reach.is_steady and id in table.clean %}
  {% set rows = table.whole if not was_clean
    else none if not table.has_changed
    else table.written if reach.is_by_row
    else idem._rows_sharing_values(spec, table, reach.groups_by) if reach.groups_by
    else table.whole %}
  {{ return(dict(
    reach, name=node.name, node=node, id=id, rows=rows, sql=idem._on_rows(spec, text, rows) if rows else none
  )) }}
{% endmacro %}


{# Gives each test its `verdict` and `cause`, and `is_clean` if it is sure to find no row until the table changes. #}
{% macro _with_verdicts(spec, tests) %}
  {% set asked, found, judged = tests | selectattr('sql') | list, {}, [] %}
  {# Tests that share a statement share BigQuery's bill for a column, and a statement there holds at most 1 MB. #}
  {% set longest = asked | map(attribute='sql') | map('length') | max if asked else 1 %}
  {% for group in asked | batch([1, [20, 500000 // longest] | min] | max) %}
    {% set queries = [] %}
    {% for test in group %}
      {% do queries.append(idem._verdict_query(test, loop.index)) %}
    {% endfor %}
    {% set facts = idem._facts(spec, queries) %}
    {% for test in group %}
      {% do found.update({test.node.unique_id: idem._verdict(test, facts, loop.index)}) %}
    {% endfor %}
  {% endfor %}
  {% for test in tests %}
    {% do judged.append(test if 'verdict' in test
      else dict(test, **found.get(test.node.unique_id, {'verdict': 'passed', 'is_clean': true}))) %}
  {% endfor %}
  {{ return(judged) }}
{% endmacro %}


{% macro _verdict_query(test, number) -%}
  {%- set given = test.node.config -%}
  select max(failures) as failures_{{ number }},
    {{ idem._count_where('should_warn') }} as warns_{{ number }},
    {{ idem._count_where('should_error') }} as fails_{{ number }}
  from (
    {{ get_test_sql(idem._marked(test.sql), given.fail_calc, given.warn_if, given.error_if, given.limit) }}
  ) as _idem_verdict
{%- endmacro %}


{% macro _verdict(test, facts, number) %}
  {% set given, failures = test.node.config, facts['failures_' ~ number] %}
  {% set got = 'got ' ~ failures ~ (' result' if failures == 1 else ' results') %}
  {% if facts['fails_' ~ number] and given.severity | lower == 'error' %}
    {{ return({'verdict': 'failed', 'cause': got ~ ', and fails if ' ~ given.error_if}) }}
  {% elif facts['warns_' ~ number] %}
    {{ return({'verdict': 'warned', 'cause': got ~ ', and warns if ' ~ given.warn_if}) }}
  {% endif %}
  {% set found_nothing = failures == 0 and given.fail_calc == 'count(*)' and given.limit != 0 %}
  {{ return({'verdict': 'passed', 'is_clean': found_nothing and test.is_steady}) }}
{% endmacro %}


{% macro _audit_summary(tests) %}
  {% set parts = [] %}
  {% for verdict in ['failed', 'passed', 'warned', 'left'] %}
    {% set names = tests | selectattr('verdict', 'eq', verdict) | map(attribute='name') | list %}
    {% do parts.append(
      verdict ~ ' ' ~ names | length ~ (' (' ~ names | join(', ') ~ ')' if names and verdict != 'passed' else '')
    ) if names or verdict != 'failed' %}
  {% endfor %}
  {{ return('tests ' ~ parts | join(', ')) }}
{% endmacro %}
