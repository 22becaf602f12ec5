{#
A log holds values of two kinds of column: marks of its window's column, and the values of its scope. An erased mark
gives way to the greatest value below it that the table has, from which a load reads no less than it would have.
#}

{# The entries that hold a value, each with what it becomes: {version, load_window, table_mark, state}. #}
{% macro _entries_with_values(request, plan) %}
  {% set spec, tests, found, below = plan.spec, ["instr(state, '\"scope\": {\"') > 0"], [], {} %}
  {% for name in idem._lower_names(plan.held) %}
    {% do tests.append('instr(state, ' ~ spec.engine.string('"column": ' ~ tojson(name)) ~ ') > 0') %}
  {% endfor %}
  {% for entry in (idem._read_log(spec, spec.log, tests | join(' or ')) if plan.is_covered else []) %}
    {% set was = {
      'version': entry.version, 'load_window': entry.load_window, 'table_mark': entry.table_mark, 'state': entry.state,
    } %}
    {% set column = idem._find_column(plan.held, (entry.state.progress or {}).get('column')) %}
    {% set now = idem._without_erased_marks(request, plan, column, was, below) if column else was %}
    {% set now = dict(now, state=idem._without_erased_scope(request, plan, now.state)) %}
    {% do found.append(now) if now != was %}
  {% endfor %}
  {{ return(found) }}
{% endmacro %}


{# `below` remembers the stand-in for each mark, since many entries share one. #}
{% macro _without_erased_marks(request, plan, column, entry, below) %}
  {% set state, progress = dict(entry.state), dict(entry.state.progress) %}
  {% set start = (entry.load_window or '').partition('from ')[2] %}
  {% set bounds = state.get('filled_above') or {} %}
  {% set stand_ins = below.setdefault(column.name, {}) %}
  {% for mark in [entry.table_mark, progress.mark, progress.get('found'), start] + bounds.values() | list
      if mark and mark not in stand_ins and idem._is_requested(request, column, mark) %}
    {% do stand_ins.update({mark: idem._greatest_staying(plan, column, mark)}) %}
  {% endfor %}
  {% for name in ['mark', 'found'] if progress.get(name) in stand_ins %}
    {% do progress.update({name: stand_ins[progress[name]]}) %}
  {% endfor %}
  {% do state.update(progress=progress, **({'filled_above': {}} if bounds else {})) %}
  {% for name, bound in bounds.items() if stand_ins.get(bound, bound) is not none %}
    {% do state.filled_above.update({name: stand_ins.get(bound, bound)}) %}
  {% endfor %}
  {{ return(dict(
    entry, state=state, table_mark=stand_ins.get(entry.table_mark, entry.table_mark),
    load_window='from an erased value' if start in stand_ins else entry.load_window,
  )) }}
{% endmacro %}


{% macro _without_erased_scope(request, plan, state) %}
  {% set scope = dict(state.get('scope') or {}) %}
  {% for name, given in scope.items() | list if idem._find_column(plan.held, name) %}
    {% set column, kept = idem._find_column(plan.held, name), [] %}
    {% for value in idem._as_list(given) if not idem._is_requested(request, column, value | string) %}
      {% do kept.append(value) %}
    {% endfor %}
    {% do scope.update({name: kept}) if kept != idem._as_list(given) %}
  {% endfor %}
  {{ return(dict(state, scope=scope) if scope else state) }}
{% endmacro %}


{% macro _is_requested(request, column, text) %}
  {% set spelling = idem._spelling(column, text) %}
  {{ return(spelling is not none and spelling in idem._spellings(request, column)) }}
{% endmacro %}


{# The greatest value of `column`, up to `bound`, among the rows that stay. #}
{% macro _greatest_staying(plan, column, bound) %}
  {% set spec = plan.spec %}
  {% set filter = column.quoted ~ ' <= ' ~ idem._literal(spec.engine, column, bound) ~ ' and not ' ~ plan.goes %}
  {{ return(idem._query(spec, [
    'select ' ~ idem._greatest_where(spec.engine, column, 'true') ~ ' from '
    ~ idem._scan(spec, plan.stored.table, filter, 'mark')
  ])[0][0]) }}
{% endmacro %}


{# A hundred entries to a statement keep it within every engine's limit. #}
{% macro _rewrite_entries(spec, entries) %}
  {% for some in entries | batch(100) %}
    {% set update -%}
      update {{ spec.log }} set
      {%- for name in ['load_window', 'table_mark', 'state'] %}
        {{ name }} = case version
        {%- for entry in some %}{% set text = tojson(entry.state) if name == 'state' else entry[name] %}
          when {{ entry.version }} then {{ 'cast(null as string)' if text is none else spec.engine.string(text) }}
        {%- endfor %}
        end{{ ',' if not loop.last }}
      {%- endfor %}
      where version in ({{ some | map(attribute='version') | join(', ') }})
    {%- endset %}
    {% do spec.engine.begin(spec, []) %}
    {% do idem._query(spec, [update], fetch=false) %}
    {% do spec.engine.finish(spec, none, none) %}
  {% endfor %}
{% endmacro %}
