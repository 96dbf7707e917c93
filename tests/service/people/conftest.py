"""A server with tokens, and ways into one of its sessions."""

import httpx
import pytest

from sparseband import Client
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, csv_bytes, messages
from tests.support.servers import ADMIN_TOKEN


@pytest.fixture
def server(guarded_server):
    return guarded_server


@pytest.fixture
def database(server):
    opened = connect(server.settings["database"])
    yield opened
    opened.close()


@pytest.fixture
def admin(server):
    with Client(server.url, token=ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def rows():
    return messages(30)


@pytest.fixture
def session(admin, rows, settings, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(rows))
    return admin.create_session(admin.upload(tmp_path / "rows.csv").id, CLASSES, **settings)


@pytest.fixture
def http(server, session):
    """The admin's, under the session's address."""
    address = f"{server.url}/v1/sessions/{session.id}"
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
    with httpx.Client(base_url=address, headers=headers, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture
def join(server, session, http):
    """A function that invites someone, and gives the session as they reach it."""

    def join(name, url=server.url, **options):
        code = http.post("invitations", json={"name": name, **options}).json()["code"]
        admission = http.post(f"{url}/v1/invitations/accept", json={"code": code}).json()
        return Client(url, token=admission["token"]).session(session.id)

    return join
