"""Programs that run under a person's token. Most requests have no `source`, only a name."""

import sqlalchemy as sa

from sparseband.service.callers import Caller
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import people
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.service.storage.statements import upsert

_KNOWN = sa.select(people.c.annotator).where(
    people.c.session_key == sa.bindparam("session"), people.c.annotator == sa.bindparam("key")
)


def enrol(db: sa.Connection, session: SessionRecord, key: str) -> None:
    entry = {"session_key": session.key, "annotator": key, "name": key, "invited": False}
    db.execute(upsert(db, people).on_conflict_do_nothing(), entry)


def recognise(
    db: sa.Connection, session: SessionRecord, caller: Caller, name: str | None
) -> str | None:
    """The key of the caller's program that has answered under this name, or else the name."""
    if caller.name in (None, name) or caller.program:
        return name
    key = caller.signature(name, "automated")
    return db.scalar(_KNOWN, {"session": session.key, "key": key}) or name


def named(database: Database, session_id: str, caller: Caller, name: str | None) -> str | None:
    """The same for a request in which no name means the holder, or everyone."""
    if name is None or caller.name in (None, name):
        return name
    with database.read() as db:
        return recognise(db, find_session(db, session_id), caller, name)
