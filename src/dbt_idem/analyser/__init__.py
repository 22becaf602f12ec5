"""Reads SQL. It knows nothing of dbt or of the command line."""
