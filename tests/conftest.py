"""Fixtures for tests that need a database or a server. Each runs on SQLite and on PostgreSQL."""

import os
from contextlib import ExitStack

import httpx
import pytest

from sparseband import Client
from sparseband.local import local_server
from tests.support import postgres as postgres_support
from tests.support.samples import CLASSES, csv_bytes, messages

OFTEN_NEEDED = "sklearn.svm"  # or each process of a shared server would import it, and pandas

# Workers take whole files in this order, so the long ones start first and small ones fill the end.
LONGEST_FIRST = (
    "tests/service/test_faults.py",
    "tests/service/stateful/",
    "tests/service/test_storage.py",
    "tests/service/test_openapi.py",
    "tests/page/test_views.py",
    "tests/page/test_desk.py",
    "tests/page/",
    "tests/cli/",
    "tests/test_",
    "tests/service/",
    "tests/client/",
    "tests/",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(path) for path in LONGEST_FIRST])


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
def postgres():
    if postgres_support.find_binaries() is None:
        pytest.skip("PostgreSQL is not installed: initdb was not found")
    with postgres_support.Cluster(fsync=False) as cluster:  # only a power cut needs it
        yield cluster


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request, tmp_path_factory):
    """A function that gives the URL of an empty database."""
    cluster = request.getfixturevalue("postgres") if request.param == "postgresql" else None

    def new_database():
        if cluster:
            return cluster.new_database()
        return f"sqlite:///{tmp_path_factory.mktemp('database')}/test.db"

    new_database.kind = request.param
    return new_database


@pytest.fixture(scope="session")
def shared_servers():
    """They outlive `new_database`, which pytest sets up again whenever the database changes."""
    with ExitStack() as stack:
        running = {}

        def server_for(new_database):
            kind = new_database.kind
            if kind not in running:
                server = local_server(database=new_database(), preload=OFTEN_NEEDED)
                running[kind] = stack.enter_context(server)
            return running[kind]

        yield server_for


@pytest.fixture(scope="session")
def server(shared_servers, new_database):
    """A real server process with its worker, shared by all tests that leave it running."""
    return shared_servers(new_database)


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
