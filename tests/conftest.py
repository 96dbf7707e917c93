"""Fixtures for tests that need a database or a server. Each runs on SQLite and on PostgreSQL."""

import gc
import os
from contextlib import ExitStack
from functools import cache, partial

import httpx
import pytest

from sparseband import Client
from tests.support import postgres as postgres_support
from tests.support.groups import group_of, place_of
from tests.support.receivers import listening
from tests.support.samples import CLASSES, csv_bytes, messages
from tests.support.servers import ADMIN_TOKEN, SharedServers, revoke_all_tokens


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays, so looking for garbage in it only takes time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=place_of)
    for test in items:
        test.add_marker(pytest.mark.xdist_group(group_of(test)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    return _forbid_skip(report)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return _forbid_skip(report)


def _forbid_skip(report):
    if report.skipped and os.environ.get("NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"NO_SKIPS is set, but: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def start_postgres():
    """A function that gives the one cluster, and starts it if need be."""
    with ExitStack() as running:

        @cache
        def start_postgres():
            if postgres_support.find_binaries() is None:
                pytest.skip("PostgreSQL is not installed: initdb was not found")
            # Only a power cut needs fsync.
            return running.enter_context(postgres_support.Cluster(fsync=False))

        yield start_postgres


@pytest.fixture(scope="session")
def postgres(start_postgres):
    return start_postgres()


@pytest.fixture(scope="session")
def new_database_of(start_postgres, tmp_path_factory):
    """A function that gives the URL of an empty database of some kind."""

    def new_database_of(kind):
        if kind == "postgresql":
            return start_postgres().new_database()
        return f"sqlite:///{tmp_path_factory.mktemp('database')}/test.db"

    return new_database_of


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, new_database_of):
    """The same, for each kind in turn."""
    new_database = partial(new_database_of, request.param)
    new_database.kind = request.param
    return new_database


@pytest.fixture(scope="session")
def receiver():
    """The only address that an open server's webhooks may call. Each test takes its own paths."""
    with listening() as listener:
        yield listener


@pytest.fixture(scope="session")
def open_servers(new_database_of, receiver):
    """They outlive `new_database`, which pytest sets up again whenever the kind changes."""
    with SharedServers(new_database_of, webhook_hosts=receiver.address) as servers:
        yield servers


@pytest.fixture(scope="session")
def guarded_servers(new_database_of):
    """They need a token, and may call webhooks on loopback."""
    settings = {"admin_token": ADMIN_TOKEN, "webhook_hosts": "127.0.0.1"}
    with SharedServers(new_database_of, **settings) as servers:
        yield servers


@pytest.fixture(scope="session")
def server(open_servers, new_database):
    """A real server process with its worker, shared by all tests that leave it running."""
    return open_servers.on(new_database.kind)


@pytest.fixture(scope="module")
def guarded_server(guarded_servers, new_database):
    """The same with a login. Only ADMIN_TOKEN opens it, until this file's tests make tokens."""
    revoke_all_tokens(server := guarded_servers.on(new_database.kind))
    return server


@pytest.fixture(scope="session")
def http(server):
    with httpx.Client(base_url=server.url, timeout=120, trust_env=False) as connection:
        yield connection


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url) as connection:
        yield connection


@pytest.fixture(scope="session")
def upload(client, tmp_path_factory):
    """A function that makes a pool of rows, or of a file's bytes."""

    def upload(content, name="rows.csv", **options):
        path = tmp_path_factory.mktemp("upload") / name
        path.write_bytes(content if isinstance(content, bytes) else csv_bytes(content))
        return client.upload(path, **options)

    return upload


@pytest.fixture(scope="session")
def pool(upload):
    """The 300 rows of `messages()`."""
    return upload(messages())


@pytest.fixture
def session(client, pool):
    return client.create_session(pool.id, CLASSES)
