{# With replace_groups the key names a group of rows, which the result's rows replace if they differ as a multiset. #}

{% macro _identify_groups(spec, stored, shape) %}
  {{ return({'batch_key': [], 'row_key': shape.key, 'is_unique': false, 'remembered': {}}) }}
{% endmacro %}


{% macro _group_changes(spec, stored, window, shape, batch, known) -%}
  {%- set engine = spec.engine -%}
  {%- set by_group = 'partition by ' ~ idem._identity(engine, shape.key) | join(', ') -%}
  {%- set by_value = 'partition by ' ~ idem._identity(engine, shape.compared) | join(', ') -%}
  select * from (
    select
      case
        when _idem_is_new and _idem_is_older then 'ignore'
        when max(_idem_surplus != 0) over ({{ by_group }})
          and max(_idem_is_new and not _idem_is_older) over ({{ by_group }})
          then if(_idem_is_new, 'insert', 'delete')
      end as _idem_outcome,
      {{ idem._names(shape.columns) }}{{ idem._change_context(shape, '_idem_rows') }}
    from (
      select *, sum(case when not _idem_is_new then -1 when _idem_is_older then 0 else 1 end) over ({{ by_value }})
        as _idem_surplus
      from ({{ idem._both_groups(engine, shape, batch, known.rows, by_group) }}) as _idem_both
    ) as _idem_rows
  ) as _idem_compared
  where _idem_outcome is not null
{%- endmacro %}


{% macro _both_groups(engine, shape, batch, stored_rows, by_group) -%}
  {%- set order = idem._version_order(shape) | join(', ') -%}
  select *, {{ 'rank() over (' ~ by_group ~ ' order by ' ~ order ~ ') > 1' if shape.versions else 'false' }}
    as _idem_is_older
  from (
    select {{ idem._names(shape.columns) }}, true as _idem_is_new from ({{ batch.sql }}) as _idem_batch
    {%- if stored_rows %}
    union all
    select *, false from ({{ idem._rows_of_keys(engine, shape.key, stored_rows, batch.sql) }}) as _idem_stored
    {%- endif %}
  ) as _idem_sides
{%- endmacro %}


{#
  A watermark that differs within a group belongs to its rows. If such a group shrinks to rows that are all newer than
  it, the model's filter has most likely left out the others.
#}
{% macro _check_groups_are_whole(spec, shape, changes) %}
  {% if not shape.mark or not changes.counts.deleted or spec.vars.allow_deletes %}
    {{ return(none) }}
  {% endif %}
  {% set old = "case when _idem_outcome = 'delete' then " ~ shape.mark.quoted ~ ' end' %}
  {% set new = "case when _idem_outcome = 'insert' then " ~ shape.mark.quoted ~ ' end' %}
  {% set partial -%}
    select min({{ idem._shown(spec.engine, shape.key) }}) as _idem_offender from {{ changes.relation }}
    group by {{ idem._identity(spec.engine, shape.key) | join(', ') }}
    having min({{ old }}) < max({{ old }}) and min({{ old }}) < min({{ new }}) and count({{ new }}) < count({{ old }})
      and max({{ old }}) <= min({{ new }})
  {%- endset %}
  {% do idem._refuse(
    spec, 'the watermark ' ~ shape.mark.name ~ ' differs within a group, and the result seems to hold only the newest '
    ~ 'part of these, whose other rows would be deleted:',
    'Use a watermark of the whole group, or return every row of a group that changed. If those rows should go, '
    ~ idem._allow_deletes_hint() ~ '.', partial
  ) if idem._count(spec, partial) %}
{% endmacro %}
