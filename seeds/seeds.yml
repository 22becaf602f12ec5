# The seeds stand in for the tables that a loader would fill. scripts/generate_seeds.py writes them.
seeds:
  - name: raw_trips
    description: Generated trip files, as text. They hold late trips, corrections and duplicates.
    config:
      # Off in a project that installs idem, even if its profile is called idem too.
      enabled: &pipeline_only "{{ (project_name == 'idem') | as_bool }}"
      column_types:
        # BigQuery loads a seed only under its own name for this type, which Spark lacks.
        delivery_id: &whole "{{ 'int64' if target.type == 'bigquery' else 'bigint' }}"
        unique_key: string
        trip_start_timestamp: string
        trip_seconds: string
        trip_miles: string
        pickup_community_area: string
        dropoff_community_area: string
        fare: string
        tips: string
        payment_type: string
        company: string

  - name: raw_companies
    description: Generated rosters of licensed companies, a full one in each delivery.
    config:
      enabled: *pipeline_only
      column_types: {delivery_id: *whole, company: string, garage_community_area: string}

  - name: raw_company_filings
    description: Generated filings of each company's commission. Some come late, twice or backdated.
    config:
      enabled: *pipeline_only
      column_types: {delivery_id: *whole, company: string, effective_at: string, commission_rate: string}

  - name: raw_drivers
    description: Generated rosters of licensed drivers, a full one in each delivery.
    config:
      enabled: *pipeline_only
      column_types: {delivery_id: *whole, driver_id: string, company: string}

  - name: raw_taxi_changes
    description: A generated change log of the taxi registry. Events come late, twice and out of order.
    config:
      enabled: *pipeline_only
      column_types:
        delivery_id: *whole
        log_position: *whole
        operation: string
        medallion: *whole
        company: string
        fuel: string

  - name: raw_card_payments
    description: A generated card processor's ledger. The processor edits it in place and leaves no trace of when.
    config:
      enabled: *pipeline_only
      column_types: {payment_id: *whole, paid_on: date, company: string, amount: string, status: string}
