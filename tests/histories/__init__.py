"""Seeded random histories of loads, judged by what the manual promises and by no rule of the macros.

`loads` varies the data and how each run is called. `edits` varies the model between runs.
"""
