"""`idem erase`. The macros do the erasing. This reads the values, and finds the columns that hold them."""
