{#
  idem's own tables hold the model's values, and are protected like its table (protection.sql):
    all of them   take its encryption key and resource tags
    staging       is closed if the table is guarded, since idem's own columns there hold values under other names
    side tables   take its policy tags, by column name. They are closed if it has policies, which cannot be copied
    the log       takes the policy tag of the column that its marks and days come from
  A closed table has one row access policy, which lets only the loading account read it.
#}
{% macro _bigquery_close(spec, relation) %}
  {% set account = idem._once('bigquery account', idem._bigquery_account, spec) %}
  {% set policy = 'create row access policy if not exists idem_loader on ' ~ relation
    ~ ' grant to (' ~ idem._bigquery_string(account) ~ ') filter using (true)' %}
  {% set refusal = idem._bigquery_raise(
    spec, 'it has policies or policy tags, so other readers must be kept from ' ~ relation.identifier
    ~ '. The table is unchanged. Make this account a BigQuery Data Owner of ' ~ relation.schema ~ '. BigQuery said: '
  ) %}
  {{ return(idem._bigquery_block(spec, [policy], reraise=refusal ~ ' || @@error.message')) }}
{% endmacro %}


{# The loading account, as IAM names it. #}
{% macro _bigquery_account(spec) %}
  {% set name = idem._query(spec, ['select session_user()'])[0][0] %}
  {{ return(('' if '://' in name else 'serviceAccount:' if name.endswith('gserviceaccount.com') else 'user:') ~ name) }}
{% endmacro %}


{# A closed table gets a label that says so, since a later load could not list its row policies without a query. #}
{% macro _bigquery_make_side(spec, relation, query) %}
  {% set protection = idem._bigquery_protection(spec) %}
  {% set closes = protection.has_policies and relation != spec.log %}
  {% set options = dict(protection.options, labels=[('idem', 'closed')]) if closes else protection.options %}
  {% set create = 'create or replace table ' ~ relation ~ idem._bigquery_options(options) ~ ' as ' ~ query %}
  {{ return([create] + ([idem._bigquery_close(spec, relation)] if closes else [])) }}
{% endmacro %}


{# The record of a refusal holds no rows of the model. It is not closed, so that `idem status` can read it. #}
{% macro _bigquery_write_apart(spec, relation, query) %}
  {% set options = idem._bigquery_options(idem._bigquery_protection(spec).options) if query else '' %}
  {% do idem._write_apart(spec, relation, query, options) %}
{% endmacro %}


{% macro _bigquery_is_closed(table) %}
  {{ return(table.labels.get('idem') == 'closed') }}
{% endmacro %}


{#
  To any other account a closed table looks empty. A load cannot do without its own side tables. It can without a
  parent's, at the price of recomputing more.
#}
{% macro _bigquery_may_read(spec, relation, table) %}
  {% if not (idem._bigquery_is_closed(table) and table.num_rows) or idem._count(spec, 'select 1 from ' ~ relation) %}
    {{ return(true) }}
  {% elif idem._bigquery_is_bookkeeping(spec, relation) %}
    {% do idem._refuse(
      spec, 'it has policies, so only the account that made ' ~ relation.identifier ~ ' can read that table.',
      'Run it as that account, or let this one in: create row access policy NAME on ' ~ relation
      ~ " grant to ('ACCOUNT') filter using (true)"
    ) %}
  {% endif %}
  {{ return(false) }}
{% endmacro %}


{% macro _bigquery_is_bookkeeping(spec, relation) %}
  {% set form = idem._bookkeeping_form(spec) %}
  {{ return(relation.schema == spec.log.schema and modules.re.fullmatch(form, relation.identifier) is not none) }}
{% endmacro %}


{# The log and every side table that there is, whichever pattern or release made it. #}
{% macro _bigquery_bookkeeping(spec) %}
  {% set relations = [] %}
  {% for listed in adapter.list_relations_without_caching(spec.log.without_identifier()) %}
    {% do relations.append(spec.log.incorporate(path={'identifier': listed.identifier}))
      if idem._bigquery_is_bookkeeping(spec, listed) %}
  {% endfor %}
  {{ return(relations) }}
{% endmacro %}


{# Statements for the bookkeeping that is older than the table's protection. A key cannot be added in place. #}
{% macro _bigquery_catch_up(spec, stored, plan) %}
  {% set protection, statements = idem._bigquery_protection(spec), [] %}
  {% set made = plan.sides | selectattr('made_of') | map(attribute='relation.identifier') | list %}
  {% set is_due = stored.newest and (protection.options or protection.has_policies) %}
  {% set refusals = idem._refusal_table(spec, none).identifier %}
  {% for relation in (idem._bigquery_bookkeeping(spec) if is_due else [])
      if relation.identifier not in made and not relation.identifier.startswith(refusals) %}
    {% set table = idem._bigquery_api_table(relation) %}
    {% set closes = protection.has_policies and relation != spec.log %}
    {% set is_behind = (protection.options.kms_key_name and not idem._bigquery_key(table))
      or (protection.options.tags and not table.resource_tags) or (closes and not idem._bigquery_is_closed(table)) %}
    {% if is_behind and idem._bigquery_may_read(spec, relation, table) %}
      {% do statements.extend(idem._bigquery_make_side(spec, relation, 'select * from ' ~ relation)) %}
    {% elif closes and stored.newest.status != 'done' %}
      {# The last load may have stopped between the label and the policy. #}
      {% do statements.append(idem._bigquery_close(spec, relation)) %}
    {% endif %}
  {% endfor %}
  {{ return(statements) }}
{% endmacro %}


{# No SQL sets a policy tag, so this follows the write, as dbt's tagging of the table itself does. #}
{% macro _bigquery_tag_bookkeeping(spec) %}
  {% set tags, settings = idem._bigquery_protection(spec).tags, spec.settings %}
  {% set logged = ([settings.window_column, settings.event_time] + settings.scope | list) | map('lower')
    | select('in', tags) | list %}
  {% set in_log = dict.fromkeys(['load_window', 'changed_days', 'table_mark', 'state'], tags[logged[0]])
    if logged else {} %}
  {% for relation in (idem._bigquery_bookkeeping(spec) if tags else []) %}
    {% set wanted, missing = in_log if relation == spec.log else tags, {} %}
    {% for path, field in idem._bigquery_paths(idem._bigquery_api_table(relation).schema).items() %}
      {% set its = wanted.get(path | lower) %}
      {% do missing.update({path: {'policy_tags': its}})
        if its and not (field.policy_tags and field.policy_tags.names | list == its) %}
    {% endfor %}
    {% do adapter.update_columns(relation, missing) %}
  {% endfor %}
{% endmacro %}
