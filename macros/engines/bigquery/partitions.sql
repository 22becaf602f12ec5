{#
  Partitions are numbered, so that a set of them can be fetched as one value and turned into constant ranges on the
  bare column, the one filter that always prunes. -2 is the NULL partition, -1 what lies below an integer range.
#}
{% macro _bigquery_partition_number(spec, value) %}
  {% set partition = spec.settings.partition_by %}
  {% set clock = 'datetime(' ~ value ~ ", 'UTC')" if partition.data_type == 'timestamp' else value %}
  {% set number -%}
    {%- if partition.data_type == 'int64' -%}
      case
        when {{ value }} < {{ partition.start }} then -1
        when {{ value }} >= {{ partition.end }} then {{ idem._bigquery_range_count(partition) }}
        else div({{ value }} - ({{ partition.start }}), {{ partition.interval }})
      end
    {%- elif partition.granularity == 'hour' -%}
      date_diff(cast({{ clock }} as date), date '0001-01-01', day) * 24 + extract(hour from {{ clock }})
    {%- else -%}
      date_diff(cast({{ clock }} as date), date '0001-01-01', {{ partition.granularity }})
    {%- endif -%}
  {%- endset %}
  {{ return('coalesce(' ~ number ~ ', -2)') }}
{% endmacro %}


{% macro _bigquery_range_count(partition) %}
  {{ return(-((partition.start - partition.end) // partition.interval)) }}
{% endmacro %}


{% macro _bigquery_partitions(lists) %}
  {{ return((lists | select('string') | join(',')).split(',') | select | map('int') | unique | list) }}
{% endmacro %}


{# The number of the partition that BigQuery lists under `id`, or none for that of the values out of range. #}
{% macro _bigquery_number_of_partition(partition, id) %}
  {% if not id.lstrip('-').isdigit() %}
    {{ return(-2 if id == '__NULL__' else none) }}
  {% elif partition.data_type == 'int64' %}
    {{ return((id | int - partition.start) // partition.interval) }}
  {% endif %}
  {% set year, month, day = id[:4] | int, (id[4:6] or 1) | int, (id[6:8] or 1) | int %}
  {% set days = idem._day_of(modules.datetime.date(year, month, day)) - 1 %}
  {{ return({
    'year': year - 1, 'month': (year - 1) * 12 + month - 1, 'day': days, 'hour': days * 24 + (id[8:] or 0) | int,
  }[partition.granularity]) }}
{% endmacro %}


{% macro _bigquery_partition_filter(spec, numbers) %}
  {{ return(idem._bigquery_partition_ranges(spec.settings.partition_by, numbers)) }}
{% endmacro %}


{% macro _bigquery_partition_ranges(partition, numbers) %}
  {% set column = idem._bigquery_quote(partition.field) %}
  {% set terms = [column ~ ' < ' ~ partition.start] if -1 in numbers else [] %}
  {% for first, last in idem._ranges_of(numbers | select('ge', 0) | join(',')) %}
    {% set end = idem._bigquery_partition_start(partition, last + 1) %}
    {% set start = idem._bigquery_partition_start(partition, first) %}
    {% do terms.append(column ~ ' >= ' ~ start ~ (' and ' ~ column ~ ' < ' ~ end if end else '')) %}
  {% endfor %}
  {% if -2 in numbers %}
    {% do terms.append(column ~ ' is null') %}
  {% endif %}
  {# No partition at all: a bare `false` would not satisfy require_partition_filter. #}
  {{ return('(' ~ (terms | join(' or ') or column ~ ' is null and false') ~ ')') }}
{% endmacro %}


{# The least value in a partition, as a literal, or none for the one after the last. #}
{% macro _bigquery_partition_start(partition, number) %}
  {% if partition.data_type == 'int64' %}
    {% set start = [partition.start + number * partition.interval, partition.end] | min %}
    {{ return(start | string if number <= idem._bigquery_range_count(partition) else none) }}
  {% endif %}
  {% set grain = partition.granularity %}
  {% if grain in ['month', 'year'] %}
    {% set months = number * (12 if grain == 'year' else 1) %}
    {% set date = '%04d-%02d-01' | format(months // 12 + 1, months % 12 + 1) if months < 9999 * 12 else none %}
  {% else %}
    {% set day = number // (24 if grain == 'hour' else 1) + 1 %}
    {% set date = idem._date_text(day) if day <= idem._last_day() else none %}
  {% endif %}
  {% set hour = number % 24 if grain == 'hour' else 0 %}
  {% set time = '' if partition.data_type == 'date' else ' %02d:00:00' | format(hour) %}
  {{ return("'" ~ date ~ time ~ ('+00' if partition.data_type == 'timestamp' else '') ~ "'" if date else none) }}
{% endmacro %}


{# SQL for the partitions of the values that meet `condition`, as `_bigquery_partitions` reads them. #}
{% macro _bigquery_listed_partitions(spec, value, condition='true') %}
  {{ return(idem._listed(idem._bigquery_partition_number(spec, value), condition)) }}
{% endmacro %}


{# A filter is billed for its column, so it pays only if it skips most partitions. A few are not worth the asking. #}
{% macro _bigquery_are_most_partitions(spec, numbers) %}
  {% if numbers | length < 20 %}
    {{ return(false) }}
  {% endif %}
  {% set count = idem._query(spec, [
    'select count(*) from ' ~ spec.target.without_identifier() ~ '.INFORMATION_SCHEMA.PARTITIONS'
    ~ ' where table_name = ' ~ idem._bigquery_string(spec.target.identifier)
  ])[0][0] %}
  {{ return(2 * numbers | length > count) }}
{% endmacro %}


{% macro _bigquery_check_partition_count(spec, numbers) %}
  {% if numbers | length > 4000 %}
    {% do idem._refuse(
      spec, 'the load would change ' ~ numbers | length ~ ' partitions, and BigQuery allows 4,000 in one job.',
      'Give partition_by a coarser granularity or interval'
      ~ (', or load it in parts with idem_start and idem_end.' if spec.settings.window_column else '.')
    ) %}
  {% endif %}
{% endmacro %}
