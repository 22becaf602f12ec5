{# How a split's result differs from the plain query's, or none. Floats may differ by what a sum's order can cause. #}
{% macro _difference(spec, plain, split, given) %}
  {% set columns = plain.columns %}
  {% if columns | map(attribute='type') | list != given | map(attribute='type') | list %}
    {{ return('its split gave other columns than the plain query') }}
  {% endif %}
  {% set floats = columns | selectattr('family', 'eq', 'float') | list %}
  {% set keys, values, tests = [], [], ['count(*) != 2'] %}
  {% for value in idem._identity(spec.engine, columns | reject('in', floats) | list) %}
    {% do keys.append('_idem_key_' ~ loop.index) %}
    {% do values.append(value ~ ' as ' ~ keys[-1]) %}
  {% endfor %}
  {% for column in floats %}
    {% set one = 'max(case when _idem_side = 1 then ' ~ column.quoted ~ ' end)' %}
    {% do tests.append(idem._floats_differ(one, one | replace('= 1', '= 2', 1))) %}
  {% endfor %}
  {% set pairs -%}
    select 1 as _idem_one from (
      select *, row_number() over (
        partition by _idem_side, {{ keys | join(', ') }} order by {{ idem._names(floats) or '_idem_side' }}
      ) as _idem_place
      from (
        {%- for rows in ['select * from ' ~ plain.relation, split] %}
        {{ 'union all' if loop.last }}
        select {{ loop.index }} as _idem_side, {{ (values + floats | map(attribute='quoted') | list) | join(', ') }}
        from ({{ rows }}) as _idem_rows
        {%- endfor %}
      ) as _idem_both
    ) as _idem_placed
    group by {{ keys | join(', ') }}, _idem_place having {{ tests | join(' or ') }}
  {%- endset %}
  {% set count = idem._count(spec, pairs) %}
  {{ return('its split gave other rows than the plain query, as a tie can cause' if count else none) }}
{% endmacro %}


{# The signs tell one infinity from the other. #}
{% macro _floats_differ(one, other) -%}
  (({{ one }} is distinct from {{ other }}) and not coalesce(sign({{ one }}) = sign({{ other }})
    and abs({{ one }} - {{ other }}) <= 1e-9 * least(abs({{ one }}), abs({{ other }})), false))
{%- endmacro %}
