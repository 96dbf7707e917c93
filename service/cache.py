"""Keeping what is dear to compute in memory, for as long as it is in use."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

T = TypeVar("T")


@dataclass
class _Entry:
    value: Any
    bytes: int
    used_at: float


class Cache:
    """A slot holds the latest versions of one thing, so that one which changes cannot fill it."""

    def __init__(self, most_bytes: int) -> None:
        self.bytes = 0
        self._most_bytes = most_bytes
        self._entries: OrderedDict[tuple[Hashable, Hashable], _Entry] = OrderedDict()
        self._has_dropped = False
        self._lock = threading.Lock()

    def get(
        self, slot: Hashable, version: Hashable, load: Callable[[], tuple[T, int]], kept: int = 1
    ) -> T:
        """On a miss, `load` gives the value and its bytes. The slot keeps `kept` versions."""
        key = slot, version
        with self._lock:
            if entry := self._entries.get(key):
                self._entries.move_to_end(key)
                entry.used_at = time.monotonic()
                return cast(T, entry.value)
            for older in [each for each in reversed(self._entries) if each[0] == slot][kept - 1 :]:
                self._drop(older)
        value, size = load()
        with self._lock:
            if size <= self._most_bytes and key not in self._entries:
                self._entries[key] = _Entry(value, size, time.monotonic())
                self.bytes += size
            while self.bytes > self._most_bytes:
                self._drop(next(iter(self._entries)))
        return value

    def expire(self, unused_since: float) -> bool:
        """Says whether anything has been dropped since the last call, for whatever reason."""
        with self._lock:
            for key in [
                key for key, entry in self._entries.items() if entry.used_at < unused_since
            ]:
                self._drop(key)
            has_dropped, self._has_dropped = self._has_dropped, False
        return has_dropped

    def _drop(self, key: tuple[Hashable, Hashable]) -> None:
        self.bytes -= self._entries.pop(key).bytes
        self._has_dropped = True
