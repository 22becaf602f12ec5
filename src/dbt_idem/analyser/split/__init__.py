"""Cuts a query that no key confines into inner parts that are stored, and a finish that is run over them."""
