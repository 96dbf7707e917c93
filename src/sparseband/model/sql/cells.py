"""A row's cells, read as the server reads them. One that would be misread stops the query."""

import string
from collections.abc import Mapping

from sparseband.model.sql.dialects import quoted
from sparseband.model.sql.steps import Steps
from sparseband.tables.cells.values import MISSING
from sparseband.tables.schema import Column

PLAIN = " " + string.ascii_lowercase + string.digits
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
_INFINITE = {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}


def cell(name: str) -> str:
    return f"source.{quoted(name)}"  # unqualified, SQLite takes an unknown name for a string


def stripped(steps: Steps, text: str) -> str:
    return f"trim({text}, {steps.dialect.text(_SPACES)})"


def number_in(steps: Steps, column: Column) -> str:
    """Null if the cell is empty or not finite."""
    sql, given = steps.dialect, cell(column.name)
    text = steps.add("cell", "it", f"SELECT {stripped(steps, sql.as_text(given))}")
    readable = sql.is_number("it")
    if column.decimal == ",":  # where the text 1.500 is a thousand and a half
        readable += f" AND NOT ({sql.is_text(given)} AND {sql.find}(it, '.') > 0)"
    value = (
        f"CASE WHEN {sql.is_text(given)} THEN {sql.as_number('it')} ELSE {sql.as_number(given)} END"
    )
    fault = sql.fail(f"Column {column.name!r} needs a plain number, and has: ", "it")
    return (
        f"(SELECT CASE WHEN {readable} THEN {value} "
        f"WHEN {_says_something(steps, MISSING | _INFINITE)} THEN {fault} END FROM {text})"
    )


def moment_in(steps: Steps, name: str) -> str:
    """A step whose `it` is ISO 8601 text, or null."""
    sql = steps.dialect
    text = steps.add("cell", "it", f"SELECT {stripped(steps, sql.as_iso(cell(name)))}")
    fault = sql.fail(f"Column {name!r} needs a date such as 2024-12-31, and has: ", "it")
    return steps.add(
        "moment",
        "it",
        f"SELECT CASE WHEN {sql.is_moment('it')} THEN it "
        f"WHEN {_says_something(steps, MISSING)} THEN CAST({fault} AS text) END FROM {text}",
    )


def respelled(steps: Steps, texts: str, spellings: Mapping[int, str | None]) -> str:
    """A query for the `it` of that step in lower case, with each other character replaced.

    A spelling holds from its code point up to the next, and None keeps the character. Neither
    database knows Unicode as Python does, so the query brings what it needs of it.
    """
    sql, name = steps.dialect, steps.name("respelling")
    results = ["NULL" if each is None else sql.text(each) for each in spellings.values()]
    first = "substr(rest, 1, 1)"
    spelling = f"coalesce({sql.look_up('code', list(spellings), results)}, {first})"
    start, rest = f"ltrim(lower(it), '{PLAIN}')", f"ltrim(replace(rest, {first}, ''), '{PLAIN}')"
    steps.define(
        name,
        "it, rest, code",
        f"SELECT lower(it), {start}, {sql.code_point}({start}) FROM {texts}\n  UNION ALL "
        f"SELECT replace(it, {first}, {spelling}),\n  {rest}, {sql.code_point}({rest}) "
        f"FROM {name} WHERE rest <> ''",
    )
    return f"SELECT it FROM {name} WHERE rest = ''"


def _says_something(steps: Steps, empty: frozenset[str]) -> str:
    return f"lower(it) NOT IN ({', '.join(map(steps.dialect.text, sorted(empty)))})"
