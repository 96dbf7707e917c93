"""Finding the rows of one pool in another by their content. Positions and ids may have moved."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scipy import sparse

from sparseband.arrays import Matrix
from sparseband.service.pools.items import (
    Place,
    StoredItem,
    fetch_blocks,
    scan_items,
    to_batch,
)
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.database import Database
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.vectors import sparse_rows
from sparseband.tables.names import is_own
from sparseband.tables.schema import FEATURE_KINDS, Cell, Column
from sparseband.wire.common import composed

_LONGEST_NUMBER = 24  # characters


@dataclass(frozen=True)
class Matches:
    places: dict[int, Place]  # in the new pool, by the row in the old
    changed: set[int]  # unmatched rows whose id is in the new pool, on other content


class _Row(NamedTuple):
    place: Place
    content: Hashable
    details: Hashable  # what is stored beside the features, which tells duplicates apart


class _Compared(NamedTuple):
    features: list[str]
    details: list[str]


def match_rows(
    database: Database, old: ReadyPool, new: ReadyPool, rows: Collection[int]
) -> Matches:
    """Where these rows of the old pool are in the new. No two are matched to the same row."""
    if old.key == new.key:
        found = (item for block in fetch_blocks(database, old, rows) for item in block)
        return Matches({at.row: Place(at.item_id, at.row, at.original) for at in found}, set())
    in_old, in_new = _shared_columns(old.columns, new.columns)
    if not in_old.features:
        return Matches({}, set())
    by_id = bool(old.id_column and new.id_column)
    sought = [
        row
        for block in fetch_blocks(database, old, rows)
        for row in _rows(old, block, in_old, by_id)
    ]
    contents = {row.content for row in sought} - {None}
    ids = {row.place.item_id for row in sought} if by_id else set()
    alike, present = defaultdict(list), set()
    for block in scan_items(database, new):
        for row in _rows(new, block, in_new, by_id):
            if row.content in contents:
                alike[row.content].append(row)
            if row.place.item_id in ids:
                present.add(row.place.item_id)
    # Rows that differed only in a column that is gone now look the same, and are not.
    whole = len(in_old.features) == len(_features(old.columns))
    places = _pair(sought, alike, by_id, whole)
    unmatched = (row.place for row in sought if row.place.row not in places)
    return Matches(places, {place.row for place in unmatched if place.item_id in present})


def comparable_rows(batch: Batch, names: Sequence[str]) -> list[tuple[Hashable, ...]]:
    """Each row's values in these columns, in a form that saving the file again does not change."""
    columns = [
        _vectors(batch.vectors[name]) if name in batch.vectors else map(_plain, batch.cells[name])
        for name in names
    ]
    return list(zip(*columns, strict=True)) or [()] * len(batch)


def _pair(
    sought: Sequence[_Row], alike: dict[Hashable, list[_Row]], by_id: bool, whole: bool
) -> dict[int, Place]:
    """Among rows of equal content, pair those with the same id, then details, then in order."""
    places: dict[int, Place] = {}
    taken: set[Place] = set()
    clues: list[Callable[[_Row], Hashable]] = [lambda row: row.place.item_id] if by_id else []
    clues += [lambda row: row.details, lambda row: None]
    for clue in clues:
        free = defaultdict(list)
        for row in (row for rows in alike.values() for row in reversed(rows)):
            if row.place not in taken:
                free[row.content, clue(row)].append(row.place)
        for row in (row for row in sought if row.place.row not in places):
            choices = free[row.content, clue(row)]
            if len(choices) == 1 or (choices and whole):
                taken.add(places.setdefault(row.place.row, choices.pop()))
    return places


def _shared_columns(old: Sequence[Column], new: Sequence[Column]) -> tuple[_Compared, _Compared]:
    """The columns to compare, as each pool names them. None, if too few are left to know a row."""
    ours, theirs = _features(old), _features(new)
    features = _same_names(ours, theirs)
    if not features and len(ours) == len(theirs):  # only the header was rewritten
        features = list(zip(ours, theirs, strict=True))
    if 2 * len(features) <= len(ours) and not any(a.kind == "text" for a, _ in features):
        features = []
    details = _same_names(
        *([c for c in side if c.kind == "ignored" and not is_own(c.name)] for side in (old, new))
    )
    return (
        _Compared([a.name for a, _ in features], [a.name for a, _ in details]),
        _Compared([b.name for _, b in features], [b.name for _, b in details]),
    )


def _features(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if column.kind in FEATURE_KINDS]


def _same_names(old: Sequence[Column], new: Sequence[Column]) -> list[tuple[Column, Column]]:
    named = {column.name.casefold(): column for column in new} | {c.name: c for c in new}
    return [
        (column, other)
        for column in old
        if (other := named.get(column.name) or named.get(column.name.casefold()))
    ]


def _rows(
    pool: ReadyPool, stored: Sequence[StoredItem], compared: _Compared, by_id: bool
) -> Iterator[_Row]:
    batch = to_batch(pool, stored)
    for item, features, details in zip(
        stored,
        comparable_rows(batch, compared.features),
        comparable_rows(batch, compared.details),
        strict=True,
    ):
        content: Hashable = features
        if _is_empty(features):  # a record with no text is known only by what else it has
            content = item.item_id if by_id else None if _is_empty(details) else (None, details)
        yield _Row(Place(item.item_id, item.row, item.original), content, details)


def _is_empty(values: Sequence[Hashable]) -> bool:
    return all(value is None for value in values)


def _vectors(matrix: Matrix) -> list[Hashable]:
    rows = sparse_rows(sparse.csr_array(matrix))
    return [indices.astype("<i4").tobytes() + values.tobytes() for indices, values in rows]


def _plain(cell: Cell) -> Hashable:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = " ".join(composed(cell).split())
    if len(text) <= _LONGEST_NUMBER and text[-1:].isdigit():
        try:
            return float(text)
        except ValueError:
            pass
    return plain_spelling(text or None)
