{#
  A test's query, as dbt would compile it:
    sql       with `idem._audited()` wherever it reads the model
    asks      whether its Jinja reads rows from the database
#}
{% macro _test_text(spec, table, test, shows_whole_rows=false) %}
  {% do idem._check_tested_column(spec, table, test) %}
  {% set code = idem._code_with_macros(test) %}
  {% set asks = modules.re.search('\\b(run_query|statement|adapter \\. execute) \\(', code) is not none %}
  {% set looks = modules.re.search('\\b(get_columns_in_\\w+|get_relation|load_\\w*relation) \\(', code) %}
  {# Jinja that asks the database about the model needs a real table to ask about. #}
  {% set stand_in = idem._audit_copy(spec, table, table.whole) if asks
    else idem._audit_copy(spec, table, idem._no_rows(table.columns)) if looks and not table.is_as_stored
    else spec.target %}
  {% set sql = idem._compiled_test(spec, test, stand_in, shows_whole_rows) %}
  {{ return({'sql': sql | replace(stand_in | string, idem._audited()), 'asks': asks}) }}
{% endmacro %}


{% macro _audited() %}
  {{ return('_idem_audited_table') }}
{% endmacro %}


{% macro _audit_copy(spec, table, rows) %}
  {% set copies = table.setdefault('copies', {}) %}
  {% if rows not in copies %}
    {% set copy = spec.engine.scratch_table(spec, 'audit', rows) %}
    {% do idem._query(spec, [copy.create], fetch=false) %}
    {% do copies.update({
      rows: api.Relation.create(identifier=copy.relation, type='table') if copy.relation is string else copy.relation,
    }) %}
  {% endif %}
  {{ return(copies[rows]) }}
{% endmacro %}


{# The test's query of `rows`. A query may qualify columns by the table's name, so the rows take that name. #}
{% macro _on_rows(spec, text, rows) %}
  {% set re, name = modules.re, spec.engine.quote(spec.target.identifier) %}
  {% set follows_a_table = 'where|group|order|having|qualify|window|limit|union|except|intersect|on|using|join|inner'
    ~ '|left|right|full|cross|natural|semi|anti|asof|positional|lateral|pivot|unpivot|tablesample' %}
  {% set gap = '(?:\\s|--[^\\n]*\\n|/\\*(?:[^*]|\\*(?!/))*\\*/)*' %}
  {% set has_no_alias = '(?i)' ~ gap ~ '(?:[),]|(?:--[^\\n]*)?\\Z|(?:' ~ follows_a_table ~ ')\\b)' %}
  {% set pieces = text.sql.split(idem._audited()) %}
  {% set parts = pieces[:1] %}
  {% for rest in pieces[1:] %}
    {% set is_in_text = parts[-1].endswith("'") and rest.startswith("'") %}
    {% do parts.extend([
      spec.target_sql if is_in_text else name if rest.startswith('.')
      else '(' ~ rows ~ ')' ~ (' as ' ~ name if re.match(has_no_alias, rest) else ''),
      rest,
    ]) %}
  {% endfor %}
  {{ return(parts | join) }}
{% endmacro %}


{# The engine's own error for a missing column would not name the test. #}
{% macro _check_tested_column(spec, table, test) %}
  {% set name = test.column_name or '' %}
  {% set is_dbts = 'macro.dbt.test_' ~ test.test_metadata.name in test.depends_on.macros if name else false %}
  {% if is_dbts and modules.re.fullmatch('[A-Za-z]\\w*', name) and not idem._find_column(table.columns, name) %}
    {% do idem._refuse(
      spec, 'the test ' ~ test.name ~ ' is on the column ' ~ name ~ ', which the table would not have.'
      ~ idem._suggestion(name, table.columns | map(attribute='name') | list),
      'Correct the test or the model.'
    ) %}
  {% endif %}
{% endmacro %}


{#
  Macros find `ref` and `config` in the model's context, so while a test is compiled, that holds the test's instead.
  dbt's not_null returns whole rows only if it is told that failures are stored.
#}
{% macro _compiled_test(spec, test, stand_in, shows_whole_rows) %}
  {% set own = {'ref': context.ref, 'config': context.config, 'should_store_failures': context.should_store_failures} %}
  {% set state = context.setdefault('_idem_test', {'config': {}}) %}
  {% do state.update(
    spec=spec, test=test, stand_in=stand_in, shows_whole_rows=shows_whole_rows, own_ref=own.ref,
  ) %}
  {% do state.config.clear() %}
  {% do state.config.update(test.config) %}
  {% set filtered = none %}
  {% if test.test_metadata %}
    {% do context.update(config=state.config) %}
    {% set filtered = get_where_subquery(stand_in) %}
  {% endif %}
  {% do context.update(config=own.config, ref=idem._ref_in_test, should_store_failures=idem._test_shows_whole_rows) %}
  {% set sql = idem._generic_test_sql(test, filtered) if test.test_metadata else render(test.raw_code) %}
  {% do context.update(own) %}
  {{ return(sql) }}
{% endmacro %}


{% macro _test_shows_whole_rows() %}
  {{ return(context['_idem_test'].shows_whole_rows) }}
{% endmacro %}


{% macro _generic_test_sql(test, model_sql) %}
  {% set given, arguments = test.test_metadata, {'model': model_sql} %}
  {% for name, value in given.kwargs.items() if name != 'model' %}
    {% do arguments.update({name: value if name == 'column_name' else idem._test_argument(value)}) %}
  {% endfor %}
  {% set name = 'test_' ~ given.name %}
  {% set in_package = context.get(given.namespace or test.package_name) or {} %}
  {{ return((in_package.get(name) or context[name])(**arguments)) }}
{% endmacro %}


{# dbt renders every text among a test's arguments. One that is a single expression keeps its type. #}
{% macro _test_argument(value) %}
  {% if value is mapping %}
    {{ return(dict(zip(value.keys(), idem._test_argument(value.values() | list)))) }}
  {% elif value is sequence and value is not string %}
    {% set items = [] %}
    {% for item in value %}
      {% do items.append(idem._test_argument(item) if item is iterable else item) %}
    {% endfor %}
    {{ return(items) }}
  {% elif value is not string %}
    {{ return(value) }}
  {% endif %}
  {% set single = modules.re.fullmatch('\\s*((?:env_var|ref|var|source|doc)\\s*\\(.+\\))\\s*', value)
    or modules.re.fullmatch('(?s)\\{\\{-?((?:(?!\\}\\}).)*?)-?\\}\\}\\n?', value) %}
  {% if not single %}
    {{ return(render(value)) }}
  {% endif %}
  {% do render('{% do context["_idem_test"].update(value=(' ~ single[1] ~ ')) %}') %}
  {% set found = context['_idem_test'].value %}
  {% set is_read_again = found is string and modules.re.search('\\|\\s*as_(bool|native|number)\\s*$', single[1]) %}
  {{ return(fromyaml(found) if is_read_again else found) }}
{% endmacro %}


{# dbt's own ref() serves only the model's parents. It is used for those, since a project may have overridden it. #}
{% macro _ref_in_test() %}
  {% set state = context['_idem_test'] %}
  {% set node = idem._node_referred_to(state.test, varargs, kwargs.get('version', kwargs.get('v'))) %}
  {% if node and node.unique_id == state.spec.node.unique_id %}
    {{ return(state.stand_in) }}
  {% elif node and node.config.materialized == 'ephemeral' %}
    {{ return('(' ~ render(node.raw_code) ~ '\n)') }}
  {% elif not node or node.unique_id in state.spec.node.depends_on.nodes %}
    {{ return(state.own_ref(*varargs, **kwargs)) }}
  {% endif %}
  {{ return(idem._relation_read(node, false)[0]) }}
{% endmacro %}


{% macro _node_referred_to(test, names, version) %}
  {% for each in idem._upstream_nodes(test) %}
    {% set node = each.node %}
    {% set is_named = node.name == names[-1] and (names | length == 1 or node.package_name == names[0]) %}
    {% if is_named and node.resource_type in ['model', 'seed', 'snapshot']
        and node.version | string == (node.latest_version if version is none else version) | string %}
      {{ return(node) }}
    {% endif %}
  {% endfor %}
  {{ return(none) }}
{% endmacro %}
