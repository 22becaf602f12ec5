{# Applies each key's newest change event, whatever order the events come in. #}
{% materialization cdc_apply, default %}
  {{ return(idem._run_load()) }}
{% endmaterialization %}


{% macro _define_pattern_cdc_apply() %}
  {{ return({
    'needs': ['unique_key', 'version_by', 'delete_when'],
    'settings': dict(
      idem._event_settings(),
      soft_delete={'read': idem._read_switch, 'default': false},
      is_deleted_column={'read': idem._read_name, 'default': 'is_deleted'},
      keep_if_null=idem._keep_if_null_setting(),
      truncate_when={'read': idem._read_text, 'default': none},
    ),
    'for_settings': idem._cdc_for_settings,
    'check_settings': idem._keep_if_null_problems,
    'window_on': 'watermark',
    'only_compares': true,
    'applies_all': true,
    'relies_on_versions': true,
    'side_tables': {
      'tombstones': idem._tombstone_columns, 'origins': idem._origin_columns, 'truncates': idem._truncate_columns,
    },
    'added_columns': idem._cdc_columns,
    'history_column': idem._cdc_flag,
    'markers': idem._cdc_markers,
    'skips': idem._cdc_skips,
    'check_batch': idem._check_delete_keys,
    'reduce': idem._cdc_newest_events,
    'changes': idem._cdc_changes,
    'outcome': idem._cdc_outcome,
    'added_values': idem._cdc_values,
    'side_changes': idem._tombstone_changes,
  }) }}
{% endmacro %}


{% macro _cdc_for_settings(settings) %}
  {% set traits = idem._folding_traits() if settings.keep_if_null or settings.truncate_when else {} %}
  {% set advice = ' If a delete carries only the key, set meta.keep_if_null, and its flagged row keeps its values.' %}
  {{ return(dict(traits, contract_advice=advice) if settings.soft_delete else traits) }}
{% endmacro %}


{% macro _cdc_flag(settings) %}
  {{ return(settings.is_deleted_column if settings.soft_delete else none) }}
{% endmacro %}


{% macro _cdc_columns(settings) %}
  {% set flag = {'name': settings.is_deleted_column, 'setting': 'is_deleted_column', 'family': 'bool'} %}
  {{ return([flag] if settings.soft_delete else []) }}
{% endmacro %}


{% macro _cdc_values(spec, shape, key) %}
  {{ return({spec.settings.is_deleted_column | lower: key.deletes} if spec.settings.soft_delete else {}) }}
{% endmacro %}


{# A key that the table lacks is compared with its tombstone, and failing that with NULL, the lowest version. #}
{% macro _cdc_changes(spec, stored, window, shape, batch, known) %}
  {% set tombstones = idem._tombstone_join(spec, shape, batch, known) %}
  {% set key = idem._key_questions(spec, window, shape, known.rows, tombstones.versions) %}
  {% set flag = key.stored[spec.settings.is_deleted_column | lower] if spec.settings.soft_delete else 'false' %}
  {% set deletes = '_idem_batch._idem_deletes' %}
  {% set was_deleted = 'if(' ~ key.is_new ~ ', ' ~ tombstones.is_there ~ ', coalesce(' ~ flag ~ ', false))' %}
  {% set ties = '(not ' ~ key.is_older ~ ' and not ' ~ key.is_newer ~ ' and ' ~ deletes ~ ' != ' ~ was_deleted
    ~ ' and (' ~ was_deleted ~ ' or not ' ~ key.is_new ~ '))' %}
  {% set key = dict(
    key, deletes=deletes, was_deleted=was_deleted, ties=ties,
    differs='(' ~ key.differs ~ ' or ' ~ deletes ~ ' is distinct from ' ~ flag ~ ')',
  ) %}
  {{ return(idem._changes_by_key(spec, shape, batch, known.rows, key, tombstones.join)) }}
{% endmacro %}


{# A delete for a key that the table lacks is a note: only its tombstone is written. #}
{% macro _cdc_outcome(spec, shape, key) -%}
  when {{ key.is_older }} then 'ignore'
  {{ idem._unsettled_tie(spec, key.ties) }}
  when {{ key.ties }} and {{ 'not ' if spec.settings.on_tie != 'keep' }}{{ key.deletes }} then 'ignore'
  {%- if not spec.settings.soft_delete %}
  when {{ key.deletes }} and not {{ key.is_new }} then 'delete'
  when {{ key.deletes }} then if({{ key.was_deleted }} and not {{ key.is_newer }}, null, 'note')
  {%- endif %}
  when {{ key.is_new }} then 'insert'
  when {{ key.deletes }} and not {{ key.was_deleted }} then 'flag'
  when {{ key.differs }} then 'update'
{%- endmacro %}
