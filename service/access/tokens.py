"""Tokens. Only a digest of each secret is stored.

The secrets are 256 random bits, so a plain SHA-256 protects them; a slow hash would add nothing.
"""

import hashlib
import secrets
import time
from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.access.people import FIRST_ADMIN, invited_people, key_for_token
from sparseband.service.callers import RUN_BY, Caller
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NotFoundError, UnauthenticatedError
from sparseband.service.storage import schema
from sparseband.service.storage.database import Database
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import leases, tokens
from sparseband.service.storage.sessions import find_session, lock_session
from sparseband.wire.access import Role, Token

_BY_DIGEST = sa.select(tokens.c.name, tokens.c.role, tokens.c.sessions, tokens.c.program).where(
    tokens.c.digest == sa.bindparam("digest"), tokens.c.invited_until.is_(None)
)


def create_token(
    database: Database, name: str, role: Role, sessions: Sequence[str] = (), program: bool = False
) -> str:
    """Returns the secret, which cannot be shown again."""
    with database.write() as db:
        return add_token(
            db, key_for_token(db, name, sessions, program), role, sessions, program=program
        )


def add_token(
    db: sa.Connection,
    name: str,
    role: Role,
    sessions: Sequence[str],
    invited_until: float | None = None,
    program: bool = False,
) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.isprintable():
        raise InputError("A holder's name must be 1 to 200 printable characters.")
    if RUN_BY in name:
        raise InputError(f"A holder's name cannot have {RUN_BY.strip()!r}, which marks a program.")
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
        program=program,
        sessions=list(sessions) or None,
        invited_until=invited_until,
        created_at=time.time(),
    )
    db.execute(token)
    return secret


def list_tokens(database: Database, session_id: str | None = None) -> list[Token]:
    with database.read() as db:
        return load_tokens(db, session_id)


def load_tokens(db: sa.Connection, session_id: str | None = None) -> list[Token]:
    """All tokens and open invitations, or those that reach a session. The oldest first."""
    usable = tokens.c.invited_until.is_(None) | (tokens.c.invited_until > time.time())
    stored = db.execute(sa.select(tokens).where(usable).order_by(tokens.c.created_at))
    found = [Token.model_validate(token._asdict()) for token in stored]
    return [t for t in found if not (session_id and t.sessions) or session_id in t.sessions]


def revoke(database: Database, id_or_name: str, session_id: str | None = None) -> int:
    """Revoke one token, or all of one holder's. Returns how many."""
    with database.write() as db:
        chosen = [t for t in load_tokens(db, session_id) if id_or_name in (t.id, t.name)]
        if not chosen:
            raise NotFoundError(f"No token has the id or holder {id_or_name!r}. See `token list`.")
        invited = {at for at, key in invited_people(db) if key == id_or_name}
        holders = {frozenset(invited.intersection(token.sessions or ())) for token in chosen}
        if len(holders) > 1:
            reach = ", ".join(sorted({at for token in chosen for at in token.sessions or ()}))
            raise ConflictError(
                f"{len(holders)} different holders are named {id_or_name!r}, so nothing was "
                f"revoked. Give a token's id, or choose with --session: {reach}."
            )
        return end_tokens(db, chosen)


def revoke_for(caller: Caller, database: Database, token_id: str) -> None:
    """Callers cannot revoke their own tokens, and so an admin is always left."""
    with database.write() as db:
        chosen = [token for token in load_tokens(db) if token.id == token_id]
        if not chosen:
            raise NotFoundError("This token is unknown, or was revoked already.")
        if chosen[0].name == caller.name:
            raise ConflictError("This token is your own. Ask another admin to revoke it.")
        end_tokens(db, chosen)


def end_tokens(db: sa.Connection, revoked: Sequence[Token]) -> int:
    """The items that their holders and their programs were given are free for others at once."""
    for token in revoked:
        programs = leases.c.annotator.endswith(f"{RUN_BY}{token.name})", autoescape=True)
        theirs = (leases.c.annotator == token.name) | programs
        busy = sa.select(schema.sessions.c.id).where(
            schema.sessions.c.key.in_(sa.select(leases.c.session_key).where(theirs)),
            schema.sessions.c.id.is_not(None),
        )
        for session_id in sorted(db.scalars(busy)):
            if not token.invited_until and session_id in (token.sessions or [session_id]):
                session = lock_session(db, session_id)
                db.execute(leases.delete().where(leases.c.session_key == session.key, theirs))
    db.execute(tokens.delete().where(tokens.c.id.in_([token.id for token in revoked])))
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
