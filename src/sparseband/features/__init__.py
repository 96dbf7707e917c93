"""Named features, fitted on unlabeled rows and stored as data."""
