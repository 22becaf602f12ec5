models:
  - name: gold_daily_trips
    description: How busy was each day? One row for each day with trips, over all trips.
    config: &pipeline_only
      enabled: "{{ (project_name == 'idem') | as_bool }}"
    columns:
      - name: trip_date
        data_tests:
          - unique: {config: *pipeline_only}
          - not_null: {config: *pipeline_only}
      - name: trips
        description: The trips that started that day.
      - name: fare_total
        description: Their fares in dollars, without tips.
      - name: tip_total
        description: Their recorded tips in dollars.
      - name: mile_total
        description: The miles they went.

  - name: gold_rolling_trips
    description: What is the trend, weekends evened out? One row for each day with trips.
    config: *pipeline_only
    columns:
      - name: trip_date
        data_tests:
          - unique: {config: *pipeline_only}
      - name: trips_7_days
        description: The trips of this day and the six calendar days before it.
      - name: fare_total_7_days
        description: Their fares in dollars.

  - name: gold_monthly_company_trips
    description: What did each company take each month? One row for each month and company.
    config: *pipeline_only
    columns:
      - name: trip_month
        description: The first day of the month.
        data_tests:
          - not_null: {config: *pipeline_only}
      - name: company
        description: NULL gathers the trips that name no company.

  - name: gold_running_trips
    description: How many trips and dollars have there been so far? One row for each day with trips.
    config: *pipeline_only
    columns:
      - name: trip_date
        data_tests:
          - unique: {config: *pipeline_only}
      - name: trips_to_date
        description: The trips of this day and of every day before it.
      - name: fare_total_to_date
        description: Their fares in dollars.

  - name: gold_company_totals
    description: What has each company taken in all? One row for each company with trips.
    config: *pipeline_only
    columns:
      - name: company
        description: NULL gathers the trips that name no company.
        data_tests:
          - unique: {config: *pipeline_only}
      - name: trips
        description: All its trips.
      - name: fare_total
        description: Their fares in dollars, without tips.
      - name: first_trip_date
        description: The day of its first trip.
      - name: last_trip_date
        description: The day of its latest trip.

  - name: gold_company_ranking
    description: Which companies drive most? One row for each company with trips.
    config: *pipeline_only
    columns:
      - name: company
        description: NULL gathers the trips that name no company.
        data_tests:
          - unique: {config: *pipeline_only}
      - name: trips
        description: All its trips.
      - name: place
        description: 1 for the most trips. Companies with as many share a place.
      - name: trips_per_thousand
        description: Its share of all trips, rounded down.

  - name: gold_trip_garages
    description: Do trips start near the company's garage? One row for each trip, with its company as it is today.
    config: *pipeline_only
    columns:
      - name: unique_key
        data_tests:
          - unique: {config: *pipeline_only}
          - not_null: {config: *pipeline_only}
      - name: garage_community_area
        description: Where the company's garage is now. NULL if the company was never on a roster.
      - name: company_is_licensed
        description: True if the company is on the newest roster, false if it has left, NULL if it was never on one.

  - name: gold_trip_commissions
    description: What did the company keep of each fare? One row for each trip, with its company as it was then.
    config: *pipeline_only
    columns:
      - name: unique_key
        data_tests:
          - unique: {config: *pipeline_only}
          - not_null: {config: *pipeline_only}
      - name: commission_rate
        description: The rate that held when the trip started. NULL if the company had none then.
      - name: commission
        description: That share of the fare in dollars, rounded to a cent.

  - name: gold_daily_card_revenue
    description: How much card money was kept, and how much went back? One row for each day with payments.
    config: *pipeline_only
    columns:
      - name: paid_on
        data_tests:
          - unique: {config: *pipeline_only}
      - name: collected_total
        description: Dollars paid that day and not charged back.
      - name: charged_back_total
        description: Dollars paid that day and later charged back.

  - name: gold_daily_chargebacks
    description: Which days' card payments went back, however long afterwards? One row for each day with a chargeback.
    config: *pipeline_only
    columns:
      - name: paid_on
        data_tests:
          - unique: {config: *pipeline_only}
      - name: charged_back_total
        description: Dollars paid that day and later charged back.

  - name: gold_company_fleets
    description: How many taxis and drivers does each company have today? One row for each licensed company.
    config: *pipeline_only
    columns:
      - name: company
        data_tests:
          - unique: {config: *pipeline_only}

unit_tests:
  - name: rolling_sums_span_calendar_days_not_rows
    model: gold_rolling_trips
    config: *pipeline_only
    given:
      - input: ref('gold_daily_trips')
        rows:
          - {trip_date: 2024-02-24, trips: 1, fare_total: 10.25}
          - {trip_date: 2024-03-01, trips: 2, fare_total: 20.5}
          - {trip_date: 2024-03-02, trips: 4, fare_total: 40.75}
    expect:
      rows:
        - {trip_date: 2024-02-24, trips_7_days: 1, fare_total_7_days: 10.25}
        - {trip_date: 2024-03-01, trips_7_days: 3, fare_total_7_days: 30.75}
        - {trip_date: 2024-03-02, trips_7_days: 6, fare_total_7_days: 61.25}
