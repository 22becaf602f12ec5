"""`idem backfill`: loads a range of days in pieces, and carries on where it was stopped."""
