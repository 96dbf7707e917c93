"""A pool's pictures and documents, stored by digest, and what is worked out for each picture."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.features.pictures import PictureEncoder
from sparseband.service import jobs
from sparseband.service.jobs import Claim, Progress
from sparseband.service.pools.new_items import BYTES_PER_COMMIT
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import files, pictures
from sparseband.service.storage.statements import among, copy_many
from sparseband.tables.batch import Batch
from sparseband.tables.cells.files import FileCell
from sparseband.tables.folders.faults import left_out
from sparseband.tables.reading import Table
from sparseband.tables.schema import FILE_KINDS

_ROWS_AT_A_TIME = 64


class _File(NamedTuple):
    digest: str
    column_name: str
    content: bytes


class _Picture(NamedTuple):
    digest: str
    vector: bytes  # little-endian float32
    thumbnail: bytes


@dataclass(frozen=True)
class PoolFiles:
    """All that it stores is committed as it goes, so a job that starts again does nothing twice."""

    database: Database
    pool_key: int
    encoders: Sequence[PictureEncoder] = ()

    def take_in(self, claim: Claim, table: Table, show_progress: Progress) -> None:
        """Store a table's files and encode its pictures. A folder loses those that are damaged."""
        names = [column.name for column in table.columns if column.kind in FILE_KINDS]
        ids: list[str] = []
        faults: dict[str, str] = {}
        for batch in table.batches() if names else ():
            for part in batch.split(_ROWS_AT_A_TIME):
                show_progress(len(ids) / table.rows)
                self.store(claim, part, names)
                faults |= self.encode(claim, part, lambda _: None)
                ids += part.ids
        if not faults:
            return
        if not table.is_folder:
            item_id, reason = next(iter(faults.items()))
            raise InputError(f"The picture of the row {item_id!r} cannot be used ({reason}).")
        if len(faults) == len(ids):
            raise InputError(" ".join(["No file could be read.", *left_out(faults)]))
        table.keep(set(ids) - faults.keys())
        table.warnings += left_out(faults)

    def store(self, claim: Claim, batch: Batch, columns: Sequence[str]) -> None:
        for name in columns:
            waiting: list[_File] = []
            new = self._not_in(files, _digests(batch, name))
            for count, cell in enumerate(new, 1):
                if not isinstance(cell, FileCell):
                    raise InputError(f"The pool has no file {cell}. Send the file itself.")
                waiting.append(_File(str(cell), name, cell.read()))
                if count == len(new) or sum(len(f.content) for f in waiting) > BYTES_PER_COMMIT:
                    self._insert(claim, files, waiting)
                    waiting = []

    def encode(self, claim: Claim, batch: Batch, show_progress: Progress) -> dict[str, str]:
        """Of files that are stored. Returns why those that cannot be read cannot, by item id."""
        faults: dict[str, str] = {}
        for encoder in self.encoders:
            reasons: dict[str, str] = {}
            for number, part in enumerate(batch.split(_ROWS_AT_A_TIME)):
                show_progress(number * _ROWS_AT_A_TIME / len(batch))
                self._encode(claim, encoder, _digests(part, encoder.column), reasons)
            cells = zip(batch.ids, map(str, batch.cells[encoder.column]), strict=True)
            faults |= {item_id: reasons[cell] for item_id, cell in cells if cell in reasons}
        return faults

    def _encode(
        self, claim: Claim, encoder: PictureEncoder, digests: list[str], reasons: dict[str, str]
    ) -> None:
        from sparseband.tables.folders.pictures import as_jpeg  # slow to import

        new = self._not_in(pictures, digests)
        # Another pool may have the same pictures, as when a folder is imported for a new question.
        earlier = sa.select(pictures.c.digest, pictures.c.vector, pictures.c.thumbnail).where(
            among(pictures.c.digest, "digests"), pictures.c.network == encoder.digest
        )
        with self.database.read() as db:
            copies = {
                row.digest: _Picture(*row) for row in db.execute(earlier, {"digests": _plain(new)})
            }
        self._insert(claim, pictures, list(copies.values()), network=encoder.digest)
        for run in encoder.runs((each for each in new if each not in copies), self.read, reasons):
            encoded = [
                _Picture(str(digest), vector.astype("<f4").tobytes(), as_jpeg(picture))
                for digest, picture, vector in run
            ]
            self._insert(claim, pictures, encoded, network=encoder.digest)

    def with_vectors(self, batch: Batch) -> Batch:
        """Pictures that the pool has get their stored vectors, and others are encoded."""
        stored = sa.select(pictures.c.digest, pictures.c.vector).where(
            pictures.c.pool_key == self.pool_key, among(pictures.c.digest, "digests")
        )
        for encoder in self.encoders:
            with self.database.read() as db:
                found = db.execute(stored, {"digests": _plain(_digests(batch, encoder.column))})
                known = {digest: np.frombuffer(vector, "<f4") for digest, vector in found}
            derived = {encoder.derived.name: encoder.embed(batch, known)}
            batch = replace(batch, vectors=batch.vectors | derived)
        return batch

    def read(self, digest: str) -> bytes:
        ours = (files.c.pool_key == self.pool_key) & (files.c.digest == str(digest))
        with self.database.read() as db:
            return bytes(db.execute(sa.select(files.c.content).where(ours)).scalar_one())

    def _not_in(self, table: sa.Table, digests: list[str]) -> list[str]:
        stored = sa.select(table.c.digest).where(
            table.c.pool_key == self.pool_key, among(table.c.digest, "digests")
        )
        with self.database.read() as db:
            known = set(db.scalars(stored, {"digests": _plain(digests)}))
        return [digest for digest in digests if digest not in known]

    def _insert(
        self, claim: Claim, table: sa.Table, records: Sequence[NamedTuple], **shared: object
    ) -> None:
        if records:
            with jobs.step(self.database, claim) as db:
                copy_many(db, table, records, pool_key=self.pool_key, **shared)


def _digests(batch: Batch, column: str) -> list[str]:
    return list(dict.fromkeys(cell for cell in batch.cells[column] if isinstance(cell, str)))


def _plain(digests: Collection[str]) -> list[str]:
    """Database drivers go by a value's exact type."""
    return list(map(str, digests))
