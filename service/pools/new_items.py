"""Writing rows at the end of a pool, where they stay hidden until its `rows` takes them in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.purge import delete_in_steps
from sparseband.service.storage.schema import fingerprints, items
from sparseband.service.storage.statements import copy_many
from sparseband.tables.packing import PackedRow

ROWS_PER_COMMIT = 2000
BYTES_PER_COMMIT = 4 * 2**20


class _NewItem(NamedTuple):
    row: int
    original: int
    item_id: str
    search_text: str
    cells: str
    vectors: bytes | None


def in_commits(packed: Sequence[PackedRow]) -> Iterator[Sequence[PackedRow]]:
    """Parts so small that no other writer waits long for one."""
    start = size = 0
    for stop, row in enumerate(packed, 1):
        size += len(row.cells) + len(row.search_text) + len(row.vectors or b"")
        if stop - start == ROWS_PER_COMMIT or size >= BYTES_PER_COMMIT or stop == len(packed):
            yield packed[start:stop]
            start, size = stop, 0


def store_rows(
    db: sa.Connection,
    pool_key: int,
    first_row: int,
    packed: Sequence[PackedRow],
    originals: Sequence[int],
) -> None:
    records = [
        _NewItem(row, original, item.item_id, item.search_text, item.cells, item.vectors)
        for row, (item, original) in enumerate(zip(packed, originals, strict=True), first_row)
    ]
    copy_many(db, items, records, pool_key=pool_key)
    store_fingerprints(db, pool_key, first_row, packed)


def store_fingerprints(
    db: sa.Connection, pool_key: int, first_row: int, packed: Sequence[PackedRow]
) -> None:
    content = b"".join(item.fingerprint for item in packed)
    db.execute(
        fingerprints.insert().values(pool_key=pool_key, first_row=first_row, content=content)
    )


def clear_rows(context: Context, claim: Claim, start: int = 0) -> None:
    """Delete the rows from `start` on, as a job does that failed or was interrupted."""
    delete_in_steps(context, claim, items, claim.target, start)
    delete_in_steps(context, claim, fingerprints, claim.target, start)
