{#
An entry's state as today's macros would have written it. Every entry is read through here, so nothing else knows of
earlier forms. A key that an earlier release could not have known stays absent.
#}
{% macro _migrated_state(state, table_mark) %}
  {% set defaults = {
    'side_tables': ['tombstones'] if state.get('has_tombstones') else [],
    'engine': {'starts_history': state.get('starts_history')},
    'row_key': state.get('key'), 'matches_by_mark': true, 'changed_undated': true,
    'scoped_by': (state.get('scope') or {}) | map('lower') | list,
  } %}
  {% set migrated = dict(defaults, **state) %}
  {% do migrated.update(
    seen=dict(state.get('seen') or {}, **(migrated.pop('seen_unlisted', none) or {})),
    progress=idem._migrated_progress(state.progress, table_mark) if state.get('progress') else none,
  ) %}
  {{ return(migrated) }}
{% endmacro %}


{#
  An earlier release's progress in today's form. Where it must have no mark, `filled` gets a dummy range, which keeps
  the table's greatest value from being taken for the mark.
#}
{% macro _migrated_progress(progress, table_mark) %}
  {% if 'mark' not in progress %}
    {# The first release kept the mark that a load started from, and left rows dated ahead out of table_mark. #}
    {% set mark = idem._greatest(progress, [progress.floor.value if progress.floor, table_mark]) %}
    {% set progress = {
      'column': progress.column, 'family': progress.family, 'mark': mark,
      'has_ahead': true if progress.future else false,
      'filled': [[1, 1]] if progress.backfilled and mark is none else [],
    } %}
  {% endif %}
  {# A mark of NaN or infinity hid every later row, so the next load reads everything. #}
  {% set hid_rows = progress.family == 'float' and (progress.mark or '') | lower in ['nan', 'inf', 'infinity'] %}
  {{ return(dict(progress, mark=none, filled=[[1, 1]]) if hid_rows else progress) }}
{% endmacro %}
