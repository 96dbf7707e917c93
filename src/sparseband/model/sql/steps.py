"""The named steps that score one row.

Features and weights are rows of small tables, not columns, so no limit on the width of a table or
the depth of an expression is met. SQLite works a step out again wherever it is named, so a dear one
should be named once.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from sparseband.errors import LimitError
from sparseband.model.sql.dialects import Dialect, number, real

MOST_CONSTANTS = 500_000
_MOST_UNITED = 200  # SQLite allows 500


class Steps:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._steps: list[str] = []
        self._uses = Counter[str]()
        self._constants = 0

    def __str__(self) -> str:
        return "WITH RECURSIVE\n" + ",\n".join(self._steps)

    def name(self, stem: str) -> str:
        self._uses[stem] += 1
        return f"{stem}_{self._uses[stem]}"

    def define(self, name: str, columns: str, query: str) -> str:
        # Otherwise each use of a column would repeat the expression behind it.
        self._steps.append(f"{name}({columns}) AS MATERIALIZED (\n  {query})")
        return name

    def add(self, stem: str, columns: str, query: str) -> str:
        return self.define(self.name(stem), columns, query)

    def table(self, stem: str, columns: str, rows: Iterable[Sequence[int | float | str]]) -> str:
        """A string is an expression. There must be a row."""
        lines: list[str] = []
        for row in rows:
            self._constants += len(row)
            if self._constants > MOST_CONSTANTS:
                raise LimitError(
                    f"The query would hold more than {MOST_CONSTANTS:,} numbers. A smaller model "
                    "can be written: start a session with a lower `sparsity`, or with `plain`."
                )
            lines.append(f"({', '.join(_cell(each, is_first=not lines) for each in row)})")
        return self.add(stem, columns, "VALUES " + ",\n  ".join(lines))

    def union(self, stem: str, columns: str, queries: Sequence[str]) -> str:
        if len(queries) > _MOST_UNITED:
            rest = self.union(stem, columns, queries[_MOST_UNITED:])
            queries = [*queries[:_MOST_UNITED], f"SELECT * FROM {rest}"]
        return self.add(stem, columns, "\n  UNION ALL ".join(queries))


def single(x: str) -> str:
    """Rounded to the 24 bits of a float32, by Veltkamp's splitting, as SQLite has no such type."""
    large = f"{x} * {2**29 + 1}"
    return f"CASE WHEN abs({x}) < 1e-45 THEN 0.0 ELSE {large} - ({large} - {x}) END"


def exp(x: str) -> str:
    return f"CASE WHEN {x} < -600 THEN 0.0 ELSE exp({x}) END"  # PostgreSQL fails on an underflow


def _cell(value: int | float | str, *, is_first: bool) -> str:
    if not isinstance(value, float):
        return str(value)
    return real(number(value)) if is_first else number(value)  # the first row sets the types
