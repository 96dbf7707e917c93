"""Each class's true share of the pool, from an audit's answers."""
