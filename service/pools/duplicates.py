"""Which rows were merged into one item and why, and which references perhaps should be."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.items import (
    fetch_rows,
    live_repeats,
    places_of,
    scan_items,
    to_batch,
    to_items,
)
from sparseband.service.pools.records import ReadyPool, find_ready_pool
from sparseband.service.pools.versions import Place
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import additions, items
from sparseband.tables.references.duplicates import Reference, doubtful_pairs, references_in
from sparseband.wire.pools import Duplicate, DuplicatePage, MergeReason


class References(NamedTuple):
    places: list[Place]  # in the file's order
    references: list[Reference]
    decided: dict[tuple[int, int], bool]  # whether two of those are one study, as people said


def load_references(database: Database, pool: ReadyPool, pending: int | None = None) -> References:
    """`pending` is an addition whose decision counts already."""
    found = References([], [], {})
    for block in scan_items(database, pool, in_file_order=True):
        found.places.extend(item.place for item in block)
        found.references.extend(references_in(to_batch(pool, block), pool.columns))
    numbers = {place.item_id: number for number, place in enumerate(found.places)}
    with database.read() as db:
        for decision in _decisions(db, pool, pending):
            if all(item_id in numbers for item_id in decision["item_ids"]):
                one, other = sorted(numbers[item_id] for item_id in decision["item_ids"])
                found.decided.pop((one, other), None)  # the latest stands last
                found.decided[one, other] = decision["same"]
    return found


def split_originals(db: sa.Connection, pool: ReadyPool) -> set[int]:
    """Of the references that people have told apart."""
    ids = {i for each in _decisions(db, pool) if not each["same"] for i in each["item_ids"]}
    return {place.original for place in places_of(db, pool.key, ids).values()}


def _decisions(
    db: sa.Connection, pool: ReadyPool, pending: int | None = None
) -> Sequence[dict[str, Any]]:
    """The oldest first."""
    decided = sa.select(additions.c.options).where(
        additions.c.pool_key == pool.key,
        additions.c.kind == "decision",
        (additions.c.status == "ready") | (additions.c.key == pending),
    )
    return db.scalars(decided.order_by(additions.c.key)).all()


def list_duplicates(
    context: Context, pool_id: str, doubtful: bool, paging: Paging, hidden: set[str]
) -> DuplicatePage:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
    pairs, cursor = (_doubtful if doubtful else _merged)(context, pool, paging)
    if not (rows := sorted({row for pair in pairs for row in pair})):
        return DuplicatePage(duplicates=[], next_cursor=cursor)
    with context.database.read() as db:
        stored = fetch_rows(db, pool.key, rows)
    shown = dict(zip(rows, to_items(pool, stored, hidden), strict=True))
    cited = dict(zip(rows, references_in(to_batch(pool, stored), pool.columns), strict=True))
    duplicates = [
        Duplicate(item=shown[row], original=shown[kept], reason=_reason(cited[row], cited[kept]))
        for row, kept in pairs
    ]
    return DuplicatePage(duplicates=duplicates, next_cursor=cursor)


_Page = tuple[Sequence[tuple[int, int]], str | None]


def _merged(context: Context, pool: ReadyPool, paging: Paging) -> _Page:
    repeats = sa.select(items.c.row, items.c.original).where(live_repeats(pool))
    with context.database.read() as db:
        pairs, cursor = paging.fetch(db, repeats, items.c.row)
    return [(row, kept) for row, kept in pairs], cursor


def _doubtful(context: Context, pool: ReadyPool, paging: Paging) -> _Page:
    if not pool.merges_references:
        return [], None
    places, references, decided = load_references(context.database, pool)
    pairs = [(places[max(pair)], places[min(pair)]) for pair in doubtful_pairs(references, decided)]
    apart = [(one.row, other.row) for one, other in pairs if one.original != other.original]
    start = paging.after or 0
    stop = start + paging.limit
    return apart[start:stop], str(stop) if stop < len(apart) else None


def _reason(one: Reference, other: Reference) -> MergeReason:
    if one.doi and one.doi == other.doi:
        return "doi"
    return "title" if one.title and one.year else "content"
