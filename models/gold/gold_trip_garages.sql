{{ config(
    materialized='recompute_changed',
    unique_key='unique_key',
    partition_by={'field': 'trip_date', 'data_type': 'date', 'granularity': 'month'},
    cluster_by=['company'],
) }}

select
    trips.unique_key,
    trips.trip_date,
    trips.company,
    trips.pickup_community_area,
    companies.garage_community_area,
    not companies.is_deleted as company_is_licensed
from {{ ref('silver_trips') }} as trips
left join {{ ref('silver_companies') }} as companies on trips.company = companies.company
