{#
  An entry's time is when its load began, and its commit comes later. So a version is read at the last instant before
  the next load began.
#}
{% macro _bigquery_moments(place, entries) %}
  {% set moments, instant = {}, modules.datetime.timedelta(microseconds=1) %}
  {% for entry in entries %}
    {% set moment = 'for system_time as of current_timestamp()' if loop.last else idem._bigquery_moment_at(
      place, idem._read_moment(loop.nextitem.loaded_at, 'loaded_at', []) - instant, entries
    ) %}
    {% if moment and entry.status == 'done' %}
      {% do moments.update({entry.version: moment}) %}
    {% endif %}
  {% endfor %}
  {{ return(moments) }}
{% endmacro %}


{# Time travel reaches back from two to seven days, as the dataset is set, and not past a DROP. #}
{% macro _bigquery_moment_at(place, time, entries) %}
  {% set hours = (idem._utc_now() - time).total_seconds() / 3600 %}
  {% if hours >= 168 or (hours >= 48 and hours >= idem._bigquery_hours_kept(place)) %}
    {{ return(none) }}
  {% endif %}
  {% for entry in entries if entry.status == 'done' and entry.loaded_at > time | string %}
    {% if entry.state.engine.get('starts_history') %}
      {{ return(none) }}
    {% endif %}
  {% endfor %}
  {{ return("for system_time as of timestamp '" ~ time ~ "+00'") }}
{% endmacro %}


{% macro _bigquery_hours_kept(place) %}
  {{ return((idem._bigquery_dataset_option(place, 'max_time_travel_hours') or 168) | int) }}
{% endmacro %}


{# One statement cannot read a table at two times. Where the model would, the past is read from a free clone. #}
{% macro _bigquery_with_clones(spec, query) %}
  {% set past = "\\(select \\* from ((`\\S+`) for system_time as of (?:timestamp '[^']*'|current_timestamp\\(\\)))" %}
  {% set text = namespace(query=query) %}
  {% for reading, table in modules.re.findall(past, query) | unique if query.count(table) > query.count(reading) %}
    {% set clone, create = idem._bigquery_clone(spec, reading) %}
    {% do idem._query(spec, [create], fetch=false) %}
    {% set text.query = text.query | replace(reading, clone | string) %}
  {% endfor %}
  {{ return(text.query) }}
{% endmacro %}


{# A staging table's name, and the statement that makes it a clone. It keeps its origin's policies, tags and key. #}
{% macro _bigquery_clone(spec, reading) %}
  {% set clone, expiry = idem._bigquery_staging_name(spec, 'past'), idem._bigquery_options(idem._bigquery_expiry()) %}
  {{ return((clone, 'create table ' ~ clone ~ ' clone ' ~ reading ~ expiry)) }}
{% endmacro %}
