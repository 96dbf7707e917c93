"""One of the processes. It answers each call with any parts, and then its result or its error."""

import ctypes
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

import structlog

from sparseband.errors import SparsebandError
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.errors import OUT_OF_MEMORY, OutOfMemoryError
from sparseband.service.logs import configure_logs
from sparseband.service.storage.backends import connect
from sparseband.service.storage.faults import as_storage_error

TIDY_SECONDS = 1

log = structlog.get_logger()


def answer_calls(pipe: Connection, config: Config) -> None:
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, signal.SIG_IGN)  # the parent hears these, and ends us
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # a person waiting for an item comes first
    configure_logs(config.log_level)
    context = Context.create(config, connect(config.database))
    with suppress(EOFError, ConnectionError):
        while True:
            called_at = time.monotonic()
            _answer(pipe, context)
            _tidy(context, called_at)
            while not pipe.poll(TIDY_SECONDS):
                _tidy(context, called_at)


def _answer(pipe: Connection, context: Context) -> None:
    work, arguments, log_fields = pipe.recv()
    try:
        with structlog.contextvars.bound_contextvars(**log_fields):
            result = work(context, *arguments)
            if isinstance(result, Iterator):
                for part in result:
                    pipe.send(("part", part))
                pipe.send(("end", None))
            else:
                pipe.send(("result", result))
    except Exception as error:  # noqa: BLE001 (the parent raises it)
        pipe.send(("error", _for_the_parent(error, log_fields)))


def _for_the_parent(error: Exception, log_fields: dict[str, object]) -> Exception:
    """Not every library's errors survive pickling, and no traceback does."""
    if isinstance(error, SparsebandError):
        return error
    if isinstance(error, MemoryError):
        return OutOfMemoryError(OUT_OF_MEMORY)
    if fault := as_storage_error(error):
        return fault
    log.exception("call failed", exc_info=error, **log_fields)
    return RuntimeError(f"{type(error).__name__}: {error}")


def _tidy(context: Context, called_at: float) -> None:
    """What the last call used stays however long it is idle, so a slow labeler's fits are warm."""
    if context.cache.expire(min(called_at, time.monotonic() - context.config.idle_seconds)):
        with suppress(AttributeError, OSError, TypeError):  # only glibc has it, or needs it
            ctypes.CDLL(None).malloc_trim(0)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
