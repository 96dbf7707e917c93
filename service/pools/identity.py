"""Finding a pool's rows again: in a file, or in another pool. `tables.identity` compares them."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from sparseband.service.pools.items import Blocks, blocks_at, scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import Place
from sparseband.service.storage.database import Database
from sparseband.tables.batch import Batch
from sparseband.tables.identity import digests_of, pair
from sparseband.tables.names import NameIndex, is_own
from sparseband.tables.references.duplicates import Reference, find_repeats, references_in
from sparseband.tables.schema import FEATURE_KINDS, Column


class Compared(NamedTuple):
    """Names of columns."""

    features: Sequence[str]
    details: Sequence[str]  # stored beside the features, and telling duplicates apart
    answers: Sequence[str] = ()  # a label that is filled in does not make a row another one


class Key(NamedTuple):
    """What a row is known by. A row of a file has no `row` yet."""

    item_id: str
    features: bytes | None
    details: bytes | None
    answers: bytes | None
    row: int = -1
    original: int = -1


class Matches(NamedTuple):
    places: dict[int, Place]  # in the new pool, by the row in the old
    changed: set[int]  # unmatched rows whose id is in the new pool, on other content


Clue = Callable[[Key], Hashable]


def by_id(key: Key) -> Hashable:
    return key.item_id


def by_cells(key: Key) -> Hashable:
    return key.features, key.details


def by_id_and_cells(key: Key) -> Hashable:
    return key.item_id, key.features, key.details


def by_features(key: Key) -> Hashable:
    return key.features


def compared_of(columns: Iterable[Column]) -> Compared:
    theirs = [column for column in columns if column.kind == "answer" or not is_own(column.name)]
    kinds = (FEATURE_KINDS, {"ignored", "file"}, {"answer"})
    return Compared(*([c.name for c in theirs if c.kind in wanted] for wanted in kinds))


def keys_of(batch: Batch, compared: Compared) -> list[Key]:
    return list(map(Key, batch.ids, *(digests_of(batch, names) for names in compared)))


def stored_keys(pool: ReadyPool, blocks: Blocks, compared: Compared) -> Iterator[Key]:
    for block in blocks:
        for item, key in zip(block, keys_of(to_batch(pool, block), compared), strict=True):
            yield key._replace(row=item.row, original=item.original)


def match_rows(
    database: Database, old: ReadyPool, new: ReadyPool, rows: Collection[int]
) -> Matches:
    """Where these rows of the old pool are in the new, with the same content."""
    if old.key == new.key:
        found = (item for block in blocks_at(database, old, sorted(rows)) for item in block)
        return Matches({at.row: at.place for at in found}, set())
    in_old, in_new = _shared_columns(old.columns, new.columns)
    sought = list(stored_keys(old, blocks_at(database, old, sorted(rows)), in_old))
    there = list(stored_keys(new, scan_items(database, new), in_new)) if in_old.features else []
    clues: list[Clue] = [by_cells, by_features]
    if has_ids := bool(old.id_column and new.id_column):
        clues.insert(0, lambda key: (key.item_id, key.features))
    if len(in_old.features) < len(compared_of(old.columns).features):
        # Rows that differed only in a column that is gone now look the same, and are not.
        clues = [_where_unique(clue, there) for clue in clues]
    else:
        clues[-2] = lambda key: by_cells(key) if key.features or key.details else None
    pairs = pair(there, sought, clues)
    places = {sought[n].row: Place(k.item_id, k.row, k.original) for n, k in pairs.items()}
    places |= _same_references(database, old, new, set(rows) - places.keys(), set(places.values()))
    ids = {key.item_id for key in there} if has_ids else set()
    return Matches(places, {k.row for k in sought if k.row not in places and k.item_id in ids})


def _where_unique(clue: Clue, keys: Sequence[Key]) -> Clue:
    counts = Counter(map(clue, keys))
    return lambda key: clue(key) if key.features and counts[clue(key)] == 1 else None


def _same_references(
    database: Database, old: ReadyPool, new: ReadyPool, rows: Collection[int], taken: set[Place]
) -> dict[int, Place]:
    """A later search gives the same study with a keyword more, or a tidier abstract."""
    if not (rows and old.merges_references and new.merges_references):
        return {}
    places: list[Place] = []
    references: list[Reference] = []
    for pool, blocks in (
        (new, scan_items(database, new)),
        (old, blocks_at(database, old, sorted(rows))),
    ):
        for block in blocks:
            places += [item.place for item in block]
            references += references_in(to_batch(pool, block), pool.columns)
    repeats, first_old = find_repeats(references), len(places) - len(rows)
    free = {
        repeats.get(n, n): places[n] for n in reversed(range(first_old)) if places[n] not in taken
    }
    found = {
        places[n].row: free.pop(repeats.get(n, n), None) for n in range(first_old, len(places))
    }
    return {row: place for row, place in found.items() if place}


def _shared_columns(old: Sequence[Column], new: Sequence[Column]) -> tuple[Compared, Compared]:
    """The columns to compare, as each pool names them. None, if too few are left to know a row."""
    ours, theirs = compared_of(old), compared_of(new)
    features = _same_names(ours.features, theirs.features)
    if not features and len(ours.features) == len(theirs.features):  # only the header differs
        features = dict(zip(ours.features, theirs.features, strict=True))
    has_text = any(column.kind in ("text", "image") and column.name in features for column in old)
    if 2 * len(features) <= len(ours.features) and not has_text:
        features = {}
    details = _same_names(ours.details, theirs.details)
    return Compared([*features], [*details]), Compared([*features.values()], [*details.values()])


def _same_names(old: Sequence[str], new: Sequence[str]) -> dict[str, str]:
    index = NameIndex(new)
    return {name: other for name in old if (other := index.get(name))}
