{#
  A place is all that is needed to talk to an engine about one table:
    name, target, log    what to call it, its relation (`target_sql` as text) and its log's
    id                   this load's
    engine, vars, header
    session              the one thing that changes as a load goes on: what was `sent`, the `staging` to clear away,
                         and what has been `warned` of
#}
{% macro _place(name, relation, header, problems) %}
  {% set target, vars = relation.incorporate(type='table'), idem._read_vars(problems) %}
  {{ return({
    'name': name, 'target': target, 'target_sql': target | string,
    'log': idem._bookkeeping(target, vars.log_schema, 'log'),
    'id': local_md5(invocation_id ~ target ~ modules.datetime.datetime.now())[:16],
    'engine': idem._engine_of(target), 'vars': vars, 'header': header or '',
    'session': {'sent': [], 'staging': [], 'warned': []},
  }) }}
{% endmacro %}


{#
  A spec is a place, and what the model and the command line ask for:
    node, pattern, settings, problems
    added            the columns that the pattern adds
    logic            see project/logic.sql
    scope_id         a digest of meta.scope, or none
    has_hooks        it has a hook, which may change any table's rows
    clock            the time of this load; `mark_clock` is that or an interval's end, whichever is earlier
    is_trial         --empty or --sample
    is_dry           idem_plan or idem_check
    full_refresh
    record_refusal   only in a real load, and so in no operation, dry run or trial: see log/refusals.sql
#}
{% macro _spec(node, relation, wants_full_refresh=false) %}
  {% set problems, command = [], idem._command() %}
  {% set place = idem._place(node.name, relation, node.config.get('sql_header'), problems) %}
  {% set pattern = idem._pattern(node.config.materialized) %}
  {% set settings = idem._read_settings(node, pattern, place.engine, problems) %}
  {% set pattern = idem._pattern(pattern.name, settings) if pattern.for_settings else pattern %}
  {% set vars = place.vars %}
  {% set clock = {'time': (vars.now or idem._utc_now()) | string, 'is_pinned': vars.now is not none} %}
  {% set is_cut_off = vars.interval and not vars.start and vars.interval.last_moment < clock.time %}
  {# `full_refresh: true` in a config must not let --empty wipe a table. Only the flag does. #}
  {{ return(dict(
    place, node=node, pattern=pattern, settings=settings, problems=problems, pattern_names=idem._registry().names,
    added=pattern.added_columns(settings) if pattern.added_columns else [],
    logic=idem._logic_of(node), has_hooks=idem._has_hooks(node),
    scope_id=local_md5(settings.scope | dictsort | string)[:16] if settings.scope else none,
    clock=clock, mark_clock={'time': vars.interval.last_moment, 'is_pinned': true} if is_cut_off else clock,
    is_trial=command.is_trial, is_dry=true if vars.plan or vars.check else false,
    full_refresh=true if wants_full_refresh and (command.full_refresh or not command.is_trial) else false,
  )) }}
{% endmacro %}


{# A macro belongs to the Jinja context that it was taken from, and hooks must run in the materialization's. #}
{% macro _in_this_context(spec) %}
  {{ return(dict(spec, engine=idem._engine_of(spec.target), pattern=idem._pattern(spec.pattern.name, spec.settings))) }}
{% endmacro %}
