"""Webhooks, against receivers of our own on loopback."""

import base64
import hmac
import json
import time
from contextlib import ExitStack
from datetime import datetime

import httpx
import pytest
import sqlalchemy as sa
import standardwebhooks
import trustme

from sparseband import ApiError, Client, InputError
from sparseband.local import local_server
from sparseband.service.config import Config, load_config
from sparseband.service.storage.backends import connect
from sparseband.service.storage.schema import deliveries
from sparseband.service.webhooks import sender
from tests.support.receivers import listening
from tests.support.samples import CLASSES, csv_bytes, eventually, message_oracle, messages

SECRET = "whsec_" + base64.b64encode(bytes(32)).decode()
AUTHORITY = trustme.CA()


@pytest.fixture(scope="module")
def calling(new_database, tmp_path_factory):
    """A server that may call loopback and trusts our certificates, and a pool on it."""
    file = tmp_path_factory.mktemp("webhooks") / "rows.csv"
    file.write_bytes(csv_bytes(messages(90)))
    AUTHORITY.cert_pem.write_to_path(file.with_name("authority.pem"))
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", str(file.with_name("authority.pem")))
            running = local_server(database=new_database(), webhook_hosts="127.0.0.1")
            server = stack.enter_context(running)
        client = stack.enter_context(Client(server.url))
        yield server, client, client.upload(file)


class Hooked:
    """A session with one webhook."""

    def __init__(self, calling, receiver, answer=(204, {}), **body):
        self.server, client, pool = calling
        self.session = client.create_session(pool.id, CLASSES, strategy="svm", budget=30)
        self.receiver, self.path = receiver, f"/{self.session.id}"
        self.answer(*answer)
        self.body = {"url": receiver.url + self.path, **body}
        created = self.call("POST", json=self.body, headers={"Idempotency-Key": "once"}).json()
        self.id, self.secret = created["id"], created["secret"]

    def call(self, method, route="", **options):
        url = f"{self.server.url}/v1/sessions/{self.session.id}/webhooks{route}"
        return httpx.request(method, url, trust_env=False, timeout=60, **options)

    def answer(self, status, headers):
        self.receiver.answers[self.path] = status, headers

    def publish(self):
        self.session.run(message_oracle, labels=10)
        eventually(lambda: not self.session.info().fit_due)
        return self.session.model()

    def state(self):
        return self.call("GET").json()["webhooks"][0]

    def deliveries(self):
        return self.call("GET", f"/{self.id}/deliveries").json()["deliveries"]

    def received(self):
        return [request[1:] for request in self.receiver.received if request[0] == self.path]

    def messages(self):
        eventually(lambda: not self.state()["undelivered"])
        return [json.loads(body) for _, body in self.received()]


def test_a_new_model_is_announced_with_the_standard_signature(calling, receiver):
    hooked = Hooked(calling, receiver)
    model = hooked.publish()
    assert model.id
    message = hooked.messages()[-1]
    assert message["type"] == "model.published"
    assert (
        message["data"].items() >= {"session_id": hooked.session.id, "model_id": model.id}.items()
    )

    headers, body = hooked.received()[-1]
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(hooked.secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"
    assert abs(int(headers["webhook-timestamp"]) - time.time()) < 300
    assert hooked.secret not in hooked.call("GET").text + hooked.server.log.read_text()


def test_each_finish_of_a_session_or_an_audit_is_announced_once(calling, receiver):
    hooked = Hooked(calling, receiver, events=["session.finished", "audit.completed"])
    session = hooked.session
    session.run(message_oracle)
    session.model()
    audit = session.start_audit(20)
    session.run(message_oracle, audit=True)
    draw = next(session.audit_draws(audit.id))
    session.correct(draw.item_id, draw.label, annotator="ada")
    session.enlarge_audit(audit.id, 40)
    session.run(message_oracle, audit=True)
    session.set_budget(35)
    session.run(message_oracle)
    found = [(m["type"], m["data"].get("size") or m["data"]["labeled"]) for m in hooked.messages()]
    assert found == [
        ("session.finished", 30),
        ("audit.completed", 20),
        ("audit.completed", 40),
        ("session.finished", 35),
    ]


def test_a_sharpened_model_is_announced(calling, receiver):
    hooked = Hooked(calling, receiver)
    hooked.publish()
    audit = hooked.session.start_audit(30)
    hooked.session.run(lambda items: ["ham"] * len(items), audit=True)
    hooked.session.audit(audit.id)
    assert hooked.messages()[-1]["data"]["model_id"] == hooked.session.model().id != audit.model_id


def test_a_refused_request_announces_nothing(calling, receiver):
    hooked = Hooked(calling, receiver)
    with pytest.raises(ApiError):
        hooked.session.label({f"{n:03}": "ham" for n in range(30)} | {"031": "eggs"})
    assert hooked.deliveries() == []


def test_a_failing_message_is_shown_and_retried_under_the_same_id(calling, receiver):
    hooked = Hooked(calling, receiver, (500, {}), events=["session.finished"])
    hooked.session.run(message_oracle)
    eventually(lambda: hooked.state()["status"] == "failing")
    assert "500" in hooked.state()["error"]
    hooked.answer(200, {})
    assert len(hooked.messages()) >= 2
    assert len({(headers["webhook-id"], body) for headers, body in hooked.received()}) == 1
    assert (hooked.state()["status"], hooked.deliveries()[0]["status"]) == ("ok", "delivered")


def test_retry_after_is_heeded_until_an_admin_retries(calling, receiver):
    hooked = Hooked(calling, receiver, (429, {"Retry-After": "7200"}), events=["session.finished"])
    hooked.session.run(message_oracle)
    eventually(lambda: hooked.state()["error"])
    due = datetime.fromisoformat(hooked.deliveries()[0]["next_attempt_at"])
    assert due.timestamp() > time.time() + 7000
    hooked.answer(204, {})
    hooked.call("POST", f"/{hooked.id}/retry").raise_for_status()
    assert len(hooked.messages()) == 2


def test_a_receiver_that_is_gone_disables_its_webhook_until_a_retry(calling, receiver):
    hooked = Hooked(calling, receiver, (410, {}), events=["session.finished"])
    hooked.session.run(message_oracle)
    eventually(lambda: hooked.state()["status"] == "disabled")
    assert hooked.deliveries()[0]["status"] == "failed"
    hooked.answer(204, {})
    retried = hooked.call("POST", f"/{hooked.id}/retry").json()
    assert (retried["status"], retried["retrying"]) == ("failing", True)
    assert len(hooked.messages()) == 2
    assert (hooked.state()["status"], hooked.state()["retrying"]) == ("ok", False)


def test_a_message_arrives_over_https(calling):
    with listening(AUTHORITY.issue_cert("127.0.0.1")) as secure:
        hooked = Hooked(calling, secure, events=["session.finished"])
        hooked.session.run(message_oracle)
        [message] = hooked.messages()
    [(headers, body)] = hooked.received()
    assert standardwebhooks.Webhook(hooked.secret).verify(body, dict(headers)) == message


@pytest.mark.parametrize(
    ("issuer", "host"),
    [(trustme.CA(), "127.0.0.1"), (AUTHORITY, "another.test")],
    ids=["unknown issuer", "another name"],
)
def test_nothing_is_sent_to_a_receiver_with_a_wrong_certificate(calling, issuer, host):
    with listening(issuer.issue_cert(host)) as doubtful:
        hooked = Hooked(calling, doubtful, events=["session.finished"])
        hooked.session.run(message_oracle)
        assert "certificate verify failed" in eventually(lambda: hooked.state()["error"])
        hooked.call("DELETE", f"/{hooked.id}").raise_for_status()
    assert doubtful.received == []


def test_the_same_address_is_refused_twice_in_a_session(calling, receiver):
    hooked = Hooked(calling, receiver, events=["session.finished"])
    url = hooked.body["url"]
    for same in (url, f"{url}#again", url.replace("http", "HTTP")):
        assert hooked.call("POST", json={"url": same}).status_code == 409
    assert hooked.call("POST", json={"url": f"{url}?secret=2"}).status_code == 201
    assert Hooked(calling, receiver, url=url).state()["url"] == url
    hooked.call("DELETE", f"/{hooked.id}").raise_for_status()
    assert hooked.call("POST", json={"url": url}).status_code == 201


def test_a_receiver_that_hangs_holds_up_no_other(calling, receiver):
    stuck, other = Hooked(calling, receiver, (None, {})), Hooked(calling, receiver)
    for _ in range(3):
        stuck.publish()
    other.publish()
    assert other.messages()
    assert stuck.state()["undelivered"] >= 3
    assert stuck.call("DELETE", f"/{stuck.id}").status_code == 204
    assert stuck.call("GET").json()["webhooks"] == []
    with connect(stuck.server.settings["database"]).read() as db:
        assert stuck.session.id not in "".join(db.scalars(sa.select(deliveries.c.body)))


def test_a_retried_request_adds_one_webhook(calling, receiver):
    hooked, headers = Hooked(calling, receiver), {"Idempotency-Key": "once"}
    assert hooked.call("POST", json=hooked.body, headers=headers).json()["secret"] == hooked.secret
    other = hooked.body | {"events": ["model.published"]}
    assert hooked.call("POST", json=other, headers=headers).status_code == 422
    assert len(hooked.call("GET").json()["webhooks"]) == 1


def test_only_listed_addresses_are_called_and_redirects_are_not_followed():
    with listening() as allowed, listening() as unlisted:
        config = Config(webhook_hosts=f" {allowed.address}, ")
        allowed.answers["/"] = 307, {"Location": f"http://{unlisted.address}/"}
        for address, error in [
            (allowed.address, "307"),
            (unlisted.address, "may not call"),
            (f"{allowed.address}@{unlisted.address}", "may not call"),
        ]:
            assert error in sender.send(config, f"http://{address}/", SECRET, "msg_1", "{}").error
        assert (len(allowed.received), unlisted.received) == (1, [])
        any_port = Config(webhook_hosts="127.0.0.1")
        assert sender.send(any_port, f"http://{unlisted.address}/", SECRET, "msg_1", "{}") is None


def test_a_silent_receiver_is_given_up_on(monkeypatch):
    monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 0.2)
    with listening() as silent:
        silent.answers["/"] = None, {}
        config = Config(webhook_hosts=silent.address)
        failure = sender.send(config, f"http://{silent.address}/", SECRET, "msg_1", "{}")
    assert "did not answer" in failure.error


@pytest.mark.parametrize("hosts", ["http://127.0.0.1", "*", "127.0.0.1/hook", "127.0.0.1:port"])
def test_a_list_of_hosts_that_would_match_nothing_is_refused(hosts, monkeypatch):
    monkeypatch.setenv("SPARSEBAND_WEBHOOK_HOSTS", hosts)
    with pytest.raises(InputError, match="SPARSEBAND_WEBHOOK_HOSTS"):
        load_config()
