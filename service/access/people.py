"""Who is who in a session.

An annotator is a key, which signs answers and never changes. A name is only what is shown, and
gives no right to anything. A key is made from its holder's first name, so that it reads well, and
is their name until they choose another.
"""

import itertools
import time
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from sparseband.service.errors import NotFoundError
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import events, notes, people, sessions, tokens
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session
from sparseband.wire.common import composed

FIRST_ADMIN = "admin"  # holds the token that is in the settings
NUMBERED_NAME_CHARACTERS = 190  # leaves room for the number


def load_names(db: sa.Connection, session: SessionRecord) -> dict[str, str]:
    """By annotator. Anyone else is shown by their key."""
    named = sa.select(people.c.annotator, people.c.name).where(people.c.session_key == session.key)
    return dict(db.execute(named).all())


def list_names(database: Database, session_id: str, annotator: str | None) -> dict[str, str]:
    with database.read() as db:
        names = load_names(db, find_session(db, session_id))
    return {key: name for key, name in names.items() if annotator in (None, key)}


def rename(database: Database, session_id: str, annotator: str, wanted: str) -> str:
    """Returns the new name, which has a number if it could be mistaken for someone else."""
    with database.write() as db:
        session = lock_session(db, session_id)
        names = dict.fromkeys(_present(db, session), "") | load_names(db, session)
        names.pop(annotator, None)
        name = _unused(wanted, [*names, *names.values()])
        theirs = (people.c.session_key == session.key) & (people.c.annotator == annotator)
        if not db.execute(people.update().where(theirs).values(name=name)).rowcount:
            _add(db, session, annotator, name, invited=False)
    return name


def add_invited(db: sa.Connection, session: SessionRecord, wanted: str) -> str:
    """Make a new person, and return their key."""
    present = _present(db, session)
    ours = people.c.session_key == session.key
    invited = db.scalars(sa.select(people.c.annotator).where(ours, people.c.invited))
    never_came = set(invited) - present
    db.execute(people.delete().where(ours, people.c.annotator.in_(never_came)))
    names = load_names(db, session)
    key = _unused(wanted, [*present, *names, *names.values()])
    _add(db, session, key, key, invited=True)
    return key


def find_person(db: sa.Connection, session: SessionRecord, key_or_name: str) -> str:
    keys = {name: key for key, name in load_names(db, session).items()}
    keys |= {key: key for key in _present(db, session)}
    if key_or_name not in keys:
        raise NotFoundError(f"Nobody in this session is {key_or_name!r}. Invite them as new.")
    return keys[key_or_name]


def key_for_token(db: sa.Connection, wanted: str, session_ids: Sequence[str], program: bool) -> str:
    """Tokens that are made for one name have one holder: a person or a program, never invited."""
    taken = {key for at, key in invited_people(db) if at in (session_ids or [at])}
    taken.update(db.scalars(sa.select(tokens.c.name).where(tokens.c.program != program)))
    taken.update([FIRST_ADMIN] * program)
    return next(key for key in _numbered(wanted) if key not in taken)


def invited_people(db: sa.Connection) -> set[tuple[str, str]]:
    """Each by their session's id and their key, which may be someone else's in another session."""
    invited = sa.select(sessions.c.id, people.c.annotator).select_from(people.join(sessions))
    return {(at, key) for at, key in db.execute(invited.where(people.c.invited)) if at}


def copy_people(db: sa.Connection, earlier_id: str, session: SessionRecord) -> None:
    """For a session that starts from another's labels."""
    fields = (people.c.annotator, people.c.name, people.c.invited)
    theirs = sa.select(sa.literal(session.key), *fields).join(sessions)
    copy = people.insert().from_select(
        [people.c.session_key, *fields], theirs.where(sessions.c.id == earlier_id)
    )
    db.execute(copy)


def _present(db: sa.Connection, session: SessionRecord) -> set[str]:
    """The keys that have signed anything here, or have a token or an invitation that can."""
    usable = tokens.c.invited_until.is_(None) | (tokens.c.invited_until > time.time())
    held = db.execute(sa.select(tokens.c.name, tokens.c.sessions).where(usable))
    holders = {token.name for token in held if session.id in (token.sessions or [session.id])}
    signed = (
        sa.select(t.c.annotator).where(t.c.session_key == session.key) for t in (events, notes)
    )
    return {FIRST_ADMIN, *holders, *db.scalars(sa.union(*signed))}


def _add(db: sa.Connection, session: SessionRecord, key: str, name: str, invited: bool) -> None:
    person = {"annotator": key, "name": name, "invited": invited}
    db.execute(people.insert().values(session_key=session.key, **person))


def _unused(name: str, taken: Iterable[str]) -> str:
    alike = {_as_read(each) for each in taken}
    return next(each for each in _numbered(name) if _as_read(each) not in alike)


def _numbered(name: str) -> Iterable[str]:
    yield name
    for number in itertools.count(2):
        yield f"{name[:NUMBERED_NAME_CHARACTERS]} ({number})"


def _as_read(name: str) -> str:
    return composed(" ".join(name.casefold().split()))
