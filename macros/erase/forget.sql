{# Takes the values off each model's list. No row changes: they come back with a load that reads them. #}
{% macro _forget_erasure(request, subjects) %}
  {% set lifted = [] %}
  {% for subject in subjects if subject.is_loaded and (subject.erasures or subject.stored.erasures) %}
    {% set spec, side = subject.spec, idem._erasure_list(subject) %}
    {% set rows = side.rows ~ ' where ' ~ idem._is_forgotten(request, subject) if side.exists else none %}
    {% set facts = idem._facts(spec, [
      'select count(*) as size, count(distinct value_hash) as lifted from (' ~ rows ~ ') as _idem_rows',
      'select count(*) as listed from ' ~ side.relation,
    ]) if rows else {'size': 0, 'lifted': 0, 'listed': 0} %}
    {% if facts.size or not rows %}
      {% do lifted.append({'model': subject.name, 'values': facts.lifted}) %}
      {% if request.confirm %}
        {% set plan = dict(subject, found=idem._count_erased_rows(request, {'is_covered': false}), goes='false') %}
        {% set sides = [idem._side_write(side, side.columns, removed=rows)] | select | list %}
        {% do spec.engine.begin(spec, []) %}
        {% do idem._log_erasure(request, plan, sides, facts.listed > facts.size) %}
      {% endif %}
    {% endif %}
  {% endfor %}
  {{ return(dict(idem._receipt_heading(request), lifted=lifted, is_complete=request.confirm)) }}
{% endmacro %}


{# The model may no longer have the column, so the values are looked for as they were typed, too. #}
{% macro _is_forgotten(request, subject) %}
  {% set engine, hashes = subject.spec.engine, {} %}
  {% for column in subject.held + subject.hidden + [engine.column('typed', engine.types.text)] %}
    {% do hashes.update(idem._hashes(request, subject.salt, column)) if idem._is_hashable(column) %}
  {% endfor %}
  {% set names = [] %}
  {% for name in [request.column | lower] + idem._lower_names(subject.held) %}
    {% do names.append(engine.string(name)) %}
  {% endfor %}
  {{ return('lower(column_name) in (' ~ names | join(', ') ~ ") and value_hash in ('" ~ hashes | join("', '") ~ "')") }}
{% endmacro %}
