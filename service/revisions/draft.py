"""A pool's next revision. It is written in short steps, and is hidden until it is published."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.items import fetch_batches
from sparseband.service.pools.new_items import ROWS_PER_COMMIT, clear_rows, in_commits, store_rows
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import Change
from sparseband.service.purge import delete_in_steps
from sparseband.service.storage.schema import items, retirements, versions
from sparseband.service.storage.statements import among, insert_many
from sparseband.tables.batch import Batch
from sparseband.tables.packing import pack_rows


class Succession(NamedTuple):
    predecessor: int
    change: Change
    is_return: bool = False  # so the predecessor is retired already


class Draft:
    def __init__(self, context: Context, claim: Claim, pool: ReadyPool, by_file: bool) -> None:
        """`by_file` says that the changes come from the pool's own files."""
        self.base, self.end, self.revision = pool, pool.end, pool.revision + 1
        self.retired: dict[int, Change] = {}
        self.successors: dict[int, int] = {}
        self._database, self.claim, self._by_file = context.database, claim, by_file

    @property
    def pool(self) -> ReadyPool:
        """As it will be, but for its count of distinct rows."""
        retired_rows = self.base.retired_rows + len(self.retired)
        return replace(self.base, end=self.end, revision=self.revision, retired_rows=retired_rows)

    @property
    def lost(self) -> list[int]:
        """The retired rows whose features may count no more. A reference may have been merged."""
        kept = () if self.base.merges_references else ("none", "details")
        return [row for row, change in self.retired.items() if change not in kept]

    @property
    def is_empty(self) -> bool:
        return self.end == self.base.end and not self.retired

    def append(self, batch: Batch, successions: Sequence[Succession] = ()) -> None:
        """New rows, or with `successions` new versions. Each is its own original for now."""
        first = self.end
        for part in in_commits(pack_rows(batch, self.base.stored_columns)):
            rows = range(self.end, self.end + len(part))
            with jobs.step(self._database, self.claim) as db:
                store_rows(db, self.base.key, self.end, part, rows)
                self._link(db, dict(zip(rows, successions[self.end - first :], strict=False)))
            self.end = rows.stop

    def copy(self, rows: Sequence[int], returning: bool = False) -> None:
        """Append these rows again as they are."""
        left = iter(rows)
        for batch in fetch_batches(self._database, self.base, rows):
            self.append(batch, [Succession(next(left), "none", returning) for _ in batch.ids])

    def remove(self, rows: Sequence[int]) -> None:
        for start in range(0, len(rows), ROWS_PER_COMMIT):
            with jobs.step(self._database, self.claim) as db:
                self._retire(db, dict.fromkeys(rows[start : start + ROWS_PER_COMMIT], "removal"))

    def point_at(self, originals: Mapping[int, int]) -> None:
        """Make some of the appended rows duplicates."""
        change = items.update().where(
            items.c.pool_key == self.base.key, items.c.row == sa.bindparam("at")
        )
        changes = [{"at": row, "original": original} for row, original in originals.items()]
        for start in range(0, len(changes), ROWS_PER_COMMIT):
            with jobs.step(self._database, self.claim) as db:
                db.execute(change, changes[start : start + ROWS_PER_COMMIT])

    def _link(self, db: sa.Connection, successions: Mapping[int, Succession]) -> None:
        if not successions:
            return
        earlier = sa.select(versions.c.row, versions.c.first_row).where(
            versions.c.pool_key == self.base.key, among(versions.c.row, "rows")
        )
        olds = [each.predecessor for each in successions.values()]
        firsts = dict(db.execute(earlier, {"rows": olds}).all())
        links = []
        for row, (old, change, _) in successions.items():
            first = row if change == "unrelated" else firsts.get(old, old)
            links.append({"row": row, "predecessor": old, "first_row": first, "change": change})
            self.successors[old] = row
        insert_many(db, versions, links, pool_key=self.base.key, revision=self.revision)
        self._retire(db, {old: change for old, change, back in successions.values() if not back})

    def _retire(self, db: sa.Connection, ended: Mapping[int, Change]) -> None:
        rows = ({"row": row, "change": change} for row, change in ended.items())
        shared = {"pool_key": self.base.key, "revision": self.revision, "by_file": self._by_file}
        insert_many(db, retirements, rows, **shared)
        self.retired |= ended


def discard_draft(context: Context, claim: Claim, pool: ReadyPool) -> None:
    """Of a job that failed, or was interrupted."""
    clear_rows(context, claim, pool.end)
    delete_in_steps(context, claim, versions, pool.key, pool.end)
    ours = retirements.c.pool_key == pool.key
    unpublished = sa.select(retirements.c.row).where(ours, retirements.c.revision > pool.revision)
    step = retirements.delete().where(
        ours, retirements.c.row.in_(unpublished.limit(ROWS_PER_COMMIT))
    )
    while True:
        with jobs.step(context.database, claim, is_bulk=False) as db:
            if db.execute(step).rowcount < ROWS_PER_COMMIT:
                return
