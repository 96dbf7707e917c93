"""Where anything long runs."""
