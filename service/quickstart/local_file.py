"""Files on this machine, and the pools that they have been read into."""

import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.pools.additions import additions_of
from sparseband.service.pools.records import (
    ReadyPool,
    delete_pool,
    find_pool,
    show_pool,
    stored_pool,
)
from sparseband.service.pools.uploads import ImportOptions, as_one_file, digest_of, receive_upload
from sparseband.service.revisions.layout import Layout
from sparseband.service.revisions.mirror import Mirror, mirror_files
from sparseband.service.revisions.requests import options_for, receive_rows, show_addition
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import additions, pools
from sparseband.tables.names import name_key
from sparseband.tables.reading import open_table
from sparseband.tables.schema import ReadOptions
from sparseband.wire.pools import Addition, IdMeaning, Pool

POLL_SECONDS = 0.05


@dataclass
class LocalFile:
    """Several files are one here, as they are to the reader."""

    context: Context
    name: str
    path: Path
    options: ImportOptions
    ids: IdMeaning = "auto"
    on_progress: Callable[[float], object] = lambda _: None

    def names(self, pool: ReadyPool) -> bool:
        return self.name in (pool.name, *(name for name, _, _ in pool.sources))

    def import_anew(self) -> Pool:
        interrupted = sa.select(pools.c.id).where(
            pools.c.digest == self._digest, pools.c.status == "processing", pools.c.id.is_not(None)
        )
        with self.context.database.read() as db:
            pool_id = db.scalar(interrupted)
        with self.path.open("rb") as file:  # a key makes the pool keep the file's digest
            pool_id = pool_id or receive_upload(
                self.context, self.name, file, self.options, new_id()
            )
        while (pool := show_pool(self.context, pool_id)).status == "processing":
            self.on_progress(pool.progress)
            time.sleep(POLL_SECONDS)
        if pool.status == "failed":
            delete_pool(self.context, pool_id)
            raise InputError(pool.error)
        return pool

    def update(self, pool_id: str) -> Addition:
        """Make the pool's rows that came from this file what the file now says."""
        with self.path.open("rb") as file:
            new = receive_rows(
                self.context, pool_id, self.name, file, self.options, self.ids, kind="file"
            )
        while (addition := show_addition(self.context, pool_id, new)).status == "processing":
            with self.context.database.read() as db:
                job = jobs.pending(db, "grow", find_pool(db, pool_id).key)
            self.on_progress((job and job.progress) or 0)
            time.sleep(POLL_SECONDS)
        if addition.status == "failed":
            raise InputError(str(addition.error).replace("set `ids` to `new`", "add `--ids new`"))
        return addition

    def is_in(self, pool: ReadyPool) -> bool:
        """Whether this very file is the last that the pool read as its own."""
        has_failed = additions.c.status == "failed"
        read = additions_of(pool.key).where(
            (additions.c.kind == "file") & ~has_failed
            | (additions.c.kind == "backlog") & has_failed
        )
        with self.context.database.read() as db:
            last = db.execute(read.order_by(additions.c.key.desc()).limit(1)).first()
            first = stored_pool(db, pool.key).digest
        return (last.digest if last else first or b"").startswith(self._digest)

    def is_read_like(self, pool: ReadyPool) -> bool:
        """Other kinds of column, or embeddings, make another pool of the same file."""
        kinds = {name_key(column.name): column.kind for column in pool.columns}
        asked = self.options.columns.items()
        same_kinds = all(kinds.get(name_key(name), kind) == kind for name, kind in asked)
        pictures = sum(column.kind == "image" for column in pool.columns)
        with self.context.database.read() as db:
            options = stored_pool(db, pool.key).options
        if pictures and options.get("pixels", False) != self.options.pixels:
            return False
        return same_kinds and (len(pool.derived_columns) > pictures or not self.options.embeddings)

    def beside(self, pool: ReadyPool) -> Mirror | None:
        """None if it lacks the pool's columns."""
        with self.context.database.read() as db:
            stored = stored_pool(db, pool.key)
        options = ReadOptions(**options_for(stored, self.name, self.options))
        try:
            table = open_table(self.path, self.name, options, pool.columns)
            layout = Layout(self.context.database, pool, table, self.ids)
        except InputError:
            return None
        return mirror_files(self.context.database, pool, layout, table.files())

    @cached_property
    def _digest(self) -> bytes:
        with self.path.open("rb") as file:
            return digest_of(file, self.options)


@contextmanager
def copy_of(files: Sequence[tuple[str, BinaryIO]]) -> Iterator[tuple[str, Path]]:
    """As one file, which stays the same while it is read several times."""
    with (
        as_one_file(files) as (name, content),
        tempfile.TemporaryDirectory(prefix="sparseband-") as folder,
    ):
        with (path := Path(folder, "upload")).open("wb") as copy:
            shutil.copyfileobj(content, copy)
        yield name, path
