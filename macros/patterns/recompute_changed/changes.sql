{# The window that the parents' changes call for: nothing, some keys, or everything. #}
{% macro _window_of_changes(spec, stored, proof, parents) %}
  {% for parent in parents.values() if parent.doubt or (parent.found and parent.everything) %}
    {% set is_unconfined = parent.everything and parent.has_moved %}
    {{ return(idem._window(
      'everything', reason=idem._change_means_everything(parent) if is_unconfined else parent.doubt
    )) }}
  {% endfor %}
  {% if not parents.values() | selectattr('has_moved') | list %}
    {{ return(idem._idle_window()) }}
  {% endif %}
  {% set size = idem._size_of_change(stored, parents.values()) %}
  {% set obstacle = idem._why_rebuild_is_cheaper(spec, stored, size) %}
  {{ return(
    idem._window('everything', reason=obstacle) if obstacle
    else dict(idem._window_of_routes(spec, stored, parents), share=size.share if size.is_large else none)
  ) }}
{% endmacro %}


{% macro _window_of_routes(spec, stored, parents) %}
  {% set settings, tables, probes = spec.settings, [], [] %}
  {% for parent in parents.values() if parent.found %}
    {% for route in parent.routes %}
      {% set keys = idem._route_keys(spec, stored.table, route, idem._route_query(spec, route, parent, parents)) %}
      {% set splits_key = settings.version_by
        and route.by | reject('in', settings.unique_key | map('lower') | list) | list %}
      {% if not keys or splits_key %}
        {% set cause = 'version_by chooses among rows that differ in ' if keys
          else 'no filter can list the values of ' %}
        {{ return(idem._window('everything', reason=cause ~ route.by | join(' and '))) }}
      {% endif %}
      {% do probes.extend(idem._key_probes(spec, keys, 'route_' ~ tables | length)) %}
      {% do tables.append(keys) %}
    {% endfor %}
  {% endfor %}
  {% set facts = idem._facts(spec, probes, first=tables | map(attribute='create') | list) if tables else {} %}
  {# DuckLake writes the values of a filter or a join into the query of its catalog, where a NUL ends the text. #}
  {% if '\x00' in facts.values() | join %}
    {{ return(idem._window('everything', reason='a changed key holds a NUL character')) }}
  {% endif %}

  {% set room = spec.engine.max_filter_length // [tables | map(attribute='columns') | map('length') | sum, 1] | max %}
  {% set keys, texts = [], [] %}
  {% for table in tables %}
    {% set conditions = idem._key_conditions(spec, table, facts, 'route_' ~ loop.index0, room) %}
    {% do keys.append(conditions) if conditions and conditions not in keys %}
    {% do texts.append(table.route.text) if conditions %}
  {% endfor %}
  {% if keys %}
    {% set reason = 'only the rows that follow changes in ' ~ texts | unique | join('; ') %}
    {{ return(idem._window('keys', keys=keys, tables=tables, reason=reason)) }}
  {% endif %}
  {{ return(idem._unreached_window(stored)) }}
{% endmacro %}


{% macro _idle_window() %}
  {{ return(idem._window('nothing', reason='nothing changed upstream, so the query was not run')) }}
{% endmacro %}


{# A load of no rows is still logged, so that these changes are not looked at again. #}
{% macro _unreached_window(stored) %}
  {% set column = stored.table.partition or stored.table.columns[0].quoted %}
  {{ return(idem._window(
    'keys', keys=[[{'quoted': column, 'tests': [[' is null', ' is not null']]}]], is_empty=true,
    reason='nothing: what changed upstream does not reach its rows',
  )) }}
{% endmacro %}
