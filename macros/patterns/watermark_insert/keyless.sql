{# Without a key, rows at or past the mark are matched with the stored ones by value. #}

{#
  This pattern never fills a column in the rows that it already had. So that they still match, a column that is new, or
  is back after an absence, counts only above the greatest watermark that the table held when it came.
#}
{% macro _watermark_identify(spec, stored, shape) %}
  {% set identity = idem._identify_by_key(spec, stored, shape) %}
  {% if shape.key or stored.starts_over %}
    {{ return(identity) }}
  {% endif %}
  {% set engine, mark, state = spec.engine, shape.mark, stored.in_scope.state if stored.in_scope else {} %}
  {% set applies = (state.get('progress') or {}).get('column') == mark.name | lower %}
  {% set filled_above = dict(state.get('filled_above') or {}) if applies else {} %}
  {% set come = shape.compared | selectattr('is_new') | list
    + idem._find_columns(shape.compared, state.get('absent', [])) %}
  {% if come and not mark.is_new %}
    {% set greatest = engine.as_text(mark.family, 'max(' ~ mark.stored ~ ')') %}
    {% set held = idem._query(spec,
      ['select ' ~ greatest ~ ' from ' ~ idem._scan(spec, stored.table, none, 'mark')])[0][0] %}
    {% for column in come if held is not none %}
      {% do filled_above.update({column.name | lower: held}) %}
    {% endfor %}
  {% endif %}
  {% set columns = [] %}
  {% for column in shape.compared if column.name | lower in filled_above or not column.is_new %}
    {% set above = filled_above.get(column.name | lower) %}
    {% do columns.append(
      column if above is none else dict(column, counts_above=[mark, idem._literal(engine, mark, above)])
    ) %}
  {% endfor %}
  {% set absent = idem._lower_names(shape.columns | selectattr('origin', 'eq', 'kept')) %}
  {{ return(dict(identity, row_key=columns, remembered={'filled_above': filled_above, 'absent': absent})) }}
{% endmacro %}


{% macro _watermark_probes(spec, shape, changes) %}
  {{ return([] if shape.key else [
    'select count(*) as rewritten from (' ~ idem._rewritten_marks(spec.engine, shape.mark, changes) ~ ') as _idem_marks'
  ]) }}
{% endmacro %}


{% macro _watermark_check_changes(spec, shape, changes) %}
  {% if changes.facts.get('rewritten') %}
    {% do idem._refuse(
      spec, 'the source is not append-only: at these watermarks, rows that were loaded have since changed.',
      'Set unique_key and use merge_upsert, list columns that change on every run in meta.ignore_columns, '
      ~ 'or run it with --full-refresh.',
      idem._rewritten_marks(spec.engine, shape.mark, changes.relation) ~ ' order by 1'
    ) %}
  {% endif %}
{% endmacro %}


{# Watermarks at which a stored row is gone and another has come: a changed row, which inserting would double. #}
{% macro _rewritten_marks(engine, mark, changes) -%}
  select min({{ idem._shown(engine, [mark]) }}) as _idem_offender
  from {{ changes }}
  group by {{ idem._identity(engine, [mark]) | join(', ') }}
  having count(distinct _idem_outcome) > 1
{%- endmacro %}
