{#
  How the model's table is protected, or will be once it is built. A load finds that out once.
    options           its encryption key and resource tags, as the options of any table that holds its values
    tags              the policy tags that it has or the model declares, by a field's path in lower case
    set_by_hand       the names of the columns with a tag or a data policy that dbt would not put back
    has_row_policies
    has_policies      it has those, or data policies on columns. Neither can be copied to another table
    is_guarded        it has policies or tags, so not everyone who can read its dataset may read all of it
#}
{% macro _bigquery_protection(spec) %}
  {{ return(idem._once('bigquery protection ' ~ spec.id, idem._bigquery_find_protection, spec)) }}
{% endmacro %}


{% macro _bigquery_find_protection(spec) %}
  {% set found = idem._bigquery_api_table(spec.target) %}
  {% set table = found if found and found.table_type == 'TABLE' else none %}
  {% set tags, by_hand, masked = {}, [], [] %}
  {% for path, column in spec.node.columns.items() if column.policy_tags and spec.node.config.persist_docs.columns %}
    {% do tags.update({path | lower: column.policy_tags}) %}
  {% endfor %}
  {% for path, field in idem._bigquery_paths(table.schema if table else []).items() %}
    {% do masked.append(path.split('.')[0]) if field.to_api_repr().get('dataPolicies') %}
    {% if field.policy_tags and field.policy_tags.names and path | lower not in tags %}
      {% do tags.update({path | lower: field.policy_tags.names | list}) %}
      {% do by_hand.append(path.split('.')[0]) %}
    {% endif %}
  {% endfor %}
  {% set has_row_policies = table is not none and idem._bigquery_has_row_policies(spec, spec.target, table) %}
  {{ return({
    'options': idem._bigquery_protecting_options(spec, table),
    'tags': tags, 'set_by_hand': (by_hand + masked) | unique | list, 'has_row_policies': has_row_policies,
    'has_policies': has_row_policies or masked | length > 0,
    'is_guarded': true if has_row_policies or masked or tags else false,
  }) }}
{% endmacro %}


{% macro _bigquery_protecting_options(spec, table) %}
  {% set given, options = spec.node.config, {} %}
  {% set key = given.get('kms_key_name')
    or (idem._bigquery_key(table) if table else idem._bigquery_dataset_option(spec, 'default_kms_key_name')) %}
  {% set tags = dict(table.resource_tags or {} if table else {}, **(given.get('resource_tags') or {})) %}
  {% do options.update(kms_key_name=idem._bigquery_string(key)) if key %}
  {% do options.update(tags=tags.items() | list) if tags %}
  {{ return(options) }}
{% endmacro %}


{#
  Only an owner of the dataset may list its policies. Any other account learns of them from TABLESAMPLE, which BigQuery
  does not allow on a table that has any.
#}
{% macro _bigquery_has_row_policies(spec, relation, table) %}
  {% set listed = 'select count(*) from ' ~ relation.without_identifier()
    ~ '.INFORMATION_SCHEMA.ROW_ACCESS_POLICIES where table_name = ' ~ idem._bigquery_string(relation.identifier) %}
  {% set partition = idem._bigquery_partition_column(table) %}
  {% set sampled = 'select 0 * count(*) from ' ~ relation ~ ' tablesample system (1 percent)'
    ~ (' where ' ~ partition ~ ' is null' if partition else '') %}
  {{ return(idem._bigquery_first_answer(spec, [listed, sampled, 'select 1']) > 0) }}
{% endmacro %}


{# Replacing a table drops its policies and tags. `replace` does so all the same, as dbt's own `table` does. #}
{% macro _bigquery_keeps_table(spec, stored) %}
  {{ return(spec.pattern.writes != 'new table' and idem._bigquery_protection(spec).is_guarded) }}
{% endmacro %}


{# Refuses a new table, which the load needs because of `reason`, if the old one has what dbt would not put back. #}
{% macro _bigquery_check_nothing_is_dropped(spec, shape, reason) %}
  {% set protection = idem._bigquery_protection(spec) %}
  {% set lost = idem._find_columns(shape.columns, protection.set_by_hand) %}
  {% if protection.has_row_policies %}
    {% do idem._refuse(
      spec, reason ~ ' A new table would lose its row access policies.',
      'Undo that change, or drop the policies, run it, and create them again.'
    ) %}
  {% elif lost %}
    {% do idem._bigquery_refuse_lost_tags(spec, reason ~ ' A new table', lost) %}
  {% endif %}
{% endmacro %}


{% macro _bigquery_refuse_lost_tags(spec, cause, columns) %}
  {% do idem._refuse(
    spec,
    cause ~ ' would lose the policy tags or data policies of ' ~ columns | map(attribute='name') | join(', ') ~ '.',
    "Undo that change, or declare the tags as the columns' policy_tags, with persist_docs: {columns: true}. "
    ~ 'A data policy must be removed, and set again afterwards.'
  ) %}
{% endmacro %}


{# A column takes another type by being made anew. No tag is put back after a restore, not even a declared one. #}
{% macro _bigquery_check_tags_stay(spec, stored, plan) %}
  {% set shape = plan.shape %}
  {% if plan.restores %}
    {% set tagged = idem._bigquery_ever_tagged(stored) %}
    {% for column in idem._find_columns(shape.added + shape.replaced, tagged) %}
      {% do idem._refuse(
        spec, 'the column ' ~ column.name ~ ' would come back as ' ~ column.type ~ ' without its policy tag.',
        'Give the table that column in that type, tag it, and restore it then.'
      ) %}
    {% endfor %}
  {% endif %}
  {% set lost = idem._find_columns(shape.replaced, idem._bigquery_protection(spec).set_by_hand) %}
  {% do idem._bigquery_refuse_lost_tags(spec, 'a change of type', lost) if lost %}
{% endmacro %}


{# The names of the columns that are tagged, or were when they were dropped. #}
{% macro _bigquery_ever_tagged(stored) %}
  {% set earlier = (stored.state.get('engine') or {}).get('tagged', []) %}
  {{ return((earlier + idem._lower_names(stored.table.tagged if stored.table else [])) | unique | list) }}
{% endmacro %}
