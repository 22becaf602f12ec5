{# What an erasure does not reach by itself. `reach` is from `_erasure_reach`. #}

{# Each idem model whose rows it cannot vouch for, as {model, why}. #}
{% macro _uncovered_models(request, reach, plans) %}
  {% set uncovered = [] %}
  {% for plan in plans if plan.kin %}
    {% do uncovered.append({
      'model': plan.name,
      'why': 'other versions of the same keys have another ' ~ plan.held[0].name ~ ', and stay: ' ~ plan.kin
        ~ " in all. If they are the person's too, erase by " ~ plan.spec.settings.unique_key | join(' or ') ~ '.',
    }) %}
  {% endfor %}
  {% for each in reach.values() if each.is_idems and not each.is_covered %}
    {% set why = idem._why_uncovered(request, reach, each) %}
    {% do uncovered.append({'model': each.name, 'why': why}) if why %}
  {% endfor %}
  {{ return(uncovered) }}
{% endmacro %}


{# None for a model that is made only from erased tables, and so loses the person when it is next made. #}
{% macro _why_uncovered(request, reach, each) %}
  {% set trace, tie = each.trace, idem._tie_to_erased_rows(reach, each) %}
  {% if not each.is_selected %}
    {{ return('it has ' ~ each.held[0].name ~ ', and was not selected.' if each.held else none) }}
  {% elif not each.is_loaded %}
    {{ return('idem has not loaded it, or its log is lost. Run it, then erase again.') }}
  {% elif trace.get('origins') %}
    {{ return(
      request.column ~ ' comes from its column ' ~ trace.origins[0] ~ '. To cover it, add --also ' ~ each.name ~ '.'
      ~ trace.origins[0]
    ) }}
  {% elif tie %}
    {{ return(
      'its rows may be tied to the person by ' ~ tie.column ~ '. To cover it, first save the ' ~ tie.key ~ ' of their '
      ~ 'rows in ' ~ tie.model ~ ' to a file, and run: idem erase ' ~ tie.column ~ ' --file FILE --select ' ~ each.name
    ) }}
  {% elif each.exposed_to %}
    {{ return(
      'it is made from ' ~ each.exposed_to | join(', ') ~ ', where the person remains'
      ~ (', and ' ~ trace.made_from[0] ~ ' is worked out from ' ~ request.column if trace.get('made_from') else '')
      ~ '. Delete them there and remake it, or have it read an idem model that has ' ~ request.column ~ '.'
    ) }}
  {% elif trace.get('doubt') %}
    {{ return(trace.doubt ~ '. If it has the column under another name, add --also ' ~ each.name ~ '.COLUMN') }}
  {% elif not each.is_below %}
    {{ return('it has no ' ~ request.column ~ '. If another key ties its rows to the person, erase by that key too.') }}
  {% elif idem._way_to_remake(reach, each) is none %}
    {{ return('it keeps older rows even through --full-refresh. Erase those of the person by their key.') }}
  {% endif %}
  {{ return(none) }}
{% endmacro %}


{# A column of the model that is named for the key of a covered one, as order_id is for the `id` of orders; or none. #}
{% macro _tie_to_erased_rows(reach, each) %}
  {% for other in reach.values() if other.is_covered and other.spec.settings.unique_key | length == 1 %}
    {% set key = other.spec.settings.unique_key[0] %}
    {% set name = other.node.name.split('_')[-1].removesuffix('s') ~ '_id' if key | lower == 'id' else key %}
    {% set column = idem._find_column(each.columns, name) %}
    {% if column and not idem._is_time(column) %}
      {{ return({'model': other.name, 'key': key, 'column': column.name}) }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{# How a model below an erased one comes to equal a rebuild: by a `run`, by a `full refresh`, or none. #}
{% macro _way_to_remake(reach, each) %}
  {% set node = each.node %}
  {% set by_refresh = none if node.config.get('full_refresh') is false else 'full refresh' %}
  {% if not each.is_idems %}
    {{ return('run' if node.config.materialized in ['view', 'ephemeral', 'table', 'external'] else by_refresh) }}
  {% endif %}
  {% set spec = each.spec or idem._spec_of(node) %}
  {% if each.is_covered or not (idem._keeps_older_rows(spec) or idem._history_column(spec)) %}
    {{ return('run') }}
  {% elif idem._history_column(spec) %}
    {{ return(none) }}
  {% endif %}
  {% for parent in idem._parents(node) if parent.node.unique_id in reach %}
    {% set upstream = reach[parent.node.unique_id] %}
    {% set is_followed = spec.pattern.mirrors and parent.node.name in spec.settings.follows | map(attribute='model') %}
    {% if (upstream.is_covered or upstream.is_below) and not is_followed %}
      {{ return(by_refresh) }}
    {% endif %}
  {% endfor %}
  {{ return('run') }}
{% endmacro %}


{#
The dbt commands that remake the models below the erased ones, in order. Plain runs and full refreshes take turns, so
that no model is refreshed without need: that would lose what its sources have expired.
#}
{% macro _remaking_commands(reach) %}
  {% set turns, names = {}, {} %}
  {% for id, each in reach.items() if each.is_below %}
    {% set way = idem._way_to_remake(reach, each) if each.node.resource_type == 'model' else none %}
    {% set after = turns.items() | selectattr(0, 'in', each.parents) | map(attribute=1) | max or 0 %}
    {% set turn = after + 1 if way and (after is odd) != (way == 'full refresh') else after %}
    {% do turns.update({id: turn}) %}
    {% do names.setdefault(turn, []).append(each.name) if way and not idem._is_transparent(each.node) %}
  {% endfor %}
  {% set commands = [] %}
  {% for turn, models in names | dictsort %}
    {% do commands.append('dbt run --select ' ~ models | join(' ') ~ (' --full-refresh' if turn is odd else '')) %}
  {% endfor %}
  {{ return(commands) }}
{% endmacro %}


{# The sources and other tables that have the column and are not idem's, as {name, table, columns, is_remade}. #}
{% macro _foreign_tables(reach) %}
  {% set tables = [] %}
  {% for each in reach.values() if not (each.is_idems or idem._is_transparent(each.node)) %}
    {% set names = (each.held | map(attribute='name') | list + each.trace.get('origins', [])) | unique | list %}
    {% do tables.append({
      'name': each.name, 'kind': each.node.resource_type, 'table': idem._plain_name(each.relation), 'columns': names,
      'is_remade': each.is_below and not each.exposed_to and idem._way_to_remake(reach, each) is not none,
    }) if names %}
  {% endfor %}
  {{ return(tables) }}
{% endmacro %}


{% macro _plain_name(relation) %}
  {{ return(relation.schema ~ '.' ~ relation.identifier) }}
{% endmacro %}
