"""Reading answers back, with their notes."""
