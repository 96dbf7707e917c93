"""Asking an oracle, for `Session.run` and `sparseband autolabel`."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from sparseband.client.values import as_name
from sparseband.errors import InputError
from sparseband.wire.pools import Item
from sparseband.wire.sessions import SessionInfo


def consult(
    oracle: Callable[..., Any], items: Sequence[Item], info: Callable[[], SessionInfo]
) -> dict[str, str | None]:
    """A label, or None, by item id. `info` is called only for an oracle that takes it."""
    reply = oracle(list(items), info()) if _needs_session(oracle) else oracle(list(items))
    if inspect.iscoroutine(reply):
        with ThreadPoolExecutor(1) as thread:  # in a notebook, this thread has a loop already
            reply = thread.submit(asyncio.run, reply).result()
    if isinstance(reply, str | Mapping) or not isinstance(reply, Iterable):
        raise InputError(f"An oracle must return a list, a label for each item, not {reply!r:.80}.")
    answers = list(reply)
    if len(answers) != len(items):
        raise InputError(
            f"The oracle got a list of {len(items)} and returned one of {len(answers)}."
        )
    return {item.id: as_name(answer) for item, answer in zip(items, answers, strict=True)}


def _needs_session(oracle: Callable[..., Any]) -> bool:
    try:
        inspect.signature(oracle).bind([])
    except TypeError:
        return True
    except ValueError:  # compiled, and without a signature
        return False
    return False
