"""The type of a column that says which pool or session a row belongs to.

PostgreSQL takes a key that is newer than its statistics to have one row. It then joins a new
session's rows by comparing all with all. So the key is hidden from the planner, in a subquery,
and it expects an average owner.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import operators


class _Hidden(sa.sql.functions.FunctionElement[int]):
    inherit_cache = True


@compiles(_Hidden)
def _hidden(element: _Hidden, compiler: sa.sql.compiler.SQLCompiler, **options: Any) -> str:
    key = compiler.process(element.clauses, **options)
    return key if compiler.dialect.name == "sqlite" else f"(SELECT CAST({key} AS INTEGER))"


class OwnerKey(sa.TypeDecorator[int]):
    impl = sa.Integer
    cache_ok = True

    class comparator_factory(sa.Integer.Comparator[int]):
        def operate(self, op: Any, *other: Any, **options: Any) -> sa.ColumnElement[Any]:
            if op is operators.eq and isinstance(other[0], int | sa.BindParameter):
                other = (_Hidden(other[0]),)
            return super().operate(op, *other, **options)
