"""When BigQuery can skip data, one rule to a file.

Each file opens with a query that reads a whole table, and the same query changed so that it does not. In these,
`trips` is partitioned by `ts`, and `sorted` is clustered by it.
"""
