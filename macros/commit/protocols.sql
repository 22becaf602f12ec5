{# The two ways in which rows and their log entry become true together. #}

{# For an engine whose DDL rolls back: these statements go into one transaction. `claim` guards the log. #}
{% macro _in_one_transaction(spec, stored, plan, claim, makers) %}
  {% set steps = idem._steps_of(spec, stored, plan, makers) %}
  {% set log = claim if stored.has_log else [idem._create_log(spec)] + claim %}
  {{ return(steps.before + steps.rows + steps.after + log + [idem._insert_log_entry(spec, plan.entry)]) }}
{% endmacro %}


{#
  For an engine whose DDL does not: the log first says that everything may have changed, then the work is done, and
  then the log says what it was. Returns phases to run in order, each {statements, is_atomic, on_error}.
  `claim(spec, version, assignments)` gives statements that update that entry, and fail unless it is the newest.
#}
{% macro _intent_then_done(spec, stored, plan, steps, claim, log_options='') %}
  {% set entry = plan.entry %}
  {% set pending = dict(entry, status="'pending'", changed_days="'all'", table_mark='cast(null as string)') %}
  {% if stored.newest %}
    {% set intent = claim(spec, stored.newest.version) + [idem._insert_log_entry(spec, pending)] %}
  {% else %}
    {#
      Creating the log is the claim: it fails for the second of two first loads. A log emptied by hand is made again.
    #}
    {% set columns = zip(pending.values(), pending) | map('join', ' as ') | join(', ') %}
    {% set intent = ['create ' ~ ('or replace ' if stored.has_log else '') ~ 'table ' ~ spec.log ~ log_options
      ~ ' as select ' ~ columns] %}
  {% endif %}
  {% set done = claim(
    spec, stored.version, "status = 'done', changed_days = " ~ entry.changed_days ~ ', table_mark = ' ~ entry.table_mark
  ) %}
  {% set give_up = ['update ' ~ spec.log ~ " set status = 'failed' where load_id = " ~ entry.load_id] + steps.undo %}
  {{ return([
    {'statements': intent, 'is_atomic': stored.newest is not none, 'on_error': []},
    {'statements': steps.before, 'is_atomic': false, 'on_error': give_up},
    {'statements': steps.rows + done, 'is_atomic': steps.rows | length > 0, 'on_error': give_up},
    {'statements': steps.after, 'is_atomic': false, 'on_error': []},
  ] | selectattr('statements') | list) }}
{% endmacro %}
