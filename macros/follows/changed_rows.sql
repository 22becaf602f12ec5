{#
A followed model keeps the old and the new version of each row that a load changed, in `<table>__changed_rows`, with
the columns that its followers read. `_idem_change` is the number of copies that came, or if negative that went. The
load's log entry says which columns and how many rows it recorded, so a follower can tell if any have since been lost.
#}

{# {write, recorded}: the write to the side table, and what the log says of it. Both are none if nothing is recorded. #}
{% macro _record_changed_rows(spec, version, shape, touched, table_rows) %}
  {% set is_most = touched.size > [20000, (table_rows or 0) / 2] | max and spec.vars.recompute != 'part' %}
  {% if not touched.rows or is_most %}
    {{ return({'write': none, 'recorded': none}) }}
  {% endif %}
  {% set engine, relation = spec.engine, idem._side_relation(spec, 'changed_rows') %}
  {% set columns = [
    engine.column('_idem_version', engine.types.integer), engine.column('_idem_load', engine.types.text),
    engine.column('_idem_change', engine.types.integer),
  ] + shape.recorded %}
  {% set held = engine.describe(spec, relation).columns if engine.table_exists(spec, relation) else [] %}
  {% set rows = 'select * from ' ~ relation if idem._signature(held) == idem._signature(columns) else none %}
  {# What every follower has seen goes, and so does what one has left unread for a thousand loads. #}
  {% set spent = [shape.followers_seen or 0, version - 1000] | max %}
  {% set write = idem._side_write(
    {
      'relation': relation, 'columns': columns, 'exists': held | length > 0, 'held': held, 'rows': rows,
      'made_of': none if rows else idem._no_rows(columns),
    },
    columns[:1], removed='select distinct _idem_version from ' ~ relation ~ ' where _idem_version <= ' ~ spent,
    added='select cast(' ~ version ~ ' as ' ~ engine.types.integer ~ "), '" ~ spec.id ~ "', "
      ~ idem._names(columns[2:]) ~ ' from (' ~ touched.rows ~ ') as _idem_touched',
  ) %}
  {{ return({'write': write, 'recorded': {'columns': idem._lower_names(shape.recorded), 'size': touched.size}}) }}
{% endmacro %}


{#
What a parent's unseen loads recorded, or none if they did not record all of `names`: those `columns`, a query for the
`rows`, and the `size` that it must have.
#}
{% macro _recorded_rows(spec, news, names) %}
  {% set engine, relation = spec.engine, idem._bookkeeping(news.relation, spec.vars.log_schema, 'changed_rows') %}
  {% set records = news.changes | map(attribute='state.recorded') | list %}
  {% for record in records if not record or names | reject('in', record.columns) | list %}
    {{ return(none) }}
  {% endfor %}
  {% set held = engine.describe(spec, relation).columns if engine.table_exists(spec, relation) else [] %}
  {% set columns = idem._find_columns(held, names) %}
  {% if not names or columns | length < names | length %}
    {{ return(none) }}
  {% endif %}
  {% set rows = 'select _idem_load, _idem_change, ' ~ idem._names(columns) ~ ' from ' ~ relation
    ~ " where _idem_load in ('" ~ news.changes | map(attribute='load_id') | join("', '") ~ "')" %}
  {{ return({'columns': columns, 'rows': rows, 'size': records | sum(attribute='size')}) }}
{% endmacro %}
