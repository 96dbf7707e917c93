"""How a file's columns map onto a pool's."""

from collections.abc import Collection, Iterator, Sequence

from sparseband.errors import InputError
from sparseband.service.pools.identity import compared_of
from sparseband.service.pools.items import fetch_batch, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.database import Database
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import Spelling
from sparseband.tables.formats.multifile import FILE_COLUMN
from sparseband.tables.names import INDEX, NameIndex, is_own, listed
from sparseband.tables.reading import Table
from sparseband.wire.pools import IdMeaning


class Layout:
    def __init__(self, database: Database, pool: ReadyPool, table: Table, ids: IdMeaning) -> None:
        self._database, self._pool, self._table = database, pool, table
        in_file = NameIndex([column.name for column in table.columns])
        self._names = {column.name: in_file.get(column.name) for column in pool.columns}
        file_id = next((column.name for column in table.columns if column.kind == "id"), None)
        self.has_ids, self.ids = file_id is not None, ids
        id_column = None if pool.id_column == INDEX else pool.id_column
        self.by_id = ids == "edit" or (ids == "auto" and id_column is not None)
        if self.by_id and not (file_id and self._names.get(id_column or "", file_id) == file_id):
            raise InputError(f"The rows need the pool's id column, {id_column or 'id'!r}.")
        self.compared = compared_of(
            c for c in pool.columns if self._names[c.name] not in (None, file_id)
        )
        self._spellings = _spellings_of(database, pool)
        used = {*self._names.values(), file_id if self.by_id else None}
        extra = [c.name for c in table.columns if c.name not in used and not is_own(c.name)]
        self.warnings = (
            [f"Left out, as the pool has no such column: {listed(extra)}."] if extra else []
        )

    @property
    def by_path(self) -> bool:
        """Whether the ids are paths, which change when their files move."""
        return self.by_id and self._table.is_folder

    def batches(self) -> Iterator[tuple[range, Batch]]:
        """The file's rows with their places in it, in the pool's columns and spellings."""
        start = 0
        for batch in self._table.batches():
            cells = {
                column.name: batch.cells.get(self._names[column.name] or "") or [None] * len(batch)
                for column in self._pool.columns
                if column.kind not in ("id", "vector")
            }
            cells |= {name: s.of_all(cells[name]) for name, s in self._spellings.items()}
            if self._names.get(FILE_COLUMN, "") is None:  # only several files come with it
                cells[FILE_COLUMN] = [self._table.files()[0][0]] * len(batch)
            yield range(start, start + len(batch)), Batch(batch.ids, cells, batch.vectors)
            start += len(batch)

    def rows_at(self, wanted: Collection[int]) -> Iterator[tuple[list[int], Batch]]:
        """Only the rows at these places. With none, the file is not read."""
        for places, batch in self.batches() if wanted else ():
            if chosen := [place for place in places if place in wanted]:
                yield chosen, batch.take([place - places.start for place in chosen])

    def over(self, batch: Batch, rows: Sequence[int]) -> tuple[Batch, Batch]:
        """The pool's rows, and the same edited by these. What a file leaves unsaid stays."""
        old = fetch_batch(self._database, self._pool, rows)
        cells = {n: batch.cells[n] if self._names[n] else old.cells[n] for n in batch.cells}
        for name in self.compared.answers:
            pairs = zip(batch.cells[name], old.cells[name], strict=True)
            cells[name] = [known if given is None else given for given, known in pairs]
        return old, Batch(old.ids, cells, batch.vectors)


def _spellings_of(database: Database, pool: ReadyPool) -> dict[str, Spelling]:
    """Of each category column, going by the pool's first block of rows."""
    names = [column.name for column in pool.columns if column.kind == "category"]
    if not names:
        return {}
    first_rows = to_batch(pool, next(iter(scan_items(database, pool))))
    return {name: Spelling(first_rows.cells[name]) for name in names}
