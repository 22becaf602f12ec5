{#
  The shape is the table as it will be after this load. Nothing is altered yet. Each of `columns` also has:
    origin     model, kept (stored, but no longer returned) or added (by the pattern)
    incoming   SQL for its value in the staged result
    stored     SQL for its value in the table as it is now
    is_new     the table has no values for it yet
  `added`, `widened`, `replaced` (given a new type, losing no value) and `dropped` list the changes to the table.
  The other keys name columns by their role: see `_with_roles`.

  `policy` is on_schema_change, or 'follow' (the rows go, the table stays) or 'new table'.
#}
{% macro _plan_columns(spec, table, result, policy, added=[]) %}
  {% set wanted = {} %}
  {% for column in result.columns %}
    {% do wanted.update({column['name'] | lower: dict(column, origin='model', incoming=column['quoted'])}) %}
  {% endfor %}
  {% for column in added %}
    {% do wanted.update({column.name | lower: column}) %}
  {% endfor %}
  {% set columns, missing, drifted = [], [], [] %}
  {% for stored in (table.columns if policy != 'new table' else []) %}
    {% set column = wanted.pop(stored['name'] | lower, none) %}
    {% set origin = column['origin'] if column else 'kept' %}
    {% set kept = dict(
      stored, origin=origin, stored='_idem_target.' ~ stored['quoted'], is_new=false,
      incoming=column['incoming'] if origin == 'model' else idem._null_as(stored),
    ) %}
    {% do missing.append(stored) if not column %}
    {% if origin == 'model' and (column['type'] != stored['type'] or stored.get('rounds_to') is number) %}
      {% do drifted.append({'column': kept, 'stored': stored, 'incoming': column}) %}
    {% endif %}
    {% do columns.append(kept) if column or policy not in ['sync_all_columns', 'follow'] %}
  {% endfor %}
  {% if policy != 'new table' and (wanted or missing or drifted) %}
    {% set new = wanted.values() | selectattr('origin', 'eq', 'model') | list %}
    {% do idem._check_schema_policy(spec, policy, new, missing, drifted) %}
  {% endif %}
  {% set new = [] %}
  {% for column in wanted.values() if policy != 'ignore' or column.origin != 'model' %}
    {% do new.append(dict(column, stored=idem._null_as(column), is_new=true)) %}
  {% endfor %}
  {% set retyped = idem._reconciled_types(spec, table, result, drifted, policy == 'follow') if drifted else {} %}
  {{ return(idem._shape_of(columns + new, retyped, added, new if policy != 'new table' else [], missing)) }}
{% endmacro %}


{% macro _shape_of(columns, retyped, added, new, missing) %}
  {% set final = [] %}
  {% for column in columns %}
    {% do final.append(retyped.get(column['name'] | lower, column)) %}
  {% endfor %}
  {# An added column that is `like` one of the model's widens with it. #}
  {% for column in added if (column.like or '') | lower in retyped %}
    {% set at, model = idem._lower_names(final).index(column.name | lower), retyped[column.like | lower] %}
    {% if model.was and final[at].type == model.was.type %}
      {% set own = final.pop(at) %}
      {% do final.insert(at, dict(
        model, name=own.name, quoted=own.quoted, origin='added', was=own, incoming=idem._null_as(model),
        stored=idem._cast_between(own, model, own.stored),
      )) %}
    {% endif %}
  {% endfor %}
  {% set names = idem._lower_names(final) if missing else [] %}
  {% set dropped = [] %}
  {% for column in missing if column.name | lower not in names %}
    {% do dropped.append(column) %}
  {% endfor %}
  {{ return({
    'columns': final, 'added': new, 'dropped': dropped,
    'widened': final | selectattr('change', 'eq', 'widened') | list if retyped else [],
    'replaced': final | selectattr('change', 'eq', 'replaced') | list if retyped else [],
  }) }}
{% endmacro %}


{#
  The columns that the pattern adds. Its hook gives each a `name`, the `setting` that renames it, and either a `family`
  or a model column that it is `like`. One that `is_optional` is there only if the table has it and the model
  does not. A time keeps the type that the table gives it.
#}
{% macro _added_columns(spec, table, result) %}
  {% set columns = [] %}
  {% for added in spec.added %}
    {% set like = idem._find_column(result.columns, added.get('like')) %}
    {% set was = idem._find_column(table.columns, added.name) if table else none %}
    {% set typed = like or (was if added.get('family') == 'instant' and idem._is_time(was) else none) %}
    {% set column = spec.engine.column(added.name, typed.type if typed else spec.engine.types[added.family]) %}
    {% set is_there = not added.get('is_optional') or (was and not idem._find_column(result.columns, added.name)) %}
    {% do columns.append(dict(column, origin='added', incoming=idem._null_as(column), like=added.get('like')))
      if is_there %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{#
  Adds the columns that the settings name:
    key, versions, ignored
    compared   the model's columns, less the ignored
    frozen     those that an update leaves alone, by merge_update_columns or merge_exclude_columns
    time, mark, partition   event_time, the window's column and partition_by; each may be none
    recorded   those that followers read; `followers_seen` is the version that they have all seen
    watched    those whose old values a change carries
#}
{% macro _with_roles(spec, shape, followers) %}
  {% set settings, columns = spec.settings, shape.columns %}
  {% set find, find_all = idem._find_column, idem._find_columns %}
  {% set key, versions = find_all(columns, settings.unique_key), find_all(columns, settings.version_by) %}
  {% set time, mark = find(columns, settings.event_time), find(columns, settings.window_column) %}
  {% set time = time if idem._is_time(time) else none %}
  {% set partition = find(columns, settings.partition_by.field) if settings.partition_by else none %}
  {# A stored version must be current, or a stale row could displace a newer one from outside the window. #}
  {% set ignored = find_all(columns, settings.ignore_columns) | reject('in', versions if mark else []) | list %}
  {% set compared = columns | selectattr('origin', 'eq', 'model') | reject('in', ignored) | list %}
  {% set recorded = find_all(columns, followers.columns) if followers else [] %}
  {% set placing = key + versions + ([mark] if spec.pattern.mirrors else []) %}
  {{ return(dict(
    shape, key=key, versions=versions, ignored=ignored, compared=compared, time=time, mark=mark, partition=partition,
    frozen=idem._frozen_columns(settings, columns) | reject('in', placing) | list if key else [],
    recorded=recorded, followers_seen=followers.seen if followers else none,
    watched=([time, mark, partition] + recorded) | select | unique(attribute='name') | list,
  )) }}
{% endmacro %}


{% macro _frozen_columns(settings, columns) %}
  {% if settings.merge_update_columns %}
    {% set updated = idem._find_columns(columns, settings.merge_update_columns) %}
    {{ return(columns | selectattr('origin', 'eq', 'model') | reject('in', updated) | list) }}
  {% endif %}
  {{ return(idem._find_columns(columns, settings.merge_exclude_columns)) }}
{% endmacro %}


{% macro _check_schema_policy(spec, policy, new, missing, drifted) %}
  {% set settings = spec.settings %}
  {% set relied_on = settings.unique_key + settings.version_by + [settings.window_column] + settings.scope | list %}
  {% set refuses_new = policy == 'fail' or (policy is none and spec.pattern.refuses_new_columns)
    or (policy == 'ignore' and idem._find_columns(new, relied_on)) %}
  {% set causes = [] %}
  {% if missing and policy in [none, 'ignore', 'fail'] %}
    {% do causes.append('the model no longer returns ' ~ missing | map(attribute='name') | join(', ')) %}
  {% endif %}
  {% if new and (refuses_new or causes) %}
    {% do causes.append('the model returns the new columns ' ~ new | map(attribute='name') | join(', ')) %}
  {% endif %}
  {% for drift in drifted if policy == 'fail' and drift.incoming.type != drift.stored.type %}
    {% do causes.append(drift.stored.name ~ ' was ' ~ drift.stored.type ~ ' and is now ' ~ drift.incoming.type) %}
  {% endfor %}
  {% if causes %}
    {% do idem._refuse(
      spec,
      'its columns changed' ~ (' under on_schema_change=' ~ policy if policy else '') ~ ': ' ~ causes | join('; ')
      ~ '.',
      "If that is intended, set on_schema_change to 'append_new_columns' (keeps old columns) or 'sync_all_columns' "
      ~ '(drops them), or run it with --full-refresh.'
    ) %}
  {% endif %}
{% endmacro %}


{# Whether any column has another type in the result than in the table. Settling that reads the result again. #}
{% macro _has_drifted(table, result) %}
  {% set types = {} %}
  {% for column in table.columns %}
    {% do types.update({column['name'] | lower: column['type']}) %}
  {% endfor %}
  {% for column in result.columns if types.get(column['name'] | lower, column['type']) != column['type'] %}
    {{ return(true) }}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}
