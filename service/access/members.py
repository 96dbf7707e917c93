"""A session's people and programs, each once, however many tokens they hold or have lost."""

import sqlalchemy as sa

from sparseband.service.access import people, tokens
from sparseband.service.callers import RUN_BY, Caller
from sparseband.service.errors import ConflictError, NotFoundError
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import events
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session
from sparseband.wire.access import Admission, Member


def list_members(database: Database, session_id: str) -> list[Member]:
    with database.snapshot() as db:
        return list(_members(db, find_session(db, session_id)).values())


def admit_program(database: Database, session_id: str, name: str, returning: bool) -> Admission:
    with database.write() as db:
        session = lock_session(db, session_id)
        key = admit(db, session, name, returning, program=True)
        secret = tokens.add_token(db, key, "labeler", [session_id], program=True)
    return Admission(token=secret, name=key, role="labeler", sessions=[session_id], program=True)


def admit(
    db: sa.Connection, session: SessionRecord, name: str, returning: bool, program: bool
) -> str:
    """The key for a new labeler's token, or for another of one who is here."""
    if not returning:
        return people.add_invited(db, session, name)
    key = people.find_person(db, session, name)
    member = _members(db, session).get(key)
    if key == people.FIRST_ADMIN or (member and any(t.role == "admin" for t in member.tokens)):
        raise ConflictError(f"{name!r} is an admin, and a labeler cannot answer as one.")
    if member and member.program != program:
        kinds = ("person", "program")
        raise ConflictError(f"{name!r} is a {kinds[member.program]}, not a {kinds[program]}.")
    return key


def revoke_member(caller: Caller, database: Database, session_id: str, annotator: str) -> None:
    if annotator == caller.name:
        raise ConflictError("This access is your own. Ask another admin to revoke it.")
    with database.write() as db:
        held = tokens.load_tokens(db, find_session(db, session_id).id)
        if not tokens.end_tokens(db, [token for token in held if token.name == annotator]):
            raise NotFoundError(f"{annotator!r} has no token or invitation for this session.")


def _members(db: sa.Connection, session: SessionRecord) -> dict[str, Member]:
    """The history keeps those whose answers were withdrawn. A holder's programs go with them."""
    held, names = tokens.load_tokens(db, session.id), people.load_names(db, session)
    signed = sa.select(events.c.annotator, events.c.source).where(
        events.c.session_key == session.key, events.c.annotator != "", ~events.c.imported
    )
    answered = {(key, source) for key, source in db.execute(signed.distinct())}
    is_program = {token.name: token.program for token in held}
    for key, _ in sorted(answered):
        is_program.setdefault(key, (key, "human") not in answered)
    return {
        key: Member(
            annotator=key,
            name=names.get(key, key),
            program=program,
            tokens=[token for token in held if token.name == key],
        )
        for key, program in is_program.items()
        if RUN_BY not in key
    }
