"""Loading many rows, each database's fastest way."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.storage.prepared import driver_error, send

_ROWS_PER_STATEMENT = 250  # on SQLite, which compiles each row's place in it

Names = tuple[str, ...]


def insert_many(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], **shared: object
) -> None:
    """Insert plain values, by the names of the records' fields. `shared` goes into every row."""
    if not records:
        return
    shared = _defaults(table, records[0]._fields) | shared
    if len(records) == 1:
        _insert_each(db, table, records, shared)
        return
    # Handing values to the driver costs more than storing them, so what all rows share goes once.
    varying: dict[str, tuple[object, ...]] = {}
    for name, values in zip(records[0]._fields, zip(*records, strict=True), strict=True):
        if varying and values.count(values[0]) == len(values):
            shared[name] = values[0]
        else:
            varying[name] = values
    names = tuple(shared), tuple(varying)
    if db.dialect.name == "postgresql":
        send(db, _from_arrays(table, *names), [(*shared.values(), *map(list, varying.values()))])
        return
    rows = list(zip(*varying.values(), strict=True))
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        part = rows[start : start + _ROWS_PER_STATEMENT]
        sql = _from_values(table, *names, len(part))
        send(db, sql, [(*shared.values(), *chain.from_iterable(part))])


def copy_many(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], **shared: object
) -> None:
    """Quicker for large rows, but never under a session's lock: no timeout ends a silent COPY."""
    if not records:
        return
    shared = _defaults(table, records[0]._fields) | shared
    if db.dialect.name == "sqlite":
        _insert_each(db, table, records, shared)
        return
    import psycopg

    connection = db.connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    target, constants = _target(table, (*shared, *records[0]._fields)), tuple(shared.values())
    try:
        with connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for record in records:
                copy.write_row(constants + record)
    except psycopg.Error as error:
        raise driver_error(db, "COPY", error) from error


def _insert_each(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], shared: dict[str, object]
) -> None:
    mark, constants = "?" if db.dialect.name == "sqlite" else "%s", tuple(shared.values())
    sql = _from_row(table, (*shared, *records[0]._fields), mark)
    send(db, sql, [constants + record for record in records])


@cache
def _from_row(table: sa.Table, names: Names, mark: str) -> str:
    return f"INSERT INTO {_target(table, names)} VALUES ({', '.join([mark] * len(names))})"


@lru_cache
def _from_values(table: sa.Table, shared: Names, varying: Names, rows: int) -> str:
    values = ", ".join([f"({', '.join('?' * len(varying))})"] * rows)
    source = f"SELECT {'?, ' * len(shared)}* FROM (VALUES {values})"
    return f"INSERT INTO {_target(table, shared + varying)} {source}"


@lru_cache
def _from_arrays(table: sa.Table, shared: Names, varying: Names) -> str:
    dialect = sa.URL.create("postgresql+psycopg").get_dialect()()
    typed = {column.key: f"%s::{column.type.compile(dialect)}" for column in table.columns}
    arrays = ", ".join(f"{typed[name]}[]" for name in varying)
    source = f"SELECT {''.join(f'{typed[name]}, ' for name in shared)}* FROM unnest({arrays})"
    return f"INSERT INTO {_target(table, shared + varying)} {source}"


def _target(table: sa.Table, names: Names) -> str:
    columns = ", ".join(f'"{name}"' for name in names)
    return f'"{table.name}" ({columns})'


@cache
def _defaults(table: sa.Table, given: Names) -> dict[str, object]:
    return {
        column.key: column.default.arg
        for column in table.columns
        if column.key not in given and isinstance(column.default, sa.ColumnDefault)
    }


def refresh_statistics(db: sa.Connection, table: sa.Table) -> None:
    """PostgreSQL plans by the size of an average pool, which a new one may change by far."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f'ANALYZE "{table.name}"')
