"""Turning the values that a file or a caller gives into the cells of each kind of column."""
