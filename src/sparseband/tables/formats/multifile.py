"""Several files as one table, such as the exports of several databases or the parts of one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.formats.reference_tables import OUR_NAMES, rename_parts
from sparseband.tables.formats.source import Chunk, Notes, Source
from sparseband.tables.names import listed, name_key
from sparseband.tables.references.roles import RECORD, reference_roles

FILE_COLUMN = "source_file"


def join(openers: Mapping[str, Callable[[], Source]]) -> Source:
    """The files that have rows must all hold references, or else all have the same columns.

    Each is opened afresh for each pass, so that only one at a time is held in memory.
    """
    headers = {}
    unnamed: set[str] = set()
    categorical: frozenset[str] = frozenset()
    semicolons, rough_rows = False, 0
    notes = Notes()
    for file, opener in openers.items():
        with naming(file), suppress(NoRowsError):
            source = opener()
            if (chunk := next(source.chunks(), None)) is not None:
                headers[file] = chunk.names
                rough_rows += source.rough_rows
                categorical |= source.categorical
                unnamed, semicolons = unnamed | source.unnamed, semicolons or source.semicolons
        if file not in headers:
            notes.add(f"{file}: The file has no rows, and was passed over.")
    if not headers:
        raise NoRowsError(f"The files are empty: none of {listed(openers)} has a row.")
    are_references = all(map(reference_roles, headers.values()))
    with_record = any(RECORD in names for names in headers.values())
    renamed = {} if are_references else _as_in_the_first(headers)

    def chunks() -> Iterator[Chunk]:
        for file in headers:
            with naming(file):
                source = openers[file]()
                for chunk in source.chunks():
                    if are_references:
                        columns = _by_part(chunk, with_record)
                        columns.setdefault(FILE_COLUMN, [file] * len(chunk))
                    else:
                        columns = {renamed[file].get(n, n): c for n, c in chunk.columns.items()}
                    unit = f"{file}, {chunk.unit.lower()}"
                    yield Chunk(columns, chunk.numbers, unit, [file] * len(chunk))
            for note in source.notes:
                notes.add(f"{file}: {note}")

    return Source(chunks, notes, frozenset(unnamed), semicolons, rough_rows, categorical)


@contextmanager
def naming(file: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}") from None


def _by_part(chunk: Chunk, with_record: bool) -> dict[str, object]:
    """`Article Title` in one file is `title` in another, and each file has ids of its own."""
    columns = rename_parts(chunk, OUR_NAMES, with_record=with_record).columns
    return {"source_id" if name_key(name) == "id" else name: c for name, c in columns.items()}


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
