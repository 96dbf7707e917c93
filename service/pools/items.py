"""Reading a pool's rows back."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.jobs import Progress
from sparseband.service.paging import Paging
from sparseband.service.pools.records import ReadyPool, find_ready_pool
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import items, pools
from sparseband.service.storage.statements import among, select_fields
from sparseband.tables.batch import Batch
from sparseband.tables.folding import fold
from sparseband.tables.names import is_own
from sparseband.tables.packing import unpack_rows
from sparseband.tables.records import records_from_batch
from sparseband.wire.pools import Item, ItemPage
from sparseband.wire.vectors import pack_vectors

_BLOCK_BYTES = 16 * 2**20
_MOST_BLOCK_ROWS = 5000


class StoredItem(NamedTuple):
    row: int
    original: int
    item_id: str
    cells: str
    vectors: bytes | None


class Place(NamedTuple):
    item_id: str
    row: int
    original: int


_IN_POOL = items.c.pool_key == sa.bindparam("pool")
_ITEMS = select_fields(items, StoredItem).where(_IN_POOL)
_AT_ROWS = _ITEMS.where(among(items.c.row, "rows"))
_BETWEEN = _ITEMS.where(items.c.row.between(sa.bindparam("first"), sa.bindparam("last"))).order_by(
    items.c.row
)
_POOL_ROWS = sa.select(pools.c.rows).where(pools.c.key == sa.bindparam("pool")).scalar_subquery()
_IN_PLACE = select_fields(items, Place).where(_IN_POOL)
_PLACES_AT_ROWS = _IN_PLACE.where(among(items.c.row, "rows"))
# Without "+ 0", SQLite would walk the index of rows and not look the ids up.
_PLACES = _IN_PLACE.where(among(items.c.item_id, "ids"), items.c.row + 0 < _POOL_ROWS)


def places_of(db: sa.Connection, pool_key: int, item_ids: Collection[str]) -> dict[str, Place]:
    """Where these items are. Unknown ids are left out."""
    found = db.execute(_PLACES, {"pool": pool_key, "ids": item_ids})
    return {place.item_id: place for place in map(Place._make, found)}


def locate(db: sa.Connection, pool_key: int, item_ids: Sequence[str]) -> list[Place]:
    places = places_of(db, pool_key, item_ids)
    for item_id in item_ids:
        if item_id not in places:
            raise InputError(f"The pool has no item {item_id[:200]!r}. Ids are kept as typed.")
    return [places[item_id] for item_id in item_ids]


def ids_at(db: sa.Connection, pool_key: int, rows: Sequence[int]) -> list[str]:
    found = {
        at.row: at.item_id for at in db.execute(_PLACES_AT_ROWS, {"pool": pool_key, "rows": rows})
    }
    return [found[row] for row in rows]


def fetch_rows(db: sa.Connection, pool_key: int, rows: Sequence[int]) -> list[StoredItem]:
    """The items at these rows, in this order."""
    stored = db.execute(_AT_ROWS, {"pool": pool_key, "rows": rows})
    found = {item.row: item for item in map(StoredItem._make, stored)}
    return [found[row] for row in rows]


def block_rows(pool: ReadyPool) -> int:
    """How many rows to handle at a time, so that wide ones take no more memory than narrow."""
    width = sum(1 if column.sparse else column.width or 8 for column in pool.stored_columns)
    return max(1, min(_MOST_BLOCK_ROWS, _BLOCK_BYTES // (4 * width)))


def fetch_batches(database: Database, pool: ReadyPool, rows: Sequence[int]) -> Iterator[Batch]:
    """These rows, in this order, a block at a time."""
    return (to_batch(pool, block) for block in _blocks_at(database, pool, rows))


def scan_items(
    database: Database, pool: ReadyPool, first: int = 0, show_progress: Progress | None = None
) -> Iterator[Sequence[StoredItem]]:
    """All items in file order. No connection is held between blocks, however slow the reader."""
    step = block_rows(pool)
    for start in range(first, pool.rows, step):
        if show_progress:
            show_progress(start / pool.rows)
        stop = min(start + step, pool.rows)
        with database.read() as db:
            block = db.execute(_BETWEEN, {"pool": pool.key, "first": start, "last": stop - 1})
            stored = list(map(StoredItem._make, block.all()))
        if len(stored) < stop - start:
            raise LookupError("the pool was deleted while it was being read")
        yield stored


def containing(words: str) -> list[sa.ColumnElement[bool]]:
    return [items.c.search_text.contains(word, autoescape=True) for word in fold(words).split()]


def fetch_blocks(
    database: Database, pool: ReadyPool, rows: Collection[int]
) -> Iterator[Sequence[StoredItem]]:
    """The items at any number of rows, in file order."""
    return _blocks_at(database, pool, sorted(rows))


def _blocks_at(
    database: Database, pool: ReadyPool, rows: Sequence[int]
) -> Iterator[Sequence[StoredItem]]:
    for start in range(0, len(rows), step := block_rows(pool)):
        with database.read() as db:
            block = fetch_rows(db, pool.key, rows[start : start + step])
        yield block


def search_items(
    db: sa.Connection, pool: ReadyPool, words: str, item_ids: Sequence[str], paging: Paging
) -> tuple[Sequence[StoredItem], str | None]:
    """Items that contain all of the words, in any case, and have one of the ids if any is given."""
    query = _ITEMS.params(pool=pool.key).where(items.c.row < pool.rows).where(*containing(words))
    if item_ids:
        places = places_of(db, pool.key, item_ids).values()
        query = query.where(items.c.row.in_([place.row for place in places]))
    page, cursor = paging.fetch(db, query, items.c.row)
    return [StoredItem(*item) for item in page], cursor


def list_items(
    context: Context, pool_id: str, words: str, item_ids: Sequence[str], paging: Paging
) -> ItemPage:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
        stored, cursor = search_items(db, pool, words, item_ids, paging)
    return ItemPage(items=to_items(pool, stored), next_cursor=cursor)


def to_batch(pool: ReadyPool, stored: Sequence[StoredItem]) -> Batch:
    _, _, ids, cells, vectors = zip(*stored, strict=True)
    return unpack_rows(ids, cells, vectors, pool.stored_columns)


def to_items(
    pool: ReadyPool, stored: Sequence[StoredItem], dropped: Collection[str] = ()
) -> list[Item]:
    shown = shown_data(pool, stored, dropped)
    return [Item(id=item.item_id, data=shown[item.item_id]) for item in stored]


def shown_data(
    pool: ReadyPool, stored: Sequence[StoredItem], dropped: Collection[str], packed: bool = False
) -> dict[str, dict[str, object]]:
    """Rows by id, as a labeler may see them: without answers, or what a model made of them."""
    if not stored:
        return {}
    batch = to_batch(pool, stored)
    shown = {
        column.name
        for column in pool.columns
        if column.kind != "answer" and not is_own(column.name) and column.name not in dropped
    }
    visible = Batch(
        batch.ids,
        {name: cells for name, cells in batch.cells.items() if name in shown},
        {name: vectors for name, vectors in batch.vectors.items() if name in shown},
    )
    records = records_from_batch(visible, pack_vectors) if packed else records_from_batch(visible)
    return dict(zip(batch.ids, records, strict=True))


def original_rows(context: Context, pool: ReadyPool) -> Indices:
    """The rows that repeat no earlier one, ascending."""

    def load() -> tuple[Indices, int]:
        repeats = sa.select(items.c.row).where(
            items.c.pool_key == pool.key, items.c.row != items.c.original, items.c.row < pool.rows
        )
        with context.database.read() as db:
            rows = np.delete(np.arange(pool.rows), np.fromiter(db.scalars(repeats), np.intp))
        return rows, rows.nbytes

    return context.cache.get(("originals", pool.key), pool.rows, load)
