{# A recursive query cannot stand in a subquery, so it is run by itself, and a read of its rows takes its place. #}
{% macro _bigquery_nestable(spec, query) %}
  {% if not idem._is_recursive(query) %}
    {{ return(query) }}
  {% endif %}
  {% set whole = '(' ~ idem._bigquery_with_clones(spec, idem._marked(query)) ~ ')' %}
  {% set staged = idem._bigquery_staged(spec, idem._bigquery_scratch_table(spec, 'query', whole)) %}
  {{ return('select * from ' ~ staged.source) }}
{% endmacro %}


{#
  Runs the model's query, once. Where it saves reading the result again, it is staged in one of two other ways, which
  need its columns beforehand. LIMIT 0 gives those for nothing, where a filter that no row passes would be billed. A
  query that reads the past, as a restore's does, cannot share a statement with the table's present.
#}
{% macro _bigquery_stage(spec, stored, window, query, is_reload) %}
  {% set query = idem._bigquery_with_clones(spec, query) %}
  {% set nothing = 'select * from (' ~ query ~ ') as _idem_query limit 0' %}
  {% set may_stage = idem._bigquery_may_stage_as_table if is_reload else idem._bigquery_may_stage_side_by_side %}
  {% if window.is_empty %}
    {{ return(idem._bigquery_staged(spec, idem._bigquery_scratch_table(spec, 'result', nothing))) }}
  {% elif not modules.re.search('(?i)\\bsystem_time\\b', query) and may_stage(spec, stored, window) %}
    {% set columns = idem._bigquery_query_columns(spec, query) %}
    {% set stage = idem._bigquery_stage_as_table if is_reload else idem._bigquery_stage_side_by_side %}
    {% set result = stage(spec, stored, window, query, columns) %}
    {% if result %}
      {{ return(result) }}
    {% endif %}
  {% endif %}
  {{ return(idem._bigquery_staged(spec, idem._bigquery_scratch_table(spec, 'result', '(' ~ query ~ ')'))) }}
{% endmacro %}


{% macro _bigquery_query_columns(spec, query) %}
  {% set nothing = 'select * from (' ~ idem._bigquery_with_clones(spec, query) ~ ') as _idem_query limit 0' %}
  {{ return(idem._bigquery_staged(spec, idem._bigquery_scratch_table(spec, 'columns', nothing)).columns) }}
{% endmacro %}


{# The header goes first, since it may DECLARE. A lone CREATE that fails leaves nothing to clean up. #}
{% macro _bigquery_staged(spec, table) %}
  {% set may_leave_one = spec.session.staging | length > 1 or idem._bigquery_protection(spec).is_guarded %}
  {% set create = idem._bigquery_block(spec, [table.create]) if may_leave_one else table.create %}
  {% do idem._bigquery_execute(spec, spec.header ~ '\n' ~ create, false) %}
  {% set found = idem._bigquery_describe(spec, table.relation) %}
  {{ return({
    'source': table.relation | string, 'relation': table.relation, 'columns': found.columns,
    'row_count': found.row_count, 'is_copy': true,
  }) }}
{% endmacro %}


{#
  A load takes several jobs, and a temporary table lives for one, so staging tables are real. Of the model's options
  they take only those that protect: its partition expiry would empty an old backfill. A guarded table's staging is
  closed before it gets its rows, unless its query is recursive, which cannot be asked for its columns alone.
#}
{% macro _bigquery_scratch_table(spec, purpose, query, layout='') %}
  {% set protection = idem._bigquery_protection(spec) %}
  {% set relation = idem._bigquery_staging_name(spec, purpose) %}
  {% set options = idem._bigquery_options(dict(idem._bigquery_expiry(), **protection.options)) %}
  {% set create, rows = 'create table ' ~ relation ~ layout ~ options ~ ' as\n', 'select * from (' ~ query ~ ')' %}
  {% set statements = [create ~ query] if not protection.is_guarded
    else [create ~ query, idem._bigquery_close(spec, relation)] if idem._is_recursive(query)
    else [create ~ rows ~ ' limit 0', idem._bigquery_close(spec, relation), 'insert into ' ~ relation ~ ' ' ~ rows] %}
  {{ return({'relation': relation, 'create': statements | join(';\n')}) }}
{% endmacro %}


{# The option that clears away the staging of a run that gets killed. #}
{% macro _bigquery_expiry() %}
  {{ return({'expiration_timestamp': 'timestamp_add(current_timestamp(), interval 24 hour)'}) }}
{% endmacro %}


{# A load that only looks must not create the bookkeeping dataset. One purpose may come up twice in a load. #}
{% macro _bigquery_staging_name(spec, purpose, beside=none) %}
  {% set only_looks = (spec.is_dry or spec.is_trial) and not idem._bigquery_table_exists(spec, spec.log) %}
  {% set id = local_md5(spec.id ~ spec.session.staging | length)[:16] %}
  {% set name = idem._bigquery_staging_prefix(spec) ~ 'stage_' ~ purpose ~ '_' ~ id %}
  {% set relation = (beside or (spec.target if only_looks else spec.log)).incorporate(path={'identifier': name}) %}
  {% do spec.session.staging.append(relation) %}
  {{ return(relation) }}
{% endmacro %}


{% macro _bigquery_staging_prefix(spec) %}
  {{ return(spec.log.identifier.removesuffix('__log')[:900] ~ '__idem_') }}
{% endmacro %}


{% macro _bigquery_discard_staging(spec) %}
  {% for relation in spec.session.staging %}
    {% do adapter.drop_relation(relation) %}
  {% endfor %}
  {% do spec.session.staging.clear() %}
{% endmacro %}
