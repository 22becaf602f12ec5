{#
A row can become visible after one with a higher watermark, when its transaction commits later. So unless the model sets
lookback_days, a watermark is read again from a little before the mark. Returns where, as {column, value, day}, or none
for everything.
#}
{% macro _overlap_start(spec, stored, mark) %}
  {% set column = mark.column %}
  {% if mark.day %}
    {{ return(idem._hour_before(mark)) }}
  {% endif %}
  {% set found = idem._least(column, mark.progress.found, mark.value) %}
  {% set value = idem._start_of_newest_values(spec, stored.table, mark) if found is none else found %}
  {{ return(none if value is none else {'column': column, 'value': value, 'day': none}) }}
{% endmacro %}


{#
  The start of an overlap of one hour. For a date that is the day before. For an instant it may lie on the day before,
  depending on the session's zone, so its `day` allows for that.
#}
{% macro _hour_before(mark) %}
  {% if mark.day < 3 %}
    {{ return(none) }}
  {% endif %}
  {% set family = mark.column.family %}
  {% set time = modules.datetime.datetime.fromisoformat(mark.value[:19]) - modules.datetime.timedelta(hours=1) %}
  {{ return({
    'column': mark.column, 'value': time.date() | string if family == 'date' else time ~ mark.value[19:],
    'day': mark.day - 1 if family == 'instant' else idem._day_of(time),
  }) }}
{% endmacro %}


{#
  After a first load there is no earlier mark to overlap from, so this gives the start of the table's newest 10,000
  values, or none if it has fewer.
#}
{% macro _start_of_newest_values(spec, table, mark) %}
  {% set column, count = mark.column, 10000 %}
  {% set is_read = column.quoted ~ ' <= ' ~ idem._literal(spec.engine, column, mark.value) %}
  {# The newest rows are quick to find, and give the answer unless they repeat a value. #}
  {% for distinct in ['', 'distinct'] %}
    {% set query -%}
      select count(*), count(distinct _idem_value), {{ spec.engine.as_text(column.family, 'min(_idem_value)') }}
      from (
        select {{ distinct }} {{ column.quoted }} as _idem_value from {{ idem._scan(spec, table, is_read, 'mark') }}
        order by _idem_value desc limit {{ count }}
      ) as _idem_newest
    {%- endset %}
    {% set rows, values, least = idem._query(spec, [query])[0] %}
    {% if rows < count or values == count %}
      {{ return(least if values == count else none) }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}
