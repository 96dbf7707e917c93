"""Statements that nearly every request runs, compiled once and sent straight to the driver.

SQLAlchemy spends five times as long around such a statement as SQLite spends on it.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar, cast

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.compiler import compiles

T = TypeVar("T")
Values = Mapping[str, object]

_NAMED_SQLITE = sqlite.dialect(paramstyle="named")


class _Compiled(NamedTuple):
    sql: str
    constants: Values
    to_driver: dict[str, Callable[[Any], object]]  # by parameter
    from_driver: dict[int, Callable[[Any], object]]  # by position in a row

    def bind(self, values: Values) -> Values:
        if not (self.constants or self.to_driver):
            return values
        encoded = {name: encode(values[name]) for name, encode in self.to_driver.items()}
        return {**self.constants, **values, **encoded}


class _List(sa.types.UserDefinedType[Any]):
    cache_ok = True


class _Among(sa.sql.functions.FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _among(element: _Among, compiler: sa.sql.compiler.SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def among(column: sa.ColumnElement[Any], parameter: str) -> sa.ColumnElement[bool]:
    """`IN`, for a prepared statement: its SQL is the same however many values there are."""
    return _Among(column, sa.bindparam(parameter, type_=_List()))


def select_fields(table: sa.Table, record: type[NamedTuple]) -> "sa.Select[*tuple[Any, ...]]":
    """The columns that have the names of the record's fields, in their order."""
    return sa.select(*(table.c[name] for name in record._fields))


class Prepared:
    def __init__(self, statement: sa.ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def run(self, db: sa.Connection, **values: object) -> None:
        compiled = self._compile(db)
        send(db, compiled.sql, [compiled.bind(values)])

    def run_each(self, db: sa.Connection, each: Iterable[Values]) -> None:
        compiled = self._compile(db)
        send(db, compiled.sql, [compiled.bind(values) for values in each])

    def _compile(self, db: sa.Connection) -> _Compiled:
        if db.dialect.name not in self._compiled:
            self._compiled[db.dialect.name] = _compile(self._statement, db.dialect)
        return self._compiled[db.dialect.name]


class Query(Prepared, Generic[T]):
    """A prepared SELECT. `record` is called with the columns of each row."""

    def __init__(self, statement: sa.ClauseElement, record: Callable[..., T]) -> None:
        super().__init__(statement)
        self._record = record

    def all(self, db: sa.Connection, **values: object) -> list[T]:
        compiled = self._compile(db)
        rows = send(db, compiled.sql, [compiled.bind(values)])
        if not rows:
            return []
        columns: list[Iterable[Any]] = list(zip(*rows, strict=True))
        for position, decode in compiled.from_driver.items():
            columns[position] = map(decode, columns[position])
        return list(map(self._record, *columns))

    def first(self, db: sa.Connection, **values: object) -> T | None:
        compiled = self._compile(db)
        if not (rows := send(db, compiled.sql, [compiled.bind(values)])):
            return None
        row = list(rows[0])
        for position, decode in compiled.from_driver.items():
            row[position] = decode(row[position])
        return self._record(*row)


def send(db: sa.Connection, sql: str, each: Sequence[Any]) -> list[Any]:
    """Run the driver's own SQL once for each set of parameters. It fails as `db.execute` would."""
    if not each:
        return []
    cursor = db.connection.cursor()
    try:
        if len(each) == 1:
            cursor.execute(sql, each[0])
        else:
            cursor.executemany(sql, each)
        return list(cursor.fetchall()) if cursor.description else []
    except db.dialect.loaded_dbapi.Error as error:
        raise driver_error(db, sql, error) from error
    finally:
        cursor.close()


def driver_error(db: sa.Connection, sql: str, error: Any) -> Exception:
    if db.dialect.is_disconnect(error, db.connection, None):
        db.invalidate()
    return cast(
        Exception, sa.exc.DBAPIError.instance(sql, None, error, db.dialect.loaded_dbapi.Error)
    )


def _compile(statement: sa.ClauseElement, dialect: sa.Dialect) -> _Compiled:
    on_sqlite = dialect.name == "sqlite"
    compiled = statement.compile(dialect=_NAMED_SQLITE if on_sqlite else dialect)
    assert isinstance(compiled, sa.sql.compiler.SQLCompiler)
    encoders = {sa.JSON: json.dumps, _List: _json_list if on_sqlite else list}
    decoders = {sa.JSON: _from_json, sa.Boolean: {0: False, 1: True}.get} if on_sqlite else {}
    parameters = {name: bind for bind, name in compiled.bind_names.items()}
    columns = getattr(statement, "selected_columns", ())
    return _Compiled(
        sql=compiled.string,
        constants={name: bind.value for name, bind in parameters.items() if not bind.required},
        to_driver=_by_type(parameters.items(), encoders),
        from_driver=_by_type(enumerate(columns), decoders),
    )


def _by_type(typed: Iterable[tuple[T, Any]], table: Mapping[Any, Any]) -> dict[T, Any]:
    return {key: table[type(each.type)] for key, each in typed if type(each.type) in table}


def _from_json(stored: str | None) -> object:
    return None if stored is None else orjson.loads(stored)


def _json_list(values: Iterable[object]) -> str:
    return orjson.dumps(list(values)).decode()
