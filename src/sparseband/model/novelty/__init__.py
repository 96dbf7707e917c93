"""How unlike the pool's rows a row is, from 0 to 1."""
