"""The entry point of the client: pools, and the sessions on them."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from sparseband.client.session import Session
from sparseband.client.session.routes import WAIT
from sparseband.client.transport import Transport, pool_path
from sparseband.client.uploads import upload_form
from sparseband.client.values import as_name, as_names, is_frame
from sparseband.errors import InputError
from sparseband.local import local_server
from sparseband.wire.access import Identity
from sparseband.wire.common import MOST_BATCH, without_nones
from sparseband.wire.pools import (
    Addition,
    Duplicate,
    DuplicatePage,
    IdMeaning,
    Item,
    ItemPage,
    Pool,
    PoolPage,
)
from sparseband.wire.sessions import SessionInfo, SessionPage


class Client:
    """A connection to a server. It may be shared between threads.

    While the server is away or busy, each request is repeated for up to `patience` seconds. A
    repeat never stores anything twice.
    """

    def __init__(
        self, url: str = "http://127.0.0.1:8765", *, token: str | None = None, patience: float = 60
    ) -> None:
        self._transport = Transport(url, token, patience)

    @classmethod
    def embedded(
        cls, database: str | os.PathLike[str] | None = "sparseband.db", **settings: Any
    ) -> Self:
        """A client with a server of its own, which ends with it or with this process.

        `database` is a SQLite file or a database's URL. With None, nothing is kept. `settings` are
        the server's, as in `cache_mb=512` for SPARSEBAND_CACHE_MB.
        """
        if database is not None:
            is_url = "://" in str(database)
            settings["database"] = database if is_url else f"sqlite:///{Path(database).absolute()}"
        running = ExitStack()
        server = running.enter_context(local_server(attached=True, **without_nones(settings)))
        client = cls(server.url, token=settings.get("admin_token"))
        # Sessions hold the transport, and may outlive the client that made them.
        client._transport.on_close = weakref.finalize(client._transport, running.close)
        return client

    @property
    def url(self) -> str:
        return self._transport.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def identity(self, program: str | None = None) -> Identity:
        """Who the server takes this client for, or a program of this name that uses its token."""
        return self._transport.call(Identity, "GET", "/v1/me", params={"program": program})

    def upload(
        self,
        path: str | os.PathLike[str] | Any,
        *,
        name: str | None = None,
        on_progress: Callable[[float], object] | None = None,
        **options: Any,
    ) -> Pool:
        """Import a file, a folder, a list of those or of dicts, or a frame. It waits until ready.

        `options` are those of POST /v1/pools.
        """
        if is_frame(path):
            from sparseband.client.frame_uploads import first_table
            from sparseband.client.frames import Frame
            from sparseband.client.pool_rows import note_upload

            frame = Frame(path)
            table, options["columns"] = first_table(frame, options.get("columns") or {})
            pool = self.upload(table, name=name or frame.name, on_progress=on_progress, **options)
            note_upload(frame, pool)
            return pool
        with upload_form(path, name, options) as form:
            pool = self._transport.call(Pool, "POST", "/v1/pools", params={"wait": 0}, **form)
        while pool.status == "processing":
            if on_progress:
                on_progress(pool.progress)
            pool = self._transport.call(Pool, "GET", pool_path(pool.id), params={"wait": 0.5})
        if pool.status == "failed":
            self.delete_pool(pool.id)
            raise InputError(pool.error)
        return pool

    def add_rows(
        self, pool_id: str, rows: Any, ids: IdMeaning = "auto", **options: Any
    ) -> Addition:
        """Give a pool what `upload` takes, and wait until the rows are in.

        Rows that it has already are passed over, and one with a known id and other cells is an
        edit. With `ids="new"`, rows go by their content instead. `options` say how to read a file.
        """
        if is_frame(rows):
            return self._add_frame(pool_id, rows, ids, options)
        return self._add(pool_id, rows, None, ids, options)

    def remove_rows(self, pool_id: str, item_ids: Any) -> Addition:
        """Their answers are kept, and come back if the rows do. It takes ids, or a frame."""
        return self._change_each(pool_id, "removals", item_ids)

    def restore_rows(self, pool_id: str, item_ids: Any) -> Addition:
        return self._change_each(pool_id, "restorations", item_ids)

    def decide_pair(self, pool_id: str, one: Any, other: Any, *, same: bool) -> Addition:
        """Merge two references, or keep them apart."""
        body = {"item_ids": as_names([one, other]), "same": same}
        return self._change(pool_id, "PUT", "duplicates", json=body)

    def _add(
        self, pool_id: str, rows: Any, name: str | None, ids: IdMeaning, options: dict[str, Any]
    ) -> Addition:
        with upload_form(rows, name, options) as form:
            return self._change(pool_id, "POST", "rows", {"ids": ids}, **form)

    def _add_frame(
        self, pool_id: str, rows: Any, ids: IdMeaning, options: dict[str, Any]
    ) -> Addition:
        from sparseband.client.frame_uploads import added_table
        from sparseband.client.frames import Frame
        from sparseband.client.pool_rows import PoolRows

        frame, before = Frame(rows), self.pool(pool_id)
        if not len(frame.table):
            return self.add_rows(pool_id, [])
        table, ids = added_table(frame, before, ids)
        addition = self._add(pool_id, table, frame.name, ids, options)
        after = self.pool(pool_id)
        PoolRows(self._transport, after).note_addition(frame, addition)
        return addition

    def _change_each(self, pool_id: str, route: str, rows: Any) -> Addition:
        """The last of as many changes as the ids need, with the counts of all."""
        if is_frame(rows):
            from sparseband.client.pool_rows import PoolRows

            rows = PoolRows(self._transport, self.pool(pool_id)).named_by(rows)
        ids = as_names(rows)
        parts = [
            self._change(pool_id, "POST", route, json={"item_ids": ids[start : start + MOST_BATCH]})
            for start in range(0, len(ids), MOST_BATCH)
        ] or [self.add_rows(pool_id, [])]
        counts = {n: sum(getattr(part, n) for part in parts) for n in ("removed", "restored")}
        return parts[-1].model_copy(update=counts)

    def _change(
        self,
        pool_id: str,
        method: str,
        route: str,
        query: dict[str, Any] | None = None,
        **body: Any,
    ) -> Addition:
        path, params = pool_path(pool_id), {"wait": 0, **(query or {})}
        addition = self._transport.call(
            Pool, method, f"{path}/{route}", params=params, **body
        ).addition
        assert addition is not None
        while addition.status == "processing":
            route = f"{path}/additions/{addition.id}"
            addition = self._transport.call(Addition, "GET", route, params={"wait": WAIT})
        if addition.status == "failed":
            raise InputError(addition.error)
        return addition

    def pool(self, pool_id: str) -> Pool:
        return self._transport.call(Pool, "GET", pool_path(pool_id))

    def pools(self) -> Iterator[Pool]:
        for page in self._transport.pages(PoolPage, "/v1/pools"):
            yield from page.pools

    def items(self, pool_id: str, search: str = "", *, removed: bool = False) -> Iterator[Item]:
        """The pool's items, or those that contain all the words of `search`."""
        for page in self._transport.pages(
            ItemPage, f"{pool_path(pool_id)}/items", q=search, removed=removed
        ):
            yield from page.items

    def duplicates(self, pool_id: str, *, doubtful: bool = False) -> Iterator[Duplicate]:
        """Each item that is not asked about, with the one that is asked in its place.

        With `doubtful`, the pairs of references that were not merged but may be one study.
        """
        for page in self._transport.pages(
            DuplicatePage, f"{pool_path(pool_id)}/duplicates", doubtful=doubtful
        ):
            yield from page.duplicates

    def delete_pool(self, pool_id: str) -> None:
        self._transport.delete(pool_path(pool_id))

    def create_session(
        self,
        pool_id: str,
        classes: Iterable[Any] = (),
        *,
        tags: Iterable[Any] = (),
        **settings: Any,
    ) -> Session:
        """Give `classes`, of two the negative first, or `tags`, of which a row may have several.

        `settings` are those of POST /v1/sessions.
        """
        if described := settings.get("descriptions"):
            settings["descriptions"] = {as_name(name): text for name, text in described.items()}
        names = {"classes": list(map(as_name, classes)), "tags": as_names(tags)}
        body = {"pool_id": pool_id, **{kind: own for kind, own in names.items() if own}, **settings}
        return self.session(self._transport.call(SessionInfo, "POST", "/v1/sessions", json=body).id)

    def session(self, session_id: str) -> Session:
        return Session(self._transport, session_id)

    def sessions(self) -> Iterator[SessionInfo]:
        for page in self._transport.pages(SessionPage, "/v1/sessions"):
            yield from page.sessions
