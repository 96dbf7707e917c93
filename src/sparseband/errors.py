"""The one error tree. Every message names the cause and, where there is one, the remedy."""


class SparsebandError(Exception):
    """Base of every error that sparseband raises on purpose."""


class InputError(SparsebandError, ValueError):
    """A file, row or setting cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit."""
