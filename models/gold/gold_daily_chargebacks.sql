{{ config(
    materialized='lookback_delete_insert',
    event_time='paid_on',
    partition_by={'field': 'paid_on', 'data_type': 'date', 'granularity': 'month'},
    meta={'follows': [{'model': 'raw_card_payments', 'by': 'paid_on'}], 'lookback_days': 0},
) }}

-- A chargeback can come a year after its trip. This follows the ledger itself, so there is no lookback to guess.
select
    paid_on,
    count(*) as chargebacks,
    sum({{ example_hundredths('amount') }}) as charged_back_total
from {{ example_seeded(ref('raw_card_payments')) }}
where status = 'charged_back' and {{ idem.window('paid_on') }}
group by paid_on
