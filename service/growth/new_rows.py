"""Telling which rows of a file are new to a pool, and which of those repeat a row of it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.items import (
    fetch_blocks,
    places_of,
    scan_items,
    to_batch,
)
from sparseband.service.pools.matching import comparable_rows
from sparseband.service.pools.new_items import store_fingerprints
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import fingerprints
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import Spelling
from sparseband.tables.names import NameIndex, is_own, listed
from sparseband.tables.packing import pack_rows
from sparseband.tables.reading import Table
from sparseband.wire.common import MOST_BATCH

MOST_CHANGED_IDS = 100
_FINGERPRINT = np.dtype("V16")


@dataclass
class Sifted:
    is_new: list[bool] = field(default_factory=list)  # for each row of the file
    changed: int = 0
    changed_ids: list[str] = field(default_factory=list)
    originals: dict[bytes, int] = field(default_factory=dict)  # in the pool, by fingerprint


class Layout:
    """How a file's columns map onto a pool's."""

    def __init__(self, context: Context, pool: ReadyPool, table: Table) -> None:
        self._pool = pool
        self._spellings = _spellings_of(context, pool)
        in_file = NameIndex([column.name for column in table.columns])
        self._names = {column.name: in_file.get(column.name) for column in pool.columns}
        file_id = next((column.name for column in table.columns if column.kind == "id"), None)
        if pool.id_column and self._names[pool.id_column] != (file_id or ""):
            raise InputError(f"The rows need the pool's id column, {pool.id_column!r}.")
        # A label that has been filled in since does not make a row another one.
        self.compared = [
            column.name
            for column in pool.columns
            if self._names[column.name] not in (None, file_id)
            and column.kind != "answer"
            and not is_own(column.name)
        ]
        used = set(self._names.values())
        extra = [column.name for column in table.columns if column.name not in used]
        self.warnings = [f"Left out, as the pool has no such column: {listed(extra)}."] * bool(
            extra
        )

    def conform(self, batch: Batch) -> Batch:
        """The batch with the pool's columns and spellings. Columns that it lacks are empty."""
        cells = {
            column.name: batch.cells.get(self._names[column.name] or "") or [None] * len(batch)
            for column in self._pool.columns
            if column.kind not in ("id", "vector")
        }
        cells |= {name: list(map(each.of, cells[name])) for name, each in self._spellings.items()}
        return Batch(batch.ids, cells, batch.vectors)


def sift(context: Context, claim: Claim, pool: ReadyPool, table: Table, layout: Layout) -> Sifted:
    sifted = Sifted()
    prints: list[bytes] = []
    contents: list[int] = []
    for batch in map(layout.conform, table.batches()):
        prints += (row.fingerprint for row in pack_rows(batch, pool.columns))
        given = comparable_rows(batch, layout.compared)
        if pool.id_column:
            _sift_by_id(context, pool, layout, batch.ids, given, sifted)
        else:
            contents += map(hash, given)
    alike = _rows_with(context, claim, pool, prints)
    # Without ids, a row is known if the pool has it as often as the file has had it so far.
    unclaimed: Counter[tuple[bytes, int]] = Counter()
    rows = {
        row: print_
        for print_, rows in alike.items()
        for row in rows[: 1 if pool.id_column else None]
    }
    for stored in fetch_blocks(context.database, pool, rows):
        held = comparable_rows(to_batch(pool, stored), layout.compared)
        for item, content in zip(stored, held, strict=True):
            sifted.originals.setdefault(rows[item.row], item.original)
            unclaimed[rows[item.row], hash(content)] += 1
    for identity in zip(prints, contents, strict=False):
        sifted.is_new.append(unclaimed[identity] <= 0)
        unclaimed[identity] -= 1
    return sifted


def _spellings_of(context: Context, pool: ReadyPool) -> dict[str, Spelling]:
    """Of each category column, going by the pool's first block of rows."""
    names = [column.name for column in pool.columns if column.kind == "category"]
    if not names:
        return {}
    first_rows = to_batch(pool, next(scan_items(context.database, pool)))
    return {name: Spelling(first_rows.cells[name]) for name in names}


def _sift_by_id(
    context: Context,
    pool: ReadyPool,
    layout: Layout,
    ids: Sequence[str],
    contents: Sequence[Hashable],
    sifted: Sifted,
) -> None:
    held: dict[str, Hashable] = {}
    for start in range(0, len(ids), MOST_BATCH):
        with context.database.read() as db:
            places = places_of(db, pool.key, ids[start : start + MOST_BATCH])
        for stored in fetch_blocks(context.database, pool, [at.row for at in places.values()]):
            batch = to_batch(pool, stored)
            held.update(zip(batch.ids, comparable_rows(batch, layout.compared), strict=True))
    for item_id, content in zip(ids, contents, strict=True):
        sifted.is_new.append(item_id not in held)
        if held.get(item_id, content) != content:
            sifted.changed += 1
            if len(sifted.changed_ids) < MOST_CHANGED_IDS:
                sifted.changed_ids.append(item_id)


def _rows_with(
    context: Context, claim: Claim, pool: ReadyPool, wanted: Collection[bytes]
) -> dict[bytes, list[int]]:
    """The pool's rows that have these fingerprints. It reads 16 bytes for each row of the pool."""
    stored = sa.select(fingerprints.c.content).where(
        fingerprints.c.pool_key == pool.key, fingerprints.c.first_row < pool.rows
    )
    with context.database.read() as db:
        content = bytearray().join(db.scalars(stored.order_by(fingerprints.c.first_row)))
    # A pool from the first release has none stored.
    for block in scan_items(context.database, pool, first=len(content) // _FINGERPRINT.itemsize):
        packed = pack_rows(to_batch(pool, block), pool.columns)
        with context.database.write() as db:
            jobs.renew(db, claim)
            store_fingerprints(db, pool.key, block[0].row, packed)
        content += b"".join(row.fingerprint for row in packed)
    held = np.frombuffer(content, _FINGERPRINT)
    halves = np.frombuffer(content, np.uint64)[::2], np.frombuffer(b"".join(wanted), np.uint64)[::2]
    found = defaultdict(list)
    for row in np.flatnonzero(np.isin(*halves)).tolist():
        found[held[row].tobytes()].append(row)
    return found
