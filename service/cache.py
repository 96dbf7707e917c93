"""Keeping immutable things in memory, within a stated size."""

import threading
from collections.abc import Callable, Hashable
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import LRUCache

from sparseband.service.storage.database import expect_long_work

T = TypeVar("T")

_loading = ContextVar("loading", default=False)


def is_loading() -> bool:
    """Whether this thread is filling a cache, so that others may be waiting for it."""
    return _loading.get()


def _load(load: Callable[[], T]) -> T:
    _loading.set(True)
    return load()


class Cache:
    def __init__(self, most_bytes: int) -> None:
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(most_bytes, lambda e: e[1])
        self._lock = threading.Lock()
        self._loading: WeakValueDictionary[Hashable, threading.Lock] = WeakValueDictionary()

    @property
    def bytes(self) -> int:
        return int(self._entries.currsize)

    def get(self, key: Hashable, load: Callable[[], tuple[T, int]]) -> T:
        """The cached value. On a miss, one thread calls `load` for it and its size in bytes."""
        with self._lock:
            if entry := self._entries.get(key):
                return cast(T, entry[0])
            expect_long_work()
            loading = self._loading.setdefault(key, threading.Lock())
        with loading:
            with self._lock:
                entry = self._entries.get(key)
            if entry is None:
                entry = copy_context().run(_load, load)
                if entry[1] <= self._entries.maxsize:
                    with self._lock:
                        self._entries[key] = entry
        return cast(T, entry[0])
