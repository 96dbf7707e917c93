"""Guesses: what a language model, a rule or a crowd said of each row, weighed by the labels.

Shapes in this package: g sources, k classes, and s latent scores as in `guides`.
"""
