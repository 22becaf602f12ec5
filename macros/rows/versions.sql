{#
The one order of versions, for every pattern: by each column of version_by in turn, with NULL lowest, and text by its
bytes. Where that order may not be the one that the author means, the load is refused before anything is compared.
#}

{# The terms of an ORDER BY. #}
{% macro _version_order(shape, newest_first=true) %}
  {% set terms = [] %}
  {% for value in idem._exact_values(shape.versions) %}
    {% do terms.append(value ~ (' desc nulls last' if newest_first else ' nulls first')) %}
  {% endfor %}
  {{ return(terms) }}
{% endmacro %}


{# `table` is the stored table, or none if its rows do not count. #}
{% macro _check_version_order(spec, table, window, shape, batch, sides) %}
  {% for column in shape.versions if shape.key and column.family in ['text', 'float'] and not column.has_own_order %}
    {# A truncate is compared with the versions of every key. #}
    {% set key = [] if spec.settings.get('truncate_when') else shape.key | reject('in', shape.versions) | list %}
    {% set rows = idem._rival_versions(spec, table, window, shape, key, batch.taken, sides) %}
    {% set rivals = key + shape.versions[:shape.versions.index(column)] %}
    {% set offenders = idem._misordered_texts(spec.engine, column, rivals, rows) if column.family == 'text'
      else 'select ' ~ idem._shown(spec.engine, rivals + [column]) ~ ' as _idem_offender from (' ~ rows
        ~ ") as _idem_rows where lower(cast(" ~ column.quoted ~ " as string)) = 'nan'" %}
    {% do idem._refuse(
      spec, 'it cannot tell which version in ' ~ column.name ~ ' is the newer, since '
        ~ ('text sorts letter by letter ("10" before "9"):' if column.family == 'text' else 'NaN has no order:'),
      'Cast the version to a number or a time, or pad its digits, and run the model with --full-refresh.'
        if column.family == 'text' else 'Turn NaN into NULL, which is the lowest version.', offenders
    ) if idem._count(spec, offenders) %}
  {% endfor %}
{% endmacro %}


{# Every version that the load will compare: the batch's, the stored ones and those in the side tables. #}
{% macro _rival_versions(spec, table, window, shape, key, taken, sides) %}
  {% set engine, columns = spec.engine, key + shape.versions %}
  {% set sources = ['select ' ~ idem._names(columns) ~ ' from (' ~ taken ~ ') as _idem_batch'] %}
  {% set is_rival = engine.has_match(engine, key, taken) if key else 'true' %}
  {% if table and spec.pattern.relies_on_versions %}
    {% do sources.append(idem._staying_rows(spec, table, columns, is_rival, 'keys')) %}
  {% elif table and spec.pattern.mirrors and window.kind == 'days' and not shape.mark.is_new %}
    {% set is_unread = 'not ' ~ idem._in_window(engine, window, shape.mark) %}
    {% do sources.append(idem._staying_rows(spec, table, columns, is_unread ~ ' and ' ~ is_rival, 'keys')) %}
  {% endif %}
  {% for side in sides.values() if side.rows %}
    {% set values = key | map(attribute='quoted') | list + ['_idem_at']
      if idem._find_column(side.columns, '_idem_at') else columns | map(attribute='quoted') %}
    {% set rows = idem._rows_of_keys(engine, key, side.rows, taken) if key else side.rows %}
    {% do sources.append('select ' ~ values | join(', ') ~ ' from (' ~ rows ~ ') as _idem_side') %}
  {% endfor %}
  {{ return(sources | join('\n  union all ')) }}
{% endmacro %}


{#
Neighbours in text order that hold numbers of different lengths. Their form has 0 for each digit and a for each letter.
Letters between digits are taken for hexadecimal, which sorts rightly at one length. Times in ISO form sort rightly
unless they differ only in a fraction that is followed by Z.
#}
{% macro _misordered_texts(engine, column, rivals, rows) -%}
  {%- set letters = 'bcdefghijklmnopqrstuvwxyz' -%}
  {%- set form = "translate(lower(%s), '123456789" ~ letters ~ "', '" ~ '0' * 9 ~ 'a' * letters | length ~ "')" -%}
  select concat(_idem_lower, ' before ', _idem_higher) as _idem_offender
  from (
    select *, {{ form | format('_idem_lower') }} as _idem_low, {{ form | format('_idem_higher') }} as _idem_high
    from (
      select cast({{ column.quoted }} as string) as _idem_lower, lead(cast({{ column.quoted }} as string)) over (
        partition by {{ idem._identity(engine, rivals) | join(', ') }} order by {{ idem._exact_values([column])[0] }}
      ) as _idem_higher
      from ({{ rows }}) as _idem_rows
    ) as _idem_pairs
  ) as _idem_forms
  where _idem_low like '%0%' and _idem_high like '%0%' and case
    when _idem_low like '0000-00-00_00:00%'
      then length(_idem_low) > length(_idem_high) and _idem_higher like '%Z'
        and substr(_idem_lower, 1, length(_idem_high) - 1) = substr(_idem_higher, 1, length(_idem_high) - 1)
    when length(_idem_low) > length(_idem_high) then true
    else substr(_idem_high, 1, length(_idem_low)) != _idem_low and concat(_idem_low, ' ', _idem_high) not like '%0a%'
      and replace(_idem_low, 'a', '') != replace(_idem_high, 'a', '')
  end
{%- endmacro %}


{#
The returned rows less those that would undo a newer one. A window that has gaps, as a backfill's has, may hold an old
row of a key whose stored row is from a later day that was not read. Unless version_by settles it, the later day wins.
#}
{% macro _without_superseded(spec, window, shape, rows, stored_rows) -%}
  {%- set engine, mark = spec.engine, shape.mark -%}
  select _idem_batch.* from ({{ rows }}) as _idem_batch
  left join (
    select * from ({{ stored_rows }}) as _idem_stored where not {{ idem._in_window(engine, window, mark) }}
  ) as _idem_later
    on {{ engine.matching(engine, shape.key + shape.versions, '_idem_batch', '_idem_later') }}
    and _idem_later.{{ mark.quoted }} > _idem_batch.{{ mark.quoted }}
    and {{ idem._in_window(engine, window, mark, alias='_idem_batch') }}
  where _idem_later.{{ mark.quoted }} is null
{%- endmacro %}
