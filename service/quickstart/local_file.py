"""A file on this machine, imported once however often it is opened."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.growth.uploads import addition_id_for, receive_rows, show_addition
from sparseband.service.pools.records import delete_pool, show_pool
from sparseband.service.pools.uploads import CHUNK_BYTES, ImportOptions, receive_upload
from sparseband.service.storage.schema import additions, pools
from sparseband.tables.schema import ReadOptions
from sparseband.wire.pools import Addition, Pool

POLL_SECONDS = 0.1


@dataclass
class LocalFile:
    context: Context
    name: str
    file: BinaryIO
    options: ImportOptions
    on_progress: Callable[[float], object] = lambda _: None

    def open_pool(self) -> Pool:
        context = self.context
        pool_id = self._grown_pool() or receive_upload(
            context, self.name, self._rewound(), self.options, self._key
        )
        while (pool := show_pool(context, pool_id)).status == "processing":
            self.on_progress(pool.progress)
            time.sleep(POLL_SECONDS)
        if pool.status == "failed":
            delete_pool(context, pool_id)
            raise InputError(pool.error)
        return pool

    def grow(self, pool_id: str) -> Addition | None:
        """Add its rows to a pool. None unless the pool then holds just what the file does."""
        key = self._key
        options = ReadOptions(**self.options.model_dump(include=set(ReadOptions.model_fields)))
        new_id = receive_rows(self.context, pool_id, self.name, self._rewound(), options, key)
        while (addition := show_addition(self.context, pool_id, new_id)).status == "processing":
            time.sleep(POLL_SECONDS)
        return addition if _is_whole(addition) else None

    def _grown_pool(self) -> str | None:
        query = sa.select(pools.c.id, additions.c.id).join(additions).where(pools.c.id.is_not(None))
        with self.context.database.read() as db:
            found = db.execute(query).all()
        for pool_id, addition_id in found:
            ours = addition_id == addition_id_for(pool_id, self._key)
            if ours and _is_whole(show_addition(self.context, pool_id, addition_id)):
                return str(pool_id)
        return None

    @cached_property
    def _key(self) -> str:
        digest, file = hashlib.sha256(), self._rewound()
        while chunk := file.read(CHUNK_BYTES):
            digest.update(chunk)
        file.seek(0)
        return digest.hexdigest() + self.options.model_dump_json(exclude_defaults=True)

    def _rewound(self) -> BinaryIO:
        self.file.seek(0)
        return self.file


def _is_whole(addition: Addition) -> bool:
    return addition.status == "ready" and addition.known + addition.added == addition.rows
