"""What PostgreSQL and SQLite spell differently. Users' text enters a query only through here."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence

from sparseband.errors import InputError

_BRANCHES = 24  # of one CASE: SQLite tries them in turn, and its parser cannot nest deeply


def quoted(name: str) -> str:
    if not name or "\0" in name:
        raise InputError(f"{name!r} cannot be a name in SQL.")
    return '"' + name.replace('"', '""') + '"'


def number(value: float) -> str:
    return repr(float(value))


def real(expression: str) -> str:
    return f"CAST({expression} AS double precision)"


class Dialect(ABC):
    """Arguments are SQL expressions, unless they are called `value` or `message`."""

    name: str
    greatest: str
    find: str  # (text, part), which counts from 1
    code_point: str

    def text(self, value: str) -> str:
        """Line ends and other unprintable characters are escaped, so no editor can change them."""
        if "\0" in value:  # which no cell of PostgreSQL holds, and which ends a text in SQLite
            return "NULL"
        return _plain(value) if value.isprintable() and "\\" not in value else self._escaped(value)

    @abstractmethod
    def _escaped(self, value: str) -> str: ...

    @abstractmethod
    def as_text(self, cell: str) -> str:
        """The cell as a text that compares by its characters."""

    @abstractmethod
    def as_iso(self, cell: str) -> str:
        """A date or time as ISO 8601, and a text as it is."""

    @abstractmethod
    def is_text(self, cell: str) -> str: ...

    @abstractmethod
    def is_number(self, text: str) -> str: ...

    @abstractmethod
    def is_moment(self, text: str) -> str: ...

    @abstractmethod
    def as_number(self, cell: str) -> str: ...

    @abstractmethod
    def seconds(self, moment: str) -> str:
        """Since 1970. A time without a zone counts as UTC."""

    @abstractmethod
    def weekday(self, day: str) -> str:
        """Sunday is 0."""

    @abstractmethod
    def elements(self, cell: str) -> str:
        """A query for the place, from 0, and the value of each number of an array."""

    @abstractmethod
    def look_up(self, key: str, starts: Sequence[int], results: Sequence[str]) -> str:
        """The result at the last of the ascending `starts` that the key has reached."""

    @abstractmethod
    def fail(self, message: str, cell: str) -> str:
        """A number whose evaluation stops the query, with an error that shows both."""

    @abstractmethod
    def beside(self, table: str, steps: str, last: str, outputs: Sequence[str]) -> str:
        """Each row of the table, as `source`, with the columns o0, o1… of its own `last` step."""


class PostgreSQL(Dialect):
    name, greatest, find, code_point = "PostgreSQL", "greatest", "strpos", "ascii"

    def _escaped(self, value: str) -> str:
        # An E string means the same whatever `standard_conforming_strings` is set to.
        spelled = (c if c.isprintable() and c != "\\" else f"\\U{ord(c):08x}" for c in value)
        return "E" + _plain("".join(spelled))

    def as_text(self, cell: str) -> str:
        return f'CAST({cell} AS text) COLLATE "C"'

    def as_iso(self, cell: str) -> str:
        return f"""(to_jsonb({cell}) #>> '{{}}') COLLATE "C\""""  # a cast would follow DateStyle

    def is_text(self, cell: str) -> str:
        return f"jsonb_typeof(to_jsonb({cell})) = 'string'"

    def is_number(self, text: str) -> str:
        return f"{text} ~ '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$'"

    def is_moment(self, text: str) -> str:
        clock = "[ T][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?(Z|[-+][0-9:]+)?"
        return f"{text} ~ '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}({clock})?$'"

    def as_number(self, cell: str) -> str:
        return real(f"CAST({cell} AS text)")  # a `real` 0.1 stays 0.1, as it does in an export

    def seconds(self, moment: str) -> str:
        zoned, plain = (
            f"extract(epoch FROM CAST({moment} AS {kind}))" for kind in ("timestamptz", "timestamp")
        )
        return real(f"CASE WHEN substr({moment}, 11) ~ '[-+Z]' THEN {zoned} ELSE {plain} END")

    def weekday(self, day: str) -> str:
        return f"CAST(extract(dow FROM CAST({day} AS date)) AS integer)"

    def elements(self, cell: str) -> str:
        array = f"CAST(translate(CAST({cell} AS text), '{{}}', '[]') AS json)"
        return (
            f"SELECT place - 1, {real('x')} "
            f"FROM json_array_elements_text({array}) WITH ORDINALITY AS element(x, place)"
        )

    def look_up(self, key: str, starts: Sequence[int], results: Sequence[str]) -> str:
        place = f"width_bucket({key}, ARRAY[{', '.join(map(str, starts))}])"
        return f"(CAST(ARRAY[{', '.join(results)}] AS text[]))[{place}]"

    def fail(self, message: str, cell: str) -> str:
        return real(f"{self.text(message)} || coalesce(CAST({cell} AS text), 'NULL')")

    def beside(self, table: str, steps: str, last: str, outputs: Sequence[str]) -> str:
        columns = "".join(f",\n  model.o{n} AS {quoted(name)}" for n, name in enumerate(outputs))
        return (
            f"SELECT source.*{columns}\nFROM {table} AS source\n"
            f"LEFT JOIN LATERAL (\n{steps}\nSELECT * FROM {last}\n) AS model ON true"
        )


class SQLite(Dialect):
    name, greatest, find, code_point = "SQLite", "max", "instr", "unicode"

    def _escaped(self, value: str) -> str:
        return f"json_extract({_plain(json.dumps(value))}, '$')"

    def as_text(self, cell: str) -> str:
        return f"CAST({cell} AS text) COLLATE BINARY"

    def as_iso(self, cell: str) -> str:
        return self.as_text(cell)

    def is_text(self, cell: str) -> str:
        return f"typeof({cell}) = 'text'"

    def is_number(self, text: str) -> str:
        return f"CAST({text} AS numeric) = {text}"  # a comparison converts only a whole number

    def is_moment(self, text: str) -> str:
        day = f"substr({text}, 1, 10)"  # it would take 30 February for a day in March
        return f"date({day}, '+0 days') = {day} AND julianday({text}) IS NOT NULL"

    def as_number(self, cell: str) -> str:
        return real(cell)

    def seconds(self, moment: str) -> str:
        # Its own functions round to the millisecond.
        whole = f"substr({moment}, 1, 19) || ltrim(substr({moment}, 20), '.0123456789')"
        fraction = real(f"substr({moment}, 20)")
        return (
            f"(strftime('%s', {whole}) + "
            f"CASE substr({moment}, 20, 1) WHEN '.' THEN {fraction} ELSE 0.0 END)"
        )

    def weekday(self, day: str) -> str:
        return f"CAST(strftime('%w', {day}) AS integer)"

    def elements(self, cell: str) -> str:
        return (
            f"SELECT key, {real('value')} FROM json_each({cell}) WHERE type IN ('integer', 'real')"
        )

    def look_up(self, key: str, starts: Sequence[int], results: Sequence[str]) -> str:
        if len(starts) == 1:
            return results[0]
        size = -(-len(starts) // _BRANCHES)
        *parts, last = (
            self.look_up(key, starts[at : at + size], results[at : at + size])
            for at in range(0, len(starts), size)
        )
        ends = zip(starts[size::size], parts, strict=True)
        cases = " ".join(f"WHEN {key} < {end} THEN {part}" for end, part in ends)
        return f"CASE {cases} ELSE {last} END"

    def fail(self, message: str, cell: str) -> str:
        # Only triggers can raise an error, but that of a bad JSON path quotes the path.
        return f"json_extract('{{}}', {self.text(message)} || coalesce({cell}, 'NULL'))"

    def beside(self, table: str, steps: str, last: str, outputs: Sequence[str]) -> str:
        # It has no lateral join, but the argument of a table-valued function may read the row.
        columns = "".join(
            f",\n  json_extract(model.value, '$[{n}]') AS {quoted(name)}"
            for n, name in enumerate(outputs)
        )
        row = ", ".join(f"o{n}" for n in range(len(outputs)))
        return (
            f"SELECT source.*{columns}\nFROM {table} AS source\nLEFT JOIN json_each((\n{steps}\n"
            f"SELECT json_array(json_array({row})) FROM {last}\n)) AS model"
        )


def _plain(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


DIALECTS: dict[str, Dialect] = {"postgresql": PostgreSQL(), "sqlite": SQLite()}
