{# Who follows a model, and what they need it to record. #}

{# The models that follow this one: those that list it in meta.follows, and those that follow all their parents. #}
{% macro _followers(spec) %}
  {{ return(idem._once('followers', idem._find_followers).get(spec.name, [])) }}
{% endmacro %}


{% macro _find_followers() %}
  {% set followers, following_all = {}, idem._registry().following_all %}
  {% for node in graph.nodes.values() if node.config.materialized in following_all or node.config.meta.follows %}
    {% set names = idem._parents(node) | map(attribute='node.name') if node.config.materialized in following_all
      else idem._read_follows(node.config.meta.follows, 'follows', []) | map(attribute='model') %}
    {% for name in names | unique(case_sensitive=true) %}
      {% do followers.setdefault(name, []).append(node) %}
    {% endfor %}
  {% endfor %}
  {{ return(followers) }}
{% endmacro %}


{#
A follower's SQL is compiled only after this model has run, so each follower notes in its own log which columns it
reads. Returns those `columns`, and the version up to which all of them have `seen` this model. One that has yet to note
anything recomputes everything once in any case.
#}
{% macro _followers_needs(spec) %}
  {% set queries, columns, versions, id = [], [], [], spec.node.unique_id %}
  {% for node in idem._followers(spec) if not idem._follows_only_logged_days(spec, node) %}
    {% set table = api.Relation.create(node.database, node.schema, node.alias) %}
    {% set log = idem._bookkeeping(table, spec.vars.log_schema, 'log') %}
    {% do queries.append('select state from ' ~ log ~ ' where version = ' ~ idem._newest_done(log))
      if spec.engine.table_exists(spec, log) %}
  {% endfor %}
  {% for row in (idem._query(spec, [queries | join('\n  union all ')]) if queries else []) %}
    {% set state = fromjson(row[0]) %}
    {% set read = (state.get('reads') or {}).get(id) or [] %}
    {% do columns.extend(read) %}
    {# Under a scope, the newest entry does not say how far the other scopes have got. #}
    {% do versions.append(0 if state.scope_id else state.seen.get(id, {}).get('version', 0)) if read %}
  {% endfor %}
  {{ return({'columns': columns | unique | list, 'seen': versions | min if versions else none}) }}
{% endmacro %}


{# The log itself has the days of event_time, so a follower of those alone need not be asked. #}
{% macro _follows_only_logged_days(spec, node) %}
  {% if node.config.materialized in idem._registry().following_all or spec.settings.ignore_columns %}
    {{ return(false) }}
  {% endif %}
  {% set entries = idem._read_follows(node.config.meta.follows, 'follows', []) | selectattr('model', 'eq', spec.name) %}
  {% set by = entries | map(attribute='by') | map('list') | sum(start=[]) | map('lower') %}
  {{ return(not by | reject('eq', spec.settings.event_time | lower) | list) }}
{% endmacro %}
