"""Which database a URL means."""

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.storage.database import Database
from sparseband.service.storage.postgresql import PostgreSQL
from sparseband.service.storage.sqlite import SQLite


def connect(url: str) -> Database:
    remedy = "Give sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    try:
        parsed = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise InputError(f"The database is not a URL. {remedy}") from None
    if parsed.get_backend_name() in ("postgres", "postgresql"):
        return PostgreSQL(parsed)
    if parsed.get_backend_name() != "sqlite" or parsed.database in (None, "", ":memory:"):
        raise InputError(f"The database must be a SQLite file or PostgreSQL. {remedy}")
    return SQLite(parsed)
