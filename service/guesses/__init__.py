"""Guesses: what columns and programs say of the rows. They are evidence, and never labels."""
