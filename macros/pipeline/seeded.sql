{# A seed's table. `dbt run` loads no seeds, so where the table is missing DuckDB reads the seed's file instead. #}
{% macro example_seeded(relation) %}
    {% if not execute or load_relation(relation) is not none %}
        {{ return(relation) }}
    {% endif %}

    {% if target.type == 'duckdb' %}
        {{ return(example_seed_file(graph.nodes['seed.' ~ project_name ~ '.' ~ relation.identifier])) }}
    {% endif %}
    {% if flags.WHICH in ['run', 'build', 'retry'] %}
        {% do exceptions.raise_compiler_error(
            'The seed ' ~ relation.identifier ~ ' is not loaded yet. Run `dbt seed` first, or `dbt build`.'
        ) %}
    {% endif %}
    {{ return(relation) }}
{% endmacro %}


{% macro example_seed_file(seed) -%}
    {#- DuckDB takes a path for a pattern, so the characters that patterns use are escaped. -#}
    {%- set path = modules.re.sub('([*?[])', '[\\1]', seed.root_path ~ '/' ~ seed.original_file_path) -%}
    read_csv(
        '{{ path | replace("'", "''") }}',
        header = true, auto_detect = false, hive_partitioning = false,
        columns = {{ '{' }}
            {%- for name, type in seed.config.column_types.items() %}{{ name }}: '{{ type }}', {% endfor -%}
        {{ '}' }}
    )
{%- endmacro %}
