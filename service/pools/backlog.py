"""The pictures that an import leaves for later, so that labeling can start on the first few.

Their files are stored at once. Their rows wait as additions, each a random part of the folder, so
the pool is at all times a fair sample of it.
"""

import base64
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import numpy as np
import orjson
import sqlalchemy as sa

from sparseband.service import jobs, staging
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.files import PoolFiles
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.summary import ImportSummary
from sparseband.service.pools.uploads import store_file
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import addition_uploads
from sparseband.tables.batch import Batch
from sparseband.tables.packing import pack_rows, unpack_rows
from sparseband.tables.reading import Table
from sparseband.tables.schema import FILE_KINDS

FIRST_PICTURES = 300
_LARGEST_PART = 2400


def set_aside(
    context: Context,
    claim: Claim,
    name: str,
    table: Table,
    files: PoolFiles,
    summary: ImportSummary,
) -> list[int]:
    """Leave the table with its first part. Returns the keys of the others, which are hidden."""
    ends = [FIRST_PICTURES]
    while ends[-1] < table.rows:
        ends.append(ends[-1] + min(ends[-1], _LARGEST_PART))
    parts = np.searchsorted(ends, np.random.default_rng(0).permutation(table.rows), "right")
    columns = [column.name for column in table.columns if column.kind in FILE_KINDS]
    first, keys, start = set[str](), [], 0
    with ExitStack() as opened:
        lines = {n: opened.enter_context(TemporaryFile()) for n in range(1, len(ends))}
        for batch in table.batches():
            own, start = parts[start : start + len(batch)], start + len(batch)
            first.update(batch.take(np.flatnonzero(own == 0).tolist()).ids)
            later = batch.take(np.flatnonzero(own).tolist())
            files.store(claim, later, columns)
            summary.observe(later)
            for part, row in zip(own[own > 0], pack_rows(later, table.columns), strict=True):
                vectors = base64.b64encode(row.vectors or b"").decode()
                lines[part].write(orjson.dumps([row.item_id, row.cells, vectors]) + b"\n")
        for part, file in lines.items():
            file.seek(0)
            keys.append(
                _stage(context, claim, name, int(np.sum(parts == part)), cast(BinaryIO, file))
            )
    table.keep(first)
    return keys


def _stage(context: Context, claim: Claim, name: str, rows: int, lines: BinaryIO) -> int:
    request = {"kind": "backlog", "name": name, "digest": b"", "options": {"rows": rows}}
    with context.database.write() as db:
        jobs.renew(db, claim)
        key = staging.ADDITIONS.create(db, pool_key=claim.target, status="processing", **request)
    store_file(context, addition_uploads, key, lines)
    return key


def queue_backlog(db: sa.Connection, pool_key: int, keys: Sequence[int]) -> None:
    """Call this in the transaction that makes the pool ready."""
    for key in keys:
        staging.ADDITIONS.publish(db, key, new_id())
        jobs.request(db, "grow", pool_key)


def read_part(pool: ReadyPool, path: Path) -> Batch:
    ids, cells, vectors = zip(*map(orjson.loads, path.read_bytes().splitlines()), strict=True)
    return unpack_rows(ids, cells, list(map(base64.b64decode, vectors)), pool.columns)
