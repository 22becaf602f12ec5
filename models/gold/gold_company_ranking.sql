{{ config(materialized='recompute_changed') }}

-- One trip can move any company's place and share, so no key confines a change. With enough trips, idem splits the
-- query on DuckDB and the lake: it keeps the counts, brings those up to date, and ranks them again.
select
    company,
    count(*) as trips,
    {{ example_whole('rank() over (order by count(*) desc)') }} as place,
    {{ example_whole('floor(1000 * count(*) / sum(count(*)) over ())') }} as trips_per_thousand
from {{ ref('silver_trips') }}
group by company
