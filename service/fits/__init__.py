"""Fitting a session's labels, and publishing the model."""
