"""What every part of a session needs: its address on the server."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from sparseband.client.transport import PageReply, Reply, Transport, pool_path
from sparseband.wire.pools import Pool
from sparseband.wire.sessions import SessionInfo

if TYPE_CHECKING:
    from sparseband.client.pool_rows import PoolRows

WAIT = 30


class Routes:
    def __init__(self, transport: Transport, session_id: str) -> None:
        self.id = session_id
        self._transport = transport
        self._path = f"/v1/sessions/{quote(session_id, safe='')}"

    def info(self) -> SessionInfo:
        return self._call(SessionInfo, "GET", "")

    def _pool_rows(self) -> "PoolRows":
        from sparseband.client.pool_rows import PoolRows  # slow to import

        pool = self._transport.call(Pool, "GET", pool_path(self.info().pool_id))
        return PoolRows(self._transport, pool)

    def _as_table(self, **query: Any) -> Any:
        import pyarrow.parquet as pq

        with TemporaryDirectory() as folder:
            path = self._download("/export", Path(folder, "all"), format="parquet", **query)
            return pq.read_table(path)

    def _call(self, reply: type[Reply], method: str, route: str, **request: Any) -> Reply:
        return self._transport.call(reply, method, self._path + route, **request)

    def _change(self, **body: Any) -> SessionInfo:
        return self._call(SessionInfo, "PATCH", "", json=body)

    def _edit(self, route: str, **body: Any) -> SessionInfo:
        """One of the changes to the classes or tags."""
        return self._call(SessionInfo, "POST", route, json=body)

    def _pages(self, reply: type[PageReply], route: str, **query: Any) -> Iterator[PageReply]:
        return self._transport.pages(reply, self._path + route, **query)

    def _download(self, route: str, target: str | os.PathLike[str], **query: Any) -> Path:
        return self._transport.download(self._path + route, Path(target), **query)
