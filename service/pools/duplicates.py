"""Which rows were merged into one item, and why."""

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.items import fetch_rows, to_batch, to_items
from sparseband.service.pools.records import find_ready_pool
from sparseband.service.storage.schema import items
from sparseband.tables.references.duplicates import Reference, references_in
from sparseband.wire.pools import Duplicate, DuplicatePage, MergeReason


def list_duplicates(context: Context, pool_id: str, paging: Paging) -> DuplicatePage:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
        repeats = sa.select(items.c.row, items.c.original).where(
            items.c.pool_key == pool.key, items.c.row != items.c.original, items.c.row < pool.rows
        )
        pairs, cursor = paging.fetch(db, repeats, items.c.row)
        rows = sorted({row for pair in pairs for row in pair})
        stored = fetch_rows(db, pool.key, rows) if rows else []
    if not stored:
        return DuplicatePage(duplicates=[], next_cursor=cursor)
    shown = dict(zip(rows, to_items(pool, stored), strict=True))
    cited = dict(zip(rows, references_in(to_batch(pool, stored), pool.columns), strict=True))
    duplicates = [
        Duplicate(item=shown[row], original=shown[kept], reason=_reason(cited[row], cited[kept]))
        for row, kept in pairs
    ]
    return DuplicatePage(duplicates=duplicates, next_cursor=cursor)


def _reason(one: Reference, other: Reference) -> MergeReason:
    if one.doi and one.doi == other.doi:
        return "doi"
    return "title" if one.title and one.year else "content"
