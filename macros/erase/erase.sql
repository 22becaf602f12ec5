{# Deletes a person's rows from every idem model that has the column, and keeps them out. See docs/erase.md. #}
{% macro erase(column=none, values=none, confirm=false, forget=false, models=none, also=[], json=false) %}
  {% set problems = [] %}
  {% set options = {
    'confirm': idem._read_switch(confirm, 'confirm', problems), 'forget': idem._read_switch(forget, 'forget', problems),
    'models': none if models is none else idem._as_list(models), 'also': idem._as_list(also),
  } %}
  {% set as_json = idem._read_switch(json, 'json', problems) %}
  {% do idem._stop('erase', problems | join(' ')) if problems %}
  {% set request = idem._erasure_request(column, values, options) %}
  {% set receipt = idem._carry_out_erasure(request, idem._survey_tables(), {}) %}
  {% do print(tojson(receipt) if as_json else idem._receipt_text(receipt, 'confirm: true')) %}
  {% if receipt.is_done and not receipt.is_complete %}
    {% do idem._stop('erase', 'it is not complete. The receipt says what is left.') %}
  {% endif %}
{% endmacro %}


{#
Returns the receipt, or without `confirm` the plan. Every check comes before the first write, and each step can be
repeated. `traced` is what the idem command has learnt from the models' SQL: see `_erasure_reach`.
#}
{% macro _carry_out_erasure(request, survey, traced) %}
  {% set reach = idem._erasure_reach(request, survey, traced) %}
  {% set subjects = [] %}
  {% for each in reach.values() if each.is_selected %}
    {% do subjects.append(idem._erasure_subject(request, each)) %}
  {% endfor %}
  {% set subjects = subjects | select | list %}
  {% if request.forget %}
    {{ return(idem._forget_erasure(request, subjects)) }}
  {% endif %}
  {% set plans = [] %}
  {% for subject in subjects %}
    {% do plans.append(idem._plan_erasure(request, subject)) %}
  {% endfor %}
  {# Children go first, since a foreign key would keep their parents' rows from being deleted. #}
  {% for plan in plans | reverse if request.confirm %}
    {% do idem._erase_from_model(request, plan) %}
  {% endfor %}
  {{ return(idem._erasure_receipt(request, reach, plans)) }}
{% endmacro %}
