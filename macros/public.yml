# The public macros. Every other macro in this package starts with an underscore or belongs to the example
# pipeline, and may change in any release.
macros:
  - name: window
    description: >-
      The predicate for the rows that this run must read, with literal bounds. It passes every row where there is no
      window: on a first build, a full refresh, an empty table, in a unit test, and in patterns that read everything.
    arguments:
      - name: column
        type: string
        description: The column to filter, or any SQL expression. It may belong to any table in the query.
      - name: pad_days
        type: integer
        description: Days to read beyond the window on both sides, for joins, rolling sums and zone shifts.
      - name: format
        type: optional[string]
        description: For days kept as text, their format, such as '%Y%m%d'. It must sort by date.

  - name: start
    description: >-
      The SQL literal from which this run reads its watermark or event_time, overlap included. It is for sources that
      take a start instead of a filter, such as a change feed.
    arguments:
      - name: otherwise
        type: any
        description: What to give when everything must be read, as on a first build.

  - name: is_incremental
    description: >-
      True when this run adds to a table that already holds rows. Use it in place of dbt's is_incremental(), which is
      always false in a custom materialization.

  - name: as_of
    description: A table as it was, for use after `from`. Needs DuckLake, BigQuery or Delta Lake.
    arguments:
      - name: relation
        type: relation
        description: The table, as given by ref().
      - name: version
        type: optional[integer]
        description: A version from idem.history.
      - name: timestamp
        type: optional[string]
        description: A date or an ISO timestamp, in UTC unless it has an offset. Give this or `version`.

  - name: history
    description: Prints a model's loads. Run it with `dbt run-operation idem.history`.
    arguments:
      - name: model
        type: string
        description: The model's name.

  - name: restore
    description: >-
      Puts a model's earlier rows back, atomically and as a new version, with its mark and its memory of deletes.
      Needs DuckLake, BigQuery or Delta Lake.
    arguments:
      - name: model
        type: string
        description: The model's name.
      - name: version
        type: optional[integer]
        description: A version from idem.history.
      - name: timestamp
        type: optional[string]
        description: A date or an ISO timestamp, in UTC unless it has an offset. Give this or `version`.

  - name: optimize
    description: Compacts a lake table's files, or restores a table's sort order in a DuckDB file. No row changes.
    arguments:
      - name: model
        type: string
        description: The model's name.

  - name: vacuum
    description: Expires old versions with their files, and clears what killed runs left and followers have seen.
    arguments:
      - name: retain_days
        type: integer
        description: How far back versions stay readable. Default 7.
      - name: dry_run
        type: bool
        description: Only say what would go.
      - name: force
        type: bool
        description: Allows retain_days under 7.
      - name: whole_lake
        type: bool
        description: Also expires DuckLake snapshots that idem did not make, and so other tables' history.

  - name: erase
    description: >-
      Deletes a person's rows from every idem model that has the column, and keeps them out of later loads. Without
      `confirm` it prints what it would do. The command `idem erase` also finds the column under other names.
    arguments:
      - name: column
        type: string
        description: The column that names the person.
      - name: values
        type: list[string]
        description: The values to erase, each in quotes.
      - name: confirm
        type: bool
        description: Does it.
      - name: forget
        type: bool
        description: Stops keeping these values out, instead of erasing them.
      - name: models
        type: optional[list[string]]
        description: Only these models. Default all.
      - name: also
        type: list[string]
        description: Other columns that hold the same values, each as MODEL.COLUMN.
      - name: json
        type: bool
        description: Prints the plan or the receipt as JSON.
