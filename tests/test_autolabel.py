import threading
from collections import Counter
from email.utils import formatdate
from types import SimpleNamespace

import httpx
import pytest

from sparseband import provider_errors
from sparseband.autolabel import Autolabeler, OracleError, Terms
from sparseband.provider_errors import retry_after
from tests.support.samples import CLASSES, message_label, message_oracle

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


@pytest.fixture
def session(client, pool):
    return client.create_session(pool.id, CLASSES, strategy="random")


@pytest.fixture
def pauses(monkeypatch):
    """The seconds that each retry would have waited."""
    seconds = []
    monkeypatch.setattr(Autolabeler, "_sleep", staticmethod(seconds.append))
    return seconds


def run(session, oracle, **terms):
    labeler = Autolabeler(session, oracle, Terms("program", **terms))
    return labeler, labeler.run()


def test_calls_overlap_and_the_budget_counts_abstentions_and_earlier_runs(session):
    asked, together = Counter(), threading.Barrier(3, timeout=60)

    def oracle(items):
        asked.update(item.id for item in items)
        if len(asked) <= 6:
            together.wait()
        return [None if item.id[-1] in "012" else message_label(item.id) for item in items]

    first, reason = run(session, oracle, budget=15, batch=2, concurrency=3)
    assert (len(asked), first.answers, "budget" in reason) == (15, 15, True)
    second, _ = run(session, oracle, budget=24)
    assert (second.earlier, len(asked), max(asked.values())) == (15, 24, 1)
    kinds = Counter((event.kind, event.source) for event in session.history())
    abstained = sum(item_id[-1] in "012" for item_id in asked)
    assert kinds == {("skip", "automated"): abstained, ("label", "automated"): 24 - abstained}


def test_it_ends_with_the_session(session):
    session.set_budget(12)
    labeler, reason = run(session, message_oracle, batch=5)
    assert (labeler.labels, reason) == (12, session.info().reason)


def test_a_failed_call_is_repeated_and_a_coroutine_is_awaited(session, pauses):
    failures = [TimeoutError()] * 3

    async def oracle(items):
        if failures:
            raise failures.pop()
        return message_oracle(items)

    assert run(session, oracle, budget=3, concurrency=1, retries=3)[0].labels == 3
    assert list(map(int, pauses)) == [1, 2, 4]


def test_a_lasting_failure_keeps_other_answers_and_its_item_comes_back(session):
    poison = session.next(annotator="program").items[0].id
    failed = threading.Event()

    def oracle(items):
        if items[0].id == poison:
            failed.set()
            raise KeyError("text")
        failed.wait(60)
        return message_oracle(items)

    with pytest.raises(OracleError, match=f"item '{poison}'. KeyError: 'text'"):
        run(session, oracle, budget=4, retries=0)
    assert session.info().labeled == 3
    run(session, message_oracle, budget=4)
    assert poison in {label.item_id for label in session.labels()}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("spam", "must return a list"),
        (None, "must return a list"),
        (["spam", "ham"], "list of 1 and returned one of 2"),
        ([True], "'true', which is none of 'ham', 'spam'"),
    ],
)
def test_a_reply_that_is_no_list_of_labels_is_explained_and_not_stored(session, reply, cause):
    with pytest.raises(OracleError, match=cause):
        run(session, lambda _: reply, retries=0)
    assert list(session.history()) == []


def test_it_can_answer_an_audit(session):
    run(session, message_oracle, budget=20, batch=10)
    session.model()
    audit = session.start_audit(30)
    labeler, _ = run(session, message_oracle, audit=True, batch=10)
    assert (labeler.labels, session.audit(audit.id).status) == (audit.remaining, "complete")


def refusal(pause):
    request = httpx.Request("POST", "http://127.0.0.1/v1")
    body = {"error": {"message": "Out of credit"}}
    response = httpx.Response(429, headers={"retry-after": pause}, json=body, request=request)
    return httpx.HTTPStatusError("429", request=request, response=response)


def test_it_pauses_for_as_long_as_the_provider_asks(session, pauses):
    failures = [refusal("25")]

    def oracle(items):
        if failures:
            raise failures.pop()
        return message_oracle(items)

    notes = []
    Autolabeler(session, oracle, Terms("program", budget=1), notes.append).run()
    assert list(map(int, pauses)) == [25]
    assert ["Out of credit" in note for note in notes] == [True]


def test_a_run_that_ends_makes_no_further_call_after_a_pause(session):
    first = session.next(annotator="program").items[0].id
    pausing, asked = threading.Event(), []

    def oracle(items):
        asked.append(items[0].id)
        if items[0].id == first:
            raise refusal("800")
        pausing.wait(60)
        raise refusal("7200")

    labeler = Autolabeler(session, oracle, Terms("program", budget=2), lambda _: pausing.set())
    with pytest.raises(OracleError, match="7,200 s"):
        labeler.run()
    assert (len(asked), asked.count(first)) == (2, 1)


def test_a_pause_of_hours_ends_the_run_with_the_provider_s_message(session):
    def oracle(items):
        raise refusal("7200")

    with pytest.raises(OracleError, match=r"(?s)Out of credit.*7,200 s"):
        run(session, oracle)


def test_a_pause_may_be_a_date_or_nonsense(new_database, monkeypatch):
    monkeypatch.setattr(provider_errors, "time", SimpleNamespace(time=lambda: 1000))
    assert retry_after(refusal(formatdate(1600, usegmt=True))) == 600
    assert [retry_after(refusal(pause)) for pause in ("soon", "-1", "nan", "")] == [0] * 4


def test_an_oracle_gets_the_session_only_if_it_needs_a_second_argument(session):
    run(session, lambda items, info: [info.classes[1]] * len(items), budget=1)
    run(session, lambda items, session="ham": [session] * len(items), budget=2)
    assert [event.label for event in session.history()] == ["spam", "ham"]
