"""Handing calls to processes, each of which does one at a time, under a cap on memory.

A call is cancelled by ending its process. Otherwise the process waits for another, with its cache
warm. New ones are forked from one that has only imported the code, so they start at once.
"""

import threading
import time
from collections.abc import Callable, Generator, Hashable
from contextlib import closing, suppress
from typing import Any, Self, TypeVar, cast

import psutil
import structlog

from sparseband.service.config import MEGABYTE, Config
from sparseband.service.errors import (
    OUT_OF_MEMORY,
    OutOfMemoryError,
    ProcessDiedError,
    UnavailableError,
)
from sparseband.service.processes.child import answer_calls
from sparseband.service.processes.forking import START

T = TypeVar("T")
Watch = Callable[[], object]

WATCH_SECONDS = 0.05


class _Process:
    def __init__(self, config: Config) -> None:
        self.topics: set[Hashable] = set()
        self.idle_since = time.monotonic()
        self._most_bytes = config.process_mb * MEGABYTE
        self._pipe, theirs = START.Pipe()
        self._child = START.Process(target=answer_calls, args=(theirs, config))
        with closing(theirs):
            self._child.start()
        self._usage = psutil.Process(self._child.pid)

    @property
    def is_alive(self) -> bool:
        """Only of an idle one, whose pipe has nothing to say but that it is closed."""
        return not self._pipe.poll()

    def send(self, work: Callable[..., object], arguments: tuple[object, ...]) -> None:
        self._pipe.send((work, arguments, structlog.contextvars.get_contextvars()))

    def receive(self, watch: Watch | None, closed: threading.Event) -> tuple[str, Any]:
        while not self._pipe.poll(WATCH_SECONDS):
            if closed.is_set():
                raise UnavailableError("The server is stopping. Try again shortly.")
            if self._usage.memory_info().rss > self._most_bytes:
                raise OutOfMemoryError(OUT_OF_MEMORY)
            if watch and self._usage.status() != psutil.STATUS_STOPPED:  # so its lease runs out
                watch()
        return cast(tuple[str, Any], self._pipe.recv())

    def end(self) -> None:
        with suppress(psutil.NoSuchProcess):
            self._usage.kill()
        self._child.join()
        self._pipe.close()


class Processes:
    """Ends those that have been idle for `idle_seconds`, but for the last `kept` to be used."""

    def __init__(self, config: Config, idle_seconds: float, kept: int = 0) -> None:
        self._config = config.model_copy(update={"admin_token": None})
        self._idle_seconds, self._kept = idle_seconds, kept
        self._idle: list[_Process] = []  # the longest idle first
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._end_unused, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._end_idle(lambda idle: idle)

    def run(
        self,
        topic: Hashable,
        work: Callable[..., T],
        *arguments: object,
        watch: Watch | None = None,
    ) -> T:
        """`work(context, *arguments)`, if possible in a process that has worked on this topic.

        `watch` is called often while the process runs, and ends it by raising an error.
        """
        [result] = self.stream(topic, work, *arguments, watch=watch)
        return cast(T, result)

    def stream(
        self,
        topic: Hashable,
        work: Callable[..., Any],
        *arguments: object,
        watch: Watch | None = None,
    ) -> Generator[Any]:
        """What a generator yields, as it is asked for. To close this early ends the process."""
        process, kind, value = None, "part", None
        try:
            process = self._take(topic)
            process.send(work, arguments)
            while kind == "part":
                kind, value = process.receive(watch, self._closed)
                if kind == "part":
                    yield value
        except (EOFError, ConnectionError, psutil.NoSuchProcess):
            raise ProcessDiedError("The process doing this ended. It may lack memory.") from None
        finally:
            if process:
                self._give_back(process, reusable=kind != "part")
        if kind == "error":
            raise cast(Exception, value)
        if kind == "result":
            yield value

    def forget(self, topic: Hashable) -> None:
        """Free what is cached for a topic."""
        self._end_idle(lambda idle: [process for process in idle if topic in process.topics])

    def _take(self, topic: Hashable) -> _Process:
        """A new topic leaves the process that was used last to the topics that it has."""
        self._end_idle(lambda idle: [process for process in idle if not process.is_alive])
        with self._lock:
            choices = [p for p in reversed(self._idle) if topic in p.topics] + self._idle[:-1]
            if choices:
                self._idle.remove(choices[0])
        process = choices[0] if choices else _Process(self._config)
        process.topics.add(topic)
        return process

    def _give_back(self, process: _Process, reusable: bool) -> None:
        with self._lock:
            if reusable and not self._closed.is_set():
                process.idle_since = time.monotonic()
                self._idle.append(process)
                return
        process.end()

    def _end_unused(self) -> None:
        def unused(idle: list[_Process]) -> list[_Process]:
            since = time.monotonic() - self._idle_seconds
            return [p for p in idle[: len(idle) - self._kept] if p.idle_since < since]

        while not self._closed.wait(min(1, self._idle_seconds)):
            self._end_idle(unused)

    def _end_idle(self, choose: Callable[[list[_Process]], list[_Process]]) -> None:
        with self._lock:
            chosen = choose(self._idle)
            self._idle = [process for process in self._idle if process not in chosen]
        for process in chosen:
            process.end()
