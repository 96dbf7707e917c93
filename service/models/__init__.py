"""Published models, and their uses."""
