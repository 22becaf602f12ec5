{#
  CREATE OR REPLACE keeps a table's history and grants, and little else. A load that replaces a table of its own accord
  therefore carries over the comment and the properties, which include CHECK constraints. What it cannot carry over is
  called an attachment here: a table that has one gets its rows swapped, and is never replaced.
#}

{# `replace` and a full refresh ask for a new table, and keep as much of the old one as dbt's own `table` does. #}
{% macro _delta_starts_afresh(spec, stored) %}
  {{ return(not stored.table or spec.full_refresh or spec.pattern.writes == 'new table') }}
{% endmacro %}


{% macro _delta_keeps_table(spec, stored) %}
  {{ return(not idem._delta_starts_afresh(spec, stored) and idem._delta_attachments(spec, stored.table) != []) }}
{% endmacro %}


{# The statement that replaces the table with `rows` and loses nothing, or a refusal. `properties` are set as well. #}
{% macro _delta_replace(spec, table, columns, rows, layout, properties={}, defaults={}) %}
  {% set kept = idem._delta_kept_properties(spec, idem._delta_stale_constraints(spec, table)) %}
  {% set lost = idem._delta_attachments(spec, table) + idem._delta_orphaned_checks(table, columns, kept) %}
  {% if lost %}
    {% do idem._refuse(
      spec, 'its columns or layout changed, so the table must be written anew, which would drop '
      ~ lost | join(', ') ~ '.',
      'Make the change with ALTER TABLE first, or run it with --full-refresh and then add again what should stay.'
    ) %}
  {% endif %}
  {% set comment = ' comment ' ~ idem._delta_string(table.comment) if table.comment else '' %}
  {% set properties = dict(defaults, **dict(kept, **properties)) %}
  {{ return(idem._delta_create(spec, spec.target, columns, rows, properties, layout, comment)) }}
{% endmacro %}


{# The CHECK constraints among `properties` that read a column which is about to go. #}
{% macro _delta_orphaned_checks(table, columns, properties) %}
  {% set gone, orphaned = idem._lower_names(table.columns) | reject('in', idem._lower_names(columns)) | list, [] %}
  {% set names_one = '(?i)(?<!\\w)(' ~ idem._delta_any_of(gone) ~ ')(?![\\w(])' %}
  {% for name, condition in properties.items() if gone and name.startswith('delta.constraints.') %}
    {% do orphaned.append('the constraint ' ~ name.removeprefix('delta.constraints.'))
      if modules.re.search(names_one, idem._delta_without_literals(condition)) %}
  {% endfor %}
  {{ return(orphaned) }}
{% endmacro %}


{% macro _delta_any_of(texts) %}
  {% set escaped = [] %}
  {% for text in texts %}
    {% do escaped.append(modules.re.escape(text)) %}
  {% endfor %}
  {{ return(escaped | join('|')) }}
{% endmacro %}


{% macro _delta_without_literals(sql) %}
  {{ return(modules.re.sub("'(?:[^'\\\\]|\\\\.)*'", "''", sql)) }}
{% endmacro %}


{# What a rewrite would take from the table, such as NOT NULL or tags, in the words that a refusal lists. #}
{% macro _delta_attachments(spec, table) %}
  {% set is_in_unity = idem._delta_is_in_unity(spec, spec.target) %}
  {% set read = idem._delta_unity_attachments if is_in_unity else idem._delta_logged_attachments %}
  {{ return(idem._once('attachments at ' ~ spec.id, read, spec, table)) }}
{% endmacro %}


{# Outside Unity Catalog no command shows a column's rules, so they are read from the schema in Delta's own log. #}
{% macro _delta_logged_attachments(spec, table) %}
  {% set log = modules.re.sub('[][{}*?\\\\]', '\\\\\\g<0>', table.location) ~ '/_delta_log/' %}
  {% set newest = ' is not null order by _metadata.file_name desc limit 1' %}
  {% set in_json = "get_json_object(value, '$.metaData.schemaString')" %}
  {% set found = idem._query(spec, [
    'select ' ~ in_json ~ ' from text.' ~ idem._delta_quote(log ~ '*.json') ~ ' where ' ~ in_json ~ newest
  ]) or idem._query(spec, [
    'select metaData.schemaString from parquet.' ~ idem._delta_quote(log ~ '*.checkpoint*.parquet')
    ~ ' where metaData.schemaString' ~ newest
  ]) %}
  {% set attachments = [] %}
  {% for field in fromjson(found[0][0]).fields %}
    {% for words, marker in {
      'NOT NULL on ': '"nullable": false', 'the generated column ': '"delta.generationExpression":',
      'the identity column ': '"delta.identity.start":', 'the default of ': '"CURRENT_DEFAULT":',
      'the invariant of ': '"delta.invariants":',
    }.items() if marker in tojson(field) %}
      {% do attachments.append(words ~ field.name) %}
    {% endfor %}
  {% endfor %}
  {{ return(attachments) }}
{% endmacro %}
