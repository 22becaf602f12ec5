{# As many hashes as rows proves that no two rows are alike. A collision only sends the load the slower way. #}
{% macro _duckdb_batch_probes(spec, stored, window, shape, result, rows) %}
  {% if shape.key or not spec.pattern.mirrors or idem._is_reload(spec, stored, window) %}
    {{ return([]) }}
  {% endif %}
  {% set hash = 'hash(' ~ idem._identity(spec.engine, shape.row_key) | join(', ') ~ ')' %}
  {{ return(['select count(distinct ' ~ hash ~ ') = count(*) as is_distinct from (' ~ rows ~ ') as _idem_batch']) }}
{% endmacro %}


{# For a dense integer key, one bit for each possible value proves it unique, far faster than grouping many rows. #}
{% macro _duckdb_proves_key_unique(spec, key, result, rows) %}
  {% set many = idem._duckdb_few_rows() %}
  {% if key | length > 1 or key[0].type not in ['INTEGER', 'BIGINT'] or (result.is_copy and result.row_count < many) %}
    {{ return(false) }}
  {% endif %}
  {% set name, source = key[0].quoted, ' from (' ~ rows ~ ') as _idem_batch' %}
  {% set count, low, high = idem._query(spec, ['select count(*), min(' ~ name ~ '), max(' ~ name ~ ')' ~ source])[0] %}
  {% if count < many or low is none or high - low > [64 * count, 500000000] | min %}
    {{ return(false) }}
  {% endif %}
  {% set bits = 'bitstring_agg(' ~ name ~ "::bigint, '" ~ low ~ "'::bigint, '" ~ high ~ "'::bigint)" %}
  {{ return(idem._query(spec, ['select bit_count(' ~ bits ~ ')' ~ source])[0][0] == count) }}
{% endmacro %}


{# DuckDB prunes by itself from the join. The first scan holds the window, and a second the keys moving into it. #}
{% macro _duckdb_compared_rows(spec, stored, window, shape, batch) %}
  {% set filter = idem._stored_window(spec, window, shape) if spec.pattern.mirrors or not shape.key else none %}
  {% set in_window = idem._stored_rows(shape.columns, [idem._scan(spec, stored.table, filter)]) %}
  {% if window.kind == 'keys' %}
    {# Keys lie all over the table, so finding them takes a whole scan, and the comparison would make several. #}
    {% set copy = idem._duckdb_scratch_table(spec, 'stored', in_window) %}
    {% do idem._query(spec, [copy.create], fetch=false) %}
    {% set in_window = 'select * from ' ~ copy.relation %}
  {% endif %}
  {% set rows = {'batch': batch.sql, 'stored': in_window, 'in_window': in_window} %}
  {% do rows.update(is_just_the_window=true) if window.kind == 'keys' and not shape.key %}
  {% if filter and shape.key and batch.size and not idem._duckdb_keys_stay_put(window, shape) %}
    {% set moving = idem._duckdb_moving_keys(spec, stored.table, shape, batch, filter) %}
    {# Keys rarely move, and asking reads only the key where fetching would read every column. #}
    {% if idem._query(spec, ['select count(*) from ' ~ moving])[0][0] %}
      {% do rows.update(stored=in_window ~ '\n  union all' ~ idem._stored_rows(shape.columns, [moving])) %}
    {% endif %}
  {% endif %}
  {{ return(rows) }}
{% endmacro %}


{#
  Conditions that split a large join by ranges of an integer key. Joined one after another, the slices need a fraction
  of the memory and no spilling, and where keys rise with time each reads only its own row groups.
#}
{% macro _duckdb_key_slices(spec, key, batch) %}
  {% set count, name = [batch.size // 800000, 12] | min, key[0].quoted %}
  {% if count < 2 or key[0].type not in ['INTEGER', 'BIGINT'] or batch.null_keys or not batch.is_result %}
    {{ return([]) }}
  {% endif %}
  {% set low, high = idem._query(spec, ['select min(' ~ name ~ '), max(' ~ name ~ ') from (' ~ batch.sql ~ ')'])[0] %}
  {% set slices = [name ~ ' is null'] %}
  {% for number in range(count) %}
    {% do slices.append([
      name ~ ' >= ' ~ (low + (high - low) * number // count) if not loop.first,
      name ~ ' < ' ~ (low + (high - low) * (number + 1) // count) if not loop.last,
    ] | select | join(' and ')) %}
  {% endfor %}
  {{ return(slices) }}
{% endmacro %}


{% macro _duckdb_keys_stay_put(window, shape) %}
  {% if window.kind == 'keys' %}
    {% set by = window['keys'] | sum(start=[]) | map(attribute='quoted') %}
    {{ return(not by | reject('in', shape.key | map(attribute='quoted') | list) | list) }}
  {% endif %}
  {{ return(shape.mark in shape.key) }}
{% endmacro %}


{% macro _duckdb_moving_keys(spec, table, shape, batch, in_window) %}
  {% set first, filters = shape.key[0], ['not coalesce(' ~ in_window ~ ', false)'] %}
  {% if first.family == 'integer' and not batch.null_keys %}
    {% set bounds = 'select min(' ~ first.quoted ~ ')::varchar, max(' ~ first.quoted ~ ')::varchar' %}
    {% set found = idem._query(spec, [bounds ~ ' from (' ~ batch.sql ~ ')'])[0] %}
    {% do filters.append(first.stored ~ ' between ' ~ found | join(' and ')) %}
  {% endif %}
  {# As an EXISTS this would first collect every distinct key in the table. #}
  {{ return(
    '(select * from ' ~ idem._scan(spec, table, filters | join(' and ')) ~ ') as _idem_target semi join (' ~ batch.sql
    ~ ') as _idem_batch on '
    ~ spec.engine.matching(spec.engine, shape.key, '_idem_target', '_idem_batch', not batch.null_keys)
  ) }}
{% endmacro %}
