{#
Where an engine cannot say whether a table has changed, a digest of its rows does: the sum of a hash of each, modulo a
prime. A sum notices duplicate rows, and a digest of the changed rows alone gives the difference between two.
#}

{% macro _modulus() %}
  {{ return(2305843009213693951) }}
{% endmacro %}


{% macro _summed(engine, hashes) -%}
  cast(mod(coalesce(sum({{ hashes }}), 0), {{ idem._modulus() }}) as {{ engine.types.integer }})
{%- endmacro %}


{#
{digest, size, seconds}. Followers that read the same columns share it, unless some hook could write between them.
#}
{% macro _digest(spec, relation, columns) %}
  {% set hash = spec.engine.row_hash(columns) %}
  {% set query = 'select cast(' ~ idem._summed(spec.engine, hash) ~ ' as string) as digest, count(*) as size from '
    ~ relation %}
  {{ return(idem._timed_digest(spec, query) if idem._once('any hooks', idem._any_hooks)
    else idem._once(query, idem._timed_digest, spec, query)) }}
{% endmacro %}


{% macro _timed_digest(spec, query) %}
  {% set facts = idem._facts(spec, [query]) %}
  {{ return({'digest': facts.digest | int, 'size': facts.size, 'seconds': spec.session.sent[-1].seconds}) }}
{% endmacro %}


{#
Estimates in seconds, given the `whole` digest. Grouping doubles the time of hashing, and on two cores a million keys
add about a second. Those of a small table are not worth counting.
  by_key     what `_changed_keys` takes each time that the parent changes
  expected   the same, less the keys' share until the parent has been seen to change, which it may never do
#}
{% macro _price_of_digests(spec, parent, keys, whole, has_changed) %}
  {% set count = idem._facts(spec, [
    'select approx_count_distinct(' ~ spec.engine.row_hash(keys) ~ ') as size from ' ~ parent
  ]).size if whole.size > 500000 else 0 %}
  {% set by_key = 2 * whole.seconds + count / 10 ** 6 %}
  {{ return({'by_key': by_key, 'expected': by_key if has_changed else 2 * whole.seconds}) }}
{% endmacro %}


{% macro _any_hooks() %}
  {% for id in selected_resources if id in graph.nodes and idem._has_hooks(graph.nodes[id]) %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{#
To tell which rows of a parent changed, its follower keeps a digest for each value of `keys`, in a side table. A key is
a column with the `sql` that gives it. `since` is the whole digest that the follower last saw, or none to start afresh.
  rows    a query for the keys whose digest differs, or none if the side table does not add up to `since`
  changed, size   the number of those keys, and of all
  write   what brings the side table up to date
#}
{% macro _changed_keys(spec, parent, columns, keys, suffix, since) %}
  {% set engine, relation = spec.engine, idem._side_relation(spec, suffix) %}
  {% set held = keys + [engine.column('_idem_digest', engine.types.integer)] %}
  {% set side = {
    'relation': relation, 'columns': held, 'exists': engine.table_exists(spec, relation), 'held': held,
    'rows': 'select * from ' ~ relation, 'made_of': none,
  } %}
  {% set hashed -%}
    select {% for key in keys %}{{ key.sql }} as {{ key.quoted }}, {% endfor -%}
      {{ engine.row_hash(columns) }} as _idem_new, cast(null as {{ engine.types.integer }}) as _idem_old
    from {{ parent }}
  {%- endset %}
  {% set afresh = 'select ' ~ idem._names(held) ~ ' from (' ~ idem._digests_by(engine, keys, hashed)
    ~ ') as _idem_all' %}
  {% set unknown = {'rows': none, 'write': idem._side_write(dict(side, made_of=afresh))} %}
  {% if since is none or not side.exists
      or idem._signature(engine.describe(spec, relation).columns) != idem._signature(held) %}
    {{ return(unknown) }}
  {% endif %}

  {% set both = hashed ~ ' union all select ' ~ idem._names(keys) ~ ', null, _idem_digest from ' ~ relation %}
  {% set differing = idem._digests_by(engine, keys, both) ~ ' having ' ~ idem._summed(engine, '_idem_new') ~ ' != '
    ~ idem._summed(engine, '_idem_old') %}
  {% set copy = engine.scratch_table(spec, 'digests', differing) %}
  {% set facts = idem._facts(spec, [
    'select count(*) as changed from ' ~ copy.relation,
    'select cast(' ~ idem._summed(engine, '_idem_digest') ~ ' as string) as digest, count(*) as size from ' ~ relation,
  ], first=[copy.create]) %}
  {% set rows = 'select ' ~ idem._names(keys) ~ ' from ' ~ copy.relation %}
  {{ return(unknown if facts.digest | int != since else {
    'rows': rows, 'changed': facts.changed, 'size': facts.size,
    'write': idem._side_write(
      side, keys, removed=rows,
      added='select ' ~ idem._names(held) ~ ' from ' ~ copy.relation ~ ' where _idem_digest != 0',
    ),
  }) }}
{% endmacro %}


{% macro _digests_by(engine, keys, hashed) -%}
  {%- set identity = idem._identity(engine, keys, '_idem_hashed') -%}
  select {% for value in identity %}{{ value if keys[loop.index0].exact == '{}'
    else 'any_value(_idem_hashed.' ~ keys[loop.index0].quoted ~ ')' }} as {{ keys[loop.index0].quoted }}, {% endfor -%}
    {{ idem._summed(engine, '_idem_new') }} as _idem_digest
  from ({{ hashed }}) as _idem_hashed
  group by {{ identity | join(', ') }}
{%- endmacro %}
