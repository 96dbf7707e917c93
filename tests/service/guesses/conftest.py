import pytest

from tests.support.guesses import guessed_messages
from tests.support.samples import CLASSES


@pytest.fixture(scope="session")
def guessed_pool(upload):
    return upload(guessed_messages())


@pytest.fixture
def guessing(client, guessed_pool):
    return client.create_session(guessed_pool.id, CLASSES, guess_columns=["Guess"])
