{#
  How far a change can reach in a test. Each answer is yes only for a query of a form that is known to allow it, since
  no means only that the whole table is read.
    is_steady  its result depends on this table's rows alone, and not on the clock or on other tables
    is_by_row  whether it finds a row depends on that row alone
    groups_by  the columns whose repeated values it finds, or none
#}
{% macro _reach_of_test(test, text) %}
  {% set re = modules.re %}
  {% set words = idem._test_words(text.sql) %}
  {% set unsteady = '\\b(\\w*current_(date|time|local|user|setting)\\w*|localtime\\w*|sysdate|tablesample)\\b'
    ~ '|\\b(now|today|age|getdate|curdate|unix_timestamp|rand|random|\\w*uuid\\w*)\\s*\\(|\\busing\\s+sample\\b'
    ~ "|'(now|today|yesterday|tomorrow)'" %}
  {% set is_steady = not text.asks and test.depends_on.nodes | unique | list | length == 1
    and not re.search(unsteady, text.sql | lower) %}
  {# dbt's own tests count each value's rows, only to show the number. #}
  {% set uncounted = words | replace(' , count ( * ) as n_records', '') if words.count('n_records') == 1 else words %}
  {% set repeats = ' having count ( * ) > 1' %}
  {% set grouped = idem._columns_tested_unique(test, words) if words.count(repeats) == 1 else none %}
  {{ return({
    'is_steady': is_steady,
    'is_by_row': is_steady and idem._is_a_filter(uncounted),
    'groups_by': grouped if grouped and is_steady and idem._is_a_filter(uncounted | replace(repeats, '')) else none,
  }) }}
{% endmacro %}


{# The query's words and signs in lower case, one space apart, without comments, and with every text made alike. #}
{% macro _test_words(sql) %}
  {% set found = modules.re.findall(
    '(?s)--[^\\n]*|/\\*.*?\\*/|(\'[^\']*\'|"[^"]*"|`[^`]*`|\\w+|\\S)', sql | lower
  ) | select | join(' ') %}
  {{ return(modules.re.sub("'[^']*'", "''", found)) }}
{% endmacro %}


{# Whether the query is a chain of selects over the model, each of which looks at one row at a time. #}
{% macro _is_a_filter(words) %}
  {% set re = modules.re %}
  {% set words = words | replace(' distinct from ', ' ') %}
  {% set names = re.findall('(?:^with|,) (\\w+) as \\( select\\b', words) %}
  {% set reads_across = '\\b(join|having|over|qualify|limit|offset|fetch|union|except|intersect|recursive|pivot|unpivot'
    ~ '|rollup|cube|grouping|lateral)\\b|\\bgroup by (?:all|\\( \\))|\\\\' %}
  {% set has_subquery = '(?<!\\bas )(?<!\\bfrom )\\( (select|from|with)\\b' %}
  {% set read = re.findall('\\bfrom (?!\\( select\\b)(\\S+)', words) %}
  {{ return(
    not re.search(reads_across ~ '|' ~ has_subquery, words) and not idem._joins_by_comma(words)
    and read | sort == (names + [idem._audited()]) | sort
    and not re.findall('([\\w"`]+) \\(', words) | reject('in', idem._row_functions()) | list
    and not re.search('\\bin (?!\\()', words)
  ) }}
{% endmacro %}


{% macro _joins_by_comma(words) %}
  {# For each parenthesis that is open, whether its words are now those of a FROM clause. #}
  {% set in_from = [false] %}
  {% for word in modules.re.sub('"[^"]*"|`[^`]*`', 'name', words).split() %}
    {% if word == ',' and in_from[-1] %}
      {{ return(true) }}
    {% endif %}
    {% set turns = word in ['from', 'select', 'where', 'group', 'order'] %}
    {% do in_from.pop() if turns or (word == ')' and in_from | length > 1) %}
    {% do in_from.append(word == 'from') if turns or word == '(' %}
  {% endfor %}
  {{ return(false) }}
{% endmacro %}


{# What may come before a parenthesis in a test of single rows: keywords, types, and functions of their arguments. #}
{% macro _row_functions() %}
  {{ return('
    as from where and or not in select when then else case between is like
    cast try_cast safe_cast numeric decimal varchar
    coalesce nullif ifnull if greatest least abs round floor ceil mod sign
    lower upper trim ltrim rtrim length char_length substr substring replace concat starts_with ends_with contains
    regexp_like regexp_matches regexp_full_match regexp_contains
    date date_trunc date_diff datediff date_add date_sub timestamp_diff year month day
  '.split()) }}
{% endmacro %}


{# The columns of dbt's `unique` or dbt-utils' `unique_combination_of_columns`, if it groups by just those. #}
{% macro _columns_tested_unique(test, words) %}
  {% set given = test.test_metadata %}
  {% set names = [given.kwargs.column_name] if given and given.name == 'unique'
    else given.kwargs.combination_of_columns if given and given.name == 'unique_combination_of_columns' else none %}
  {% if not names or names is string %}
    {{ return(none) }}
  {% endif %}
  {% set listed = names | join(' , ') | lower %}
  {% set is_grouped = ('select ' ~ listed ~ ' as unique_field ') in words and ' group by unique_field having ' in words
    or ('select ' ~ listed ~ ' ') in words and (' group by ' ~ listed ~ ' having ') in words %}
  {{ return(names | map('trim', '"`') | list if is_grouped else none) }}
{% endmacro %}
