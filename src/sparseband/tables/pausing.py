"""Places in long work where whoever runs it may hold it up, or end it by raising an error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_hook: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


@contextmanager
def pausing_with(hook: Callable[[], None]) -> Iterator[None]:
    token = _hook.set(hook)
    try:
        yield
    finally:
        _hook.reset(token)


def pause() -> None:
    """It costs about a microsecond where nothing waits. Call it outside any transaction."""
    if hook := _hook.get():
        hook()
