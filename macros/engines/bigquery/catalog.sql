{# Unless they say otherwise these are API calls, not jobs: they take no slot and bill nothing. #}

{#
  Beyond what every engine gives:
    row_count
    pinned      for each column that cannot be dropped or renamed, by its name in lower case, the reason
    tagged      the columns that have a policy tag or a data policy
    key         the name of its encryption key, or none
    leftovers   columns of idem's own that a stopped load left behind. `columns` leaves them out
#}
{% macro _bigquery_describe(spec, relation) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {% if table is none %}
    {% do idem._refuse(spec, relation ~ ' was dropped while this run was working.', 'Run it again.') %}
  {% endif %}
  {% set columns, tagged, leftovers = [], [], [] %}
  {% for field in table.schema %}
    {% set column = idem._bigquery_field_column(field) %}
    {% do (leftovers if modules.re.fullmatch('_idem_(new|old)_[0-9a-f_]+', field.name) else columns).append(column) %}
    {% do tagged.append(column) if idem._bigquery_is_tagged(field) %}
  {% endfor %}
  {{ return({
    'columns': columns, 'partition': idem._bigquery_partition_column(table), 'key': idem._bigquery_key(table),
    'has_layout': idem._bigquery_has_layout(table, spec.settings),
    'requires_filter': table.require_partition_filter,
    'row_count': table.num_rows, 'pinned': idem._bigquery_pinned(table), 'tagged': tagged, 'leftovers': leftovers,
  }) }}
{% endmacro %}


{# A table's partitioning in the form of the setting partition_by, or none. #}
{% macro _bigquery_partition_by(table) %}
  {% set time, numbers = table.time_partitioning, table.range_partitioning %}
  {% if numbers %}
    {{ return({
      'field': numbers.field, 'data_type': 'int64', 'granularity': none,
      'start': numbers.range_.start, 'end': numbers.range_.end, 'interval': numbers.range_.interval,
    }) }}
  {% endif %}
  {% set field = idem._find_column(table.schema, time.field) if time else none %}
  {{ return({
    'field': time.field or '_PARTITIONTIME', 'data_type': field.field_type | lower if field else 'timestamp',
    'granularity': time.type_ | lower,
  } if time else none) }}
{% endmacro %}


{% macro _bigquery_partition_column(table) %}
  {% set partition = idem._bigquery_partition_by(table) %}
  {{ return(idem._bigquery_quote(partition.field) if partition else none) }}
{% endmacro %}


{# The API names the key's version too, which no statement takes. #}
{% macro _bigquery_key(table) %}
  {% set name = table.encryption_configuration.kms_key_name if table.encryption_configuration else none %}
  {{ return(name.split('/cryptoKeyVersions/')[0] if name else none) }}
{% endmacro %}


{# The fields of a schema at every depth, by their dotted paths. #}
{% macro _bigquery_paths(fields, prefix='') %}
  {% set paths = {} %}
  {% for field in fields %}
    {% do paths.update({prefix ~ field.name: field}) %}
    {% do paths.update(idem._bigquery_paths(field.fields, prefix ~ field.name ~ '.')) if field.fields %}
  {% endfor %}
  {{ return(paths) }}
{% endmacro %}


{% macro _bigquery_is_tagged(field) %}
  {% for inner in field.fields if idem._bigquery_is_tagged(inner) %}
    {{ return(true) }}
  {% endfor %}
  {{ return((field.policy_tags and field.policy_tags.names) or field.to_api_repr().get('dataPolicies')) }}
{% endmacro %}


{% macro _bigquery_pinned(table) %}
  {% set partitioning, keys = table.time_partitioning or table.range_partitioning, table.table_constraints %}
  {% set in_keys = keys.primary_key.columns | list if keys and keys.primary_key else [] %}
  {% for key in (keys.foreign_keys if keys else none) or [] %}
    {% do in_keys.extend(key.column_references | map(attribute='referencing_column')) %}
  {% endfor %}
  {% set pinned = {} %}
  {% for reason, names in {
    'clusters the table': table.clustering_fields or [], 'is part of a primary or foreign key': in_keys,
    'partitions the table': [partitioning.field] if partitioning else [],
  }.items() %}
    {% do pinned.update(dict.fromkeys(names | map('lower'), reason)) %}
  {% endfor %}
  {{ return(pinned) }}
{% endmacro %}


{% macro _bigquery_has_layout(table, settings) %}
  {% set time, numbers, wanted = table.time_partitioning, table.range_partitioning, settings.partition_by %}
  {% set actual = [time.field | lower, time.type_ | lower] if time
    else [numbers.field | lower, numbers.range_.start, numbers.range_.end, numbers.range_.interval] if numbers
    else [] %}
  {% set expected = [] if not wanted
    else [wanted.field | lower, wanted.granularity] if wanted.granularity
    else [wanted.field | lower, wanted.start, wanted.end, wanted.interval] %}
  {% set clusters = (table.clustering_fields or []) | map('lower') | list %}
  {{ return(actual == expected and clusters == settings.cluster_by | map('lower') | list) }}
{% endmacro %}


{% macro _bigquery_table_names(spec, neighbour) %}
  {% set listed = adapter.list_relations_without_caching(neighbour.without_identifier()) %}
  {{ return(listed | map(attribute='identifier') | list) }}
{% endmacro %}


{% macro _bigquery_table_exists(spec, relation) %}
  {% set table = idem._bigquery_api_table(relation) %}
  {{ return(table is not none and idem._bigquery_may_read(spec, relation, table)) }}
{% endmacro %}


{# The API's count leaves out rows that are being streamed in. #}
{% macro _bigquery_row_count(spec, relation, table) %}
  {% set found = idem._bigquery_api_table(relation) %}
  {% if not found.streaming_buffer %}
    {{ return(found.num_rows) }}
  {% endif %}
  {% set filter = idem._every_row(idem._bigquery_partition_column(found)) if found.require_partition_filter %}
  {{ return(idem._query(spec, [
    'select count(*) from ' ~ relation ~ ' /* idem whole table: count */ where ' ~ (filter or 'true')
  ])[0][0]) }}
{% endmacro %}


{% macro _bigquery_view_definition(spec, relation) %}
  {% set view = idem._bigquery_api_table(relation) %}
  {{ return(view.view_query if view else none) }}
{% endmacro %}


{# The prefix of INFORMATION_SCHEMA views that cover the location of `relation`. #}
{% macro _bigquery_region(relation) %}
  {{ return(idem._bigquery_quote('region-' ~ adapter.get_dataset_location(relation) | lower)) }}
{% endmacro %}


{# One transaction cannot span locations, so the dataset goes where the table's is. #}
{% macro _bigquery_create_log_schema(spec) %}
  {% if not adapter.check_schema_exists(spec.log.database, spec.log.schema) %}
    {% set location = idem._bigquery_string(adapter.get_dataset_location(spec.target)) %}
    {% do idem._query(spec, [
      'create schema if not exists ' ~ spec.log.without_identifier() ~ ' options (location = ' ~ location ~ ')'
    ], fetch=false) %}
  {% endif %}
{% endmacro %}


{# An option of the table's dataset as text, or none if it is not set or may not be read. This takes a job. #}
{% macro _bigquery_dataset_option(place, name) %}
  {% set value -%}
    select max(trim(option_value, '"'))
    from {{ idem._bigquery_quote(place.target.database) }}.{{ idem._bigquery_region(place.target) -}}
      .INFORMATION_SCHEMA.SCHEMATA_OPTIONS
    where schema_name = {{ idem._bigquery_string(place.target.schema) }} and option_name = '{{ name }}'
  {%- endset %}
  {{ return(idem._once(value, idem._bigquery_first_answer, place, [value, 'select cast(null as string)'])) }}
{% endmacro %}
