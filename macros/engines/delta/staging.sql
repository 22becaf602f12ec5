{# Spark takes one statement at a time, so the header is split at each semicolon that is not quoted. #}
{% macro _delta_set_session(spec) %}
  {% set statements = modules.re.findall("(?:'[^']*'|\"[^\"]*\"|`[^`]*`|--.*|[^;])+", spec.header)
    | map('trim') | select | list %}
  {% do idem._query(spec, statements, fetch=false) if statements %}
  {{ return(statements | length > 0) }}
{% endmacro %}


{# Always a copy: a view would be worked out anew for each statement, from tables that may have changed. #}
{% macro _delta_stage(spec, stored, window, query, is_reload) %}
  {% set source = '(' ~ query ~ ') as _idem_model_result' %}
  {% set returned = idem._delta_columns_of(spec, 'select * from ' ~ source) %}
  {% if returned | unique(attribute='name') | list | length < returned | length %}
    {# Spark could not store it. The caller refuses it, and names the column that comes twice. #}
    {{ return({'source': source, 'columns': returned, 'is_copy': false, 'row_count': none}) }}
  {% endif %}
  {% set columns, values = [], [] %}
  {% for column in returned %}
    {% do columns.append(idem._delta_storable(spec, column)) %}
    {% set cast = 'cast(' ~ column.quoted ~ ' as ' ~ columns[-1].type ~ ') as ' ~ column.quoted %}
    {% do values.append(column.quoted if columns[-1].type == column.type else cast) %}
  {% endfor %}
  {% set copy = idem._delta_scratch_table(spec, 'result', 'select ' ~ values | join(', ') ~ ' from ' ~ source) %}
  {% do idem._query(spec, [copy.create], fetch=false) %}
  {{ return({'source': copy.relation, 'columns': columns, 'is_copy': true, 'row_count': none}) }}
{% endmacro %}


{# An untyped NULL becomes a number, as on the other engines. Delta has no collations. #}
{% macro _delta_storable(spec, column) %}
  {% if modules.re.search('(^|[<,:])INTERVAL', column.type) %}
    {% do idem._refuse(
      spec, 'Delta cannot store the column ' ~ column.name ~ ', which is ' ~ column.type ~ '.',
      'Give the interval as a number, or as text.'
    ) %}
  {% endif %}
  {% set type = modules.re.sub('\\bVOID\\b(?!`)', 'INT', modules.re.sub(' COLLATE \\w+', '', column.type)) %}
  {{ return(column if type == column.type else idem._delta_column(column.name, type)) }}
{% endmacro %}


{#
  It takes the cluster's default format: Parquet on Spark, which is quicker to write, and Delta on Databricks, where
  column mapping lets it hold any name.
#}
{% macro _delta_scratch_table(spec, purpose, query) %}
  {# A dry run must not create the bookkeeping schema. #}
  {% set place = spec.log if idem._delta_schema_exists(spec, spec.log) else spec.target %}
  {% set name = idem._delta_staging_prefix(spec) ~ purpose ~ spec.session.staging | length
    ~ idem._utc_now().strftime('_%Y%m%d%H%M%S_') ~ spec.id %}
  {% set relation = place.incorporate(path={'identifier': name}) %}
  {% do spec.session.staging.append(relation) %}
  {% set properties = idem._delta_properties_clause({'delta.columnMapping.mode': 'name'}) %}
  {{ return({'relation': relation, 'create': 'create table ' ~ relation ~ properties ~ ' as\n' ~ query}) }}
{% endmacro %}


{# Spark works a CTE out anew for each reader. It also knows a copy's size, and so can broadcast a small one. #}
{% macro _delta_read_twice(spec, query) %}
  {% set copy = idem._delta_scratch_table(spec, 'shared', query) %}
  {% do idem._query(spec, [copy.create], fetch=false) %}
  {{ return('select * from ' ~ copy.relation) }}
{% endmacro %}


{# A Hive metastore takes names of 128 characters. #}
{% macro _delta_staging_prefix(spec) %}
  {{ return(spec.log.identifier.removesuffix('__log')[:64] | lower ~ '__idem_stage_') }}
{% endmacro %}


{% macro _delta_discard_staging(spec) %}
  {% do idem._delta_drop(spec, spec.session.staging) %}
  {% do spec.session.staging.clear() %}
{% endmacro %}


{% macro _delta_drop(spec, relations) %}
  {% for relation in relations %}
    {% do idem._query(spec, ['drop table if exists ' ~ relation], fetch=false) %}
  {% endfor %}
{% endmacro %}


{# What failed and killed runs left in the schema of `place`. Staging under a day old may still be in use. #}
{% macro _delta_abandoned_staging(spec, place) %}
  {% set yesterday = (idem._utc_now() - modules.datetime.timedelta(days=1)).strftime('%Y%m%d%H%M%S') %}
  {% set abandoned = [] %}
  {% for name in idem._delta_tables_like(spec, place, idem._delta_staging_prefix(spec) ~ '*') %}
    {% set made = modules.re.search('_([0-9]{14})_[0-9a-f]{16}$', name) %}
    {% do abandoned.append(place.incorporate(path={'identifier': name})) if made and made[1] < yesterday %}
  {% endfor %}
  {{ return(abandoned) }}
{% endmacro %}
