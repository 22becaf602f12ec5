{#
An engine skips blocks by a range, and carries that across joins, but not by a long list or by several ranges at once.
So keys that lie in a few clusters, such as the newest and the oldest, are read one cluster at a time.
Returns a whole-number column of every route, and ranges that hold all its keys; NULL has [none, none].
#}
{% macro _key_ranges(spec, window, is_wanted) %}
  {% set is_many = window['keys'] | map('first') | sum(attribute='size') > 200 %}
  {% for column in window.tables[0].columns if is_wanted or is_many %}
    {% set queries = [] %}
    {% for table in window.tables %}
      {% for each in table.columns %}
        {% do queries.append('select cast(_idem_key_' ~ loop.index ~ ' as hugeint) as v from ' ~ table.relation)
          if each.name == column.name and each.family == 'integer' and not each.reach %}
      {% endfor %}
    {% endfor %}
    {% set ranges = idem._clusters(spec, queries) if queries | length == window.tables | length else [] %}
    {% if is_wanted or ranges | length > 1 %}
      {{ return((column, ranges)) }}
    {% endif %}
  {% endfor %}
  {{ return((none, [])) }}
{% endmacro %}


{# A gap of a sixteenth of all that the values span parts two clusters. More than four are taken as one. #}
{% macro _clusters(spec, queries) %}
  {% set rows = idem._query(spec, [
    'select cast(min(v) as string), cast(max(v) as string), bucket from (select v, (v - min(v) over ())'
    ~ ' // ((max(v) over () - min(v) over ()) // 32 + 1) as bucket from (' ~ queries | join(' union all ')
    ~ ')) group by bucket order by bucket'
  ]) %}
  {% set ranges = [] %}
  {% for least, greatest, bucket in rows if bucket is not none %}
    {% set is_near = ranges and bucket - loop.previtem[2] <= 2 %}
    {% do ranges.append([ranges.pop()[0] if is_near else least | int, greatest | int]) %}
  {% endfor %}
  {% set ranges = ranges if ranges | length <= 4 else [[ranges[0][0], ranges[-1][1]]] %}
  {{ return(ranges + ([[none, none]] if none in rows | map(attribute=2) else [])) }}
{% endmacro %}


{% macro _in_range(value, range) %}
  {{ return(value ~ (' is null' if range[0] is none else ' between ' ~ range[0] ~ ' and ' ~ range[1])) }}
{% endmacro %}
