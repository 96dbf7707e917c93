"""Labeled rows that have since been edited so much that they deserve another look."""

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.review.labels import with_answers
from sparseband.service.paging import Paging
from sparseband.service.pools.items import fetch_rows, to_items
from sparseband.service.pools.records import viewing
from sparseband.service.pools.versions import is_live
from sparseband.service.storage.schema import items, second_looks, votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.labeling import EditedItem, EditedItemPage


def count_edited(db: sa.Connection, session: SessionRecord) -> int:
    if not session.pool_revision:
        return 0
    return db.execute(sa.select(sa.func.count()).where(_waiting(session))).scalar_one()


def list_edited(
    context: Context, session_id: str, annotator: str | None, paging: Paging
) -> EditedItemPage:
    with viewing(context, session_id) as (db, session, pool):
        page, cursor = paging.fetch(
            db, sa.select(second_looks).where(_waiting(session)), second_looks.c.row
        )
        now = with_answers(
            db, session, pool, fetch_rows(db, pool.key, [look.row for look in page]), annotator
        )
        then = fetch_rows(db, pool.key, [look.labeled_row for look in page])
    edited = [
        EditedItem(**dict(item), before=before.data)
        for item, before in zip(now, to_items(pool, then, session.hidden_columns), strict=True)
    ]
    return EditedItemPage(items=edited, next_cursor=cursor)


def _waiting(session: SessionRecord) -> sa.ColumnElement[bool]:
    live = is_live(second_looks.c.row, session.pool_key, session.pool_revision)
    labeled = sa.exists().where(
        votes.c.session_key == session.key,
        votes.c.original == items.c.original,
        votes.c.row == items.c.row,
        votes.c.label.is_not(None),
        items.c.pool_key == session.pool_key,
        items.c.row == second_looks.c.row,
    )
    return (second_looks.c.session_key == session.key) & live & labeled
