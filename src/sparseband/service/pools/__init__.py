"""Pools: the unlabeled rows."""
