"""`sparseband simulate`: an oracle that knows the truth labels a session over HTTP."""
