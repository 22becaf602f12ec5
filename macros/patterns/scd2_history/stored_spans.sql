{# What must hold of the table before it can be taken for a history, whoever built it. #}

{% macro _stored_rows_go(spec, stored) %}
  {% set is_trial_only = stored.holds_trial and not stored.state.get('history', {}).get('is_real') %}
  {{ return(not stored.table or is_trial_only or (stored.starts_over and spec.vars.allow_deletes)) }}
{% endmacro %}


{% macro _lacking_span_columns(spec, table) %}
  {% set wanted = [spec.settings.valid_from_column, spec.settings.valid_to_column] | map('lower') %}
  {{ return(wanted | reject('in', idem._lower_names(table.columns)) | join(' or ')) }}
{% endmacro %}


{# Whether the table holds a history that this load goes on with. #}
{% macro _holds_history(spec, stored) %}
  {{ return(not idem._stored_rows_go(spec, stored) and not idem._lacking_span_columns(spec, stored.table)) }}
{% endmacro %}


{% macro _check_span_columns(spec, stored) %}
  {% set lacking = idem._lacking_span_columns(spec, stored.table) %}
  {% if not lacking or idem._stored_rows_go(spec, stored) %}
    {{ return(none) }}
  {% endif %}
  {% set earlier = stored.state.get('history', {}).get('columns', []) %}
  {% set spans = idem._find_columns(
    stored.table.columns, earlier + ['dbt_valid_from', 'dbt_valid_to', spec.settings.valid_to_column]
  ) | map(attribute='name') | unique | join(' and ') %}
  {% if spans %}
    {% do idem._refuse(
      spec, 'the table has no column ' ~ lacking ~ ', and holds a history by ' ~ spans ~ '.',
      'Name its two columns in meta.valid_from_column and meta.valid_to_column, or rename them in the table. '
      ~ idem._discard_history_hint()
    ) %}
  {% elif not stored.starts_over %}
    {% do idem._refuse(
      spec, 'the table has no column ' ~ lacking ~ ', so its rows are no history.',
      'If its spans have other names, give those in meta.valid_from_column and meta.valid_to_column. '
      ~ 'Otherwise run it with --full-refresh, which starts the history from the result.'
    ) %}
  {% endif %}
{% endmacro %}


{% macro _discard_history_hint() %}
  {{ return("To discard the history, run it with --full-refresh --vars '{idem_allow_deletes: true}'.") }}
{% endmacro %}


{% macro _check_no_column_lost(spec, table, shape) %}
  {% set lost = idem._lower_names(table.columns) | reject('in', idem._lower_names(shape.columns)) | join(', ') %}
  {% if lost and spec.settings.on_schema_change != 'sync_all_columns' %}
    {% do idem._refuse(
      spec, 'the model no longer returns ' ~ lost ~ ', and a rebuild would take that out of the history.',
      "Return it as NULL, rename it in the table, or set on_schema_change to 'sync_all_columns' to drop it."
    ) %}
  {% endif %}
{% endmacro %}


{% macro _check_span_types(spec, shape, start, end) %}
  {% set version = shape.versions[0] if shape.versions else none %}
  {% for column in [start, end] if (column.type != version.type if version else not idem._is_time(column)) %}
    {% do idem._refuse(
      spec, column.name ~ ' is ' ~ column.type ~ ' in the table, and cannot take '
      ~ ('the ' ~ version.type ~ ' of ' ~ version.name if version else "the load's clock") ~ '.',
      'Put meta.version_by and its type back, or alter that column in the table. ' ~ idem._discard_history_hint()
    ) %}
  {% endfor %}
{% endmacro %}


{# The `check_stored` hook, for `rows` that were not loaded under today's key and version. #}
{% macro _check_spans(spec, shape, rows) %}
  {% set engine, start = spec.engine, shape.span.start.quoted %}
  {% set over = 'over (partition by ' ~ idem._identity(engine, shape.key) | join(', ') ~ ' order by ' ~ start ~ ')' %}
  {% set checked -%}
    from (
      select *, lead({{ start }}) {{ over }} as _idem_next, {{ idem._span_end(shape) }} as _idem_end
      from ({{ rows }}) as _idem_stored
    ) as _idem_spans
  {%- endset %}
  {% set overlaps = start ~ ' is null or _idem_next = ' ~ start
    ~ ' or coalesce(_idem_end > _idem_next, _idem_next is not null)' %}
  {% set misdated = idem._is_misdated(shape) %}
  {% set facts = idem._facts(spec, [
    'select ' ~ idem._count_where(overlaps) ~ ' as overlapping, ' ~ idem._count_where(misdated) ~ ' as misdated '
    ~ checked
  ]) %}
  {% set offenders = 'select ' ~ idem._shown(engine, shape.row_key) ~ ' ' ~ checked ~ ' where ' %}
  {% if facts.overlapping %}
    {% do idem._refuse(
      spec, 'under this unique_key, stored spans lack a start or overlap the next one:',
      'Correct unique_key, or those spans in the table. ' ~ idem._discard_history_hint(), offenders ~ overlaps
    ) %}
  {% elif facts.misdated %}
    {% do idem._refuse(
      spec, 'it holds rows whose ' ~ shape.span.start.name ~ ' is not their ' ~ shape.versions[0].name
      ~ ', so new versions would be put in the wrong place among them:',
      'Put meta.version_by back as it was, or make the two agree in the table. ' ~ idem._discard_history_hint(),
      offenders ~ misdated
    ) %}
  {% endif %}
{% endmacro %}


{#
  The condition that a stored span does not start at its version. That includes a row from before the version column was
  added, in which it is NULL.
#}
{% macro _is_misdated(shape) %}
  {% if not shape.versions %}
    {{ return('false') }}
  {% endif %}
  {% set differs = shape.span.start.quoted ~ ' is distinct from ' ~ shape.versions[0].quoted %}
  {{ return('(' ~ differs ~ ') and not ' ~ idem._marks_a_delete(shape)) }}
{% endmacro %}


{#
A snapshot, or a load without version_by, may have closed a key that the source still has, or has again, at the same
version. That version is stored already, so the key would never get a current row.
#}
{% macro _check_closed_keys(spec, shape, batch, stored_rows) %}
  {% set engine, version = spec.engine, shape.versions[0].quoted %}
  {% set by_key = 'over (partition by ' ~ idem._identity(engine, shape.key) | join(', ') ~ ')' %}
  {% set is_marker, start = idem._marks_a_delete(shape), shape.span.start.quoted %}
  {% set closed -%}
    select {{ idem._shown(engine, shape.key) }} as _idem_offender
    from (
      select *, max(_idem_is_current) {{ by_key }} as _idem_is_live, max(_idem_began) {{ by_key }} as _idem_last_start,
        max(_idem_ended) {{ by_key }} as _idem_last_end, max(_idem_event) {{ by_key }} as _idem_newest
      from (
        select {{ idem._names(shape.key) }}, {{ idem._is_current_version(spec, shape) }} as _idem_is_current,
          if({{ is_marker }}, null, {{ start }}) as _idem_began, {{ idem._span_end(shape) }} as _idem_ended,
          {{ idem._null_as(shape.span.start) }} as _idem_event, false as _idem_is_version
        from ({{ idem._rows_of_keys(engine, shape.key, stored_rows, batch.sql) }}) as _idem_stored
        union all
        select {{ idem._names(shape.key) }}, false, null, null, {{ version }}, not _idem_deletes
        from ({{ batch.sql }}) as _idem_batch
      ) as _idem_both
    ) as _idem_keys
    where _idem_is_version and _idem_event = _idem_newest and not _idem_is_live
      and _idem_event >= _idem_last_start and _idem_event < _idem_last_end
  {%- endset %}
  {% do idem._refuse(
    spec, 'the history has closed keys that the model still returns, at a version from before they were closed:',
    'If the model returns a full snapshot, leave meta.version_by out, and they open again. Otherwise give them a later '
      ~ 'version, filter them out, or return their deletes and set meta.delete_when.', closed
  ) if idem._count(spec, closed) %}
{% endmacro %}
