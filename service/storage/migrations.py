"""Bringing a database to this release's schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from sparseband import migrations
from sparseband.errors import SparsebandError
from sparseband.service.storage.backends import connect
from sparseband.service.storage.database import Database

_MIGRATION_LOCK = 0x5BA25EBA  # any number that every replica agrees on


def open_database(url: str) -> Database:
    """Connect, and migrate if need be. Any number of processes may do this at once."""
    database = connect(url)
    try:
        with database.read() as db:  # a database that is refused must not be changed at all
            _require_known(db, revision_of(db))
        database.set_up()
        with database.write() as db:
            migrate(db)
    except sa.exc.DBAPIError as error:
        raise SparsebandError(f"Cannot open the database {database.name}: {error.orig}") from None
    return database


def migrate(db: sa.Connection, revision: str = "head") -> None:
    if db.dialect.name == "postgresql":
        db.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        encoding = db.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8" and revision_of(db) is None:
            raise SparsebandError(
                f"The database's encoding is {encoding}, which cannot hold every text. "
                "Create one with `createdb --encoding=UTF8 --template=template0`."
            )
    _require_known(db, revision_of(db))
    _require_known(db, revision)
    command.upgrade(alembic_config(db), revision)


def _require_known(db: sa.Connection, revision: str | None) -> None:
    scripts = ScriptDirectory.from_config(alembic_config(db)).walk_revisions()
    if revision not in {None, "head", *(script.revision for script in scripts)}:
        raise SparsebandError(
            f"The database is from a newer sparseband (schema {revision}), and was left untouched. "
            "Upgrade sparseband to open it."
        )


def revision_of(db: sa.Connection) -> str | None:
    options = {"version_table": migrations.VERSION_TABLE}
    return MigrationContext.configure(db, opts=options).get_current_revision()


def alembic_config(db: sa.Connection) -> Config:
    config = Config(attributes={"connection": db})
    folder = str(Path(migrations.__file__).parent)
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config
