{{ config(
    materialized='recompute_changed',
    unique_key='company',
    cluster_by=['company'],
) }}

-- The plain query, with no filter. A run sums again only the companies that gained or lost a trip, or had one changed.
select
    company,
    count(*) as trips,
    sum(fare) as fare_total,
    min(trip_date) as first_trip_date,
    max(trip_date) as last_trip_date
from {{ ref('silver_trips') }}
group by company
