"""Sessions with several tags on a row."""
