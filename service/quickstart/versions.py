"""Finding the session that a person was labeling, although the file or the command has changed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.items import scan_items
from sparseband.service.pools.matching import match_rows
from sparseband.service.pools.records import ReadyPool, find_ready_pool, ready_pool
from sparseband.service.storage.schema import events, sessions
from sparseband.service.storage.sessions import SessionRecord, learner_settings
from sparseband.tables.names import name_key

# Of a session's labeled rows. With fewer in the file, it is another file of the same name.
LEAST_SHARED = 0.5


class Earlier(NamedTuple):
    session: SessionRecord
    pool: ReadyPool


def sessions_on_versions_of(context: Context, pool_id: str) -> list[Earlier]:
    """Those on this pool or on a file of its name, the one last worked on first."""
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
        pool = find_ready_pool(context, db, pool_id)
        records = [SessionRecord(**row._mapping) for row in db.execute(query).all()]
        found = [Earlier(each, ready_pool(context, db, each.pool_key)) for each in records]
    return [each for each in found if _first_file(each.pool) == _first_file(pool)]


def asks(session: SessionRecord, classes: Sequence[str], goal: str | None) -> bool:
    """Whether it has this goal, and had these classes at some time, in any order and case."""
    same_goal = goal in (None, learner_settings(session.settings).goal)
    return same_goal and _spellings(classes) in map(_spellings, _class_sets(session))


def rows_added(context: Context, old: ReadyPool, pool_id: str) -> int | None:
    """How many rows the new pool has beyond the old. None if any of the old changed or went."""
    with context.database.read() as db:
        new = find_ready_pool(context, db, pool_id)
    if old.key == new.key:
        return 0
    if old.stored_columns != new.stored_columns or old.rows > new.rows:
        return None
    return new.rows - old.rows if _contents(context, old) <= _contents(context, new) else None


def shares_labels(context: Context, earlier: Earlier, pool_id: str) -> bool:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
        rows = {vote.row for vote in load_votes(db, earlier.session.key) if vote.label is not None}
    matches = match_rows(context.database, earlier.pool, pool, rows)
    return len(matches.places) >= max(1, LEAST_SHARED * len(rows))


def _first_file(pool: ReadyPool) -> str:
    return re.sub(r" and \d+ more$", "", pool.name)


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


def _contents(context: Context, pool: ReadyPool) -> set[int]:
    blocks = scan_items(context.database, pool)
    return {hash((item.item_id, item.cells, item.vectors)) for block in blocks for item in block}
