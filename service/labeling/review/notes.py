"""Notes on items: one for each annotator and item, apart from the labels."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.review.filters import Filter
from sparseband.service.paging import Paging
from sparseband.service.pools.items import locate, places_of
from sparseband.service.pools.versions import is_live
from sparseband.service.storage.schema import notes, votes
from sparseband.service.storage.sessions import SessionRecord, find_session, lock_session
from sparseband.service.storage.statements import insert_many, select_fields
from sparseband.wire.labeling import NotePage


class StoredNote(NamedTuple):
    row: int
    annotator: str
    item_id: str
    text: str
    at: float


def set_note(context: Context, session_id: str, item_id: str, annotator: str, text: str) -> None:
    """A blank text removes it."""
    with context.database.write() as db:
        session = lock_session(db, session_id)
        [place] = locate(db, session.pool_key, [item_id])
        theirs = (notes.c.row == place.row) & (notes.c.annotator == annotator)
        db.execute(notes.delete().where(notes.c.session_key == session.key, theirs))
        if text.strip():
            store_notes(db, session, [StoredNote(place.row, annotator, item_id, text, time.time())])


def store_notes(db: sa.Connection, session: SessionRecord, new: Sequence[StoredNote]) -> None:
    insert_many(db, notes, new, session_key=session.key)


def load_notes(
    db: sa.Connection,
    session: SessionRecord,
    rows: Collection[int] | None = None,
    annotator: str | None = None,
) -> dict[int, list[StoredNote]]:
    """By row, the oldest first. By default, everyone's on all rows."""
    query = select_fields(notes, StoredNote)
    query = query.where(_visible(session, annotator)).order_by(notes.c.row, notes.c.at)
    by_row = defaultdict(list)
    for note in db.execute(query if rows is None else query.where(notes.c.row.in_(rows))):
        by_row[note.row].append(StoredNote(*note))
    return dict(by_row)


def list_notes(
    context: Context, session_id: str, wanted: Filter, item_ids: Sequence[str], paging: Paging
) -> NotePage:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        noted = sa.select(notes.c.row).where(_visible(session, wanted.annotator)).distinct()
        if wanted.label:
            voted = sa.select(votes.c.row).where(votes.c.session_key == session.key)
            noted = noted.where(notes.c.row.in_(voted.where(wanted.is_vote(session))))
        if words := wanted.words.split():
            in_note = sa.and_(*(notes.c.text.icontains(word, autoescape=True) for word in words))
            noted = noted.where(in_note | wanted.has_words(context, db, session, notes.c.item_id))
        if item_ids:
            places = places_of(db, session.pool_key, item_ids).values()
            noted = noted.where(notes.c.row.in_([place.row for place in places]))
        page, cursor = paging.fetch(db, noted, notes.c.row)
        found = load_notes(db, session, [entry.row for entry in page], wanted.annotator)
    shown = [note._asdict() for on_row in found.values() for note in on_row]
    return NotePage(notes=shown, next_cursor=cursor)


def _visible(session: SessionRecord, annotator: str | None) -> sa.ColumnElement[bool]:
    live = is_live(notes.c.row, session.pool_key, session.pool_revision)
    ours = (notes.c.session_key == session.key) & live
    return ours if annotator is None else ours & (notes.c.annotator == annotator)
