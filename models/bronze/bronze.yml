sources:
  - name: chicago_taxi_trips
    # dbt-spark refuses a database, even on a source that is not read.
    database: "{{ none if target.type == 'spark' else 'bigquery-public-data' }}"
    description: Google's copy of the City of Chicago's Taxi Trips. Read only under the var public_trips_since.
    tables:
      - name: taxi_trips
        description: One row a trip. It is not partitioned, so a date filter does not lower the bytes read.
        config:
          enabled: "{{ (project_name == 'idem' and var('public_trips_since', none) is not none) | as_bool }}"

  - name: trip_files
    description: The CSV files that the var trips_csv names. The plugin profiles/trips_csv reads them into memory.
    database: "{{ none if target.type == 'spark' else 'trip_files_in_memory' }}"
    schema: main
    tables:
      - name: deliveries
        description: One row for each record, with its file's place in the list as delivery_id.
        config:
          enabled: "{{ (project_name == 'idem' and var('trips_csv', none) is not none) | as_bool }}"
          # dbt-duckdb looks for the plugin of a disabled source too, so the plugin is named only when it is wanted.
          meta: >-
            {{ ({
                'plugin': 'trips_csv',
                'paths': toyaml(var('trips_csv')),
                'date_order': var('trips_csv_date_order', none),
            } if project_name == 'idem' and var('trips_csv', none) is not none else {}) | as_native }}

models:
  - name: bronze_trips
    description: Every delivered trip row, as text, with its duplicates and the versions that were later corrected.
    # A project that installs idem and also calls its profile idem reads these files, so each node switches itself off.
    # So does each test, or it would attach itself to that project's model of the same name.
    config: &pipeline_only
      enabled: "{{ (project_name == 'idem') | as_bool }}"
    columns:
      - name: delivery_id
        description: Rises with each delivery.
        data_tests:
          - not_null: {config: *pipeline_only}
      - name: origin
        description: The seed, the public table with its start date, or a fingerprint of the CSV files so far.

  - name: bronze_companies
    description: The newest roster of licensed companies, as it came.
    config: *pipeline_only

  - name: bronze_drivers
    description: The newest roster of licensed drivers, as it came.
    config: *pipeline_only
