{#
A selected model that the request concerns, or none. Beyond what `_erasure_reach` gives:
  sides     by suffix, its side tables, as {relation, columns}
  erasures  its list as it stands, even if a load stopped before the log could tell of it
  salt
#}
{% macro _erasure_subject(request, each) %}
  {% set spec, sides = each.spec, {} %}
  {% for suffix, relation in idem._bookkeeping_tables(spec).items() if suffix not in ['log', 'erased'] %}
    {% do sides.update({suffix: {'relation': relation, 'columns': spec.engine.describe(spec, relation).columns}}) %}
  {% endfor %}
  {% set side_columns = sides.values() | map(attribute='columns') | sum(start=[]) %}
  {% if not (each.held or each.is_below or each.exposed_to or each.hidden or request.forget
      or idem._find_column(side_columns, request.column)) %}
    {{ return(none) }}
  {% endif %}
  {% do idem._check_erasable(request, spec, each.held) if each.is_covered %}
  {% do idem._check_no_load_pending(spec, each.stored) if request.confirm %}
  {% set erasures = idem._read_erasures(spec, false) %}
  {{ return(dict(
    each, sides=sides, erasures=erasures, salt=erasures.salt if erasures else local_md5(invocation_id ~ spec.id),
  )) }}
{% endmacro %}


{#
The subject, with what must go:
  goes      the condition for its table's rows
  found     what `_count_erased_rows` says of them
  pruned    the side tables that lose some rows (erase/sides.sql)
  dropped   the tables that go whole
  kin       the number of rows that stay, though they have the key of one that goes
  refusals  its records of refused loads that name a value
  marks     the entries of its log that hold a value (erase/marks.sql)
#}
{% macro _plan_erasure(request, subject) %}
  {% set plan = dict(subject, goes=idem._has_a_value(request, subject, subject.held if subject.is_covered else [])) %}
  {% set pruned, dropped = idem._sides_to_erase(request, plan) %}
  {{ return(dict(
    plan, found=idem._count_erased_rows(request, plan), pruned=pruned, marks=idem._entries_with_values(request, plan),
    dropped=dropped + idem._leftover_staging(plan), kin=idem._count_kin(plan),
    refusals=idem._refusals_with_values(request, plan),
  )) }}
{% endmacro %}


{# Their `size`, the `days` that they touch, and the positions of the values that they have, as `matched`. #}
{% macro _count_erased_rows(request, plan) %}
  {% if not plan.is_covered %}
    {{ return({'size': 0, 'matched': [], 'touched': idem._touched([]), 'time': none, 'zone': none}) }}
  {% endif %}
  {% set spec, engine, table = plan.spec, plan.spec.engine, plan.stored.table %}
  {% set time = idem._find_column(table.columns, spec.settings.event_time) %}
  {% set time = time if idem._is_time(time) else none %}
  {% set query -%}
    select count(*) as size
      {%- for column in plan.held %},
      {{ idem._listed(idem._value_hash(engine, plan.salt, column)) }} as hashes_{{ loop.index }}
      {%- endfor %}
      {%- if time %},
      {{ idem._listed(engine.day_number(time.quoted)) }} as days, count(*) - count({{ time.quoted }}) as undated,
      {{ engine.zone() }} as zone
      {%- endif %}
    from {{ idem._scan(spec, table, plan.goes, 'count') }}
  {%- endset %}
  {% set facts, matched = idem._facts(spec, [query]), [] %}
  {% for column in plan.held %}
    {% set hashes = idem._hashes(request, plan.salt, column) %}
    {% for hash in (facts['hashes_' ~ loop.index] or '').split(',') %}
      {% do matched.extend(hashes.get(hash, [])) %}
    {% endfor %}
  {% endfor %}
  {% set days = idem._ranges_of(facts.days) if time else none if facts.size else [] %}
  {{ return({
    'size': facts.size, 'matched': matched, 'touched': idem._touched(days, facts.get('undated')), 'time': time,
    'zone': facts.zone if time and time.family == 'instant' else none,
  }) }}
{% endmacro %}


{# A history's other versions of a key may be the person's under an earlier address, or may be someone else's. #}
{% macro _count_kin(plan) %}
  {% set spec, table = plan.spec, plan.stored.table %}
  {% set key = idem._find_columns(table.columns, spec.settings.unique_key) if plan.is_covered else [] %}
  {% if not (key and idem._history_column(spec)) or idem._find_columns(key, plan.held | map(attribute='name')) %}
    {{ return(0) }}
  {% endif %}
  {% set going, staying = idem._keys_going_and_staying(plan, key) %}
  {{ return(idem._count(spec, idem._rows_of_keys(spec.engine, key, staying, going))) }}
{% endmacro %}


{% macro _keys_going_and_staying(plan, key) %}
  {% set keys, table = 'select ' ~ idem._names(key) ~ ' from ', plan.stored.table %}
  {{ return((
    keys ~ idem._scan(plan.spec, table, plan.goes, 'probe'),
    keys ~ idem._scan(plan.spec, table, 'not ' ~ plan.goes, 'probe'),
  )) }}
{% endmacro %}
