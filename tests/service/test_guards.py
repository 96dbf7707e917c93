"""What protects a server that has no login, and the stated limits."""

import json
from concurrent.futures import ThreadPoolExecutor, as_completed
from http.client import HTTPConnection

import httpx
import pytest

from sparseband.local import local_server
from sparseband.service.storage.backends import connect
from sparseband.service.storage.sessions import lock_session
from sparseband.tables.limits import UPLOAD_BYTES
from tests.support.samples import csv_bytes, messages


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example:80"},
        {"Host": "[oops"},
        {"X-Forwarded-For": "203.0.113.7"},
        {"Forwarded": "for=203.0.113.7"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_pages_cannot_drive_it(http, session, headers):
    assert http.delete(f"/v1/sessions/{session.id}", headers=headers).status_code == 403
    assert session.info().id == session.id


def test_its_own_page_can(http, server):
    assert http.get("/v1/pools", headers={"Origin": server.url}).status_code == 200
    assert http.get("/v1/pools", headers={"Host": "localhost:9"}).status_code == 200


@pytest.mark.parametrize("path", ["/", "/v1/pools", "/nowhere"])
def test_every_answer_carries_the_content_policy_and_a_request_id(http, path):
    headers = http.get(path, headers={"X-Request-Id": "from-the-proxy"}).headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-request-id"] == "from-the-proxy"


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(server):
    connection = HTTPConnection("127.0.0.1", server.settings["port"], timeout=60)
    connection.request("POST", "/v1/pools", headers={"Content-Length": str(2 * UPLOAD_BYTES)})
    reply = connection.getresponse()
    assert (reply.status, "limit" in json.load(reply)["detail"]) == (413, True)


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(http, session):
    chunks = (b" " * 2**20 for _ in range(17))
    assert http.post(f"/v1/sessions/{session.id}/next", content=chunks).status_code == 413


@pytest.mark.parametrize(
    ("body", "content_type", "status"),
    [
        (b'{"count": 1001}', "application/json", 422),
        (b'{"wait": NaN}', "application/json", 422),
        (b'{"annotator": "a\\u0000b"}', "application/json", 422),
        (b'{"annotator": "\\ud800"}', "application/json", 422),
        (b'{"\\ud800": 1}', "application/json", 422),
        (b"{", "application/json", 422),
        (b"[" * 10_000, "application/json", 400),
        (b'{"count": 1}', "application/x-www-form-urlencoded", 415),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_gets_a_problem_detail(http, session, body, content_type, status):
    path = f"/v1/sessions/{session.id}/next"
    reply = http.post(path, content=body, headers={"Content-Type": content_type})
    assert reply.status_code == reply.json()["status"] == status
    assert reply.headers["content-type"] == "application/problem+json"


def test_a_path_that_climbs_out_of_labels_does_not_delete_the_session(http, session):
    assert http.delete(f"/v1/sessions/{session.id}/", follow_redirects=True).status_code == 404
    assert session.info().id == session.id


def test_a_nul_in_the_address_is_refused(http):
    assert http.get("/v1/sessions/a%00b").status_code == 422


def test_rate_and_waiting_requests_are_limited():
    settings = {"worker": False, "waiting_requests": 1, "requests_per_minute": 30}
    with local_server(**settings) as server, httpx.Client(base_url=server.url, timeout=90) as http:
        file = {"file": ("rows.csv", csv_bytes(messages(20)))}
        path = f"/v1/pools/{http.post('/v1/pools?wait=0', files=file).json()['id']}?wait=60"
        with ThreadPoolExecutor(2) as threads:
            waits = as_completed([threads.submit(http.get, path) for _ in range(2)])
            assert "waiting" in next(waits).result().json()["detail"]
            refused = [r for r in map(http.get, ["/v1/pools"] * 61) if r.status_code == 429]
            assert "30 requests a minute" in refused[0].json()["detail"]
            assert refused[0].headers["retry-after"]
            server.stop()
            assert next(waits).result().json()["status"] == "processing"


def test_a_label_that_waits_for_the_write_lock_holds_up_no_other_request(http, server, session):
    database = connect(server.settings["database"])
    with ThreadPoolExecutor(1) as thread:
        with database.write() as db:
            lock_session(db, session.id)
            label = thread.submit(session.label, {"001": "ham"})
            assert all(http.get("/livez", timeout=20).is_success for _ in range(100))
            assert not label.done()
        assert label.result().recorded == 1
