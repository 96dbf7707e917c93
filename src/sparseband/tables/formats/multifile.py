"""Several files as one table, such as the exports of several databases or the parts of one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from sparseband.errors import InputError
from sparseband.tables.formats.source import EMPTY, Chunk, Notes, Source
from sparseband.tables.names import listed, name_key
from sparseband.tables.references.roles import reference_roles

FILE_COLUMN = "source_file"


def join(openers: Mapping[str, Callable[[], Source]]) -> Source:
    """The files must all hold references, or else all have the same columns.

    Each is opened afresh for each pass, so that only one at a time is held in memory.
    """
    headers = {}
    unnamed: set[str] = set()
    semicolons, rough_rows = False, 0
    for file, opener in openers.items():
        with naming(file):
            source = opener()
            if (chunk := next(source.chunks(), None)) is None:
                raise InputError(EMPTY)
        headers[file] = list(chunk.columns)
        rough_rows += source.rough_rows
        unnamed, semicolons = unnamed | source.unnamed, semicolons or source.semicolons
    are_references = all(map(reference_roles, headers.values()))
    renamed = _by_role(headers) if are_references else _as_in_the_first(headers)
    notes = Notes()

    def chunks() -> Iterator[Chunk]:
        for file, opener in openers.items():
            with naming(file):
                source = opener()
                for chunk in source.chunks():
                    columns = {renamed[file].get(n, n): each for n, each in chunk.columns.items()}
                    if are_references:
                        columns.setdefault(FILE_COLUMN, [file] * len(chunk))
                    yield Chunk(columns, chunk.numbers, f"{file}, {chunk.unit.lower()}")
            for note in source.notes:
                notes.add(f"{file}: {note}")

    return Source(chunks, notes, frozenset(unnamed), semicolons, rough_rows)


@contextmanager
def naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from None


def _by_role(headers: Mapping[str, list[str]]) -> dict[str, dict[str, str]]:
    """`Article Title` in one file is `title` in another, and each file has ids of its own."""
    renamed: dict[str, dict[str, str]] = {}
    for file, names in headers.items():
        columns = {role: name for name, role in reversed(reference_roles(names).items())}
        renamed[file] = {name: role for role, name in columns.items() if role not in names}
        renamed[file] |= {name: "source_id" for name in names if name_key(name) == "id"}
    return renamed


def _as_in_the_first(headers: Mapping[str, list[str]]) -> dict[str, dict[str, str]]:
    first, wanted = next(iter(headers.items()))
    spelling = {name_key(name): name for name in wanted}
    for file, names in headers.items():
        if set(map(name_key, names)) != spelling.keys():
            raise InputError(
                f"Files make one pool only if they have the same columns, but {first} has"
                f" {listed(wanted)} and {file} has {listed(names)}."
            )
    return {
        file: {name: name if name in wanted else spelling[name_key(name)] for name in names}
        for file, names in headers.items()
    }
