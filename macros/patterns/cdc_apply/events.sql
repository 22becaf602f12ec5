{# From a batch of change events to each key's newest. #}

{% macro _event_settings() %}
  {{ return({
    'delete_when': {
      'read': idem._read_text, 'default': none, 'about': "the SQL condition that marks a delete, such as op = 'd'.",
    },
    'on_tie': {'choices': ['delete', 'keep'], 'default': none},
  }) }}
{% endmacro %}


{# A truncate deletes too, and so is never stored. #}
{% macro _cdc_markers(spec, shape) %}
  {% set deletes, truncates = spec.settings.get('delete_when'), spec.settings.get('truncate_when') %}
  {% set markers = {'_idem_deletes': idem._holds(deletes) if deletes else 'false'} %}
  {{ return(markers if not truncates else {
    '_idem_deletes': '(' ~ markers._idem_deletes ~ ' or ' ~ idem._holds(truncates) ~ ')',
    '_idem_truncates': idem._holds(truncates),
  }) }}
{% endmacro %}


{# The author's condition, never NULL. The line breaks keep a closing `-- comment` from swallowing what follows. #}
{% macro _holds(condition) %}
  {{ return('coalesce((\n      ' ~ condition ~ '\n    ), false)') }}
{% endmacro %}


{# An event that is NULL throughout, as a Kafka tombstone is, says nothing. #}
{% macro _cdc_skips(spec, shape) %}
  {{ return(idem._all_null(shape.compared)) }}
{% endmacro %}


{# A delete whose key the model failed to read would delete nothing. One for a row that has the key NULL is real. #}
{% macro _check_delete_keys(spec, table, shape, batch, sides) %}
  {% if not (batch.null_keys and spec.settings.delete_when) %}
    {{ return(none) }}
  {% endif %}
  {% set is_null, one = idem._all_null(shape.key), 'select 1 as one from (' %}
  {% set keyless = batch.taken ~ ') as _idem_batch where ' ~ is_null
    ~ (' and not _idem_truncates' if spec.settings.get('truncate_when') else '') %}
  {% set known = [one ~ keyless ~ ' and not _idem_deletes'] %}
  {% for rows in [
    idem._staying_rows(spec, table, shape.key, none, 'keys') if table, sides.tombstones.rows if 'tombstones' in sides,
  ] if rows %}
    {% do known.append(one ~ rows ~ ') as _idem_known where ' ~ is_null) %}
  {% endfor %}
  {% if idem._count(spec, one ~ keyless) and not idem._count(spec, known | join(' union all ')) %}
    {% do idem._refuse(
      spec, 'a delete has NULL for its whole unique_key, so it would delete nothing:',
      'If its key is in another field, such as the row as it was before, coalesce the two in the model. '
        ~ 'Otherwise filter such events out.',
      'select ' ~ idem._shown(spec.engine, shape.key + shape.versions) ~ ' from (' ~ keyless
    ) %}
  {% endif %}
{% endmacro %}


{# Each key's newest event. Two hard deletes or truncates of one version may differ, since neither stores a value. #}
{% macro _cdc_newest_events(spec, window, shape, rows) %}
  {% set truncates = '_idem_truncates' if spec.settings.get('truncate_when') else 'false' %}
  {{ return(idem._one_row_per_key(
    spec, window, shape, rows,
    then_by=['_idem_deletes' ~ ('' if spec.settings.get('on_tie') == 'keep' else ' desc')],
    may_differ=truncates if spec.settings.get('soft_delete') else '_idem_deletes',
    is_tie='_idem_ties_winner and _idem_deletes != _idem_deletes_in_winner' if idem._may_tie(spec) else none,
  )) }}
{% endmacro %}


{# The arm of an outcome that has the load refused where `condition` holds, unless meta.on_tie settles it. #}
{% macro _unsettled_tie(spec, condition) %}
  {{ return('when ' ~ condition ~ " then 'tie'" if idem._may_tie(spec) else '') }}
{% endmacro %}


{% macro _may_tie(spec) %}
  {{ return(spec.settings.get('delete_when') and not spec.settings.get('on_tie')) }}
{% endmacro %}
