{#
  The model's own table also has:
    partitioned_by, clustered_by   names, in lower case
    location, comment
    contract_checks                the names of the constraints that idem has declared on it
#}
{% macro _delta_describe(spec, relation) %}
  {% set detail = idem._delta_detail(spec) if relation | string == spec.target_sql else {} %}
  {{ return(dict(
    {'partition': none, 'requires_filter': false, 'has_layout': true},
    columns=idem._delta_columns_of(spec, 'select * from ' ~ relation), **detail
  )) }}
{% endmacro %}


{# DESCRIBE cuts a long struct's type short, and typeof does not. #}
{% macro _delta_columns_of(spec, query) %}
  {% set columns = [] %}
  {% for name, type, _ in idem._query(spec, ['describe query ' ~ query]) %}
    {% if ' more field' in type %}
      {% set typed = 'select typeof(first(' ~ idem._delta_quote(name) ~ ')) from (' ~ query ~ ') where false' %}
      {% set type = idem._query(spec, [typed])[0][0] %}
    {% endif %}
    {% do columns.append(idem._delta_column(name, type)) %}
  {% endfor %}
  {{ return(columns) }}
{% endmacro %}


{% macro _delta_detail(spec) %}
  {% do idem._delta_refuse_policies(spec) %}
  {% set detail = idem._query(spec, ['describe detail ' ~ spec.target])[0] %}
  {% if detail['format'] | lower != 'delta' %}
    {% do idem._refuse(
      spec, spec.target ~ ' is a ' ~ detail['format'] | lower ~ ' table, and on Spark idem loads only Delta tables.',
      'Drop it, or if it is Parquet keep its rows with: convert to delta ' ~ spec.target
    ) %}
  {% endif %}
  {% set partitioned_by = idem._delta_listed_names(detail['partitionColumns']) %}
  {% set clustered_by = idem._delta_listed_names(detail.get('clusteringColumns')) %}
  {{ return({
    'partitioned_by': partitioned_by, 'clustered_by': clustered_by,
    'has_layout': idem._delta_has_layout(spec, partitioned_by, clustered_by),
    'location': detail['location'], 'comment': detail['description'],
    'contract_checks': modules.re.findall('delta[.]constraints[.](idem_[0-9a-f]{12})', detail['properties'] | string),
  }) }}
{% endmacro %}


{# An array comes back as JSON from Spark, and from Databricks' connector as numpy prints it: ['a' 'b']. #}
{% macro _delta_listed_names(listed) %}
  {% set names = fromjson(listed | string) or modules.re.findall('"[^"]*"|\'[^\']*\'', listed | string)
    | map('trim', '"\'') %}
  {{ return(names | map('trim', '`') | map('lower') | list) }}
{% endmacro %}


{#
What was found is remembered, since a load asks several times. One that finds no log asks next for its list of erased
values, so a single listing answers both.
#}
{% macro _delta_table_exists(spec, relation) %}
  {% set found = idem._delta_found() %}
  {% if relation | string in found or spec.session.pop('lacks', none) == relation | string %}
    {{ return(relation | string in found) }}
  {% endif %}
  {% set wanted = [relation] + ([idem._side_relation(spec, 'erased')] if relation == spec.log else []) %}
  {% set names = idem._delta_tables_like(spec, relation, wanted | map(attribute='identifier') | join('|')) %}
  {% for each in wanted %}
    {% do found.append(each | string) if each.identifier | lower in names | map('lower')
      else spec.session.update(lacks=each | string) if each != relation and not names %}
  {% endfor %}
  {{ return(relation | string in found) }}
{% endmacro %}


{% macro _delta_found() %}
  {{ return(idem._shared('found on Delta', [])) }}
{% endmacro %}


{# The names in the schema of `neighbour` that match `pattern`, in which * is any text. #}
{% macro _delta_tables_like(spec, neighbour, pattern) %}
  {% if not idem._delta_schema_exists(spec, neighbour) %}
    {{ return([]) }}
  {% endif %}
  {% set listing = 'show tables in ' ~ neighbour.without_identifier() ~ ' like ' ~ idem._delta_string(pattern) %}
  {{ return(idem._query(spec, [listing]) | map(attribute=1) | list) }}
{% endmacro %}


{% macro _delta_table_names(spec, neighbour) %}
  {{ return(idem._delta_tables_like(spec, neighbour, '*')) }}
{% endmacro %}


{% macro _delta_schema_exists(spec, relation) %}
  {% set found, schema = idem._delta_found(), relation.without_identifier() | string %}
  {% set catalog = ' in ' ~ idem._delta_quote(relation.database) if relation.database else '' %}
  {% set listing = 'show schemas' ~ catalog ~ ' like ' ~ idem._delta_string(relation.schema) %}
  {% if schema not in found and idem._query(spec, [listing]) %}
    {% do found.append(schema) %}
  {% endif %}
  {{ return(schema in found) }}
{% endmacro %}


{# Databricks refuses SHOW VIEWS in any catalog but the current one. #}
{% macro _delta_view_definition(spec, relation) %}
  {% for name, value, _ in idem._query(spec, ['describe extended ' ~ relation]) if name == 'View Text' %}
    {{ return(value) }}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}
