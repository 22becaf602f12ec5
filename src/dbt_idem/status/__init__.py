"""`idem status`: what the logs say about each model."""
