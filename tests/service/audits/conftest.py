from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from sparseband.service.storage.backends import connect
from sparseband.service.storage.schema import models
from tests.support.numbers import CLASSES, ROWS, label_as_a_person


@pytest.fixture(scope="session")
def numbers(upload):
    return upload(ROWS)


@pytest.fixture
def trained(client, numbers):
    session = client.create_session(numbers.id, CLASSES, strategy="random")
    label_as_a_person(session, 40)
    assert session.model().id
    return session


@pytest.fixture
def damaged_model(server):
    """A context in which a session's model cannot be read, so that no audit of it is drawn."""
    database = connect(server.settings["database"])

    @contextmanager
    def damaged_model(session):
        model = models.c.id == session.model().id
        with database.write() as db:
            good = db.scalar(sa.select(models.c.decision).where(model))
            db.execute(models.update().where(model).values(decision=b"damaged"))
        yield
        with database.write() as db:
            db.execute(models.update().where(model).values(decision=good))

    yield damaged_model
    database.close()
