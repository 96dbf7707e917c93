"""Finding a pool's items by their words and ids. Hidden columns are neither shown nor searched."""

from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.items import ITEMS, StoredItem, places_of, to_batch, to_items
from sparseband.service.pools.records import ReadyPool, find_ready_pool
from sparseband.service.pools.versions import is_live, removed_by
from sparseband.service.storage.schema import items
from sparseband.tables.folding import fold
from sparseband.tables.packing import search_texts
from sparseband.wire.pools import ItemPage

_ROWS_PER_QUERY = 500


def containing(words: str) -> list[sa.ColumnElement[bool]]:
    """In any column, be it hidden or not."""
    return [items.c.search_text.contains(word, autoescape=True) for word in fold(words).split()]


def visible_hits(
    db: sa.Connection,
    pool: ReadyPool,
    words: str,
    hidden: Collection[str],
    conditions: Sequence[sa.ColumnElement[Any]],
    after: int | None = None,
) -> Iterator[StoredItem]:
    """By row. The stored search text has every column, so its hits are checked again."""
    shown, wanted = [c for c in pool.columns if c.name not in hidden], fold(words).split()
    query = ITEMS.params(pool=pool.key).where(*conditions, *containing(words))
    while True:
        page, cursor = Paging(after, _ROWS_PER_QUERY).fetch(db, query, items.c.row)
        if block := [StoredItem(*item) for item in page]:
            texts = zip(block, search_texts(to_batch(pool, block), shown), strict=True)
            yield from (item for item, text in texts if all(word in text for word in wanted))
        if cursor is None:
            return
        after = int(cursor)


def search_items(
    db: sa.Connection,
    pool: ReadyPool,
    words: str,
    item_ids: Sequence[str],
    paging: Paging,
    hidden: Collection[str],
    removed: bool = False,
) -> tuple[Sequence[StoredItem], str | None]:
    """Items that contain all of the words, in any case, and have one of the ids if any is given."""
    conditions = [items.c.row < pool.end]
    if removed:
        conditions.append(items.c.row.in_(removed_by(pool.key, pool.revision)))
    elif pool.retired_rows:
        conditions.append(is_live(items.c.row, pool.key, pool.revision))
    if item_ids:
        places = places_of(db, pool.key, item_ids, removed).values()
        conditions.append(items.c.row.in_([place.row for place in places]))
    if hidden and words:
        hits = visible_hits(db, pool, words, hidden, conditions, paging.after)
        found = list(islice(hits, paging.limit))
        return found, str(found[-1].row) if next(hits, None) else None
    query = ITEMS.params(pool=pool.key).where(*conditions, *containing(words))
    page, cursor = paging.fetch(db, query, items.c.row)
    return [StoredItem(*item) for item in page], cursor


def list_items(
    context: Context,
    pool_id: str,
    words: str,
    item_ids: Sequence[str],
    paging: Paging,
    hidden: Collection[str],
    removed: bool,
) -> ItemPage:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
        stored, cursor = search_items(db, pool, words, item_ids, paging, hidden, removed)
    return ItemPage(items=to_items(pool, stored, hidden), next_cursor=cursor)
