"""The user's dbt project: how dbt is run on it, its models and its warehouse."""
