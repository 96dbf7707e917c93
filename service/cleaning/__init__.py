"""Cleaning labels: which guesses to check, how good each source is, and what is left to find."""
