{#
  What goes before the transaction changes no stored value. What would, a dropped column, waits for the commit.
  A column that holds only NULLs takes another type by being dropped and added. One whose rows are all being replaced is
  filled under a second name, `filled_as`, and the two change names after the commit.
#}
{% macro _bigquery_alter_table(spec, stored, plan) %}
  {% set table, shape = stored.table, plan.shape %}
  {% do idem._bigquery_check_alterable(spec, stored, plan) %}
  {% set grown = shape.widened | selectattr('kind', 'eq', 'struct') | list %}
  {% do idem._bigquery_add_fields(spec, grown, plan.result.relation) if grown %}
  {% set filled_as = idem._bigquery_second_names(spec, plan, 'new') %}
  {% set given_up = idem._bigquery_second_names(spec, plan, 'old') %}
  {% set emptied = [] if filled_as else shape.replaced %}
  {% set add, rename = [], [] %}
  {% for column in shape.added + shape.replaced %}
    {% do add.append('add column ' ~ filled_as.get(column.quoted, column.quoted) ~ ' ' ~ column.type) %}
  {% endfor %}
  {% for name in filled_as %}
    {% do rename.append('rename column ' ~ name ~ ' to ' ~ given_up[name]) %}
    {% do rename.append('rename column ' ~ filled_as[name] ~ ' to ' ~ name) %}
  {% endfor %}
  {% set before = [idem._bigquery_drops((table.leftovers + emptied) | map(attribute='quoted')), add | join(', ')] %}
  {% for column in shape.widened if column not in grown %}
    {% do before.append('alter column ' ~ column.quoted ~ ' set data type ' ~ column.type) %}
  {% endfor %}
  {% for column in shape.dropped if column.is_required %}
    {% do before.append('alter column ' ~ column.quoted ~ ' drop not null') %}
  {% endfor %}
  {% set gone = shape.dropped | map(attribute='quoted') | list + given_up.values() | list %}
  {{ return(idem._steps(
    before=idem._bigquery_alters(spec, before), rows=[],
    after=idem._bigquery_alters(spec, [rename | join(', '), idem._bigquery_drops(gone)]),
    undo=idem._bigquery_alters(spec, [idem._bigquery_drops(filled_as.values(), 'if exists ')]),
  )) }}
{% endmacro %}


{# A temporary name for each column that is retyped while every row is replaced, keyed by its quoted name. #}
{% macro _bigquery_second_names(spec, plan, age) %}
  {% set names = {} %}
  {% for column in plan.shape.replaced if plan.kind == 'swap' and plan.only is none %}
    {% do names.update({column.quoted: '`_idem_' ~ age ~ '_' ~ spec.id ~ '_' ~ loop.index ~ '`'}) %}
  {% endfor %}
  {{ return(names) }}
{% endmacro %}


{% macro _bigquery_drops(names, condition='') %}
  {% set names = names | list %}
  {{ return('drop column ' ~ condition ~ names | join(', drop column ' ~ condition) if names else '') }}
{% endmacro %}


{#
  BigQuery allows five changes to a table in ten seconds, and counts DML among them. An ALTER that meets that limit is
  tried again once it has lapsed. A script has no other way to wait than to watch the clock.
#}
{% macro _bigquery_alters(spec, actions) %}
  {% set statements = [] %}
  {% for action in actions if action %}
    {% set statement -%}
begin
  alter table {{ spec.target }} {{ action }};
exception when error then
  if lower(@@error.message) not like '%rate limit%' then raise; end if;
  begin
    declare _idem_until timestamp default timestamp_add(current_timestamp(), interval 11 second);
    while current_timestamp() < _idem_until do end while;
  end;
  alter table {{ spec.target }} {{ action }};
end
    {%- endset %}
    {% do statements.append(statement) %}
  {% endfor %}
  {{ return(statements) }}
{% endmacro %}


{# Why BigQuery would refuse one of the changes to columns, as far as the table's description shows; or none. #}
{% macro _bigquery_obstacle(table, shape) %}
  {% for column in shape.dropped + shape.replaced + shape.widened | rejectattr('kind', 'eq', 'struct') | list %}
    {% set reason, is_dropped = table.pinned.get(column.name | lower), column in shape.dropped %}
    {% set may_widen = column in shape.widened and reason == 'clusters the table' %}
    {% set reason = reason if reason and not may_widen
      else 'is REQUIRED' if not is_dropped and column.was.is_required else none %}
    {% if reason %}
      {% set change = 'drop it' if is_dropped else 'change its type to ' ~ column.type %}
      {{ return('the column ' ~ column.name ~ ' ' ~ reason ~ ', so BigQuery cannot ' ~ change ~ '.') }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}


{% macro _bigquery_check_alterable(spec, stored, plan) %}
  {% set shape = plan.shape %}
  {% set obstacle = idem._bigquery_obstacle(stored.table, shape) %}
  {% do idem._refuse(spec, obstacle, 'Put the column back as it was, or run it with --full-refresh.') if obstacle %}
  {% set missing_key = idem._bigquery_missing_key(spec, stored.table) %}
  {% do idem._refuse(spec, missing_key, 'Run it with --full-refresh.') if missing_key %}
  {% do idem._bigquery_check_tags_stay(spec, stored, plan) %}
  {% for column in shape.dropped + shape.replaced if idem._bigquery_protection(spec).has_row_policies %}
    {% do idem._bigquery_check_policies_allow(spec, column) %}
  {% endfor %}
{% endmacro %}


{#
  Row access policies can keep a column from being dropped or renamed, and only BigQuery knows which. So `column` is
  renamed and renamed back, in one statement, which fails now if the real one would fail later.
#}
{% macro _bigquery_check_policies_allow(spec, column) %}
  {% set there_and_back = 'rename column %s to _idem_trial, rename column _idem_trial to %s' %}
  {% set refusal = idem._bigquery_raise(
    spec, 'its columns must change, which BigQuery does not allow while it has row access policies. The table is '
    ~ 'unchanged. Put the columns back, or drop the policies, run it, and create them again. BigQuery said: '
  ) %}
  {% set attempt = idem._bigquery_alters(spec, [there_and_back | format(column.quoted, column.quoted)]) %}
  {% set block = idem._bigquery_block(spec, attempt, reraise=refusal ~ ' || @@error.message') %}
  {% do idem._query(spec, [block], fetch=false) %}
{% endmacro %}
