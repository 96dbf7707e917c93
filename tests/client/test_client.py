import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest
from pydantic import ValidationError

import sparseband
from sparseband import ApiError, Client, UnreachableError
from sparseband.client.transport import parse
from sparseband.wire.labeling import EventPage
from sparseband.wire.pools import Pool
from sparseband.wire.sessions import SessionInfo
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages


def test_importing_it_does_not_load_the_server():
    code = "import sys; from sparseband import Client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sparseband.service", "fastapi", "sqlalchemy", "scipy"} & set(loaded)


def test_every_public_name_exists():
    assert all(getattr(sparseband, name) for name in sparseband.__all__)


@pytest.fixture
def lossy_url(server):
    """A proxy that passes every request on, but loses the first answer to each change."""
    seen = set()

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            target = server.url + self.path
            reply = upstream.request(self.command, target, content=body, headers=dict(self.headers))
            if (key := self.headers["Idempotency-Key"]) and key not in seen:
                seen.add(key)
                return
            self.send_response(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = do_DELETE = forward

    with httpx.Client(trust_env=False) as upstream, HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{proxy.server_port}"
        proxy.shutdown()


def test_retries_after_lost_answers_do_nothing_twice(client, lossy_url, tmp_path):
    (tmp_path / "lossy.csv").write_bytes(csv_bytes(messages(20)))
    with Client(lossy_url) as lossy:
        session = lossy.create_session(lossy.upload(tmp_path / "lossy.csv").id, CLASSES)
        assert session.label({"001": "ham"}).recorded == 1
        assert session.undo("001").recorded == 1
        assert [event.kind for event in session.history()] == ["label", "undo"]
        assert [pool.name for pool in client.pools()].count("lossy.csv") == 1
        assert [info.name for info in client.sessions()].count("lossy.csv") == 1
        session.delete()


def test_answers_of_a_later_release_are_read(http, session, pool):
    session.label({"001": "ham"})
    info = http.get(f"/v1/sessions/{session.id}").json()
    info |= {"strategy": "later", "status": "paused", "degree": 99, "novelty": 1}
    read = parse(SessionInfo, json.dumps(info))
    assert (read.strategy, read.status, read.classes) == ("later", "paused", list(CLASSES))
    assert (isinstance(read, SessionInfo), read.created_at) == (True, session.info().created_at)

    shown = http.get(f"/v1/pools/{pool.id}").json()
    shown["columns"][0]["kind"] = "image"
    assert parse(Pool, json.dumps(shown)).columns[0].kind == "image"

    history = http.get(f"/v1/sessions/{session.id}/history").json()
    history["events"][0] |= {"kind": "comment", "source": "crowd"}
    assert parse(EventPage, json.dumps(history)).events[0].kind == "comment"

    with pytest.raises(ValidationError, match="labeled"):
        parse(SessionInfo, json.dumps(info | {"labeled": "many"}))


@pytest.mark.parametrize("setting", [{"strategy": "later"}, {"novelty": 1}])
def test_requests_stay_strict(client, pool, setting):
    with pytest.raises(ApiError, match=next(iter(setting))):
        client.create_session(pool.id, CLASSES, **setting)


def test_an_oracle_may_abstain(session):
    def cautious(items):
        return [label if label == "spam" else None for label in message_oracle(items)]

    assert session.run(cautious, labels=5) == 5
    assert {event.kind for event in session.history()} == {"label", "skip"}
    assert session.next(review=True).items


def test_a_server_that_is_away_gets_a_clear_error():
    with socket.socket() as deaf:  # it holds the port, but does not listen
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(UnreachableError, match=url):
            list(Client(url, patience=0.2).pools())


def test_classes_are_described_added_renamed_and_merged(client, pool):
    session = client.create_session(pool.id, [0, 1], descriptions={1: "Spam"})
    session.add_class(2, "Adverts")
    session.label({"000": 1, "001": 0, "003": 2.0})
    session.rename_class(0, "ham")
    info = session.merge_class(2, into=1)
    assert (info.classes, info.descriptions) == (["ham", "1"], {"1": "Spam\nAdverts"})
    assert sorted(label.label for label in session.labels()) == ["1", "1", "ham"]
    assert session.describe_class(1, None).descriptions == {}


def test_a_model_is_pinned_promoted_and_rolled_back(session):
    with pytest.raises(sparseband.InputError, match="no earlier model"):
        session.roll_back()
    session.run(message_oracle, labels=20)
    first = session.promote().model_id
    session.run(message_oracle, labels=10)
    second = session.model(model_id="newest", after=first).id
    assert (session.model().id, second != first) == (first, True)
    assert session.promote().model_id == session.model(model_id="newest").id
    assert session.roll_back().model_id == first
    assert session.pin(None).pinned is False


def test_several_files_make_one_pool_and_their_duplicates_are_listed(client, tmp_path):
    rows = [{"text": row["text"]} for row in messages(9)]
    (tmp_path / "a.csv").write_bytes(csv_bytes(rows[:5]))
    (tmp_path / "b.csv").write_bytes(csv_bytes(rows[4:]))
    pool = client.upload(sorted(tmp_path.iterdir()))
    [duplicate] = client.duplicates(pool.id)
    assert (pool.rows, duplicate.item.id, duplicate.original.id) == (10, "5", "4")


def test_skips_are_reopened_and_a_vote_is_undone_apart_from_a_ruling(session):
    session.skip(["001", "002"])
    assert session.reopen_skips().recorded == 2
    session.label({"003": "ham"})
    session.correct("003", "spam", final=True)
    assert session.undo("003", final=False).in_force == {"003": "spam"}


def test_rows_are_added_as_dicts_and_a_bad_addition_says_why(client):
    rows = messages(30)
    pool = client.upload(rows[:20])
    added = client.add_rows(pool.id, rows[15:])
    assert (added.added, added.known, added.rows) == (10, 5, 30)
    with pytest.raises(sparseband.InputError, match="text"):
        client.add_rows(pool.id, [{"id": "x", "body": "hello"}])


def test_a_note_is_written_and_removed(session):
    session.set_note("001", "Unsure")
    assert [(note.item_id, note.text) for note in session.notes()] == [("001", "Unsure")]
    session.set_note("001", "")
    assert list(session.notes()) == []


def test_an_audit_lists_its_mistakes_compares_and_is_cancelled(session):
    session.run(message_oracle, labels=20)
    session.model()
    audit = session.start_audit(30, threshold=0)
    session.run(message_oracle, audit=True)
    assert {(row.label, row.prediction) for row in session.audit_mistakes(audit.id)} == {
        ("ham", "spam")
    }
    assert session.compare(audit.id).answered == 30
    assert session.sharpen(audit.id).id == session.model(model_id="newest").id
    assert session.cancel_audit(session.start_audit().id).ended == "cancelled"
