"""`idem prune-check`: follows filters through a query to see which reads BigQuery can cut short."""
