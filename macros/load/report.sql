{% macro _counts_text(counts) %}
  {% set text = 'inserted ' ~ counts.inserted ~ ', updated ' ~ counts.updated ~ ', deleted ' ~ counts.deleted %}
  {{ return(text ~ (', ignored ' ~ counts.ignored if counts.ignored else '')) }}
{% endmacro %}


{% macro _result_line(work) %}
  {% set batch, window = work.plan.batch, work.plan.window %}
  {{ return(
    idem._counts_text(work.counts)
    ~ (', outside the window ' ~ batch.outside if batch.outside else '')
    ~ (', skipped ' ~ batch.skipped if batch.skipped else '')
    ~ ('; recomputed ' ~ ('everything: ' if idem._extent(window) == 'everything' else '') ~ window.reason
    if window.reason else '')
    ~ ('; ' ~ work.audit.summary if work.audit else '')
  ) }}
{% endmacro %}


{% macro _report_load(spec, work) %}
  {% do idem._report(spec, idem._result_line(work), work.rows_affected, work.plan.window) %}
{% endmacro %}


{# idem_plan prints what would happen. idem_check fails if that is anything. #}
{% macro _report_dry_run(spec, work) %}
  {% set shape, days = work.plan.shape, work.touched.days %}
  {% set lines = [
    'Plan for ' ~ spec.name ~ ' (' ~ spec.pattern.name ~ ')',
    'window: ' ~ idem._window_text(work.plan.window),
    'rows: would be ' ~ idem._result_line(work),
    'days changed: ' ~ ('all' if days is none else idem._days_text(days) | replace(',', ', ') or 'none'),
  ] %}
  {% for change in ['added', 'widened', 'replaced', 'dropped'] if shape[change] %}
    {% do lines.append('columns ' ~ change ~ ': ' ~ shape[change] | map(attribute='name') | join(', ')) %}
  {% endfor %}
  {% do lines.append('would be refused: ' ~ work.objection) if work.objection %}
  {% do lines.extend(work.audit.lines) if work.audit %}
  {% if spec.vars.check and work.has_changed %}
    {% do idem._fail_check(spec, lines[1:]) %}
  {% endif %}
  {% do log(lines | join('\n  '), info=true) %}
  {% do idem._report(
    spec, 'check: no row would change' if spec.vars.check
    else 'plan: would be refused' if work.objection
    else 'plan: would be refused; ' ~ work.audit.summary if work.audit and work.audit.has_failed
    else 'plan: ' ~ idem._result_line(work)
  ) %}
{% endmacro %}


{% macro _fail_check(spec, lines) %}
  {% do exceptions.raise_database_error(
    (['idem_check failed for ' ~ spec.name ~ ': its rows would change.'] + lines) | join('\n  ')
    ~ '\nThe table is unchanged. To load these changes, run it again without idem_check.'
  ) %}
{% endmacro %}


{# A dry run builds nothing, so on a new database a model's query may have nothing to read yet. #}
{% macro _report_missing_parent(spec) %}
  {% for parent in idem._upstream_nodes(spec.node, all_the_way=true) %}
    {% set node, relation = parent.node, parent.relation %}
    {% set is_missing = node.config.materialized in spec.pattern_names
      and not adapter.get_relation(relation.database, relation.schema, relation.identifier) %}
    {% if is_missing %}
      {% do idem._fail_check(spec, [node.name ~ ' is not built yet']) if spec.vars.check %}
      {% do log('Plan for ' ~ spec.name ~ ': would load once ' ~ node.name ~ ' is built', info=true) %}
      {% do idem._report(spec, 'plan: waits for ' ~ node.name) %}
      {{ return(true) }}
    {% endif %}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{# Raises all the model's mistakes together, with its unknown columns if the query can be tried without its hooks. #}
{% macro _report_problems(spec, model_sql, hooks) %}
  {% set nothing = 'select * from (' ~ idem._marked(model_sql) ~ ') as _idem_model_result where false limit 0' %}
  {% set cannot_try = hooks or spec.header or idem._is_recursive(model_sql) %}
  {% set names = none if cannot_try else adapter.execute(nothing, fetch=true)[1].column_names | list %}
  {% do idem._raise_problems(spec, spec.problems + (idem._named_columns_problems(spec, names) if names else [])) %}
{% endmacro %}


{# Sets dbt's result for the model, and writes all that was sent to target/run. #}
{% macro _report(spec, message, rows_affected=0, window=none) %}
  {% do idem._end_refusal(spec) if spec.record_refusal %}
  {% set sent = spec.session.sent %}
  {% do write(sent | map(attribute='sql') | join(';\n\n')) %}
  {% set costs = idem._costs(sent | map(attribute='response') | list) %}
  {% set billed = ', ' ~ costs.bytes_billed | filesizeformat(true) ~ ' billed' if 'bytes_billed' in costs else '' %}
  {% do idem._store_result(message ~ billed, spec.pattern.name, rows_affected, sent[-1].response if sent, costs) %}
  {% do idem._add_to_result(idem._extent(window)) if window and spec.pattern.window %}
  {% do idem._forget(spec.node.unique_id) %}
{% endmacro %}
