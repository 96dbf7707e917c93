"""Asking an oracle, for `Session.run` and `sparseband autolabel`."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from sparseband.client.values import as_answer
from sparseband.errors import InputError
from sparseband.tables.schema import FEATURE_KINDS
from sparseband.wire.pools import Item, Pool
from sparseband.wire.sessions import SessionInfo

Answer = str | list[str] | None  # a class, some tags, or an abstention


class Briefing(SessionInfo):
    """What an oracle is told of its session."""

    feature_columns: list[str]  # those that are learned from. An item may show others too

    @classmethod
    def of(cls, session: SessionInfo, pool: Pool) -> Self:
        features = (column.name for column in pool.columns if column.kind in FEATURE_KINDS)
        dropped = {*session.dropped_columns, *session.guess_columns}
        return cls(**dict(session), feature_columns=[n for n in features if n not in dropped])


def consult(
    oracle: Callable[..., Any], items: Sequence[Item], briefing: Briefing | None
) -> dict[str, Answer]:
    """By item id."""
    reply = oracle(list(items), briefing) if briefing else oracle(list(items))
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
    return {item.id: as_answer(answer) for item, answer in zip(items, answers, strict=True)}


def needs_briefing(oracle: Callable[..., Any]) -> bool:
    try:
        inspect.signature(oracle).bind([])
    except TypeError:
        return True
    except ValueError:  # compiled, and without a signature
        return False
    return False
