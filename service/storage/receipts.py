"""What a session's request with an Idempotency-Key was answered, so that a retry gets the same."""

import hashlib

import sqlalchemy as sa

from sparseband.service.errors import KeyReusedError
from sparseband.service.storage.schema import receipts

_FIRST = sa.select(receipts.c.fingerprint, receipts.c.receipt).where(
    receipts.c.session_key == sa.bindparam("session"),
    receipts.c.idempotency_key == sa.bindparam("key"),
)


def first_receipt(db: sa.Connection, session_key: int, key: str, request: str) -> str | None:
    """None if the key is new. Another request under the same key is refused."""
    first = db.execute(_FIRST, {"session": session_key, "key": key}).first()
    if first and first.fingerprint != _fingerprint(request):
        raise KeyReusedError
    return first.receipt if first else None


def keep_receipt(db: sa.Connection, session_key: int, key: str, request: str, receipt: str) -> None:
    kept = {"idempotency_key": key, "fingerprint": _fingerprint(request), "receipt": receipt}
    db.execute(receipts.insert(), {"session_key": session_key, **kept})


def _fingerprint(request: str) -> bytes:
    return hashlib.blake2b(request.encode(), digest_size=16).digest()
