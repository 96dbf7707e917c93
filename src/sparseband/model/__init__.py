"""A trained classifier that scores and explains raw rows, and the file that holds it."""
