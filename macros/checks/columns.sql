{# Mistakes that show in the columns of the model's result. #}
{% macro _check_columns(spec, columns) %}
  {% set settings = spec.settings %}
  {% set problems = idem._named_columns_problems(spec, columns | map(attribute='name') | list) %}
  {% do problems.extend(idem._layout_problems(spec, columns) if settings.partition_by or settings.cluster_by else []) %}
  {% set column = idem._find_column(columns, settings.window_column) %}
  {% if column and spec.pattern.window_on == 'event_time' and not idem._is_time(column) %}
    {% do problems.append(
      'event_time ' ~ column.name ~ ' is ' ~ column.type ~ '. Cast it to a date or a timestamp.'
    ) %}
  {% elif column and (column.family in ['bool', 'other'] or column.has_own_order) %}
    {% do problems.append(
      'meta.watermark ' ~ column.name ~ ' is ' ~ column.type ~ '. It must be a number, a time or text.'
    ) %}
  {% endif %}
  {% for column in idem._find_columns(columns, settings.version_by) if not column.is_ordered %}
    {% do problems.append(
      'meta.version_by ' ~ column.name ~ ' is ' ~ column.type ~ ', which has no order. List plain columns.'
    ) %}
  {% endfor %}
  {% do idem._raise_problems(spec, problems) %}
{% endmacro %}


{% macro _named_columns_problems(spec, names) %}
  {% set present, problems = names | map('lower') | list, [] %}
  {% set added = idem._lower_names(spec.added) %}
  {% for setting, wanted in idem._columns_named(spec).items() if wanted %}
    {% set may_be_added = setting in ['cluster_by', 'partition_by', 'event_time', 'merge_exclude_columns'] %}
    {% for name in wanted if name and name | lower not in present and not (may_be_added and name | lower in added) %}
      {% set otherwise = " Give several columns as a list: ['a', 'b']." if ',' in name
        else ' Its columns are ' ~ names | join(', ') | truncate(400) ~ '.' %}
      {% do problems.append(
        setting ~ ' names "' ~ name ~ '", which the model does not return.' ~ idem._suggestion(name, names, otherwise)
        ~ (' If meta.scope is a key of your own, list it in meta.idem_own_names.' if setting == 'meta.scope' else '')
      ) %}
    {% endfor %}
  {% endfor %}
  {% for column in spec.added if column.name | lower in present and not column.get('is_optional') %}
    {% do problems.append(
      'The model returns a column ' ~ column.name ~ ', and ' ~ spec.pattern.name ~ " adds one. Rename idem's with meta."
      ~ column.setting ~ '.'
    ) %}
  {% endfor %}
  {% for name in present if name.startswith('_idem_') %}
    {% do problems.append('The column ' ~ name ~ ' starts with _idem_, which idem keeps for its own. Rename it.') %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}


{# The columns that the settings name, by setting. A pattern's own setting says so with `names_columns`. #}
{% macro _columns_named(spec) %}
  {% set settings = spec.settings %}
  {% set field = settings.partition_by.field if settings.partition_by else none %}
  {% set named = {
    'unique_key': settings.unique_key, 'partition_by': [field], 'cluster_by': settings.cluster_by,
    'event_time': [settings.event_time if settings.event_time != field], 'meta.watermark': [settings.watermark],
    'meta.version_by': settings.version_by, 'meta.ignore_columns': settings.ignore_columns,
    'meta.scope': settings.scope | list, 'merge_update_columns': settings.merge_update_columns,
    'merge_exclude_columns': settings.merge_exclude_columns, 'meta.follows': [],
  } %}
  {% for follow in settings.follows if spec.pattern.window %}
    {% do named['meta.follows'].extend(follow.by.values()) %}
  {% endfor %}
  {% for name, setting in spec.pattern.settings.items()
    if setting.get('names_columns') and settings[name] is sequence %}
    {% do named.update({'meta.' ~ name: idem._as_list(settings[name])}) %}
  {% endfor %}
  {{ return(named) }}
{% endmacro %}


{% macro _layout_problems(spec, columns) %}
  {% set partition, problems = spec.settings.partition_by, [] %}
  {% set column = idem._find_column(columns, partition.field) if partition else none %}
  {% set families = spec.engine.partition_families.get(partition.data_type) if column else none %}
  {% if families and column.family not in families %}
    {% do problems.append(
      'partition_by.data_type is ' ~ partition.data_type ~ ', but ' ~ column.name ~ ' is ' ~ column.type
      ~ '. Make them agree.'
    ) %}
  {% endif %}
  {% for column in idem._find_columns(columns, spec.settings.cluster_by) %}
    {% if column.family in ['float', 'other'] and not modules.re.match('GEOGRAPHY|GEOMETRY|RANGE', column.type) %}
      {% do problems.append(
        'cluster_by names ' ~ column.name ~ ', and BigQuery cannot cluster by ' ~ column.type
        ~ '. Choose another column.'
      ) %}
    {% endif %}
  {% endfor %}
  {{ return(problems) }}
{% endmacro %}
