"""Running a user's function as an annotator. Each call may cost money, so no answer is dropped.

All that is needed to resume is on the server: it holds the answers, and it offers an annotator's
unanswered items first.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from sparseband.client.oracle import Answer, consult
from sparseband.client.session import Session, briefing_for, lasting_failure, store
from sparseband.client.session.routes import WAIT
from sparseband.errors import InputError, SparsebandError
from sparseband.provider_errors import describe, retry_after
from sparseband.tables.names import listed
from sparseband.wire.common import MOST_ITEMS
from sparseband.wire.pools import Item
from sparseband.wire.sessions import SessionInfo

LONGEST_BACKOFF = 60
LONGEST_RETRY_AFTER = 900  # a provider that asks for more has run out of quota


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
        self,
        session: Session,
        oracle: Callable[..., Any],
        terms: Terms,
        on_retry: Callable[[str], object] = lambda _: None,
    ) -> None:
        self._session, self._oracle, self._terms = session, oracle, terms
        self._on_retry, self._first = on_retry, session.info()
        self._calls: dict[Future[int], Sequence[Item]] = {}
        self._ending = threading.Event()
        self.labels = self.abstentions = 0
        self.earlier = sum(
            event.kind in ("label", "skip") and not event.restored_by
            for event in session.history(annotator=terms.annotator)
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
        if terms.until_advised and (advice := self._session.advice(annotator=terms.annotator)).stop:
            return advice.reason
        offer = self._session.next(
            len(busy) + room, annotator=terms.annotator, wait=WAIT, audit=terms.audit
        )
        fresh = [item for item in offer.items if item.id not in busy][:room]
        for start in range(0, len(fresh), terms.batch):
            items = fresh[start : start + terms.batch]
            self._calls[threads.submit(self._answer, items)] = items
        if offer.status == "fitting":
            return lasting_failure(self._session, terms.audit)
        return None if offer.items else offer.reason

    def _collect(self, finished: Iterable[Future[int]]) -> None:
        for call in finished:
            items, labels = self._calls.pop(call), call.result()
            self.labels += labels
            self.abstentions += len(items) - labels

    def _answer(self, items: Sequence[Item]) -> int:
        """Ask the oracle and store what it says, at once. Returns how many labels it gave."""
        retrying = Retrying(
            retry=retry_if_exception(self._may_pass),
            wait=_backoff,
            stop=stop_after_attempt(1 + self._terms.retries),
            before_sleep=self._announce,
            sleep=self._sleep,
            reraise=True,
        )
        answers, seen = retrying(self._ask, items)
        return store(self._session, answers, self._terms.annotator, seen)

    def _ask(self, items: Sequence[Item]) -> tuple[dict[str, Answer], SessionInfo]:
        briefing = briefing_for(self._session, self._oracle)
        info = briefing or self._session.info()  # the classes may be edited meanwhile
        try:
            answers = consult(self._oracle, items, briefing)
            _check_labels(answers.values(), info)
        except Exception as error:
            raise OracleError(_failure(items, error)) from error
        return answers, briefing or self._first

    def _may_pass(self, error: BaseException) -> bool:
        if not isinstance(error, OracleError) or self._ending.is_set():
            return False
        return retry_after(error.__cause__) <= LONGEST_RETRY_AFTER

    def _announce(self, state: RetryCallState) -> None:
        cause = describe(_cause(state))
        self._on_retry(f"Trying again in {state.upcoming_sleep:.0f} s, after {cause}")

    def _sleep(self, seconds: float) -> None:
        if self._ending.wait(seconds):
            raise CancelledError  # the run is ending, and another call would cost money


def _cause(state: RetryCallState) -> Any:
    """What the user's function raised."""
    failure = state.outcome and state.outcome.exception()
    return failure and failure.__cause__


def _backoff(state: RetryCallState) -> float:
    doubling = wait_exponential(max=LONGEST_BACKOFF)
    return max(retry_after(_cause(state)), doubling(state)) + wait_random(0, 1)(state)


def _check_labels(answers: Iterable[Answer], session: SessionInfo) -> None:
    for answer in (answer for answer in answers if answer is not None):
        if isinstance(answer, list) != bool(session.tags):
            wanted = "a list of tags" if session.tags else "one class"
            raise InputError(f"It answered {answer!r:.80}, and this session takes {wanted}.")
        for name in answer if isinstance(answer, list) else [answer]:
            if name not in session.classes:
                raise InputError(
                    f"It answered {name!r:.80}, which is none of {listed(session.classes)}."
                )


def _failure(items: Sequence[Item], error: Exception) -> str:
    which = ", ".join(f"item {item.id!r}" for item in items[:3]) + " and more" * (len(items) > 3)
    return (
        f"The function failed on {which}. {describe(error)}\nEarlier answers are stored, and the "
        "same command resumes. To pass over an item, return None for it."
    )
