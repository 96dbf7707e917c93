"""Handing out a pool's pictures and documents: one at a time, or sorted into an archive."""
