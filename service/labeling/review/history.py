"""The history of a session's answers, whole or filtered."""

from datetime import UTC, datetime

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.review.filters import Filter
from sparseband.service.paging import Paging
from sparseband.service.storage.schema import events
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.labeling import Event, EventPage


def list_history(
    context: Context, session_id: str, wanted: Filter, newest_first: bool, paging: Paging
) -> EventPage:
    with context.database.read() as db:
        session = find_session(db, session_id)
        query = sa.select(events).where(events.c.session_key == session.key)
        if wanted.annotator is not None:
            query = query.where(events.c.annotator == wanted.annotator)
        if wanted.label is not None:
            query = query.where(_of_class(session, session.class_named(wanted.label)))
        query = query.where(wanted.has_words(session, events.c.item_id))
        page, cursor = paging.fetch(db, query, events.c.number, newest_first)
    found = [Event(**{**e._asdict(), "at": datetime.fromtimestamp(e.at, UTC)}) for e in page]
    return EventPage(events=found, next_cursor=cursor)


def _of_class(session: SessionRecord, name: str) -> sa.ColumnElement[bool]:
    """An event keeps the name that its class had then, which another class may have now."""
    names = {name}
    condition: sa.ColumnElement[bool] = events.c.label == name
    earlier = []
    for change in reversed(session.class_changes):
        if change["to"] is None:
            continue
        led_here = change["to"] in names
        names.discard(change["name"])
        if change["kind"] == "rename":
            names.discard(change["to"])
        if led_here:
            names.add(change["name"])
        earlier.append(
            (events.c.number <= change["after_event"], events.c.label.in_(sorted(names)))
        )
    return sa.case(*reversed(earlier), else_=condition) if earlier else condition
