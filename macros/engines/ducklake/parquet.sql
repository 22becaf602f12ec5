{# Parquet holds fewer types and values than DuckDB, and DuckLake alters some of the others silently. #}
{% macro _ducklake_stage(spec, stored, window, query, is_reload) %}
  {% set result = idem._ducklake_in_parquet_types(spec, idem._duckdb_stage(spec, stored, window, query, is_reload)) %}
  {% set doubtful = [] %}
  {% for column in result.columns if modules.re.search('\\b(INTERVAL|TIME WITH TIME ZONE)\\b', column.type) %}
    {% do doubtful.append(column) %}
  {% endfor %}
  {% set result = idem._duckdb_hold(spec, result, false) if doubtful else result %}
  {% for column in doubtful %}
    {% do idem._ducklake_check_values(spec, result, column) %}
  {% endfor %}
  {{ return(result) }}
{% endmacro %}


{# The result with each type that Parquet lacks cast to one that holds the same values. #}
{% macro _ducklake_in_parquet_types(spec, result) %}
  {% set casts = [] %}
  {% for column in result.columns %}
    {% set type = idem._ducklake_type(spec, column) %}
    {% do casts.append('cast(' ~ column.quoted ~ ' as ' ~ type ~ ') as ' ~ column.quoted) if type != column.type %}
  {% endfor %}
  {% if not casts %}
    {{ return(result) }}
  {% endif %}
  {% set view = result.source ~ '_exact' %}
  {% set rows = idem._query(spec, [
    'create temp view ' ~ view ~ ' as select * replace (' ~ casts | join(', ') ~ ') from ' ~ result.source,
    'select column_name, column_type from (describe ' ~ view ~ ')',
  ]) %}
  {% do spec.session.staging.append('view ' ~ view) %}
  {{ return(dict(result, source=view, columns=idem._duckdb_columns(rows))) }}
{% endmacro %}


{% macro _ducklake_type(spec, column) %}
  {% set re = modules.re %}
  {% set type = re.sub("ENUM\\((?:'[^']*'|[^)'])*\\)", 'VARCHAR', column.type) %}
  {% set unknown = re.search('(?<!")\\b(TIME_NS|UNION|BIT|BIGNUM)\\b(?!")', type) %}
  {% if unknown %}
    {% do idem._refuse(
      spec, 'the column ' ~ column.name ~ ' is ' ~ column.type ~ ', and DuckLake cannot store ' ~ unknown.group(1)
      ~ '.',
      'Cast it in the model, for instance to text.'
    ) %}
  {% elif column.has_own_order and column.name | lower in spec.settings.version_by | map('lower') %}
    {% do idem._refuse(
      spec, 'DuckLake stores the enum ' ~ column.name ~ ' as text, which would change the order of version_by.',
      'Use enum_code(' ~ column.name ~ '), or another number, as the version.'
    ) %}
  {% endif %}
  {{ return(re.sub('\\[\\d+\\]', '[]', re.sub('\\bU?HUGEINT\\b', 'DECIMAL(38,0)', type))) }}
{% endmacro %}


{#
  Parquet has an interval as three unsigned numbers, the last of them milliseconds that end at 1,193 hours, and a time
  without its offset. The value's text shows all of these at any depth of nesting, once timestamps are taken out.
#}
{% macro _ducklake_check_values(spec, result, column) %}
  {% set text = 'regexp_replace(cast(' ~ column.quoted
    ~ " as varchar), '\\d{4}-\\d\\d-\\d\\d( [0-9:.+-]+)?', '', 'g')" %}
  {% set hours = '\\b(\\d{5,}|[2-9]\\d{3}|1[2-9]\\d\\d|119[3-9]):\\d\\d:' %}
  {% for type, pattern, cause, way_out in [
    ('INTERVAL', ':\\d\\d\\.\\d{4}', 'round the intervals in %s to milliseconds', 'as a number of microseconds'),
    ('INTERVAL', hours ~ '|-\\d+(:\\d\\d:| (year|month|day))', 'alter the long or negative intervals in %s',
      'as a number of microseconds'),
    ('TIME WITH TIME ZONE', ':\\d\\d(\\.\\d+)?[+-](0[1-9]|1\\d|00:)', 'lose the offsets of the times in %s', 'as text'),
  ] if type in column.type %}
    {% set altered = 'select ' ~ idem._shown(spec.engine, [column]) ~ ' from ' ~ result.source
      ~ ' where regexp_matches(' ~ text ~ ", '" ~ pattern ~ "')" %}
    {% if idem._query(spec, [altered ~ ' limit 1']) %}
      {% do idem._refuse(
        spec, 'Parquet would ' ~ cause | format(column.name) ~ ':', 'Store them ' ~ way_out ~ '.', altered
      ) %}
    {% endif %}
  {% endfor %}
{% endmacro %}
