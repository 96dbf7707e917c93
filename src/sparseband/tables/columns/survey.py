"""The first pass over a file: it counts rows, checks ids and limits, and profiles the columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.cells.convert import check_lengths
from sparseband.tables.cells.number_block import NumberCells
from sparseband.tables.cells.values import EXACT_INTEGERS, as_word, shown
from sparseband.tables.columns.profile import Profile, observe_together
from sparseband.tables.formats.source import EMPTY, Chunk, Source
from sparseband.tables.limits import ID_CHARACTERS, check_shape
from sparseband.tables.names import NameIndex, name_key
from sparseband.tables.references.roles import named_roles
from sparseband.tables.schema import ColumnKind, ReadOptions

_SAMPLED_CELLS = 200_000
_ROW_NUMBERS = "or set the column's kind to `ignored` in `columns` to number the rows instead"


@dataclass(frozen=True)
class Survey:
    rows: int
    profiles: dict[str, Profile]
    id_name: str | None
    rows_by_file: Counter[str]  # where several are joined


def survey(source: Source, options: ReadOptions, kinds: Mapping[str, ColumnKind]) -> Survey:
    """`kinds` are those already settled, by names as the user spelled them."""
    profiles: dict[str, Profile] = {}
    id_name, rows = None, 0
    seen: dict[str, int] = {}
    rows_by_file = Counter[str]()
    for chunk in source.chunks():
        new = [name for name in chunk.columns if name not in profiles]
        check_shape(rows + len(chunk), len(profiles) + len(new))
        for name in new:
            profiles[name] = Profile(
                options, min(2000, max(25, _SAMPLED_CELLS // len(chunk.columns)))
            )
            profiles[name].has_codes = name in source.categorical
            if rows:  # a key that the first records of a JSON file lack
                profiles[name].observe([None], lambda _: "The first row")
        if new and id_name is None:
            id_name = _id_name(list(profiles), kinds)
            if id_name and rows:
                raise InputError(
                    f"The first row has no id in {id_name!r}. Give it one, {_ROW_NUMBERS}."
                )
        _observe(chunk, profiles, id_name, seen)
        rows += len(chunk)
        rows_by_file.update(chunk.files)
    if not rows:
        raise NoRowsError(source.notes.with_first(EMPTY))
    return Survey(rows, profiles, id_name, rows_by_file)


def _observe(
    chunk: Chunk, profiles: Mapping[str, Profile], id_name: str | None, seen: dict[str, int]
) -> None:
    in_block: list[tuple[Profile, NumberCells]] = []
    for name, profile in profiles.items():
        values = chunk.column(name)
        if type(values) is NumberCells and name != id_name:
            in_block.append((profile, values))
            continue
        check_lengths(name, values, chunk.place)
        if name == id_name:
            _check_ids(name, chunk, seen)
        else:
            profile.observe(values, chunk.place)
    if in_block:
        observe_together(in_block, chunk.place)


def _id_name(names: Sequence[str], kinds: Mapping[str, ColumnKind]) -> str | None:
    index = NameIndex(names)
    chosen = [name for name, kind in kinds.items() if kind == "id"]
    if len(chosen) > 1:
        raise InputError(
            f"Only one column can be the id, not both {chosen[0]!r} and {chosen[1]!r}."
        )
    if chosen and (found := index.get(chosen[0])):
        return found
    overridden = any(name_key(name) == "id" and kind != "id" for name, kind in kinds.items())
    found = index.get("id")  # in Web of Science's tables, that column holds keywords
    return None if overridden or found in named_roles(names) else found


def _check_ids(name: str, chunk: Chunk, seen: dict[str, int]) -> None:
    values = chunk.column(name)
    if not isinstance(values, Sequence):
        raise InputError(f"Column {name!r} holds vectors, which cannot be ids.")
    for index, (value, number) in enumerate(zip(values, chunk.numbers, strict=True)):
        item_id = as_word(value)
        if item_id is None:
            fault = "is empty. Fill it in"
        elif item_id in seen:
            first = f"{chunk.unit.split()[-1].lower()} {seen[item_id]}"
            fault = f"{shown(item_id)} is a duplicate of the one on {first}. Make the ids unique"
        elif len(item_id) > ID_CHARACTERS or "\0" in item_id:
            fault = f"has a NUL or is past the limit of {ID_CHARACTERS} characters. Change it"
        elif isinstance(value, float) and abs(value) >= EXACT_INTEGERS:
            fault = f"{value} was saved as a number and lost its last digits. Save ids as text"
        else:
            seen[item_id] = number
            continue
        raise InputError(f"{chunk.place(index)}, column {name!r}: the id {fault}, {_ROW_NUMBERS}.")
