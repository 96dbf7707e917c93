"""Telling rows that are unlike the pool's, with no labels."""
