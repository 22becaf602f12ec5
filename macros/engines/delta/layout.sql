{#
  partition_by in BigQuery's form becomes liquid clustering, as cluster_by and liquid_clustered_by do: Delta cannot
  partition by a time's day or by ranges. partition_by as dbt-spark has it, a name or a list of names, makes partitions.
#}
{% macro _delta_read_partition_by(value, name, problems) %}
  {% if value is mapping %}
    {{ return(idem._read_partition_by(value, name, problems)) }}
  {% endif %}
  {% set fields = idem._read_names(value, name, problems) %}
  {{ return({'field': fields[0], 'fields': fields, 'data_type': 'any', 'granularity': none} if fields else none) }}
{% endmacro %}


{% macro _delta_liquid_names(spec) %}
  {{ return(idem._read_names(spec.node.config.get('liquid_clustered_by') or [], 'liquid_clustered_by', [])) }}
{% endmacro %}


{# A table cannot have both partitions and clustering. #}
{% macro _delta_partition_names(spec) %}
  {% set fields = (spec.settings.partition_by or {}).get('fields', []) %}
  {{ return([] if spec.settings.cluster_by or idem._delta_liquid_names(spec) else fields | map('lower') | list) }}
{% endmacro %}


{# Whether the table is laid out as the settings ask, or can be brought there in place. #}
{% macro _delta_has_layout(spec, partitioned_by, clustered_by) %}
  {% if partitioned_by and idem._delta_liquid_names(spec) %}
    {{ return(false) }}
  {% endif %}
  {% set wanted = idem._delta_partition_names(spec) %}
  {{ return(true if not wanted or clustered_by or wanted == partitioned_by else false) }}
{% endmacro %}


{# The settings as {partitioned_by, clustered_by}, in columns. Delta cannot turn a clustered table into partitions. #}
{% macro _delta_wanted_layout(spec, table, columns) %}
  {% set partition = spec.settings.partition_by %}
  {% set names = (partition.get('fields', [partition.field]) if partition else [])
    + idem._delta_liquid_names(spec) + spec.settings.cluster_by %}
  {% set named = idem._find_columns(columns, names) | unique(attribute='name') | list %}
  {% for name in names if not idem._find_column(columns, name) %}
    {% set setting = 'liquid_clustered_by' if name in idem._delta_liquid_names(spec) else 'partition_by' %}
    {% do idem._raise_problems(spec, [setting ~ ' names ' ~ name ~ ', which the model does not return.']) %}
  {% endfor %}
  {% if idem._delta_partition_names(spec) and not (table and table.clustered_by) %}
    {{ return({'partitioned_by': named, 'clustered_by': []}) }}
  {% endif %}
  {% set sortable = named | rejectattr('family', 'in', ['bool', 'other']) | list %}
  {% for column in idem._find_columns(columns, idem._delta_liquid_names(spec)) if column not in sortable[:4] %}
    {% do idem._raise_problems(spec, [
      'liquid_clustered_by names ' ~ column.name ~ ', and Delta clusters by at most four numbers, texts or times.'
    ]) %}
  {% endfor %}
  {{ return({'partitioned_by': [], 'clustered_by': sortable[:4]}) }}
{% endmacro %}


{% macro _delta_kept_layout(table, columns) %}
  {{ return({
    'partitioned_by': idem._find_columns(columns, table.partitioned_by),
    'clustered_by': idem._find_columns(columns, table.clustered_by),
  }) }}
{% endmacro %}


{# Files that are already written stay as they are until idem.optimize. #}
{% macro _delta_recluster(spec, table, columns) %}
  {% set wanted = idem._delta_wanted_layout(spec, table, columns).clustered_by %}
  {% set may_change = not table.partitioned_by and spec.node.config.get('incremental_apply_config_changes') != false %}
  {% if not (wanted and may_change) or idem._lower_names(wanted) == table.clustered_by %}
    {{ return([]) }}
  {% endif %}
  {% set alter, statistics = 'alter table ' ~ spec.target, idem._delta_statistics(columns, wanted) %}
  {{ return([
    alter ~ ' set' ~ idem._delta_properties_clause(statistics) if statistics,
    alter ~ ' cluster by (' ~ idem._names(wanted) ~ ')',
  ] | select | list) }}
{% endmacro %}


{# Clustering needs statistics, which Delta keeps for the first 32 columns and fields unless it is told otherwise. #}
{% macro _delta_statistics(columns, clustered_by) %}
  {% set nested_fields = (columns | map(attribute='type') | join).count(':') %}
  {% set is_far = clustered_by | reject('in', columns[:[32 - nested_fields, 0] | max]) | list %}
  {{ return({'delta.dataSkippingNumIndexedCols': '-1'} if is_far else {}) }}
{% endmacro %}


{# Older readers cannot read a table that has column mapping, so it is turned on only for names that need it. #}
{% macro _delta_column_mapping(columns) %}
  {% set nested = modules.re.findall('`([^`]*)`', columns | map(attribute='type') | select | join) %}
  {% set is_needed = modules.re.search('[ ,;{}()\\n\\t=]', (idem._lower_names(columns) + nested) | join) %}
  {{ return({'delta.columnMapping.mode': 'name'} if is_needed else {}) }}
{% endmacro %}


{# The properties that these columns need. Delta grants a type's feature to a new table, but not to a replaced one. #}
{% macro _delta_features(columns) %}
  {% set properties, types = idem._delta_column_mapping(columns), columns | map(attribute='type') | join %}
  {% for type, feature in {'TIMESTAMP_NTZ': 'timestampNtz', 'VARIANT': 'variantType'}.items() if type in types %}
    {% do properties.update({'delta.feature.' ~ feature: 'supported'}) %}
  {% endfor %}
  {{ return(properties) }}
{% endmacro %}


{# A partition's value is part of a folder's name, where Delta cannot tell empty text from NULL. #}
{% macro _delta_check_partitions(spec, partitioned_by, rows) %}
  {% for column in partitioned_by if column.family == 'text' %}
    {% if idem._count(spec, 'select * from (' ~ rows ~ ') where ' ~ column.quoted ~ " = ''") %}
      {% do idem._refuse(
        spec, 'the partition column ' ~ column.name ~ ' holds empty text, which Delta would store as NULL.',
        'Replace it in the model, or use cluster_by instead of partition_by and run it with --full-refresh.'
      ) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{% macro _delta_location_clause(spec) %}
  {% set config, target = spec.node.config, spec.target %}
  {% if not config.get('location_root') %}
    {{ return('') }}
  {% endif %}
  {% set folders = [target.database, target.schema] if config.get('include_full_name_in_path') else [] %}
  {% set path = ([config.location_root.removesuffix('/')] + folders + [target.identifier]) | select | join('/') %}
  {{ return(' location ' ~ idem._delta_string(path)) }}
{% endmacro %}
