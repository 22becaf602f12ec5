{# Keeps every version of each key, with the span in which it held. #}
{% materialization scd2_history, default %}
  {{ return(idem._run_load()) }}
{% endmaterialization %}


{% macro _define_pattern_scd2_history() %}
  {{ return({
    'needs': ['unique_key'],
    'settings': dict(
      idem._event_settings(),
      valid_from_column={'read': idem._read_name, 'default': 'valid_from'},
      valid_to_column={'read': idem._read_name, 'default': 'valid_to'},
    ),
    'for_settings': idem._scd2_for_settings,
    'check_settings': idem._scd2_problems,
    'check_table': idem._check_span_columns,
    'added_columns': idem._scd2_columns,
    'history_column': idem._scd2_end_name,
    'identify': idem._scd2_identify,
    'check_stored': idem._check_spans,
    'survivors': idem._scd2_survivors,
  }) }}
{% endmacro %}


{% macro _scd2_for_settings(settings) %}
  {% set traits = idem._version_history_traits() if settings.version_by else idem._snapshot_history_traits() %}
  {% set start = settings.valid_from_column %}
  {% set starts = ([start] + settings.version_by) | map('lower') | list %}
  {{ return(dict(traits, default_event_time=start, onward_columns=starts)) }}
{% endmacro %}


{% macro _scd2_problems(spec) %}
  {% set settings, problems = spec.settings, [] %}
  {% if settings.version_by | length > 1 %}
    {% do problems.append('meta.version_by must be one column, since each row is valid from its value.') %}
  {% endif %}
  {% for name in ['delete_when', 'watermark'] if settings[name] and not settings.version_by %}
    {% do problems.append(
      'meta.' ~ name ~ ' needs meta.version_by. Without it the model must return a full snapshot, with no deletes.'
    ) %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}


{% macro _scd2_end_name(settings) %}
  {{ return(settings.valid_to_column) }}
{% endmacro %}


{% macro _scd2_columns(settings) %}
  {% set version = settings.version_by[0] if settings.version_by else none %}
  {% set typed, columns = {'like': version, 'family': 'instant'}, [] %}
  {% if settings.valid_from_column | lower != (version or '') | lower %}
    {% do columns.append(dict(typed, name=settings.valid_from_column, setting='valid_from_column')) %}
  {% endif %}
  {% do columns.append(dict(typed, name=settings.valid_to_column, setting='valid_to_column')) %}
  {{ return(columns + idem._dbt_snapshot_columns(typed, idem._lower_names(columns))) }}
{% endmacro %}


{#
  Gives the shape `has_foreign_ends`, if something other than a delete event may have closed a key, and a `span`:
    start, end   the two columns
    open_end     SQL for the end of a current row
    is_frozen    a trial is rebuilding a real history, which its few rows must not change
#}
{% macro _scd2_identify(spec, stored, shape) %}
  {% set start = idem._find_column(shape.columns, spec.settings.valid_from_column) %}
  {% set end = idem._find_column(shape.columns, spec.settings.valid_to_column) %}
  {% set holds_history = idem._holds_history(spec, stored) %}
  {% do idem._check_no_column_lost(spec, stored.table, shape) if holds_history and stored.starts_over %}
  {% do idem._check_span_types(spec, shape, start, end) %}
  {% set far_end = idem._far_end(spec, stored) if holds_history else none %}
  {% set open_end = idem._literal(spec.engine, end, far_end) if far_end else 'null' %}
  {% set earlier = stored.state.get('history') or {} %}
  {% set is_adopted = holds_history and earlier.get('version_by') != idem._lower_names(shape.versions) %}
  {% set remembered = {
    'columns': [start.name, end.name], 'version_by': idem._lower_names(shape.versions), 'far_end': far_end,
    'is_real': holds_history or not spec.is_trial,
    'was_adopted': is_adopted or (holds_history and earlier.get('was_adopted', true)),
  } %}
  {% set identity = {
    'batch_key': shape.key + shape.versions | reject('in', shape.key) | list,
    'row_key': shape.key | reject('eq', start) | list + [start], 'is_unique': true,
    'remembered': {'history': remembered}, 'holds_history': holds_history,
    'has_foreign_ends': is_adopted or (remembered.was_adopted and not spec.settings.delete_when),
    'span': {
      'start': start, 'end': end, 'open_end': 'cast(' ~ open_end ~ ' as ' ~ end.type ~ ')',
      'is_frozen': holds_history and spec.is_trial,
    },
  } %}
  {% if not stored.starts_over and earlier and is_adopted %}
    {% set rows = idem._staying_rows(spec, stored.table, shape.columns, none, 'keys') %}
    {% do idem._check_spans(spec, dict(shape, **identity), rows) %}
  {% endif %}
  {{ return(identity) }}
{% endmacro %}


{# No source can give a history back, so a rebuild keeps all of it. #}
{% macro _scd2_survivors(spec, stored, shape, batch) %}
  {{ return('true' if shape.holds_history else none) }}
{% endmacro %}


{# A stored row's end, which is NULL while it is current. #}
{% macro _span_end(shape, alias=none) %}
  {% set end = (alias ~ '.' if alias else '') ~ shape.span.end.quoted %}
  {{ return('nullif(' ~ end ~ ', ' ~ shape.span.open_end ~ ')' if shape.remembered.history.far_end else end) }}
{% endmacro %}


{# The added columns of a new row, by name in lower case. `key` is SQL for each of its key's values. #}
{% macro _opening_values(shape, key, start, is_deleted='false') %}
  {{ return(dict(
    idem._dbt_snapshot_values(shape, key, start, is_deleted),
    **{shape.span.start.name | lower: start, shape.span.end.name | lower: shape.span.open_end}
  )) }}
{% endmacro %}
