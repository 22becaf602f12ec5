{{ config(
    materialized='recompute_changed',
    unique_key='unique_key',
    partition_by={'field': 'trip_date', 'data_type': 'date', 'granularity': 'month'},
    cluster_by=['company'],
) }}

-- A backdated filing changes the company's history, so the company's trips are joined to it again.
select
    trips.unique_key,
    trips.trip_date,
    trips.company,
    trips.fare,
    history.commission_rate,
    round(trips.fare * history.commission_rate, 2) as commission
from {{ ref('silver_trips') }} as trips
left join {{ ref('silver_company_history') }} as history
    on
        trips.company = history.company
        and trips.trip_start_timestamp >= history.valid_from
        and (history.valid_to is null or trips.trip_start_timestamp < history.valid_to)
