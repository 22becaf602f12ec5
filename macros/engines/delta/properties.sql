{# A table's properties, which is also where Delta keeps CHECK constraints. #}

{% macro _delta_properties_clause(properties) %}
  {% set pairs = [] %}
  {% for name, value in properties.items() %}
    {% do pairs.append(idem._delta_string(name) ~ ' = ' ~ idem._delta_string(idem._delta_property_text(value))) %}
  {% endfor %}
  {{ return(' tblproperties (' ~ pairs | join(', ') ~ ')' if pairs else '') }}
{% endmacro %}


{% macro _delta_property_text(value) %}
  {{ return(value | lower if value is boolean else value | string) }}
{% endmacro %}


{# Spark hides the value of a property that is named like a URL or a secret. DESCRIBE DETAIL prints it, unescaped. #}
{% macro _delta_properties(spec, relation) %}
  {% set properties = dict(idem._query(spec, ['show tblproperties ' ~ relation]) | map('list')) %}
  {% set hidden = properties.items() | selectattr(1, 'eq', '*********(redacted)') | map('first') | list %}
  {% set printed = idem._query(spec, ['describe detail ' ~ relation])[0]['properties'] | string if hidden %}
  {% for name in hidden %}
    {% set found = modules.re.search('(?s)"' ~ modules.re.escape(name) ~ '"[:,] ?"(.*?)"(?=, ?"|[]}])', printed) %}
    {% do properties.update({name: found[1]}) if found else properties.pop(name) %}
  {% endfor %}
  {{ return(properties) }}
{% endmacro %}


{# The table's properties, less those that Delta keeps for itself and the constraints named in `stale`. #}
{% macro _delta_kept_properties(spec, stale) %}
  {% set properties = {} %}
  {% for name, value in idem._delta_properties(spec, spec.target).items() if not name.startswith((
    'clusteringColumns', 'option.', 'delta.feature.', 'delta.minReaderVersion', 'delta.minWriterVersion',
    'delta.columnMapping.maxColumnId', 'delta.rowTracking.materialized', 'delta.inCommitTimestampEnablement',
  )) and name.removeprefix('delta.constraints.') not in stale %}
    {% do properties.update({name: value}) %}
  {% endfor %}
  {{ return(properties) }}
{% endmacro %}


{# Each ALTER is a commit, so only those that differ are set. A table's protocol versions rise by themselves. #}
{% macro _delta_set_properties(spec, wanted) %}
  {% set stored, changed = {}, {} %}
  {% for name, value in (idem._delta_properties(spec, spec.target) if wanted else {}).items() %}
    {% do stored.update({name | lower: value}) %}
  {% endfor %}
  {% for name, value in wanted.items() if stored.get(name | lower) != idem._delta_property_text(value) %}
    {% do changed.update({name: value}) if not name.startswith(('delta.minReader', 'delta.minWriter')) %}
  {% endfor %}
  {% set alter = 'alter table ' ~ spec.target ~ ' set' ~ idem._delta_properties_clause(changed) %}
  {% do idem._query(spec, [alter], fetch=false) if changed %}
{% endmacro %}


{#
  The contract as CHECK constraints, each named after its condition. Spark cannot declare NOT NULL in the statement
  that writes the rows, or afterwards. Delta takes a condition that is NULL for a broken one, and SQL does not.
#}
{% macro _delta_contract_properties(spec, columns) %}
  {% set conditions, properties = [], {} %}
  {% for constraint in idem._constraints(spec.node) %}
    {% if constraint.type == 'check' and constraint.expression %}
      {% do conditions.append('coalesce((' ~ constraint.expression ~ '\n), true)') %}
    {% elif constraint.type in ['not_null', 'primary_key'] %}
      {% for column in idem._find_columns(columns, constraint.columns) %}
        {% do conditions.append(column.quoted | lower ~ ' is not null') %}
      {% endfor %}
    {% endif %}
  {% endfor %}
  {% for condition in conditions %}
    {% do properties.update({'delta.constraints.idem_' ~ local_md5(condition)[:12]: condition}) %}
  {% endfor %}
  {{ return(properties) }}
{% endmacro %}


{# The constraints that an earlier contract declared, and this one does not. #}
{% macro _delta_stale_constraints(spec, table) %}
  {% set wanted = idem._delta_contract_properties(spec, table.columns) | list if table.contract_checks else [] %}
  {{ return(table.contract_checks | reject('in', wanted | map('replace', 'delta.constraints.', '') | list) | list) }}
{% endmacro %}


{# Databricks can declare NOT NULL and keys on a table that has rows, so there its adapter declares the contract. #}
{% macro _delta_finish(spec, stored, duties) %}
  {% set config = spec.node.config %}
  {% if duties and not duties.is_new_table and config.get('incremental_apply_config_changes') is not false %}
    {% do idem._delta_set_properties(spec, config.get('tblproperties') or {}) %}
  {% elif duties and duties.is_new_table and adapter.type() == 'databricks' %}
    {% do persist_constraints(spec.target, model) if idem._delta_starts_afresh(spec, stored) %}
  {% endif %}
  {% do idem._finish_without_transaction(spec, stored, duties, idem._delta_persist_docs) %}
{% endmacro %}
