{#
Returns the side tables that lose the person's rows, and those that are dropped. What a pattern remembers of events
cannot be made again, and refused rows are there to be read. Any other side table only saves work, and may hold a
person under any name, so it goes whole. Each that is pruned has:
  relation, columns, size
  held   its columns that hold the values
  key    failing those, the table's key: it loses the keys that the table does
#}
{% macro _sides_to_erase(request, plan) %}
  {% set spec, pruned, dropped = plan.spec, [], [] %}
  {% set names = [request.column] + idem._lower_names(plan.held) %}
  {% for suffix, side in plan.sides.items() %}
    {% set held = idem._find_columns(side.columns, names | unique) | rejectattr('family', 'eq', 'other') | list %}
    {% set is_memory = suffix in idem._once('memories', idem._memory_suffixes) %}
    {% set key = idem._find_columns(side.columns, spec.settings.unique_key) if is_memory and plan.is_covered else [] %}
    {% if plan.is_loaded and held and (is_memory or suffix == 'refused_rows') %}
      {% do pruned.append(dict(side, held=held, key=[])) %}
    {% elif key and key | length == spec.settings.unique_key | length %}
      {% do pruned.append(dict(side, held=[], key=key)) %}
    {% elif not (is_memory or suffix.startswith('refusal')) %}
      {% do dropped.append(side.relation) %}
    {% endif %}
  {% endfor %}
  {% for side in pruned %}
    {% do side.update(size=idem._count(spec, idem._erased_side_rows(request, plan, side))) %}
  {% endfor %}
  {{ return((pruned, dropped)) }}
{% endmacro %}


{# Those of every pattern, since a model may go back to the one that it had. #}
{% macro _memory_suffixes() %}
  {% set suffixes = [] %}
  {% for name in idem._pattern_names() %}
    {% set pattern = idem._pattern(name) %}
    {% do suffixes.extend(pattern.side_tables) if not pattern.rebuilds %}
  {% endfor %}
  {{ return(suffixes) }}
{% endmacro %}


{% macro _erased_side_rows(request, plan, side) %}
  {% set engine = plan.spec.engine %}
  {% set rows = 'select ' ~ idem._names(side.held or side.key) ~ ' from ' ~ side.relation ~ ' as _idem_target' %}
  {% if side.held %}
    {{ return(rows ~ ' where ' ~ idem._has_a_value(request, plan, side.held)) }}
  {% endif %}
  {% set going, staying = idem._keys_going_and_staying(plan, side.key) %}
  {{ return(
    idem._rows_of_keys(engine, side.key, rows, going)
    ~ ' and not ' ~ engine.has_match(engine, idem._on_target(side.key), staying)
  ) }}
{% endmacro %}


{# Keys are copied out, since the table's rows that name them are about to go. #}
{% macro _pruning_write(request, plan, side) %}
  {% set spec, rows = plan.spec, idem._erased_side_rows(request, plan, side) %}
  {% set copy = spec.engine.scratch_table(spec, 'keys', rows) if side.key else none %}
  {% do idem._query(spec, [copy.create], fetch=false) if copy %}
  {{ return(idem._side_write(
    dict(side, exists=true, rows='select * from ' ~ side.relation, made_of=none), side.held or side.key,
    removed='select * from ' ~ copy.relation if copy else rows,
  )) }}
{% endmacro %}


{# What killed runs left. A load that is still at work loses its staging too, and would have been overtaken anyway. #}
{% macro _leftover_staging(plan) %}
  {% set spec, leftovers = plan.spec, [] %}
  {% set prefix = spec.log.identifier.removesuffix('__log') %}
  {# A table that was built to replace one that has gone may hold the only copy of its rows. #}
  {% set form = '(?i)(' ~ modules.re.escape(prefix) ~ '|' ~ modules.re.escape(prefix[:64]) ~ ')__idem_'
    ~ ('(stage_\\w+|new)' if plan.stored.table else 'stage_\\w+') ~ '_[0-9a-f]{16}' %}
  {% for place in [spec.log, spec.target] | unique(attribute='schema') %}
    {% for name in idem._tables_beside(spec, place) if modules.re.fullmatch(form, name) %}
      {% do leftovers.append(place.incorporate(path={'identifier': name})) %}
    {% endfor %}
  {% endfor %}
  {{ return(leftovers) }}
{% endmacro %}
