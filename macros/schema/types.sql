{#
  Gives each column whose stored and incoming types differ a type that holds every value of both, and returns those
  columns by name. The proof is the values themselves: each must survive a cast there and back. With `discards_stored`,
  the incoming type always wins.
#}
{% macro _reconciled_types(spec, table, result, drifted, discards_stored) %}
  {% set counts, retyped = [], {} %}
  {% for drift in drifted %}
    {% set is_altered = idem._is_altered(spec.engine, drift.incoming, drift.stored) %}
    {% do counts.append(idem._count_where(is_altered) ~ ' as altered_' ~ loop.index) %}
  {% endfor %}
  {% set altered = idem._query(spec, ['select ' ~ counts | join(', ') ~ ' from ' ~ result.source])[0] %}
  {% set scans = {
    'stored': idem._scan(spec, table, whole_because='cast', in_scope=false), 'incoming': result.source ~ ' where true',
  } %}
  {% for drift in drifted %}
    {% do retyped.update({
      drift.stored.name | lower: idem._choose_type(spec, drift, scans, not altered[loop.index0], discards_stored),
    }) %}
  {% endfor %}
  {{ return(retyped) }}
{% endmacro %}


{% macro _choose_type(spec, drift, scans, incoming_fits, discards_stored) %}
  {% set stored, incoming = drift.stored, drift.incoming %}
  {% do idem._check_no_field_is_lost(spec, stored, incoming) if stored.kind == 'struct' and not discards_stored %}
  {% set wider = idem._wider_column(spec, stored, incoming) %}
  {% set may_stay = incoming_fits and (not discards_stored or stored.type == incoming.type) %}
  {% if wider and wider.type == incoming.type and idem._survives(spec, stored, wider, scans.stored) %}
    {{ return(idem._retyped(spec, drift, wider, 'widened')) }}
  {% elif may_stay %}
    {{ return(dict(drift.column, incoming=spec.engine.converted(incoming, stored, incoming.quoted))) }}
  {% elif discards_stored %}
    {{ return(idem._retyped(spec, drift, incoming, 'replaced')) }}
  {% elif wider and wider.type != incoming.type
      and idem._survives(spec, incoming, wider, scans.incoming) and idem._survives(spec, stored, wider, scans.stored) %}
    {{ return(idem._retyped(spec, drift, wider, 'widened')) }}
  {% elif not wider and stored.rounds_to is not number
      and idem._survives(spec, stored, dict(incoming, kind=none), scans.stored) %}
    {# The table holds only NULLs there, as after a first build from `null as column`. #}
    {{ return(idem._retyped(spec, drift, incoming, 'replaced')) }}
  {% endif %}
  {% set decimals = ' with ' ~ stored.rounds_to ~ ' decimals' if stored.rounds_to is number else '' %}
  {% do idem._refuse(
    spec,
    'the column ' ~ stored.name ~ ' is ' ~ stored.type ~ decimals ~ ' in the table and ' ~ incoming.type
    ~ ' in the model, and no type that the table can take holds the values of both:',
    'Cast it in the model, or run it with --full-refresh.',
    idem._altered_values(spec.engine, incoming, stored, scans.incoming)
  ) %}
{% endmacro %}


{# As with a missing column, a missing field turns NULL only where the author has asked for that. #}
{% macro _check_no_field_is_lost(spec, stored, incoming) %}
  {% set filled_out = spec.engine.wider_type(incoming, stored) if incoming.kind == 'struct' else none %}
  {% if filled_out and filled_out != incoming.type and spec.settings.on_schema_change != 'append_new_columns' %}
    {% do idem._refuse(
      spec, 'the column ' ~ stored.name ~ ' is ' ~ stored.type ~ ', and the model no longer returns all its fields.',
      "To leave them NULL in new rows, set on_schema_change to 'append_new_columns'. Or run it with --full-refresh."
    ) %}
  {% endif %}
{% endmacro %}


{# A version whose type has an order of its own, as an enum has, would sort differently in any type but the new one. #}
{% macro _wider_column(spec, stored, incoming) %}
  {% if not stored.kind or stored.kind != incoming.kind %}
    {{ return(none) }}
  {% endif %}
  {% set is_version = stored.name | lower in spec.settings.version_by | map('lower') %}
  {% set keeps_order = is_version and (stored.has_own_order or incoming.has_own_order) %}
  {% set type = spec.engine.wider_type(stored, incoming) if not keeps_order
    else incoming.type if incoming.has_own_order else none %}
  {{ return(spec.engine.column(stored.name, type) if type and type != stored.type else none) }}
{% endmacro %}


{% macro _retyped(spec, drift, to, change) %}
  {% set column, converted = dict(drift.column), spec.engine.converted %}
  {% do column.update(to.items() | rejectattr(0, 'in', ['name', 'quoted', 'origin', 'incoming', 'is_required'])) %}
  {{ return(dict(
    column, change=change, was=drift.stored, is_new=change == 'replaced',
    incoming=converted(drift.incoming, to, drift.incoming.quoted),
    stored=converted(drift.stored, to if change == 'widened' else dict(to, kind=none), drift.column.stored),
  )) }}
{% endmacro %}
