"""What is stored of a session's labeling. The ledger keeps it all in step."""
