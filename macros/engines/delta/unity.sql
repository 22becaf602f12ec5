{# What Databricks' Unity Catalog attaches to a table. #}

{# dbt-spark names no catalog, so there Unity Catalog is known by its information schema. #}
{% macro _delta_is_in_unity(spec, relation) %}
  {% if relation.database %}
    {{ return(relation.database | lower != 'hive_metastore') }}
  {% endif %}
  {% set filters = relation.incorporate(path={'schema': 'information_schema', 'identifier': 'row_filters'}) %}
  {{ return(idem._once('in Unity Catalog', idem._delta_table_exists, spec, filters)) }}
{% endmacro %}


{# The table's row filter, masks and tags, as rows of (kind, words). #}
{% macro _delta_governance(spec, relation) %}
  {% if not idem._delta_is_in_unity(spec, relation) %}
    {{ return([]) }}
  {% endif %}
  {% set catalog = idem._delta_quote(relation.database) ~ '.' if relation.database else '' %}
  {% set listing -%}
    {%- for view, schema_column, kind, words in [
      ('row_filters', 'table_schema', 'policy', "'a row filter'"),
      ('column_masks', 'table_schema', 'policy', "'a mask on ' || column_name"),
      ('table_tags', 'schema_name', 'tag', "'the tag ' || tag_name"),
      ('column_tags', 'schema_name', 'tag', "'the tag ' || tag_name || ' on ' || column_name"),
    ] %}
    {{ 'union all' if not loop.first }}
    select '{{ kind }}' as kind, {{ words }} as words from {{ catalog }}information_schema.{{ view }}
    where {{ schema_column }} = {{ idem._delta_string(relation.schema | lower) }}
      and table_name = {{ idem._delta_string(relation.identifier | lower) }}
    {%- endfor %}
  {%- endset %}
  {{ return(idem._query(spec, [listing])) }}
{% endmacro %}


{#
  Under a row filter or a mask a load would compare its rows with what the policy lets it see, would copy them to
  staging tables that have no policy, and could not be mended, because Databricks then refuses DESCRIBE HISTORY.
  A tag can bring a policy of the schema or the catalog with it.
#}
{% macro _delta_refuse_policies(spec) %}
  {% set found = idem._delta_governance(spec, spec.target) %}
  {% set policies = found | selectattr(0, 'eq', 'policy') | map(attribute=1) | list %}
  {% if found and not policies %}
    {% for row in idem._query(spec, ['show effective policies on table ' ~ spec.target]) if row[1] != 'GRANT' %}
      {% do policies.append('tags that the policy ' ~ row[0] ~ ' may match') %}
    {% endfor %}
  {% endif %}
  {% if policies %}
    {% do idem._refuse(
      spec, spec.target ~ ' has ' ~ policies | join(', ')
      ~ ", and idem's staging and side tables would hold its values unprotected.", idem._delta_protect_downstream()
    ) %}
  {% endif %}
{% endmacro %}


{% macro _delta_protect_downstream() %}
  {{ return(
    "Keep this model on one of dbt's own materializations. Or let idem load it under another name, in a schema that "
    ~ 'only dbt can read, and protect a dbt model that selects from it.'
  ) }}
{% endmacro %}


{% macro _delta_unity_attachments(spec, table) %}
  {% set definition = idem._query(spec, ['show create table ' ~ spec.target])[0][0] %}
  {% set attachments = idem._delta_governance(spec, spec.target) | map(attribute=1) | list %}
  {% for line in idem._delta_without_literals(definition).splitlines() %}
    {% do attachments.append(line.strip(' ,'))
      if modules.re.search(' (NOT NULL|GENERATED|DEFAULT|PRIMARY KEY|FOREIGN KEY)\\b', line)
      and ' CHECK (' not in line and line.startswith(' ') %}
  {% endfor %}
  {{ return(attachments) }}
{% endmacro %}
