"""Backups. One is a SQLite database with the same schema, whichever kind it was taken from."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sparseband.errors import InputError, SparsebandError
from sparseband.migrations import VERSION_TABLE
from sparseband.service.storage.backends import connect
from sparseband.service.storage.migrations import migrate, revision_of
from sparseband.service.storage.sqlite import SQLite

ROWS_AT_A_TIME = 500
LARGE_ROWS_AT_A_TIME = 4


def back_up(url: str, file: Path) -> None:
    if file.exists():
        raise InputError(f"{file} exists. Choose a new name, so that no backup is overwritten.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=f"{file.name}.") as folder:
        partial = Path(folder, "partial")
        _copy(url, _url_of(partial))
        partial.chmod(0o600)
        partial.rename(file)


def restore(file: Path, url: str) -> None:
    _copy(_url_of(file), url)


def _url_of(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


def _copy(source_url: str, target_url: str) -> None:
    """Copy at the source's own revision, so that a new release can back up before it upgrades."""
    with closing(connect(source_url)) as origin, closing(connect(target_url)) as destination:
        if isinstance(origin, SQLite) and not origin.file.exists():
            raise InputError(f"There is no database at {origin.name}. Give --database.")
        try:
            with origin.snapshot() as source:
                if (revision := revision_of(source)) is None:
                    raise InputError(f"{origin.name} is not a sparseband database.")
                with destination.write() as target:
                    if sa.inspect(target).get_table_names():
                        raise InputError(f"{destination.name} is not empty. Use a new database.")
                    migrate(target, revision)
                    for table in _tables(target):
                        _copy_table(table, source, target)
        except sa.exc.DBAPIError as error:
            raise SparsebandError(f"The copy failed, and changed nothing: {error.orig}") from None


def _tables(db: sa.Connection) -> list[sa.Table]:
    metadata = sa.MetaData()

    @sa.event.listens_for(metadata, "column_reflect")
    def suit_both_databases(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        is_json = isinstance(column["type"], sa.JSON)
        column["type"] = sa.JSON(none_as_null=True) if is_json else column["type"].as_generic()

    metadata.reflect(db)
    return [table for table in metadata.sorted_tables if table.name != VERSION_TABLE]


def _copy_table(table: sa.Table, source: sa.Connection, target: sa.Connection) -> None:
    step = LARGE_ROWS_AT_A_TIME if "content" in table.columns else ROWS_AT_A_TIME
    rows = source.execute(table.select().execution_options(yield_per=step))
    for part in rows.mappings().partitions():
        target.execute(table.insert(), [dict(row) for row in part])
    if target.dialect.name == "postgresql" and "key" in table.columns:
        sequence = sa.func.pg_get_serial_sequence(table.name, "key")
        target.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c["key"]))))
