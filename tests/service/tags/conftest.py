import pytest

from tests.support.tags import TAGS, tagged_rows, tags_of


@pytest.fixture(scope="session")
def tag_pool(upload):
    return upload(tagged_rows())


@pytest.fixture
def session(client, tag_pool):
    return client.create_session(tag_pool.id, tags=TAGS)


@pytest.fixture
def taught(session):
    session.label({n: tags_of(n) for n in range(100)})
    session.model()
    return session
