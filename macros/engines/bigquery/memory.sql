{#
  What the log remembers for this engine:
    job             the script that wrote the entry, so that a later run can ask whether it is over
    starts_history  the table was made anew, so time travel stops here
    tagged          the columns that have or had a policy tag, if any, so that no restore brings one back without it
    is_stamped      the load noted the stamp that it left (stamps.sql)
    knows_top       the entry's table_mark came from the load's own rows, and is in the column's present type
#}
{% macro _bigquery_remembers(spec, stored, plan) %}
  {% set starts_history = plan.kind == 'create' and not (stored.table and stored.table.has_layout) %}
  {% set memory = {'job': idem._bigquery_this_job(spec), 'starts_history': starts_history, 'is_stamped': true} %}
  {% set tagged = idem._bigquery_ever_tagged(stored) %}
  {% do memory.update(tagged=tagged) if tagged %}
  {% set knows_top = (plan.kind == 'change' or plan.is_result) and not (plan.shape.mark or {}).get('was') %}
  {{ return(dict(memory, knows_top=true) if knows_top else memory) }}
{% endmacro %}


{# A placeholder in the log entry's state, which the script replaces with its own job id. #}
{% macro _bigquery_this_job(spec) %}
  {{ return('job of ' ~ spec.id) }}
{% endmacro %}


{# Whether nothing has written the table since a load that logged its greatest value. #}
{% macro _bigquery_bears_out_mark(spec, stored) %}
  {{ return(
    (stored.state.get('engine') or {}).get('knows_top') and stored.newest.status == 'done'
    and stored.in_scope.version == stored.finished.version
    and idem._bigquery_is_as_logged(spec, spec.target, stored.finished)
  ) }}
{% endmacro %}
