"""Reading a pool's rows back."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.jobs import Progress
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import Place, RemovedPlace, is_live, retired_by
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import items, pools, retirements, versions
from sparseband.service.storage.statements import among, select_fields
from sparseband.tables.batch import Batch, concatenate
from sparseband.tables.names import is_own
from sparseband.tables.packing import unpack_rows
from sparseband.tables.records import records_from_batch
from sparseband.wire.pools import Item
from sparseband.wire.vectors import pack_vectors

_BLOCK_BYTES = 16 * 2**20
_MOST_BLOCK_ROWS = 5000


class StoredItem(NamedTuple):
    row: int
    original: int
    item_id: str
    cells: str
    vectors: bytes | None

    @property
    def place(self) -> Place:
        return Place(self.item_id, self.row, self.original)


Blocks = Iterable[Sequence[StoredItem]]

_IN_POOL = items.c.pool_key == sa.bindparam("pool")
ITEMS = select_fields(items, StoredItem).where(_IN_POOL)
_AT_ROWS = ITEMS.where(among(items.c.row, "rows"))
_BETWEEN = ITEMS.where(items.c.row.between(sa.bindparam("first"), sa.bindparam("last"))).order_by(
    items.c.row
)
_END, _REVISION = (
    sa.select(column).where(pools.c.key == sa.bindparam("pool")).scalar_subquery()
    for column in (pools.c.rows, pools.c.revision)
)
_IN_PLACE = select_fields(items, Place).where(_IN_POOL)
_PLACES_AT_ROWS = _IN_PLACE.where(among(items.c.row, "rows"))
# Without "+ 0", SQLite would walk the index of rows and not look the ids up.
_VERSIONS = _IN_PLACE.where(among(items.c.item_id, "ids"), items.c.row + 0 < _END).add_columns(
    is_live(items.c.row, sa.bindparam("pool"), _REVISION)
)


def places_of(
    db: sa.Connection, pool_key: int, item_ids: Collection[str], removed: bool = False
) -> dict[str, Place]:
    """Where these items are now. Unknown ids are left out, and by default removed ones too."""
    found = sorted(db.execute(_VERSIONS, {"pool": pool_key, "ids": item_ids}), key=itemgetter(1))
    return {
        item_id: Place(item_id, row, original) if live else RemovedPlace(item_id, row, row)
        for item_id, row, original, live in found
        if live or removed
    }


def locate(db: sa.Connection, pool_key: int, item_ids: Sequence[str]) -> list[Place]:
    """Of removed items too, since an answer may have been on its way."""
    places = places_of(db, pool_key, item_ids, removed=True)
    for item_id in item_ids:
        if item_id not in places:
            raise InputError(f"The pool has no item {item_id[:200]!r}. Ids are kept as typed.")
    return [places[item_id] for item_id in item_ids]


def places_at(db: sa.Connection, pool_key: int, rows: Sequence[int]) -> list[Place]:
    stored = db.execute(_PLACES_AT_ROWS, {"pool": pool_key, "rows": rows})
    found = {place.row: place for place in map(Place._make, stored)}
    return [found[row] for row in rows]


def ids_at(db: sa.Connection, pool_key: int, rows: Sequence[int]) -> list[str]:
    return [place.item_id for place in places_at(db, pool_key, rows)]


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
    return (to_batch(pool, block) for block in blocks_at(database, pool, rows))


def fetch_batch(database: Database, pool: ReadyPool, rows: Sequence[int]) -> Batch:
    return concatenate(list(fetch_batches(database, pool, rows)))


def sample_batch(database: Database, pool: ReadyPool, rows: Indices, most: int) -> Batch:
    """Some of these rows, at random but always the same. Of wide rows, a block at most."""
    count = min(most, len(rows), block_rows(pool))
    chosen = np.random.default_rng(0).choice(rows, count, replace=False)
    return fetch_batch(database, pool, chosen.tolist())


def scan_items(
    database: Database,
    pool: ReadyPool,
    first: int = 0,
    show_progress: Progress | None = None,
    in_file_order: bool = False,
) -> Blocks:
    """The live items, by row. No connection is held between blocks, however slow the reader."""
    step = block_rows(pool)
    for start in range(first, pool.end, step):
        if show_progress:
            show_progress(start / pool.end)
        rows = range(start, min(start + step, pool.end))
        with database.read() as db:
            block = db.execute(_BETWEEN, {"pool": pool.key, "first": start, "last": rows[-1]})
            stored = list(map(StoredItem._make, block.all()))
            if len(stored) < len(rows):
                raise LookupError("the pool was deleted while it was being read")
            if pool.retired_rows:
                stored = _live_among(db, pool, stored, in_file_order)
        if stored:
            yield stored


def _live_among(
    db: sa.Connection, pool: ReadyPool, stored: Sequence[StoredItem], in_file_order: bool
) -> list[StoredItem]:
    """In the file's order, each item's latest version stands where its first one did."""
    ends = stored[0].row, stored[-1].row
    gone = set(
        db.scalars(retired_by(pool.key, pool.revision).where(retirements.c.row.between(*ends)))
    )
    if not in_file_order:
        return [item for item in stored if item.row not in gone]
    ours = (versions.c.pool_key == pool.key) & (versions.c.row < pool.end)
    gone.update(db.scalars(sa.select(versions.c.row).where(ours, versions.c.row.between(*ends))))
    latest = sa.select(versions.c.row, versions.c.first_row).where(
        ours, versions.c.first_row.between(*ends), is_live(versions.c.row, pool.key, pool.revision)
    )
    first_rows = dict(db.execute(latest).all())
    live = [item for item in stored if item.row not in gone]
    live += fetch_rows(db, pool.key, [*first_rows])
    return sorted(live, key=lambda item: first_rows.get(item.row, item.row))


def blocks_at(database: Database, pool: ReadyPool, rows: Sequence[int]) -> Blocks:
    """The items at any number of rows, in this order."""
    for start in range(0, len(rows), step := block_rows(pool)):
        with database.read() as db:
            block = fetch_rows(db, pool.key, rows[start : start + step])
        yield block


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


def live_repeats(pool: ReadyPool) -> sa.ColumnElement[bool]:
    """Of `items`: the pool's rows in whose place another is asked about."""
    return sa.and_(
        items.c.pool_key == pool.key,
        items.c.row != items.c.original,
        items.c.row < pool.end,
        is_live(items.c.row, pool.key, pool.revision),
    )


def live_rows(context: Context, pool: ReadyPool) -> Indices:
    """Ascending."""
    return _rows_but(context, pool, "live", retired_by(pool.key, pool.revision))


def original_rows(context: Context, pool: ReadyPool) -> Indices:
    """The live rows that are nobody's duplicate, ascending. Only those are asked about."""
    repeats = sa.select(items.c.row).where(
        items.c.pool_key == pool.key, items.c.row != items.c.original, items.c.row < pool.end
    )
    others = repeats.union_all(retired_by(pool.key, pool.revision))
    return _rows_but(context, pool, "originals", others)


def _rows_but(context: Context, pool: ReadyPool, slot: str, others: sa.Executable) -> Indices:
    def load() -> tuple[Indices, int]:
        with context.database.read() as db:
            rows = np.delete(np.arange(pool.end), np.fromiter(db.scalars(others), np.intp))
        return rows, rows.nbytes

    return context.cache.get((slot, pool.key), pool.revision, load)
