"""How many labels each strategy needs, beside scikit-activeml. See `__main__`."""
