"""Taking answers in, and taking them back."""
