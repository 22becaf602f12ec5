{# dbt's hooks, grants and descriptions, for an engine on which they cannot share the load's transaction. #}

{% macro _run_hooks_in_order(spec, hooks, order=[false, true]) %}
  {% for inside in order %}
    {% for hook in hooks if hook.transaction == inside %}
      {% do run_hooks([dict(hook, transaction=true)]) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{#
  `duties` is {hooks, is_new_table} after a model's load, and none after an operation. `persist(spec)` stands in for
  dbt's way of writing descriptions.
#}
{% macro _finish_without_transaction(spec, stored, duties, persist=none) %}
  {% do spec.engine.discard_staging(spec) %}
  {% if duties %}
    {% do idem._run_hooks_in_order(spec, duties.hooks, [true, false]) %}
    {% do idem._apply_grants_and_docs(spec, stored, duties, persist) %}
  {% endif %}
{% endmacro %}


{% macro _apply_grants_and_docs(spec, stored, duties, persist=none) %}
  {% if config.get('grants') %}
    {% set revoke = should_revoke(stored.relation, full_refresh_mode=duties.is_new_table) %}
    {% do apply_grants(spec.target, config.get('grants'), should_revoke=revoke) %}
  {% endif %}
  {% if config.get('persist_docs') %}
    {% do persist(spec) if persist else persist_docs(spec.target, model) %}
  {% endif %}
{% endmacro %}
