"""Public ids."""

import hashlib
import secrets

import sqlalchemy as sa

from sparseband.service.storage.schema import spent_ids


def new_id(idempotency_key: str | None = None) -> str:
    """A random id, or the same one for each retry of a request, which then finds its own work."""
    if idempotency_key is None:
        return secrets.token_hex(8)
    return hashlib.sha256(idempotency_key.encode()).hexdigest()[:16]


def unspent_id(db: sa.Connection, idempotency_key: str | None) -> str:
    """A key whose work has been deleted leads on to another id."""
    public_id = new_id(idempotency_key)
    while is_taken(db, spent_ids, public_id):
        public_id = new_id(f"{idempotency_key} after {public_id}")
    return public_id


def is_taken(db: sa.Connection, table: sa.Table, public_id: str) -> bool:
    return db.scalar(sa.select(table.c.id).where(table.c.id == public_id)) is not None
