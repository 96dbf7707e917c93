"""Days of retries on a moved clock. The server's worker may call no host, so the test sends."""

import time
from itertools import pairwise
from types import SimpleNamespace

import pytest

from sparseband import ApiError, Client
from sparseband.local import local_server
from sparseband.service import jobs
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.storage.backends import connect
from sparseband.service.webhooks import job, management
from sparseband.wire.webhooks import NewWebhook
from tests.support.receivers import listening
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages

MINUTE, HOUR, DAY = 60, 3600, 86_400
ALL = Paging(after=None, limit=100)


class Sending:
    """A webhook whose receiver answers 500, and a worker that runs only when it is told to."""

    def __init__(self, context, session, receiver):
        self.context, self.session, self.receiver = context, session, receiver
        self.ahead = 0.0
        receiver.answers["/"] = 500, {}
        request = NewWebhook(url=receiver.url, events=["session.finished"])
        self.id = management.add_webhook(context, session.id, request, None).id

    def now(self):
        return time.time() + self.ahead

    def announce(self):
        self.session.set_budget(self.session.info().labeled + 1)
        self.session.run(message_oracle)

    def work_at(self, moment):
        """Returns how many requests the receiver got."""
        self.ahead = max(self.ahead, moment - time.time())
        before = len(self.receiver.received)
        while claim := jobs.claim_next(self.context.database, ["webhook"]):
            job.run_delivery(self.context, claim)
        return len(self.receiver.received) - before

    def state(self):
        return management.list_webhooks(self.context, self.session.id, ALL).webhooks[0]

    def retry(self):
        return management.retry_webhook(self.context, self.session.id, self.id)

    def deliveries(self):
        return management.list_deliveries(self.context, self.session.id, self.id, ALL).deliveries


@pytest.fixture(scope="module")
def default_server(new_database):
    with local_server(database=new_database()) as server:
        yield server


@pytest.fixture
def session(default_server, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(60)))
    with Client(default_server.url) as client:
        yield client.create_session(client.upload(tmp_path / "rows.csv").id, CLASSES)


@pytest.fixture
def sending(default_server, session, monkeypatch):
    with listening() as receiver:
        config = Config(webhook_hosts=receiver.address)
        context = Context.create(config, connect(default_server.settings["database"]))
        sending = Sending(context, session, receiver)
        for module in (jobs, job, management):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=sending.now))
        yield sending
    session.remove_webhook(sending.id)


def test_no_host_may_be_called_by_default(session, receiver):
    with pytest.raises(ApiError, match="SPARSEBAND_WEBHOOK_HOSTS") as refusal:
        session.add_webhook(receiver.url)
    assert refusal.value.status == 422


def test_a_message_is_tried_for_three_days_and_kept_for_a_retry(sending):
    sending.announce()
    tried = []
    while due := sending.deliveries()[0].next_attempt_at:
        assert sending.state().status == ("failing" if tried else "ok")
        if len(tried) > 1:  # the first pause is too short to look into
            assert sending.work_at(due.timestamp() - 30) == 0
        tried.append(due.timestamp())
        assert sending.work_at(due.timestamp() + 0.001) == 1
    pauses = [later - earlier for earlier, later in pairwise(tried)]
    assert pauses[0] < 2 * MINUTE
    assert pauses[1:] == sorted(pauses[1:])
    assert 3 * DAY < tried[-1] - tried[0] < 3.5 * DAY
    assert len({headers["webhook-id"] for _, headers, _ in sending.receiver.received}) == 1

    sending.announce()
    [given_up] = sending.deliveries()
    assert (given_up.status, given_up.attempts, sending.state().status) == (
        "failed",
        11,
        "disabled",
    )
    assert sending.work_at(sending.now() + 30 * DAY) == 0
    sending.receiver.answers.clear()
    sending.retry()
    assert sending.work_at(sending.now()) == 1
    assert (sending.deliveries()[0].status, sending.state().status) == ("delivered", "ok")


def test_a_retry_never_makes_a_dead_receiver_look_healthy(sending):
    sending.receiver.answers["/"] = 410, {}
    sending.announce()
    sending.announce()
    assert sending.work_at(sending.now()) == 1
    sending.receiver.answers["/"] = 503, {"Retry-After": str(HOUR)}
    for state in (sending.retry(), sending.retry(), sending.state()):
        assert (state.status, state.retrying, state.undelivered) == ("failing", True, 2)
    assert sending.work_at(sending.now()) == 1
    assert (sending.state().status, sending.state().retrying) == ("failing", False)
    assert "503" in sending.state().error


def test_a_retry_that_no_worker_takes_up_does_not_stay_retrying(sending):
    sending.announce()
    for _ in range(2):
        sending.ahead += 3 * MINUTE
        assert (sending.state().error, sending.state().retrying) == (management.NEGLECTED, False)
        assert sending.retry().retrying
