"""Tokens. Only a digest of each secret is stored.

The secrets are 256 random bits, so a plain SHA-256 protects them; a slow hash would add nothing.
"""

import hashlib
import secrets
import time
from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.access.people import FIRST_ADMIN, key_for_token
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NotFoundError, UnauthenticatedError
from sparseband.service.storage import schema
from sparseband.service.storage.database import Database
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import leases, tokens
from sparseband.service.storage.sessions import find_session, lock_session
from sparseband.wire.access import Role, Token

_BY_DIGEST = sa.select(tokens.c.name, tokens.c.role, tokens.c.sessions).where(
    tokens.c.digest == sa.bindparam("digest"), tokens.c.invited_until.is_(None)
)


def create_token(database: Database, name: str, role: Role, sessions: Sequence[str] = ()) -> str:
    """Returns the secret, which cannot be shown again."""
    with database.write() as db:
        return add_token(db, key_for_token(db, name, sessions), role, sessions)


def add_token(
    db: sa.Connection,
    name: str,
    role: Role,
    sessions: Sequence[str],
    invited_until: float | None = None,
) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.isprintable():
        raise InputError("A holder's name must be 1 to 200 printable characters.")
    if role == "labeler" and not sessions:
        raise InputError("A labeler is limited to given sessions. Name at least one.")
    if role == "admin" and sessions:
        raise InputError("An admin reaches every session. Name none, or choose another role.")
    for session_id in sessions:
        find_session(db, session_id)
    secret = new_secret()
    token = tokens.insert().values(
        id=new_id(),
        digest=digest(secret),
        name=name,
        role=role,
        sessions=list(sessions) or None,
        invited_until=invited_until,
        created_at=time.time(),
    )
    db.execute(token)
    return secret


def list_tokens(database: Database, session_id: str | None = None) -> list[Token]:
    """All tokens and open invitations, or those that reach a session. The oldest first."""
    usable = tokens.c.invited_until.is_(None) | (tokens.c.invited_until > time.time())
    with database.read() as db:
        stored = db.execute(sa.select(tokens).where(usable).order_by(tokens.c.created_at))
        found = [Token.model_validate(token._asdict()) for token in stored]
    return [t for t in found if not (session_id and t.sessions) or session_id in t.sessions]


def revoke(database: Database, id_or_name: str) -> int:
    """Revoke one token, or all of a holder's. Returns how many."""
    with database.write() as db:
        revoked = _revoke(db, (tokens.c.id == id_or_name) | (tokens.c.name == id_or_name))
    if not revoked:
        raise NotFoundError(f"No token has the id or holder {id_or_name!r}. See `token list`.")
    return revoked


def revoke_for(caller: Caller, database: Database, token_id: str) -> None:
    """Callers cannot revoke their own tokens, and so an admin is always left."""
    with database.write() as db:
        holder = db.scalar(sa.select(tokens.c.name).where(tokens.c.id == token_id))
        if holder is None:
            raise NotFoundError("This token is unknown, or was revoked already.")
        if holder == caller.name:
            raise ConflictError("This token is your own. Ask another admin to revoke it.")
        _revoke(db, tokens.c.id == token_id)


def _revoke(db: sa.Connection, chosen: sa.ColumnElement[bool]) -> int:
    """The items that their holders were given are free for others at once."""
    revoked = db.execute(sa.select(tokens).where(chosen)).all()
    for token in revoked:
        held = sa.select(leases.c.session_key).where(leases.c.annotator == token.name)
        busy = sa.select(schema.sessions.c.id).where(
            schema.sessions.c.key.in_(held), schema.sessions.c.id.is_not(None)
        )
        for session_id in sorted(db.scalars(busy)):
            if not token.invited_until and session_id in (token.sessions or [session_id]):
                theirs = leases.delete().where(leases.c.annotator == token.name)
                db.execute(theirs.where(leases.c.session_key == lock_session(db, session_id).key))
    db.execute(tokens.delete().where(chosen))
    return len(revoked)


def holder_of(database: Database, secret: str) -> Caller | None:
    with database.read() as db:
        token = db.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    return Caller(*token) if token else None


def has_admin(context: Context) -> bool:
    stored = list_tokens(context.database)
    return context.config.admin_token is not None or any(t.role == "admin" for t in stored)


def authenticate(context: Context, secret: str) -> Caller:
    first = context.config.admin_token
    if first and secrets.compare_digest(digest(secret), digest(first.get_secret_value())):
        return Caller(FIRST_ADMIN, "admin")
    if caller := holder_of(context.database, secret):
        return caller
    raise UnauthenticatedError("The token is unknown or was revoked. Ask an admin for another.")


def new_secret() -> str:
    return f"sb_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
