"""A test that needs a server runs on SQLite and on PostgreSQL, unless it has this mark."""

import pytest

# For a test whose queries others run on both, and that is about something else.
one_database = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
