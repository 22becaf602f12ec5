{# The plan or the receipt, as plain data that holds no value. docs/erase.md describes the fields. #}

{% macro _receipt_heading(request) %}
  {{ return({
    'action': 'forget' if request.forget else 'erase', 'is_done': request.confirm, 'column': request.column,
    'values': request['values'] | unique(case_sensitive=true) | list | length, 'target': target.name,
    'at': idem._utc_now().strftime('%Y-%m-%dT%H:%M:%SZ'), 'invocation_id': invocation_id,
  }) }}
{% endmacro %}


{% macro _erasure_receipt(request, reach, plans) %}
  {% set tables, matched, unmatched = [], {}, [] %}
  {% set spec, dropped = plans[0].spec, plans | map(attribute='dropped') | sum(start=[]) %}
  {% for relation in dropped if request.confirm %}
    {% do idem._forget(idem._listing_name(relation)) %}
  {% endfor %}
  {% for plan in plans %}
    {% do tables.extend(idem._receipt_rows(request, plan)) %}
    {% do matched.update(dict.fromkeys(plan.found.matched)) %}
  {% endfor %}
  {% for label in request.labels %}
    {% do unmatched.append(label) if loop.index0 not in matched %}
  {% endfor %}
  {% set history = spec.engine.after_erasure() %}
  {% set commands = [] %}
  {% for command in idem._remaking_commands(reach) %}
    {% do commands.append(command ~ idem._same_target(spec)) %}
  {% endfor %}
  {% set is_missed = plans | selectattr('held') | rejectattr('is_covered') | list %}
  {{ return(dict(
    idem._receipt_heading(request), tables=tables, unmatched=unmatched,
    is_complete=request.confirm and not is_missed and not tables | selectattr('left') | list,
    not_covered=idem._uncovered_models(request, reach, plans), not_idems=idem._foreign_tables(reach),
    commands=commands,
    history=dict(history, command=history.command ~ idem._same_target(spec) if history.command else none),
  )) }}
{% endmacro %}


{# One for each table: the `rows` that go, and once that is done the number that a new query finds `left`. #}
{% macro _receipt_rows(request, plan) %}
  {% set spec, rows, is_done = plan.spec, [], request.confirm %}
  {% if plan.is_covered %}
    {% set left = idem._count_erased_rows(request, plan).size if is_done else none %}
    {% do rows.append([spec.target, 'table', plan.held, plan.found.size, left]) %}
  {% endif %}
  {% for side in plan.pruned %}
    {% set left = idem._count(spec, idem._erased_side_rows(request, plan, side)) if is_done else none %}
    {% do rows.append([side.relation, 'side table', side.held or side.key, side.size, left]) %}
  {% endfor %}
  {% if plan.marks %}
    {% set left = idem._entries_with_values(request, plan) | length if is_done else none %}
    {% do rows.append([spec.log, 'log', [], plan.marks | length, left]) %}
  {% endif %}
  {% for relation in plan.refusals %}
    {% set left = idem._refusals_with_values(request, plan).count(relation) if is_done else none %}
    {% do rows.append([relation, 'refusal', [], 1, left]) %}
  {% endfor %}
  {% for relation in plan.dropped %}
    {% set is_there = relation.identifier | lower in idem._tables_beside(spec, relation) | map('lower') %}
    {% set left = none if not is_done else idem._count(spec, 'select 1 as one from ' ~ relation) if is_there else 0 %}
    {% do rows.append([relation, 'dropped', [], none, left]) %}
  {% endfor %}
  {% set listed = [] %}
  {% for relation, kind, columns, size, left in rows %}
    {% do listed.append({
      'model': plan.name, 'table': idem._plain_name(relation), 'kind': kind,
      'columns': columns | map(attribute='name') | list,
      'rows': none if size is none else size | int, 'left': none if left is none else left | int,
    }) %}
  {% endfor %}
  {{ return(listed) }}
{% endmacro %}


{# Other vars are left out, since one of them may be the value. #}
{% macro _same_target(spec) %}
  {% set log_schema = idem._command().vars.get('idem_log_schema') %}
  {{ return(' --target ' ~ target.name ~ (" --vars '{idem_log_schema: " ~ log_schema ~ "}'" if log_schema else '')) }}
{% endmacro %}
