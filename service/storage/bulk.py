"""Loading many rows, each database's fastest way."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.storage.prepared import driver_error, send


def insert_many(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], **shared: object
) -> None:
    """Insert plain values, by the names of the records' fields. `shared` goes into every row."""
    if not records:
        return
    names, rows = _complete(table, records, shared)
    if db.dialect.name == "postgresql" and len(rows) > 1:
        send(db, _insert_columns(table, names), [tuple(map(list, zip(*rows, strict=True)))])
    else:
        send(db, _insert_row(table, names, "?" if db.dialect.name == "sqlite" else "%s"), rows)


def copy_many(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], **shared: object
) -> None:
    """Quicker for large rows, but never under a session's lock: no timeout ends a silent COPY."""
    if db.dialect.name == "sqlite" or not records:
        insert_many(db, table, records, **shared)
        return
    import psycopg

    names, rows = _complete(table, records, shared)
    connection = db.connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    try:
        with connection.cursor().copy(f'COPY "{table.name}" ({_quoted(names)}) FROM STDIN') as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise driver_error(db, "COPY", error) from error


def _complete(
    table: sa.Table, records: Sequence[NamedTuple], shared: dict[str, object]
) -> tuple[tuple[str, ...], list[tuple[object, ...]]]:
    fields = records[0]._fields
    shared = _defaults(table, fields) | shared
    constants = tuple(shared.values())
    return (*shared, *fields), [constants + record for record in records]


@cache
def _insert_row(table: sa.Table, names: tuple[str, ...], mark: str) -> str:
    return (
        f'INSERT INTO "{table.name}" ({_quoted(names)}) VALUES ({", ".join([mark] * len(names))})'
    )


@cache
def _insert_columns(table: sa.Table, names: tuple[str, ...]) -> str:
    dialect = sa.URL.create("postgresql+psycopg").get_dialect()()
    arrays = ", ".join(f"%s::{table.c[name].type.compile(dialect)}[]" for name in names)
    return f'INSERT INTO "{table.name}" ({_quoted(names)}) SELECT * FROM unnest({arrays})'


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


@cache
def _defaults(table: sa.Table, given: tuple[str, ...]) -> dict[str, object]:
    return {
        column.key: column.default.arg
        for column in table.columns
        if column.key not in given and isinstance(column.default, sa.ColumnDefault)
    }


def refresh_statistics(db: sa.Connection, table: sa.Table) -> None:
    """PostgreSQL plans by the size of an average pool, which a new one may change by far."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f'ANALYZE "{table.name}"')
