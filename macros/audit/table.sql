{#
  The table as a plan would leave it, as queries over the stored table and the staging. Nothing is written for it.
    columns, plan
    written      the rows that the load writes, or none
    whole        those, and the stored rows that stay
    staying      scans for the stored rows that stay
    has_changed  whether any row comes or goes
    is_as_stored the stored table has these columns, in this order
    clean        the ids of the tests that found no row in the stored table
#}
{% macro _table_to_be(spec, stored, plan) %}
  {% set columns = plan.shape.columns if plan
    else idem._carried_columns(spec.engine, stored.table, stored.table.columns) %}
  {% set has_changed = true if plan and (plan.kind != 'change' or plan.changes.has_changed) else false %}
  {% set written = none if not has_changed
    else idem._written_changes(columns, plan.changes.relation) if plan.kind == 'change'
    else 'select ' ~ idem._names(columns) ~ ' from (' ~ plan.rows ~ ') as _idem_reloaded' %}
  {% set staying = [] %}
  {% for filter in (idem._what_stays(spec, plan) if has_changed else [none]) %}
    {% do staying.append(idem._scan(spec, stored.table, filter, 'constraint', in_scope=false)) %}
  {% endfor %}
  {{ return({
    'columns': columns, 'plan': plan, 'written': written, 'staying': staying, 'has_changed': has_changed,
    'whole': [written, idem._stored_rows(columns, staying)] | select | join('\n  union all'),
    'is_as_stored': stored.table and idem._names(stored.table.columns) == idem._names(columns)
      and idem._signature(stored.table.columns) == idem._signature(columns),
    'clean': idem._clean_tests(spec, stored),
  }) }}
{% endmacro %}


{# Conditions that each stored row which stays meets exactly one of. #}
{% macro _what_stays(spec, plan) %}
  {% if plan.kind != 'change' %}
    {{ return(['not coalesce(' ~ plan.only ~ ', false)'] if plan.only else []) }}
  {% elif not (plan.changes.counts.updated or plan.changes.counts.deleted) %}
    {{ return([none]) }}
  {% endif %}
  {% set engine, shape = spec.engine, plan.shape %}
  {% set stays = 'not ' ~ engine.has_match(engine, shape.row_key, idem._removed_changes(plan.changes.relation)) %}
  {# Without a key the match reads every column, so it is kept to the window. #}
  {% set in_window = none if shape.key else idem._stored_window(spec, plan.window, shape) %}
  {{ return(['not coalesce(' ~ in_window ~ ', false)', '(' ~ in_window ~ ') and ' ~ stays] if in_window else [stays]) }}
{% endmacro %}


{# What the last load found holds only if nothing has written since. A restore copies an older entry's state. #}
{% macro _clean_tests(spec, stored) %}
  {% set last = stored.state.get('audit') %}
  {% set holds = last and last.version == stored.newest.version and stored.newest.status == 'done'
    and (spec.settings.sole_writer or not spec.has_hooks) and not idem._was_written_unlogged(spec, stored) %}
  {{ return(last.clean if holds else []) }}
{% endmacro %}


{#
  The rows among which a value of the columns `names` can have come to repeat, where none did before. The load itself
  keeps the table's key unique, unless it was promised that keys stay in their partitions. A collation can make two of
  its keys equal for a test.
#}
{% macro _rows_sharing_values(spec, table, names) %}
  {% set shape = table.plan.shape %}
  {% set columns = idem._find_columns(table.columns, names) %}
  {% set comparable = columns | rejectattr('family', 'in', ['float', 'other']) | list %}
  {% if not table.staying or columns | length < names | length %}
    {{ return(table.whole) }}
  {% endif %}
  {% set exact = comparable | selectattr('exact', 'eq', '{}') | list
    + comparable | selectattr('is_collated', 'false') | list %}
  {% set unchecked = idem._lower_names(shape.row_key) | reject('in', idem._lower_names(exact)) | list %}
  {% if shape.is_unique and not unchecked and not spec.settings.partition_is_fixed %}
    {{ return(table.written) }}
  {% elif not comparable %}
    {{ return(table.whole) }}
  {% endif %}
  {% set name = comparable[0].quoted %}
  {% set rows -%}
    select * from ({{ table.whole }}) as _idem_whole
    where {{ name }} is null
    union all
    select * from ({{ table.whole }}) as _idem_whole
    where {{ name }} in (select {{ name }} from ({{ table.written }}) as _idem_written)
  {%- endset %}
  {{ return(rows) }}
{% endmacro %}
