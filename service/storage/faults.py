"""Telling a fault of the storage, which passes, from a fault of the work."""

import errno

import sqlalchemy as sa

from sparseband.service.errors import DiskFullError, UnavailableError

DISK_FULL = "The server's disk is full. Nothing was changed; free some space and try again."
UNAVAILABLE = "The database cannot be reached or written just now. Try again shortly."
READ_ONLY = "The database is read-only, so nothing can be stored. Tell the operator."
_INTERNAL_STATES = {"25006": READ_ONLY, "25P03": UNAVAILABLE}  # the second: we fell silent


def as_storage_error(error: BaseException | None) -> DiskFullError | UnavailableError | None:
    """What to tell the user if the storage failed, or None if something else did."""
    driver_error = getattr(error, "orig", None)
    code = getattr(driver_error, "sqlite_errorname", None) or getattr(driver_error, "sqlstate", "")
    if isinstance(error, DiskFullError | UnavailableError):
        return error
    if code in ("SQLITE_FULL", "53100") or (
        isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    ):
        return DiskFullError(DISK_FULL)
    if code in _INTERNAL_STATES:
        return UnavailableError(_INTERNAL_STATES[code])
    if isinstance(error, sa.exc.OperationalError | sa.exc.InterfaceError | sa.exc.TimeoutError):
        return UnavailableError(UNAVAILABLE)
    return None
