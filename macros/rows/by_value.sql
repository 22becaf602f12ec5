{#
  Without a key, rows are compared as multisets: identical rows are legitimate, and only their number matters.
  A pattern that does not mirror the result gets a note of each stored row that the result lacks.
#}
{% macro _changes_by_value(spec, shape, batch, stored_rows) -%}
  {%- set engine, columns, values = spec.engine, idem._names(shape.columns), [] -%}
  {%- for _ in idem._identity(engine, shape.row_key) -%}
    {%- do values.append('_idem_uneven._idem_value_' ~ loop.index) -%}
  {%- endfor -%}
  {%- set copy = 'row_number() over (partition by ' ~ values | join(', ') ~ ' order by _idem_new_copies)' -%}
  with _idem_uneven as ({{ engine.read_twice(spec, idem._uneven_rows(engine, shape.row_key, batch.sql, stored_rows)) }})
  select * from (
    select if({{ copy }} > _idem_old_copies, 'insert', null) as _idem_outcome,
      {{ columns }}{{ idem._change_context(shape, none) }}
    from ({{ batch.sql }}) as _idem_batch
    join _idem_uneven
      on {{ idem._same_identity(engine, idem._identity(engine, shape.row_key, '_idem_batch'), values) }}
    where _idem_new_copies > _idem_old_copies
  ) as _idem_copies
  where _idem_outcome is not null
  union all
  select
    {% if spec.pattern.mirrors %}if({{ copy }} > _idem_new_copies, 'delete', 'keep'){% else %}'note'{% endif %},
    {{ columns }}{{ idem._change_context(shape, '_idem_stored') }}
  from ({{ stored_rows }}) as _idem_stored
  join _idem_uneven
    on {{ idem._same_identity(engine, idem._identity(engine, shape.row_key, '_idem_stored'), values) }}
  where _idem_old_copies > _idem_new_copies
{%- endmacro %}
