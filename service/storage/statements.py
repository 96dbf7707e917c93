"""The few statements that differ between SQLite and PostgreSQL."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.compiler import compiles


class _List(sa.types.UserDefinedType[Any]):
    cache_ok = True

    def bind_processor(self, dialect: sa.Dialect) -> Callable[[Any], object]:
        return _json_list if dialect.name == "sqlite" else list


def _json_list(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()


class _Among(sa.sql.functions.FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: sa.sql.compiler.SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def among(column: sa.ColumnElement[Any], parameter: str) -> sa.ColumnElement[bool]:
    """`IN`, with the values as one parameter, so that there may be any number of them."""
    return _Among(column, sa.bindparam(parameter, type_=_List()))


def select_fields(table: sa.Table, record: type) -> "sa.Select[*tuple[Any, ...]]":
    """The columns that have the names of the record's fields, in their order."""
    return sa.select(*(table.c[name] for name in record.__annotations__))


def upsert(db: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT."""
    return sqlite.insert(table) if db.dialect.name == "sqlite" else postgresql.insert(table)


def replace_row(db: sa.Connection, table: sa.Table, session_key: int, **values: object) -> None:
    """Store the one row that a session has in this table."""
    row = upsert(db, table).values(session_key=session_key, **values)
    db.execute(row.on_conflict_do_update(index_elements=["session_key"], set_=values))


def insert_many(
    db: sa.Connection,
    table: sa.Table,
    records: "Iterable[NamedTuple | dict[str, Any]]",
    **shared: object,
) -> None:
    """Insert records by the names of their fields. `shared` goes into every row."""
    rows = [(each if isinstance(each, dict) else each._asdict()) | shared for each in records]
    if len(rows) > 1 and db.dialect.name == "postgresql":  # psycopg would send one at a time
        columns = (
            sa.func.unnest(sa.cast([row[name] for row in rows], sa.ARRAY(table.c[name].type)))
            for name in rows[0]
        )
        db.execute(table.insert().from_select(list(rows[0]), sa.select(*columns)))
    elif rows:
        db.execute(table.insert(), rows)


def copy_many(
    db: sa.Connection, table: sa.Table, records: Sequence[NamedTuple], **shared: object
) -> None:
    """Quicker for large rows, but never under a session's lock: no timeout ends a silent COPY."""
    names = [f'"{name}"' for name in (*shared, *records[0]._fields)]
    target = f'"{table.name}" ({", ".join(names)})'
    rows = [(*shared.values(), *record) for record in records]
    if db.dialect.name == "sqlite":
        db.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", rows)
        return
    driver_error = db.dialect.loaded_dbapi.Error
    try:
        with db.connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    except driver_error as error:
        raise sa.exc.DBAPIError.instance("COPY", None, error, driver_error) from error


def refresh_statistics(db: sa.Connection, table: sa.Table) -> None:
    """PostgreSQL plans by the size of an average pool, which a new one may change by far."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f'ANALYZE "{table.name}"')
