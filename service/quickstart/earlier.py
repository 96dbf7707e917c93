"""Finding the session that a person was labeling, although the file or the command has changed."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.schema import events, sessions
from sparseband.service.storage.sessions import SessionRecord, learner_settings
from sparseband.tables.names import name_key


class Earlier(NamedTuple):
    session: SessionRecord
    pool: ReadyPool

    @property
    def started_from(self) -> str | None:
        reuse = (self.session.seeding or {}).get("reuse")
        return reuse["session_id"] if reuse else None


def all_sessions(context: Context) -> list[Earlier]:
    """The one last worked on first, but any whose labels another took over come last."""
    last_event = (events.c.session_key == sessions.c.key) & (
        events.c.number == sessions.c.last_event
    )
    query = (
        sa.select(sessions)
        .outerjoin(events, last_event)
        .where(sessions.c.id.is_not(None))
        .order_by(sa.func.coalesce(events.c.at, sessions.c.created_at).desc())
    )
    with context.database.read() as db:
        records = [SessionRecord(**row._mapping) for row in db.execute(query).all()]
        found = [Earlier(each, ready_pool(context, db, each.pool_key)) for each in records]
    taken_over = {each.started_from for each in found}
    return sorted(found, key=lambda each: each.session.id in taken_over)


def asks(session: SessionRecord, wanted: Mapping[str, Any]) -> bool:
    """Whether it has this goal, and once had these classes or tags, in any order and case."""
    classes = wanted.get(session.question.plural, ())
    same_goal = wanted.get("goal") in (None, learner_settings(session.settings).goal)
    return same_goal and _spellings(classes) in map(_spellings, _class_sets(session))


def _class_sets(session: SessionRecord) -> Iterator[set[str]]:
    classes = set(session.classes)
    yield classes
    for change in reversed(session.class_changes):
        if change["kind"] == "add":
            classes = classes - {change["name"]}
        else:
            classes = classes - {change["to"]} if change["kind"] == "rename" else classes
            classes = classes | {change["name"]}
        yield classes


def _spellings(classes: Iterable[str]) -> list[str]:
    return sorted(map(name_key, classes))
