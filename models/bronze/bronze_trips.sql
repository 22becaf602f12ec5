{{ config(
    materialized='watermark_insert',
    partition_by={'field': 'delivery_id', 'data_type': 'int64', 'range': {'start': 0, 'end': 4000, 'interval': 1}},
    meta={'watermark': 'delivery_id', 'lookback_days': 0},
) }}

{#- Deliveries arrive in order, so `lookback_days: 0` spares the overlap for rows that commit late. -#}
{#- The trips come from the seed, unless a var names CSV files or BigQuery's public table. -#}
{%- set csv = var('trips_csv', none) if project_name == 'idem' else none %}
{%- set since = var('public_trips_since', none) if project_name == 'idem' else none %}
{%- set paths = [] if csv is none else csv if csv is sequence and csv is not string and csv is not mapping else [csv] %}

{#- The vars are checked while dbt parses, before any model runs. -#}
{%- if project_name == 'idem' %}
    {%- set refuse = exceptions.raise_compiler_error %}
    {%- set known = ['trips_csv', 'trips_csv_date_order', 'public_trips_since'] %}
    {%- for name in invocation_args_dict.get('vars', {})
        if name not in known and modules.re.match('(?i)trips?.?csv|public.?trip', name | string) %}
        {%- do refuse('there is no var ' ~ name ~ '. The vars are ' ~ known | join(', ') ~ '.') %}
    {%- endfor %}
    {%- if var('trips_csv_date_order', none) not in [none, 'month_first', 'day_first'] %}
        {%- do refuse('trips_csv_date_order is month_first or day_first, not ' ~ var('trips_csv_date_order') ~ '.') %}
    {%- elif csv is not none and target.type != 'duckdb' %}
        {%- do refuse('trips_csv needs the target duckdb or lake. On BigQuery, use public_trips_since.') %}
    {%- elif since is not none and target.type != 'bigquery' %}
        {%- do refuse('public_trips_since needs the target bigquery. On this one, use trips_csv.') %}
    {%- endif %}
    {%- for path in paths or [none] if csv is not none and (path is not string or not path.strip() or '://' in path) %}
        {%- do refuse('trips_csv takes the path of a local file, or a list of paths, not "' ~ csv ~ '".') %}
    {%- endfor %}
    {#- Jinja cannot catch an error, so the day is counted on from the 1st: 30 February comes out as another text. -#}
    {%- set parts = modules.re.fullmatch('([12][0-9]{3})-(0[1-9]|1[0-2])-([0-9]{2})', since | string) %}
    {%- set first_day = parts and modules.datetime.date(parts[1] | int, parts[2] | int, 1) %}
    {%- set day = parts and first_day + modules.datetime.timedelta(parts[3] | int - 1) %}
    {%- if since is not none and (not parts or day | string != since | string) %}
        {%- do refuse('public_trips_since takes a date such as 2023-12-01, not "' ~ since ~ '".') %}
    {%- endif %}
{%- endif %}

{%- set seed = ref('raw_trips') %}
{%- set files = source('trip_files', 'deliveries') if paths %}
{%- set public_table = source('chicago_taxi_trips', 'taxi_trips') if since %}
{%- set origin = 'the public table since ' ~ since if since else 'seed' %}
{%- set columns = [
    'unique_key', 'trip_start_timestamp', 'trip_seconds', 'trip_miles', 'pickup_community_area',
    'dropoff_community_area', 'fare', 'tips', 'payment_type', 'company',
] %}

{#- The window starts at the newest stored delivery, so finding where that came from reads one partition. -#}
{%- set is_adding = execute and flags.WHICH in ['run', 'build', 'retry'] and idem.is_incremental() %}
{%- set stored = run_query(
    'select origin from ' ~ this ~ ' where ' ~ idem.window('delivery_id') ~ ' order by delivery_id desc limit 1'
).columns[0].values() | first if is_adding %}

{#- A watermark trusts that what it has loaded never changes. Other trips would be skipped, or mixed in. -#}
{%- if stored %}
    {#- render() gives the table itself, even under --empty. -#}
    {%- set offered = run_query('select distinct origin from ' ~ files.render()).columns[0] if files else [origin] %}
    {%- set seed_in_words = {'seed': 'the generated seed'} %}
    {%- if stored not in offered | list %}
        {%- do exceptions.raise_compiler_error(
            'The table holds trips from '
            ~ ('other CSV content' if stored.startswith('csv') else seed_in_words.get(stored, stored))
            ~ ', and this run reads ' ~ (paths | join(', ') or seed_in_words.get(origin, origin))
            ~ '. No trips were changed.\nTo replace the stored trips, run the whole project again with --full-refresh. '
            ~ 'To keep them, give the vars that loaded them.'
            ~ ('\nTo add trips or corrections, leave the loaded files as they were and list the new one after them: '
               ~ 'trips_csv: [loaded.csv, new.csv]' if stored.startswith('csv'))
        ) %}
    {%- elif public_table %}
        {%- do log(model.name ~ ': already holds ' ~ origin ~ '. --full-refresh copies it again.', info=true) %}
    {%- endif %}
{%- endif %}

with deliveries as (
    {%- if files %}
        -- The plugin profiles/trips_csv reads and checks the files.
        select * from {{ files }}
    {%- elif public_table %}
        -- Any read of the public table is billed for ten whole columns, so it is copied once and never named again.
        select
            1 as delivery_id,
            '{{ origin }}' as origin,
        {%- for name in columns %}
            {%- set value = example_clock_time(name) if name == 'trip_start_timestamp' else name %}
            cast({{ 'null' if stored else value }} as string) as {{ name }},
        {%- endfor %}
        {%- if stored %}
            from (select 1 as nothing)
            where false
        {%- else %}
            from {{ public_table }}
            where trip_start_timestamp >= timestamp '{{ since }} 00:00:00+00'
        {%- endif %}
    {%- else %}
        select
            *,
            'seed' as origin
        from {{ example_seeded(seed) }}
    {%- endif %}
)

select
    delivery_id,
    origin,
    {{ columns | join(',\n    ') }}
from deliveries
where {{ idem.window('delivery_id') }}
