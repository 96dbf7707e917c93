"""Letting short jobs pass long ones, and stopping a job that has been cancelled.

Nobody knows a job's length beforehand, so it is judged by how long it has run, waits aside.
Whatever reads a file or a pool calls `checkpoint` between blocks. There a job waits for the short
ones in its process that are of a lower rank. Unless it is short, it also needs one of a few places,
which go by rank and then by age.
"""

import sys
import threading
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from sparseband.service.cache import is_loading
from sparseband.service.jobs import ClaimLostError
from sparseband.tables.pausing import pausing_with

SHORT_SECONDS = 1.0
# Seconds. They double, so that a job waits for each older one no longer than it has run itself.
RANK_BOUNDS = (0.25, 1, 2, 4, 8, 16)
LONGEST_PAUSE = 0.5  # for short jobs, so that a stream of them cannot starve a long one
SHORTEST_TURN = 0.1  # after such a pause
_LOOK_SECONDS = 0.005  # checkpoints may come far more often than they need be heeded
_RANK_SECONDS = 0.05  # nothing announces that a job has risen in rank
# Beside a busy job, another waits this long for the interpreter after each query or array step.
_SWITCH_SECONDS = 0.0005
_SWITCH_SECONDS_BESIDE_A_SHORT_JOB = 0.00005


@dataclass(eq=False)
class Run:
    started: float = field(default_factory=time.monotonic)
    is_chore: bool = False  # nobody waits for it, so it counts as long from the start
    progress: float | None = None  # of its pass over the pool, from 0 to 1
    cancelled: bool = False
    waited: float = 0.0
    waiting_since: float | None = None
    next_look: float = 0.0

    @property
    def seconds(self) -> float:
        return (self.waiting_since or time.monotonic()) - self.started - self.waited

    @property
    def rank(self) -> int:
        return len(RANK_BOUNDS) if self.is_chore else bisect(RANK_BOUNDS, self.seconds)

    @property
    def is_short(self) -> bool:
        return not self.is_chore and self.seconds < SHORT_SECONDS


_current: ContextVar[tuple["Pacer", Run] | None] = ContextVar("current run", default=None)


class Pacer:
    def __init__(self, long_jobs: int) -> None:
        self._places = long_jobs
        self._runs: set[Run] = set()
        self._change = threading.Condition()

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        token = _current.set((self, run))
        with self._change:
            self._runs.add(run)
        self.set_switching()
        try:
            with pausing_with(checkpoint):
                yield
        finally:
            _current.reset(token)
            with self._change:
                self._runs.discard(run)
                self._change.notify_all()

    def give_way(self, run: Run) -> None:
        with self._change:
            run.waiting_since = time.monotonic()
            # Those who have the places may be waiting for what this job loads.
            while not (run.cancelled or run.is_short or is_loading() or self._has_place(run)):
                self._change.wait(LONGEST_PAUSE)
            deadline = time.monotonic() + LONGEST_PAUSE
            while (now := time.monotonic()) < deadline and self._is_passed(run):
                self._change.wait(_RANK_SECONDS)
            run.waited, run.waiting_since = run.waited + now - run.waiting_since, None
            run.next_look = now + (_LOOK_SECONDS if now < deadline else SHORTEST_TURN)

    def _has_place(self, run: Run) -> bool:
        queue = sorted(
            (each for each in self._runs if not each.is_short),
            key=lambda each: (each.rank, each.started),
        )
        return run in queue[: self._places]

    def _is_passed(self, run: Run) -> bool:
        return any(other.is_short and other.rank < run.rank for other in self._runs)

    def set_switching(self) -> None:
        """Quick switching has a cost, so it lasts only while a job passes another. Call often."""
        with self._change:
            is_urgent = any(map(self._is_passed, self._runs))
        sys.setswitchinterval(_SWITCH_SECONDS_BESIDE_A_SHORT_JOB if is_urgent else _SWITCH_SECONDS)


def checkpoint(progress: float | None = None) -> None:
    """Call it outside any transaction. Outside a job it does nothing."""
    if (current := _current.get()) is None:
        return
    pacer, run = current
    if progress is not None:
        run.progress = progress
    if time.monotonic() >= run.next_look:
        pacer.give_way(run)
    if run.cancelled:
        raise ClaimLostError
