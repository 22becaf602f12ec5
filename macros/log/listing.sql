{# The tables' names in a relation's schema, which need not exist. An operation lists each schema once. #}
{% macro _tables_beside(spec, relation) %}
  {{ return(idem._once(idem._listing_name(relation), spec.engine.table_names, spec, relation)) }}
{% endmacro %}


{% macro _listing_name(relation) %}
  {{ return('tables in ' ~ relation.without_identifier()) }}
{% endmacro %}


{# By suffix, the log and every side table that a model has, whichever pattern or release made it. #}
{% macro _bookkeeping_tables(spec) %}
  {% set tables = {} %}
  {% for name in idem._tables_beside(spec, spec.log) %}
    {% set found = modules.re.fullmatch('(?i)' ~ idem._bookkeeping_form(spec), name) %}
    {% set relation = idem._side_relation(spec, found[1]) if found else none %}
    {# Only the engine knows whether a name in other letter case is the same name. #}
    {% do tables.update({found[1]: relation}) if found and spec.engine.table_exists(spec, relation) %}
  {% endfor %}
  {{ return(tables) }}
{% endmacro %}


{# A regular expression for their names. A suffix has no double underscore, which would make it another model's. #}
{% macro _bookkeeping_form(spec) %}
  {{ return(modules.re.escape(spec.log.identifier[:-3]) ~ '((?!idem_)[a-z0-9]+(?:_[a-z0-9]+)*)') }}
{% endmacro %}
