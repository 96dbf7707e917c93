"""The one error tree. Every message names the cause and, where there is one, the remedy."""


class SparsebandError(Exception):
    """Base of every error that sparseband raises on purpose."""


class InputError(SparsebandError, ValueError):
    """A file, row or setting cannot be used as given."""


class LimitError(InputError):
    """The input is past a stated limit."""


class NoRowsError(InputError):
    """The file is empty, or has only a header."""


class ApiError(SparsebandError):
    """The server turned a request down, or kept failing at it."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status = status
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class UnreachableError(SparsebandError):
    """The server did not answer, however often it was asked."""
