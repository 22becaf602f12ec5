{# One script, which runs to its end on the server even if dbt is killed. #}
{% macro _bigquery_write(spec, stored, plan) %}
  {% set job = idem._bigquery_string(idem._bigquery_this_job(spec)) %}
  {% set entry = dict(plan.entry, state='replace(' ~ plan.entry.state ~ ', ' ~ job ~ ', @@script.job_id)') %}
  {% set steps = idem._steps_of(spec, stored, plan, {
    'create': idem._bigquery_create_table, 'swap': idem._bigquery_swap_rows, 'change': idem._bigquery_apply_changes,
    'side': idem._bigquery_make_side,
  }) %}
  {% set steps = dict(steps, before=idem._bigquery_catch_up(spec, stored, plan) + steps.before) %}
  {% if stored.newest and not steps.before %}
    {% set claim = idem._bigquery_claim(spec, stored.newest.version) %}
    {% set phases = [
      {'statements': claim + steps.rows + [idem._insert_log_entry(spec, entry)], 'is_atomic': true, 'on_error': []},
      {'statements': steps.after, 'is_atomic': false, 'on_error': []},
    ] %}
  {% else %}
    {% set phases = idem._bigquery_phases_with_ddl(spec, stored, dict(plan, entry=entry), steps) %}
  {% endif %}
  {% set blocks = [] %}
  {% for phase in phases if phase.statements %}
    {% do blocks.append(idem._bigquery_block(
      spec, ['begin transaction'] + phase.statements + ['commit transaction'] if phase.is_atomic else phase.statements,
      ['rollback transaction'] * (1 if phase.is_atomic else 0) + phase.on_error, phase.get('reraise', 'raise')
    )) %}
  {% endfor %}
  {% do idem._query(spec, blocks, fetch=false) %}
  {% do idem._bigquery_note_stamp(spec, spec.id) %}
  {% do idem._bigquery_tag_bookkeeping(spec) %}
{% endmacro %}


{# While new values wait under a second name, the load is not done, though its rows are committed. #}
{% macro _bigquery_phases_with_ddl(spec, stored, plan, steps) %}
  {% set claim, usual_steps = idem._bigquery_claim, dict(steps, rows=[], after=[]) if steps.undo else steps %}
  {% set log_options = idem._bigquery_options(idem._bigquery_protection(spec).options) %}
  {% set phases = idem._intent_then_done(spec, stored, plan, usual_steps, claim, log_options) %}
  {% if steps.undo %}
    {% set give_up = phases[1].on_error %}
    {% set phases = phases[:2] + [
      {'statements': claim(spec, stored.version) + steps.rows, 'is_atomic': true, 'on_error': give_up},
      {'statements': steps.after, 'is_atomic': false, 'on_error': give_up[:1]},
      dict(phases[2], on_error=give_up[:1]),
    ] %}
  {% endif %}
  {{ return(phases if stored.newest else phases[:1] + [idem._bigquery_try_dml(spec)] + phases[1:]) }}
{% endmacro %}


{# The sandbox has no DML. Found out after a first build, that would leave a table with a pending entry. #}
{% macro _bigquery_try_dml(spec) %}
  {% set refusal = idem._bigquery_raise(
    spec, "every load needs DML, which BigQuery's free sandbox lacks. Enable billing for the project."
  ) %}
  {{ return({
    'statements': ['update ' ~ spec.log ~ ' set format = format where false'], 'is_atomic': false,
    'on_error': ['drop table ' ~ spec.log],
    'reraise': "if @@error.message like '%free tier%' then " ~ refusal ~ '; end if;\n  raise',
  }) }}
{% endmacro %}


{#
  Appends never conflict, so two overlapping loads could both insert. Each therefore updates the log entry that it
  planned from: BigQuery cancels one of two transactions that do so at once, and one that comes later finds it is stale.
#}
{% macro _bigquery_claim(spec, version, assignments='format = format') %}
  {{ return([
    idem._claim_version(spec, version, assignments),
    'if @@row_count != 1 then ' ~ idem._bigquery_raise(spec, idem._overtaken() ~ ' Run it again.') ~ '; end if',
  ]) }}
{% endmacro %}


{# A job that is over and has left its entry pending was cancelled. Another account's job cannot be seen. #}
{% macro _bigquery_mend(spec, log) %}
  {% set entry = log.newest %}
  {% set job = (entry.state.get('engine') or {}).get('job', '') %}
  {% set is_over -%}
    select count(*) from {{ idem._bigquery_region(spec.log) }}.INFORMATION_SCHEMA.JOBS_BY_USER
    where creation_time > timestamp_sub(current_timestamp(), interval 31 hour)
      and job_id = {{ idem._bigquery_string(job) }} and state = 'DONE'
  {%- endset %}
  {% if entry.status == 'pending' and idem._bigquery_first_answer(spec, [is_over, 'select 0']) %}
    {% do idem._query(spec, [
      'update ' ~ spec.log ~ " set status = 'failed' where status = 'pending' and version = " ~ entry.version
    ], fetch=false) %}
  {% endif %}
{% endmacro %}


{# Options, grants and descriptions move the table's stamp and change no row, so it is noted again after them. #}
{% macro _bigquery_finish(spec, stored, duties) %}
  {% do idem._bigquery_discard_staging(spec) %}
  {% do idem._run_hooks_in_order(spec, duties.hooks, [true, false]) if duties %}
  {% set options = idem._bigquery_changed_options(spec) if duties and not duties.is_new_table else {} %}
  {% if duties and (options or config.get('grants') or config.get('persist_docs')) %}
    {% set writer = idem._bigquery_last_writer(spec, spec.target) %}
    {% do idem._query(spec, idem._bigquery_alters(spec, ['set' ~ idem._bigquery_options(options)]), false) if options %}
    {% do idem._apply_grants_and_docs(spec, stored, duties) %}
    {% do idem._bigquery_note_stamp(spec, writer) if writer %}
  {% endif %}
{% endmacro %}
