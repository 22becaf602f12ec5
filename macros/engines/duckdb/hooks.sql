{#
A post-hook that was written for `table` may make an index or a key that is there already, unless the table is new.
The catalog tells whether anything but the model's config made one. A wrong guess costs a rebuild, and never a row.
#}
{% macro _duckdb_hooks_need_new_table(spec, hooks) %}
  {% set named = idem._duckdb_names_table(spec.target) %}
  {% set made = idem._facts(spec, [
    'select count(*) as indexes from duckdb_indexes() where ' ~ named,
    "select count(*) as unique_keys from duckdb_constraints() where constraint_type in ('PRIMARY KEY', 'UNIQUE') and "
      ~ named,
  ]) %}
  {% set is_repeatable = modules.re.search('(?i)if\\s+(not\\s+)?exists', hooks | map(attribute='sql') | join(' ')) %}
  {% if made.indexes > (spec.node.config.get('indexes') or []) | length and not is_repeatable %}
    {{ return('a post-hook may make its index again: write `create index if not exists`, or use `indexes`') }}
  {% elif made.unique_keys and not idem._has_contract(spec.node) %}
    {{ return('a post-hook may add its key again: declare the key in a contract') }}
  {% endif %}
  {{ return(none) }}
{% endmacro %}
