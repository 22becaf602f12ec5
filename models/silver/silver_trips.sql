{{ config(
    materialized='merge_upsert',
    unique_key='unique_key',
    event_time='trip_date',
    partition_by={'field': 'trip_date', 'data_type': 'date', 'granularity': 'month'},
    cluster_by=['trip_date', 'company'],
    meta={'watermark': 'delivery_id', 'version_by': 'delivery_id', 'lookback_days': 0},
) }}

-- Nothing here deduplicates: merge_upsert keeps each key's row from the newest delivery.
-- Bronze commits deliveries in order, so `lookback_days: 0` spares the overlap for rows that commit late.
select
    unique_key,
    cast({{ example_clock_time('trip_start_timestamp') }} as date) as trip_date,
    {{ example_clock_time('trip_start_timestamp') }} as trip_start_timestamp,
    {{ example_whole('trip_seconds') }} as trip_seconds,
    {{ example_hundredths('trip_miles') }} as trip_miles,
    {{ example_whole('pickup_community_area') }} as pickup_community_area,
    {{ example_whole('dropoff_community_area') }} as dropoff_community_area,
    {{ example_hundredths('fare') }} as fare,
    {{ example_hundredths('tips') }} as tips,
    payment_type,
    company,
    delivery_id
from {{ ref('bronze_trips') }}
where {{ idem.window('delivery_id') }}
