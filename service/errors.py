"""Why a well-formed request may not be done. `web.problems` gives each its HTTP status."""

from sparseband.errors import InputError, LimitError, SparsebandError

OUT_OF_MEMORY = (
    "This needs more memory than the server allows. Send less at a time, or ask its operator to "
    "raise SPARSEBAND_PROCESS_MB."
)
IDS_REMEDY = (
    " To tell rows by their content instead, and add the unknown ones as new, set `ids` to `new`. "
    "If these are edits, make that `edit`."
)


class NotFoundError(SparsebandError):
    pass


class NoSessionError(NotFoundError):
    pass


class ConflictError(SparsebandError):
    pass


class NeedsAuditError(ConflictError):
    """The answers so far cannot promise a target that an audit could."""


class KeyReusedError(InputError):
    def __str__(self) -> str:
        return "This Idempotency-Key was used for another request. Use a new one."


class MisleadingIdsError(ConflictError):
    pass


class NotJsonError(InputError):
    def __str__(self) -> str:
        return "Send the body as JSON, with `Content-Type: application/json`."


class UnauthenticatedError(SparsebandError):
    pass


class ForbiddenError(SparsebandError):
    pass


class BusyError(SparsebandError):
    pass


class StalledError(SparsebandError):
    pass


class UnavailableError(SparsebandError):
    pass


class ProcessDiedError(UnavailableError):
    pass


class DiskFullError(SparsebandError):
    pass


class OutOfMemoryError(LimitError):
    pass
