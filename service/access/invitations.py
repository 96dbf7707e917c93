"""Invitations: links that work once, and that each make a person of their own."""

import time

import sqlalchemy as sa

from sparseband.service.access.members import admit
from sparseband.service.access.tokens import add_token, digest, new_secret
from sparseband.service.errors import NotFoundError
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import tokens
from sparseband.service.storage.sessions import lock_session
from sparseband.wire.access import Admission, Invitation

INVITATION_SECONDS = 7 * 24 * 3600


def invite(database: Database, name: str, session_id: str, returning: bool = False) -> Invitation:
    until = time.time() + INVITATION_SECONDS
    with database.write() as db:
        session = lock_session(db, session_id)
        key = admit(db, session, name, returning, program=False)
        withdraw_invitations(db, session_id, key)  # one that was lost must open nothing
        code = add_token(db, key, "labeler", [session_id], invited_until=until)
    # Browsers never send a fragment, so the code stays out of proxies' logs.
    return Invitation(name=key, code=code, link=f"#/join/{code}", expires_at=until)


def accept_invitation(database: Database, code: str) -> Admission:
    """Trade the code for a token, so that a link found later in a chat opens nothing."""
    secret = new_secret()
    trade = (
        tokens.update()
        .where(tokens.c.digest == digest(code), tokens.c.invited_until > time.time())
        .values(digest=digest(secret), invited_until=None)
        .returning(tokens.c.name, tokens.c.role, tokens.c.sessions)
    )
    with database.write() as db:
        token = db.execute(trade).first()
    if token is None:
        raise NotFoundError("This invitation was used, revoked or has expired. Ask for a new one.")
    return Admission(token=secret, **token._asdict())


def withdraw_invitations(db: sa.Connection, session_id: str, name: str | None = None) -> None:
    """The links to a session that have not been used, or only one person's."""
    unused = sa.select(tokens).where(tokens.c.invited_until.is_not(None))
    found = db.execute(unused if name is None else unused.where(tokens.c.name == name))
    ours = [token.id for token in found if token.sessions == [session_id]]
    db.execute(tokens.delete().where(tokens.c.id.in_(ours)))
