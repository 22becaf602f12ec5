{#
A follower asks each parent one question: what has changed since I last looked? This is what the parent's log says, if
it has one. `_what_changed` (follows/evidence.sql) completes it. `since` is the `seen` of the last answer.
  node, relation   the parent
  newest    its newest finished log entry, or none
  changes   the entries since then that changed any row
  doubt     why these may not tell everything, or none
  seen      what to ask about next time
#}
{% macro _logged_news(spec, parent, since) %}
  {% set name, log = parent.node.name, idem._bookkeeping(parent.relation, spec.vars.log_schema, 'log') %}
  {% set version = (since or {}).get('version') %}
  {% set filter = 'version >= ' ~ idem._newest_done(log) %}
  {% if version %}
    {% set filter = filter ~ ' or version = ' ~ version ~ ' or version > ' ~ version
      ~ " and (changed_days != '' or status != 'done' or inserted + updated + deleted > 0)" %}
  {% endif %}
  {% set entries = (idem._read_log(spec, log, filter) if parent.node.config.materialized in spec.pattern_names
    else none) or [] %}
  {# An unfinished entry is not seen yet: its rows may land after this load has read the table. #}
  {% set newest = (entries | selectattr('status', 'eq', 'done') | list or [none])[-1] %}
  {% set changes = [] %}
  {% for entry in entries[1:] if version and (entry.changed_days or entry.state.changed_undated) %}
    {% do changes.append(entry) %}
  {% endfor %}
  {{ return(dict(
    parent, newest=newest, changes=changes,
    seen={'version': newest.version, 'load_id': newest.load_id} if newest else {},
    doubt=name ~ ' was not followed before' if not since or (entries and not version)
      else none if not entries and not version
      else 'the log of ' ~ name ~ ' is not the one last seen' if not entries or entries[0].load_id != since.load_id
      else 'a load of ' ~ name ~ ' did not finish' if entries | rejectattr('status', 'eq', 'done') | list
      else none,
  )) }}
{% endmacro %}


{% macro _versions_seen(news) %}
  {% set seen = {} %}
  {% for each in news if each.seen %}
    {% do seen.update({each.node.unique_id: each.seen}) %}
  {% endfor %}
  {{ return(seen) }}
{% endmacro %}


{# The days of a parent's time column on which its loads changed rows, as {days, has_null}; none if not on record. #}
{% macro _changed_days(spec, news, name) %}
  {% if news.changes | map(attribute='state.event_time') | unique | list == [name | lower] %}
    {{ return(idem._logged_days(spec, news.changes)) }}
  {% endif %}
  {% set recorded = idem._recorded_rows(spec, news, [name | lower]) %}
  {% set days = idem._days_in(spec, recorded, name) if recorded else none %}
  {{ return(days if days and days.size == recorded.size else none) }}
{% endmacro %}


{# The same for the `rows` of a record that has `columns`, with their number as `size`. #}
{% macro _days_in(spec, record, name) %}
  {% set column = idem._find_column(record.columns, name) %}
  {% if not idem._is_time(column) %}
    {{ return(none) }}
  {% endif %}
  {% set facts = idem._facts(spec, [
    'select count(*) as size, count(*) - count(' ~ column.quoted ~ ') as undated, '
    ~ idem._listed(spec.engine.day_number(column.quoted)) ~ ' as days from (' ~ record.rows ~ ') as _idem_rows'
  ]) %}
  {% set days = idem._touched(idem._ranges_of(facts.days)).days %}
  {{ return(none if days is none else {'days': days, 'has_null': facts.undated > 0, 'size': facts.size}) }}
{% endmacro %}


{% macro _logged_days(spec, entries) %}
  {% if 'all' in entries | map(attribute='changed_days') %}
    {{ return(none) }}
  {% endif %}
  {% set has_zone = entries | selectattr('state.zone') | list %}
  {% set own = idem._facts(spec, ['select ' ~ spec.engine.zone() ~ ' as zone']).zone if has_zone else none %}
  {% set days = [] %}
  {% for entry in entries %}
    {# A day in another zone reaches into the days on either side. No zone is a whole day from UTC. #}
    {% set zone = entry.state.get('zone') or own %}
    {% set apart = 0 if zone == own else 1 if 'UTC' in [own, zone] else 2 %}
    {% do days.extend(idem._widened(idem._parse_days(entry.changed_days), apart)) %}
  {% endfor %}
  {% set undated = entries | selectattr('state.changed_undated') | list %}
  {{ return({'days': idem._merged(days), 'has_null': undated | length > 0}) }}
{% endmacro %}
