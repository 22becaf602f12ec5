{{ config(
    materialized='recompute_changed',
    unique_key='trip_date',
    partition_by={'field': 'trip_date', 'data_type': 'date', 'granularity': 'month'},
) }}

-- A changed day alters its own total and every later one, so a run recomputes from that day onward.
select
    trip_date,
    {{ example_whole('sum(trips) over (order by trip_date)') }} as trips_to_date,
    sum(fare_total) over (order by trip_date) as fare_total_to_date
from {{ ref('gold_daily_trips') }}
