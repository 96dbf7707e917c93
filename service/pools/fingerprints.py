"""Finding rows by their fingerprints, which reads 16 bytes for each row of the pool."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import sqlalchemy as sa

from sparseband.service.pools.items import blocks_at, to_batch
from sparseband.service.pools.new_items import store_fingerprints
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import fingerprints
from sparseband.tables.packing import pack_rows

_BYTES = 16


class Fingerprints:
    """Of every row up to the pool's end, retired or not."""

    def __init__(self, database: Database, pool: ReadyPool) -> None:
        stored = sa.select(fingerprints.c.content).where(
            fingerprints.c.pool_key == pool.key, fingerprints.c.first_row < pool.end
        )
        with database.read() as db:
            self._content = bytearray().join(db.scalars(stored.order_by(fingerprints.c.first_row)))
        # The first release stored none.
        for block in blocks_at(database, pool, range(len(self._content) // _BYTES, pool.end)):
            packed = pack_rows(to_batch(pool, block), pool.columns)
            with database.write_step() as db:
                store_fingerprints(db, pool.key, block[0].row, packed)
            self._content += b"".join(row.fingerprint for row in packed)

    def of(self, row: int) -> bytes:
        return bytes(self._content[_BYTES * row : _BYTES * (row + 1)])

    def rows_with(self, wanted: Collection[bytes]) -> dict[bytes, list[int]]:
        halves = (np.frombuffer(each, np.uint64)[::2] for each in (self._content, b"".join(wanted)))
        found = defaultdict(list)
        for row in np.flatnonzero(np.isin(next(halves), next(halves))).tolist():
            found[self.of(row)].append(row)
        return found
