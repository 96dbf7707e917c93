"""The history of a session's answers, whole or filtered."""

from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.review.filters import Filter
from sparseband.service.paging import Paging
from sparseband.service.pools.items import fetch_rows, to_items
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.schema import events, versions
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.labeling import CellEdit, Event, EventPage


def list_history(
    context: Context, session_id: str, wanted: Filter, newest_first: bool, paging: Paging
) -> EventPage:
    with context.database.read() as db:
        session = find_session(db, session_id)
        query = sa.select(events).where(events.c.session_key == session.key)
        if wanted.annotator is not None:
            query = query.where(events.c.annotator == wanted.annotator)
        if wanted.label is not None:
            query = query.where(session.question.event_has(events, wanted.label))
        query = query.where(wanted.has_words(context, db, session, events.c.item_id))
        page, cursor = paging.fetch(db, query, events.c.number, newest_first)
        edits = _edits(context, db, session, [e.row for e in page if e.row is not None])
    shown = session.question.shown
    found = [Event(**e._asdict() | shown(e.label, e.number), edits=edits.get(e.row)) for e in page]
    return EventPage(events=found, next_cursor=cursor)


def _edits(
    context: Context, db: sa.Connection, session: SessionRecord, rows: Sequence[int]
) -> dict[int, list[CellEdit]]:
    """What each of these versions changed, of what the session shows."""
    if not rows:
        return {}
    pool = ready_pool(context, db, session.pool_key)
    ours = (versions.c.pool_key == pool.key) & versions.c.row.in_(rows)
    links, edits = sa.select(versions.c.row, versions.c.predecessor).where(ours), {}
    for row, predecessor in db.execute(links).all():
        old, new = (
            to_items(pool, [item], session.hidden_columns)[0].data
            for item in fetch_rows(db, pool.key, [predecessor, row])
        )
        edits[row] = [
            CellEdit(column=c, before=old[c], after=new[c]) for c in new if old[c] != new[c]
        ]
    return edits
