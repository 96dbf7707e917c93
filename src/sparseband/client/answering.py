"""Asking an oracle and storing what it says, for `Session.run` and `sparseband autolabel`."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from sparseband.client.values import as_name
from sparseband.errors import InputError
from sparseband.wire.pools import Item
from sparseband.wire.sessions import SessionInfo

if TYPE_CHECKING:
    from sparseband.client.session import Session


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


def store(session: "Session", answers: Mapping[str, str | None], annotator: str) -> int:
    """Returns how many of the answers were labels. The others are abstentions."""
    labels = {item_id: label for item_id, label in answers.items() if label is not None}
    if labels:
        session.label(labels, annotator=annotator, source="automated")
    if abstained := [item_id for item_id in answers if item_id not in labels]:
        session.skip(abstained, annotator=annotator, source="automated")
    return len(labels)


def lasting_failure(session: "Session", audit: bool) -> str | None:
    """Why waiting for items is in vain: the audit's draw, or the fit, keeps failing."""
    return next(session.audits()).error if audit else session.info().fit_error


def _needs_session(oracle: Callable[..., Any]) -> bool:
    try:
        inspect.signature(oracle).bind([])
    except TypeError:
        return True
    except ValueError:  # compiled, and without a signature
        return False
    return False
