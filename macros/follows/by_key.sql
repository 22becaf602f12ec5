{#
From the rows that changed in a model's parents to the rows of its own that they can affect. A route (docs/advise.md) is
a query from one parent's changed rows to values of this model's columns. Those values become a filter, column by
column, which may take in more rows than changed but never fewer.
#}

{# A route for an entry of meta.follows that is trusted without proof. Times match by day. #}
{% macro _trusted_route(follow, table) %}
  {% set values, reach = [], {} %}
  {% for upstream, own in follow.by.items() %}
    {% do values.append('_idem_row.' ~ adapter.quote(upstream) ~ ' as _idem_by_' ~ loop.index) %}
    {% do reach.update({own | lower: [follow.pad_days, none if follow.onward else follow.pad_days]})
      if idem._is_time(idem._find_column(table.columns, own)) %}
  {% endfor %}
  {{ return({
    'by': follow.by.values() | map('lower') | list, 'lookups': [], 'reach': reach, 'is_trusted': true,
    'sql': 'select ' ~ values | join(', ') ~ ' from _idem_changed as _idem_row',
    'text': follow.model ~ ' by ' ~ follow.by.values() | join(' and ') ~ ', on trust',
  }) }}
{% endmacro %}


{# The query of one of `parent`'s routes, on real tables. `parents` has `_what_changed` for each, by unique_id. #}
{% macro _route_query(spec, route, parent, parents) %}
  {% set tables = {'_idem_changed': parent.found.rows} %}
  {% for id in route.lookups %}
    {% do tables.update({'_idem_lookup_' ~ loop.index: idem._rows_then_and_now(spec, parents[id])}) %}
  {% endfor %}
  {% set pieces = [] %}
  {% for piece in modules.re.split('\\b(_idem_changed|_idem_lookup_[0-9]+)\\b', route.sql) %}
    {% do pieces.append('(' ~ tables[piece] ~ ')' if piece in tables else piece) %}
  {% endfor %}
  {{ return(pieces | join) }}
{% endmacro %}


{# A row that has since been moved or deleted must still lead to the rows that it used to. #}
{% macro _rows_then_and_now(spec, parent) %}
  {% set table = spec.engine.describe(spec, parent.relation) %}
  {% set scan = idem._scan(dict(spec, target_sql=parent.relation | string), table, none, 'probe', in_scope=false) %}
  {% set names = idem._names(idem._find_columns(table.columns, parent.key_columns)) %}
  {% set select = 'select ' ~ (names or '1 as _idem_one') %}
  {{ return(
    select ~ ' from ' ~ scan
    ~ (' union all ' ~ select ~ ' from (' ~ parent.found.rows ~ ') as _idem_found' if parent.found else '')
  ) }}
{% endmacro %}


{#
A table of the distinct values that a route gives, in this model's types, as {route, columns, relation, create}. Its
columns are those of `by` whose values can be written as literals; with none, the route is of no use and this is none.
#}
{% macro _route_keys(spec, table, route, query) %}
  {% set engine, columns, values = spec.engine, [], [] %}
  {% for name in route.by %}
    {% set column, value = idem._find_column(table.columns, name), '_idem_by_' ~ loop.index %}
    {% if column and column.family not in ['float', 'other'] %}
      {% set typed = engine.day_number(value) if name in route.reach
        else column.exact | replace('{}', idem._try_cast(engine, value, column.type)) %}
      {% do columns.append(dict(column, reach=route.reach.get(name))) %}
      {% do values.append(typed ~ ' as _idem_key_' ~ columns | length) %}
    {% endif %}
  {% endfor %}
  {% set keys = 'select distinct ' ~ values | join(', ') ~ ' from (' ~ query ~ ') as _idem_route' %}
  {{ return(dict(engine.scratch_table(spec, 'keys', keys), route=route, columns=columns) if columns else none) }}
{% endmacro %}


{# One-row queries about each of the keys' columns, whose answers have names that start with `prefix`. #}
{% macro _key_probes(spec, keys, prefix) %}
  {% set engine, queries = spec.engine, [] %}
  {% for column in keys.columns %}
    {% set name, family = prefix ~ '_' ~ loop.index, 'integer' if column.reach else column.family %}
    {% set distinct = 'select distinct _idem_key_' ~ loop.index ~ ' as _idem_value from ' ~ keys.relation %}
    {% set probe -%}
      select count(_idem_value) as {{ name }}_size, count(*) - count(_idem_value) as {{ name }}_nulls,
        {{ engine.as_text(family, 'min(_idem_value)') }} as {{ name }}_least,
        {{ engine.as_text(family, 'max(_idem_value)') }} as {{ name }}_greatest
      from ({{ distinct }}) as _idem_values
    {%- endset %}
    {% set listed -%}
      select string_agg({{ engine.as_text(family, '_idem_value') }}, '{{ idem._separator(spec) }}') as {{ name }}_listed
      from ({{ distinct }} limit {{ idem._most_listed_keys() + 1 }}) as _idem_values
    {%- endset %}
    {% do queries.extend([probe, listed]) %}
  {% endfor %}
  {{ return(queries) }}
{% endmacro %}


{# Engines push a list of constants down through groups and windows, but take long to plan a longer one than this. #}
{% macro _most_listed_keys() %}
  {{ return(10000) }}
{% endmacro %}


{#
  The text between listed keys. It comes from the load's id, so a key is unlikely to hold it. If one does, the list
  splits into too many values and is not used.
#}
{% macro _separator(spec) %}
  {{ return('|' ~ spec.id[:4] ~ '|') }}
{% endmacro %}


{# The keys as a window has them: conditions that must all hold. Empty if there are no keys. `room` is in characters. #}
{% macro _key_conditions(spec, keys, facts, prefix, room) %}
  {% set conditions = [] %}
  {% for column in keys.columns %}
    {% set found = {} %}
    {% set name = prefix ~ '_' ~ loop.index %}
    {% for fact in ['size', 'nulls', 'least', 'greatest', 'listed'] %}
      {% do found.update({fact: facts[name ~ '_' ~ fact]}) %}
    {% endfor %}
    {% set texts = found.listed.split(idem._separator(spec)) if found.listed is string else [] %}
    {% do found.update(texts=texts if texts | length == found.size else none) %}
    {% set tests = idem._reach_tests(spec, keys.route, column, found) if column.reach
      else idem._value_tests(spec, column, found, 'select _idem_key_' ~ loop.index ~ ' from ' ~ keys.relation, room) %}
    {% do conditions.append({'quoted': column.quoted, 'tests': tests, 'size': found.size, 'texts': found.texts})
      if tests %}
  {% endfor %}
  {{ return(conditions) }}
{% endmacro %}


{# Alternatives, each a list of comparisons that lack their left side. Values too many to list are bounded instead. #}
{% macro _value_tests(spec, column, found, query, room) %}
  {% set engine, nulls = spec.engine, [[' is null']] if found.nulls else [] %}
  {% set listed = idem._literal_list(spec, column, found.texts) if found.texts else none %}
  {% if not found.size or (listed and listed | length <= room) %}
    {{ return(([[' in (' ~ listed ~ ')']] if listed else []) + nulls) }}
  {% endif %}
  {# A collation may put text in another order than the bounds were found in. #}
  {% set tails = [' is not null'] if column.family == 'text' else [
    ' >= ' ~ idem._literal_list(spec, column, [found.least]),
    ' <= ' ~ idem._literal_list(spec, column, [found.greatest]),
  ] %}
  {{ return([tails + ([' in (' ~ query ~ ')'] if engine.takes_subqueries else [])] + nulls) }}
{% endmacro %}


{# Engines sort NULL days first or last, so where a reach has no end a change can reach them, or come from them. #}
{% macro _reach_tests(spec, route, column, found) %}
  {% set before, after = column.reach %}
  {% set days = idem._ranges_of(found.texts | join(',')) if found.texts is not none
    else [[found.least | int, found.greatest | int]] %}
  {% if found.nulls and none in column.reach or idem._touched(days).days is none %}
    {{ return([[' is not null'], [' is null']]) }}
  {% endif %}
  {% set reached = [] %}
  {% for first, last in days %}
    {% do reached.append([
      1 if before is none else first - before, idem._last_day() if after is none else last + after,
    ]) %}
  {% endfor %}
  {% set grain = spec.settings.window_grain if route.is_trusted else 'day' %}
  {{ return(idem._day_tests(idem._widened(reached, 0, grain)) + [[' is null']] if days or found.nulls else []) }}
{% endmacro %}


{# All the values are escaped in one call, and then split, since a call for each would take longer than the query. #}
{% macro _literal_list(spec, column, texts) %}
  {% if column.family == 'integer' %}
    {{ return(texts | join(', ')) }}
  {% endif %}
  {% set gap = idem._separator(spec) %}
  {% set literals = spec.engine.string(texts | join(gap)) %}
  {% if column.family == 'text' %}
    {{ return(literals | replace(gap, "', '")) }}
  {% elif column.family == 'instant' %}
    {% set literals = modules.re.sub("(?<=[0-9])(?='|" ~ modules.re.escape(gap) ~ ')', '+00', literals) %}
  {% endif %}
  {% set closing = ' as ' ~ column.type ~ ')' %}
  {{ return('cast(' ~ literals | replace(gap, "'" ~ closing ~ ", cast('") ~ closing) }}
{% endmacro %}
