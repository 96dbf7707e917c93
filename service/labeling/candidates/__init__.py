"""The rows that could be handed out, for each purpose."""
