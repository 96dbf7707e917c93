import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.sql import Database


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def database(request):
    """Where a user keeps rows, as opposed to the server's own database."""
    if request.param == "sqlite":
        connection = sqlite3.connect(":memory:")
    else:
        url = request.getfixturevalue("postgres").new_database()
        connection = psycopg.connect(url, autocommit=True)
        # None of these may change a class.
        connection.execute("SET TimeZone = 'Asia/Kolkata'; SET DateStyle = 'ISO, DMY'")
        connection.execute("SET standard_conforming_strings = off; SET jit = off")
    with closing(connection):
        yield Database(request.param, connection)
