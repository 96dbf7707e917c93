"""Comparing added rows with those that the live model knew, and finding new classes."""
