{# Delta's commits, oldest first, as {version, time, operation, parameters}. Times are text, in UTC. #}
{% macro _delta_history(spec, relation, limit=none) %}
  {% set listing = 'describe history ' ~ relation ~ (' limit ' ~ limit if limit else '') %}
  {% set rows = idem._query(spec, [listing]) | sort(attribute='version') %}
  {# They come in the session's zone, which only Spark is sure to know. #}
  {% set in_utc -%}
    select version, {{ idem._delta_as_text('instant', 'cast(local as timestamp)') }}
    from values
      {% for row in rows %}({{ row['version'] }}, '{{ row['timestamp'] }}'){{ ', ' if not loop.last }}{% endfor %}
      as _idem_commits (version, local)
  {%- endset %}
  {% set times, commits = dict(idem._query(spec, [in_utc]) | map('list')), [] %}
  {% for row in rows %}
    {% do commits.append({
      'version': row['version'] | int, 'time': times[row['version']],
      'operation': row['operation'], 'parameters': row['operationParameters'] | string,
    }) %}
  {% endfor %}
  {{ return(commits) }}
{% endmacro %}


{# Whether Delta refuses every version but the newest once it is past retention. Delta 4.0 has no such rule. #}
{% macro _delta_blocks_the_past(place) %}
  {% set rule = 'set spark.databricks.delta.vacuum.enforceTimeTravelWithinDeletedFileRetentionDuration' %}
  {{ return(
    adapter.type() == 'databricks' or idem._delta_is_in_unity(place, place.target)
    or idem._query(place, [rule])[0][1] == 'true'
  ) }}
{% endmacro %}


{# When the retention of a table with these properties begins. #}
{% macro _delta_retained_from(place, properties) %}
  {% set retention = properties.get('delta.deletedFileRetentionDuration', '7 days') %}
  {% set start = 'current_timestamp() - cast(' ~ idem._delta_string(retention) ~ ' as interval)' %}
  {{ return(idem._query(place, ['select ' ~ idem._delta_as_text('instant', start) ~ ' as _idem_from'])[0][0]) }}
{% endmacro %}


{% macro _delta_readable(place, relation) %}
  {% set blocked_before = idem._delta_retained_from(place, idem._delta_properties(place, relation))
    if idem._delta_blocks_the_past(place) else '' %}
  {{ return(idem._delta_surviving(idem._delta_history(place, relation), blocked_before)) }}
{% endmacro %}


{# The commits that can still be read. VACUUM deletes the files that were replaced before its cutoff. #}
{% macro _delta_surviving(commits, blocked_before) %}
  {% set cutoffs, readable = [''], [] %}
  {% for commit in commits | reverse if not readable or commit.time >= blocked_before %}
    {% do readable.insert(0, commit) %}
    {% set keeps_files = commit.operation.startswith(('VACUUM', 'SET', 'ADD', 'CHANGE', 'CLUSTER')) %}
    {% if commit.operation == 'VACUUM START' %}
      {% set kept = modules.re.search('specifiedRetentionMillis\\W+([0-9]+)', commit.parameters)
        or modules.re.search('defaultRetentionMillis\\W+([0-9]+)', commit.parameters) %}
      {% set began = modules.datetime.datetime.fromisoformat(commit.time) %}
      {% do cutoffs.append((began - modules.datetime.timedelta(milliseconds=kept[1] | int)) | string) %}
    {% elif commit.time < cutoffs | max and not keeps_files %}
      {% break %}
    {% endif %}
  {% endfor %}
  {{ return(readable) }}
{% endmacro %}


{% macro _delta_version_at(commits, time) %}
  {% set earlier = commits | selectattr('time', 'le', time | string) | list %}
  {{ return('version as of ' ~ earlier[-1].version if earlier else none) }}
{% endmacro %}


{# An entry's time is taken after its load's last commit, so the table's version at that time is the load's. #}
{% macro _delta_moments(place, entries) %}
  {% set commits, moments = idem._delta_readable(place, place.target), {} %}
  {% for entry in entries if entry.status == 'done' %}
    {% set moment = idem._delta_version_at(commits, entry.loaded_at) %}
    {% do moments.update({entry.version: moment}) if moment %}
  {% endfor %}
  {{ return(moments) }}
{% endmacro %}


{% macro _delta_moment_at(place, time, entries) %}
  {{ return(idem._delta_version_at(idem._delta_readable(place, place.target), time)) }}
{% endmacro %}


{% macro _delta_side_moment(spec, relation, past) %}
  {% set commits = idem._delta_readable(spec, relation) %}
  {% set moment = idem._delta_version_at(commits, past.entry.loaded_at) %}
  {% if not moment %}
    {% do idem._refuse(
      spec, relation ~ ' as it was then is past retention.',
      'Choose a later version, or raise its delta.deletedFileRetentionDuration if it has not been vacuumed since.'
    ) %}
  {% endif %}
  {{ return(moment) }}
{% endmacro %}
