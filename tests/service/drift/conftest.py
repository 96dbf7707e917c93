import pytest

from tests.support.topics import KNOWN, taught, tickets


@pytest.fixture(scope="session")
def help_desk(upload):
    """A pool that no test changes."""
    return upload(tickets(400))


@pytest.fixture
def trained(client, help_desk):
    return taught(client.create_session(help_desk.id, KNOWN))


@pytest.fixture
def growing(client, upload):
    """A trained session on a pool of its own, and a function that adds rows to that."""
    pool = upload(tickets(400))
    return taught(client.create_session(pool.id, KNOWN)), lambda rows: client.add_rows(
        pool.id, rows
    )
