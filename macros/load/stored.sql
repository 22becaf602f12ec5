{#
  What is there before the load: all of `_read_log_ending`, and
    relation         whatever has the table's name, or none
    table            the engine's description, if that is a table: {columns, partition, requires_filter, has_layout}
    was_trial        the last load was made by --empty or --sample; `holds_trial` if the table is still just that
    has_older_logic  see checks/logic.sql
    is_full_refresh  by the flag, the config or on_logic_change
    erasures         see log/erasures.sql
    starts_over      the stored rows count for nothing
#}
{% macro _look_at_table(spec, may_mend) %}
  {% set log = idem._read_log_ending(spec) %}
  {% if may_mend and spec.engine.mend and log.newest and log.newest.status != 'done' %}
    {% do spec.engine.mend(spec, log) %}
    {% set log = idem._read_log_ending(spec) %}
  {% endif %}
  {% set relation = adapter.get_relation(spec.target.database, spec.target.schema, spec.target.identifier) %}
  {% set table = spec.engine.describe(spec, spec.target) if relation and relation.is_table else none %}
  {% set trials = [log.newest, log.finished] | select | selectattr('action', 'eq', 'trial') | list if table else [] %}
  {% set holds_trial = idem._holds_trial(spec, table, trials) if trials else false %}
  {% set has_older_logic = not holds_trial and idem._has_older_logic(spec, table, log.in_scope) %}
  {% set is_full_refresh = spec.full_refresh or (
    has_older_logic and spec.settings.on_logic_change == 'rebuild' and not (spec.is_trial or spec.vars.start)
    and spec.node.config.get('full_refresh') is not false
  ) %}
  {{ return(dict(
    log, relation=relation, table=table, was_trial=trials | length > 0, holds_trial=holds_trial,
    has_older_logic=has_older_logic, is_full_refresh=is_full_refresh,
    starts_over=is_full_refresh or not table or holds_trial,
    erasures=idem._read_erasures(spec, log.finished) if log.state.get('has_erasures', not log.finished) else none,
  )) }}
{% endmacro %}


{# Whether the table still holds only what --empty or --sample made. Another row count means that real rows came. #}
{% macro _holds_trial(spec, table, trials) %}
  {% set count = idem._stored_row_count(spec, table) %}
  {% for entry in trials if entry.state.get('scope_id') == spec.scope_id and entry.state.table_rows == count %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}
