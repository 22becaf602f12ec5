"""`idem advise`: explains the analyser's proofs, and writes them to a file for hosts that cannot run it."""
