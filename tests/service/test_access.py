"""Tokens and roles, with every route tried against every role."""

from collections import defaultdict
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest
import sqlalchemy as sa

from sparseband import ApiError, Client, SparsebandError
from sparseband.local import LocalServer
from sparseband.service.access import tokens
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, csv_bytes, message_oracle, messages
from tests.support.servers import ADMIN_TOKEN

EVERYONE = {"nobody", "reader", "labeler", "admin"}
HOLDERS, LABELERS, READERS = EVERYONE - {"nobody"}, {"labeler", "admin"}, {"reader", "admin"}
ADMIN = {"admin"}
SESSION = "/v1/sessions/{session_id}"
ALLOWED = {
    "GET /livez": EVERYONE,
    "GET /healthz": EVERYONE,
    "GET /metrics": READERS,
    "GET /v1/me": HOLDERS,
    "POST /v1/invitations/accept": EVERYONE,
    "GET /v1/tokens": ADMIN,
    "DELETE /v1/tokens/{token_id}": ADMIN,
    "POST /v1/pools": ADMIN,
    "GET /v1/pools": ADMIN,
    "GET /v1/pools/{pool_id}": LABELERS,
    "DELETE /v1/pools/{pool_id}": ADMIN,
    "GET /v1/pools/{pool_id}/items": LABELERS,
    "GET /v1/pools/{pool_id}/duplicates": LABELERS,
    "GET /v1/pools/{pool_id}/files/{digest}": LABELERS,
    "GET /v1/pools/{pool_id}/files/{digest}/thumbnail": LABELERS,
    "PUT /v1/pools/{pool_id}/duplicates": ADMIN,
    "GET /v1/pools/{pool_id}/tags": ADMIN,
    "POST /v1/pools/{pool_id}/rows": ADMIN,
    "POST /v1/pools/{pool_id}/removals": ADMIN,
    "POST /v1/pools/{pool_id}/restorations": ADMIN,
    "GET /v1/pools/{pool_id}/additions": ADMIN,
    "GET /v1/pools/{pool_id}/additions/{addition_id}": ADMIN,
    "POST /v1/sessions": ADMIN,
    "GET /v1/sessions": HOLDERS,
    f"GET {SESSION}": HOLDERS,
    f"PATCH {SESSION}": ADMIN,
    f"DELETE {SESSION}": ADMIN,
    f"POST {SESSION}/invitations": ADMIN,
    f"POST {SESSION}/programs": ADMIN,
    f"GET {SESSION}/members": ADMIN,
    f"DELETE {SESSION}/members": ADMIN,
    f"GET {SESSION}/names": LABELERS,
    f"PUT {SESSION}/names": LABELERS,
    f"POST {SESSION}/classes": ADMIN,
    f"POST {SESSION}/classes/rename": ADMIN,
    f"POST {SESSION}/classes/merge": ADMIN,
    f"POST {SESSION}/classes/split": ADMIN,
    f"GET {SESSION}/classes/suggestions": ADMIN,
    f"GET {SESSION}/drift": ADMIN,
    f"POST {SESSION}/tags": ADMIN,
    f"POST {SESSION}/tags/rename": ADMIN,
    f"POST {SESSION}/tags/merge": ADMIN,
    f"POST {SESSION}/tags/remove": ADMIN,
    f"GET {SESSION}/tags/unknown": ADMIN,
    f"POST {SESSION}/next": LABELERS,
    f"POST {SESSION}/labels": LABELERS,
    f"GET {SESSION}/labels": LABELERS,
    f"PUT {SESSION}/labels/{{item_id}}": LABELERS,
    f"DELETE {SESSION}/labels/{{item_id}}": LABELERS,
    f"PUT {SESSION}/labels": LABELERS,
    f"DELETE {SESSION}/labels": LABELERS,
    f"POST {SESSION}/skips": LABELERS,
    f"DELETE {SESSION}/skips": LABELERS,
    f"GET {SESSION}/notes": LABELERS,
    f"PUT {SESSION}/notes/{{item_id}}": LABELERS,
    f"DELETE {SESSION}/leases": LABELERS,
    f"POST {SESSION}/withdrawals": ADMIN,
    f"DELETE {SESSION}/withdrawals": ADMIN,
    f"PUT {SESSION}/notes": LABELERS,
    f"GET {SESSION}/history": LABELERS,
    f"GET {SESSION}/items": LABELERS,
    f"GET {SESSION}/edited": LABELERS,
    f"GET {SESSION}/disagreements": ADMIN,
    f"GET {SESSION}/agreement": ADMIN,
    f"GET {SESSION}/guesses": ADMIN,
    f"GET {SESSION}/guesses/without": ADMIN,
    f"GET {SESSION}/suspects": ADMIN,
    f"GET {SESSION}/model": HOLDERS,
    f"GET {SESSION}/models": HOLDERS,
    f"GET {SESSION}/live": HOLDERS,
    f"PUT {SESSION}/live": ADMIN,
    f"GET {SESSION}/threshold": HOLDERS,
    f"GET {SESSION}/routing": HOLDERS,
    f"GET {SESSION}/model/sql": READERS,
    f"GET {SESSION}/model/file": READERS,
    f"POST {SESSION}/predict": HOLDERS,
    f"GET {SESSION}/export": ADMIN,
    f"GET {SESSION}/export/files": ADMIN,
    f"GET {SESSION}/model/pictures": LABELERS,
    f"GET {SESSION}/advice": HOLDERS,
    f"GET {SESSION}/finding": HOLDERS,
    f"GET {SESSION}/report": HOLDERS,
    f"POST {SESSION}/checks": ADMIN,
    f"DELETE {SESSION}/checks/{{number}}": ADMIN,
    f"POST {SESSION}/audits": ADMIN,
    f"GET {SESSION}/audits": HOLDERS,
    f"GET {SESSION}/audits/{{audit_id}}": HOLDERS,
    f"PATCH {SESSION}/audits/{{audit_id}}": ADMIN,
    f"GET {SESSION}/audits/{{audit_id}}/draws": ADMIN,
    f"GET {SESSION}/audits/{{audit_id}}/mistakes": ADMIN,
    f"GET {SESSION}/audits/{{audit_id}}/comparison": ADMIN,
    f"GET {SESSION}/audits/{{audit_id}}/shares": HOLDERS,
    f"GET {SESSION}/audits/{{audit_id}}/shares/file": HOLDERS,
    f"POST {SESSION}/audits/{{audit_id}}/cancel": ADMIN,
    f"POST {SESSION}/audits/{{audit_id}}/sharpen": ADMIN,
    f"POST {SESSION}/webhooks": ADMIN,
    f"GET {SESSION}/webhooks": ADMIN,
    f"DELETE {SESSION}/webhooks/{{webhook_id}}": ADMIN,
    f"POST {SESSION}/webhooks/{{webhook_id}}/retry": ADMIN,
    f"GET {SESSION}/webhooks/{{webhook_id}}/deliveries": ADMIN,
}


@pytest.fixture(scope="module")
def server(guarded_server):
    return guarded_server


@pytest.fixture(scope="module")
def database(server):
    return connect(server.settings["database"])


@pytest.fixture(scope="module")
def http(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as connection:
        yield connection


@pytest.fixture(scope="module")
def admin(server):
    with Client(server.url, token=ADMIN_TOKEN) as client:
        yield client


@pytest.fixture(scope="module")
def pool(admin, tmp_path_factory):
    path = tmp_path_factory.mktemp("upload") / "rows.csv"
    path.write_bytes(csv_bytes(messages(60)))
    pool = admin.upload(path)
    admin.create_session(pool.id, CLASSES)  # keeps the pool when the admin's routes are tried
    return pool


@pytest.fixture
def session(admin, pool):
    return admin.create_session(pool.id, CLASSES)


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def statuses(http, token, **ids):
    """The answer to each route. Deletions come last, since they take the others' target away."""
    found = {}
    for route in sorted(ALLOWED, key=lambda route: (route.startswith("DELETE"), -len(route))):
        method, path = route.format_map(defaultdict(lambda: "001", ids)).split()
        found[route] = http.request(method, path, headers=bearer(token)).status_code
    return found


def test_the_table_covers_every_route(http):
    paths = http.get("/openapi.json").json()["paths"]
    assert {f"{m.upper()} {path}" for path in paths for m in paths[path]} == set(ALLOWED)


@pytest.mark.parametrize("role", sorted(EVERYONE))
def test_each_role_reaches_its_routes_and_no_others(http, database, pool, session, role):
    limited_to = [session.id] if role == "labeler" else []
    token = None if role == "nobody" else tokens.create_token(database, role, role, limited_to)
    found = statuses(http, token, session_id=session.id, pool_id=pool.id)
    refusal = 401 if role == "nobody" else 403
    assert {route for route, status in found.items() if status == refusal} == {
        route for route, roles in ALLOWED.items() if role not in roles
    }
    assert max(found.values()) < 500


@pytest.mark.parametrize("role", ["labeler", "reader"])
def test_a_limited_token_reaches_no_other_session(http, admin, database, pool, session, role):
    token = tokens.create_token(database, "ada", role, [session.id])
    other = admin.create_session(pool.id, CLASSES)
    found = statuses(http, token, session_id=other.id, pool_id="another")
    assert {status for route, status in found.items() if "_id}" in route} == {403}
    listed = http.get("/v1/sessions", headers=bearer(token)).json()["sessions"]
    assert [entry["id"] for entry in listed] == [session.id]


def test_a_labeler_signs_as_the_holder_and_sees_no_other_vote(server, http, database, session):
    session.run(message_oracle, labels=20)
    token = tokens.create_token(database, "ada", "labeler", [session.id])
    theirs = Client(server.url, token=token).session(session.id)
    theirs.label({"001": "ham"}, annotator="admin")
    assert [(label.item_id, label.annotator) for label in theirs.labels()] == [("001", "ada")]
    assert [event.annotator for event in theirs.history()] == ["ada"]
    hits = http.get(f"/v1/sessions/{session.id}/items?annotator=admin", headers=bearer(token))
    assert [item["id"] for item in hits.json()["items"] if item["label"]] == ["001"]
    assert theirs.model().support_vectors == theirs.model().doubts == []
    with pytest.raises(ApiError, match="needs the role admin"):
        theirs.correct("001", "spam", final=True)


def test_an_invitation_works_once_and_its_code_is_no_token(http, database, session):
    path = f"/v1/sessions/{session.id}/invitations"
    code = http.post(path, json={"name": "bob"}, headers=bearer(ADMIN_TOKEN)).json()["code"]
    assert http.get("/v1/me", headers=bearer(code)).status_code == 401
    token = http.post("/v1/invitations/accept", json={"code": code}).json()["token"]
    assert http.post("/v1/invitations/accept", json={"code": code}).status_code == 404
    assert http.post("/v1/invitations/accept", json={"code": token}).status_code == 404
    identity = http.get("/v1/me", headers=bearer(token)).json()
    assert identity == {
        "name": "bob",
        "role": "labeler",
        "sessions": [session.id],
        "program": False,
    }
    assert tokens.revoke(database, "bob") == 1
    assert http.get("/v1/me", headers=bearer(token)).status_code == 401


def test_an_invitation_goes_with_its_session_and_no_other_does(http, admin, pool, session):
    other = admin.create_session(pool.id, CLASSES)
    as_admin = bearer(ADMIN_TOKEN)
    gone, kept = (
        http.post(
            f"/v1/sessions/{each.id}/invitations", json={"name": "zed"}, headers=as_admin
        ).json()["code"]
        for each in (other, session)
    )
    other.delete()
    assert http.post("/v1/invitations/accept", json={"code": gone}).status_code == 404
    assert http.post("/v1/invitations/accept", json={"code": kept}).status_code == 200


@pytest.mark.parametrize("path", ["/v1/pools", "/v1/pools/p/rows", "/v1/sessions/s/predict"])
def test_a_large_body_without_a_token_is_refused_for_the_token(server, path):
    connection = HTTPConnection("127.0.0.1", server.settings["port"], timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(20 * 2**20)})
    with closing(connection):
        assert connection.getresponse().status == 401


def test_an_expired_invitation_is_refused(http, database, session):
    with database.write() as db:
        code = tokens.add_token(db, "late", "labeler", [session.id], invited_until=1.0)
    assert http.post("/v1/invitations/accept", json={"code": code}).status_code == 404


def test_no_secret_is_stored_and_neither_secrets_nor_rows_are_logged(
    server, http, database, session
):
    token = tokens.create_token(database, "cy", "admin")
    session.run(message_oracle, labels=20)
    http.get(f"/v1/sessions/{session.id}/items?q=lunch", headers=bearer(token))
    http.delete(f"/v1/sessions/{session.id}/labels/lunch", headers=bearer(token))
    with database.read() as db:
        assert token not in str(db.execute(sa.text("SELECT * FROM tokens")).all())
    log = server.log.read_text()
    assert "/v1/sessions/{session_id}/items" in log
    assert not any(private in log for private in (token, ADMIN_TOKEN, "lunch"))


def test_it_refuses_to_start_on_another_address_without_an_admin(tmp_path):
    with pytest.raises(SparsebandError, match="SPARSEBAND_ADMIN_TOKEN"):
        LocalServer(tmp_path, host="0.0.0.0").start()
