"""Running a user's function as an annotator. Each call may cost money, so no answer is dropped.

All that is needed to resume is on the server: it holds the answers, and it offers an annotator's
unanswered items first.
"""

import asyncio
import inspect
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from tenacity import Retrying, stop_after_attempt, stop_when_event_set, wait_exponential_jitter

from sparseband.client.session import WAIT, Session
from sparseband.errors import SparsebandError
from sparseband.wire.common import MOST_ITEMS
from sparseband.wire.pools import Item


class OracleError(SparsebandError):
    """The user's function kept failing, or kept giving something other than labels."""


@dataclass(frozen=True)
class Terms:
    annotator: str
    budget: int | None = None  # of answers, abstentions and earlier runs included
    batch: int = 1
    concurrency: int = 4
    retries: int = 3
    audit: bool = False
    until_advised: bool = False


class Autolabeler:
    def __init__(
        self, session: Session, oracle: Callable[[Sequence[Item]], Any], terms: Terms
    ) -> None:
        self._session, self._oracle, self._terms = session, oracle, terms
        self._classes = session.info().classes
        self._calls: dict[Future[int], Sequence[Item]] = {}
        self._ending = threading.Event()
        self.labels = self.abstentions = 0
        self.earlier = sum(
            event.kind in ("label", "skip")
            for event in session.history()
            if (event.annotator, event.audit) == (terms.annotator, terms.audit)
        )

    @property
    def answers(self) -> int:
        return self.earlier + self.labels + self.abstentions

    def run(self, on_progress: Callable[[], object] = lambda: None) -> str:
        """Returns why it ended. However it ends, calls under way are awaited and stored."""
        with ThreadPoolExecutor(self._terms.concurrency) as threads:
            try:
                while True:
                    reason = self._start_calls(threads)
                    if not self._calls and reason:
                        return reason
                    self._collect(wait(self._calls, return_when=FIRST_COMPLETED).done)
                    on_progress()
            finally:
                self._ending.set()
                self._collect(call for call in wait(self._calls).done if not call.exception())

    def _start_calls(self, threads: ThreadPoolExecutor) -> str | None:
        """Fill the idle threads. Returns the reason if nothing more is to be asked."""
        terms = self._terms
        busy = {item.id for items in self._calls.values() for item in items}
        room = min(terms.batch * (terms.concurrency - len(self._calls)), MOST_ITEMS - len(busy))
        if terms.budget is not None:
            room = min(room, terms.budget - self.answers - len(busy))
        if room <= 0:
            return f"The budget of {terms.budget} answers is spent."
        if terms.until_advised and (advice := self._session.advice()).stop:
            return advice.reason
        offer = self._session.next(
            len(busy) + room, annotator=terms.annotator, wait=WAIT, audit=terms.audit
        )
        fresh = [item for item in offer.items if item.id not in busy][:room]
        for start in range(0, len(fresh), terms.batch):
            items = fresh[start : start + terms.batch]
            self._calls[threads.submit(self._answer, items)] = items
        if offer.status == "fitting":
            return self._job_error()
        return None if offer.items else offer.reason

    def _job_error(self) -> str | None:
        if self._terms.audit:
            return next(self._session.audits()).error
        return self._session.info().fit_error

    def _collect(self, finished: Iterable[Future[int]]) -> None:
        for call in finished:
            items, labels = self._calls.pop(call), call.result()
            self.labels += labels
            self.abstentions += len(items) - labels

    def _answer(self, items: Sequence[Item]) -> int:
        """Ask the oracle and store what it says, at once. Returns how many labels it gave."""
        retrying = Retrying(
            stop=stop_after_attempt(self._terms.retries + 1) | stop_when_event_set(self._ending),
            wait=wait_exponential_jitter(max=60),
            reraise=True,
        )
        try:
            answers = retrying(self._ask, items)
        except Exception as error:
            cause = error if isinstance(error, OracleError) else f"{type(error).__name__}: {error}"
            raise OracleError(
                f"The function failed on {', '.join(f'item {i.id!r}' for i in items[:3])}"
                f"{' and more' * (len(items) > 3)}. {cause}\nEarlier answers are stored, and the "
                "same command resumes. To pass over an item, return None for it."
            ) from error
        labels = {item_id: label for item_id, label in answers.items() if label is not None}
        annotator = self._terms.annotator
        if labels:
            self._session.label(labels, annotator=annotator, source="automated")
        if abstained := [item_id for item_id in answers if item_id not in labels]:
            self._session.skip(abstained, annotator=annotator, source="automated")
        return len(labels)

    def _ask(self, items: Sequence[Item]) -> dict[str, str | None]:
        reply = self._oracle(list(items))
        if inspect.iscoroutine(reply):
            reply = asyncio.run(reply)
        if isinstance(reply, str | dict) or not isinstance(reply, Iterable):
            raise OracleError(f"It must return a list, a label for each item, not {reply!r:.80}.")
        answers = list(reply)
        if len(answers) != len(items):
            raise OracleError(f"It got a list of {len(items)} and returned one of {len(answers)}.")
        for answer in answers:
            if answer is not None and not (isinstance(answer, str) and answer in self._classes):
                known = ", ".join(map(repr, self._classes))
                raise OracleError(f"It answered {answer!r:.80}, which is none of {known} and None.")
        return {item.id: answer for item, answer in zip(items, answers, strict=True)}
