"""Giving each row of a draft its original. A stored row that needs another is appended again."""

from collections.abc import Collection

import sqlalchemy as sa

from sparseband.service.pools.duplicates import load_references
from sparseband.service.pools.fingerprints import Fingerprints
from sparseband.service.pools.versions import is_live
from sparseband.service.revisions.draft import Draft
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import items
from sparseband.service.storage.statements import among
from sparseband.tables.references.duplicates import find_repeats


def group_duplicates(database: Database, draft: Draft, addition_key: int) -> None:
    prints = Fingerprints(database, draft.pool)
    if draft.base.merges_references:
        stored, wanted = _of_references(database, draft, prints, addition_key)
    else:
        stored, wanted = _of_equal_rows(database, draft, prints)
    changed = {row for row, was in stored.items() if row < draft.base.end and was != wanted[row]}
    # An original that is appended again takes its duplicates along.
    draft.copy([row for row in stored if row < draft.base.end and {row, wanted[row]} & changed])
    now = {row: draft.successors.get(row, row) for row in wanted}
    draft.point_at(
        {
            now[row]: now.get(original, original)
            for row, original in wanted.items()
            if now[row] >= draft.base.end and row != original
        }
    )


def _of_equal_rows(
    database: Database, draft: Draft, prints: Fingerprints
) -> tuple[dict[int, int], dict[int, int]]:
    """The present and the wanted originals, of just the rows for which they may differ."""
    orphans = _live_originals(database, draft, items.c.original, draft.retired, repeats=True)
    rows = [*sorted(orphans), *range(draft.base.end, draft.end)]
    alike = prints.rows_with({prints.of(row) for row in rows})
    earlier = {row for each in alike.values() for row in each if row < draft.base.end} - {*orphans}
    settled = _live_originals(database, draft, items.c.row, earlier)
    originals = {prints.of(row): settled[row] for row in sorted(settled, reverse=True)}
    return orphans, {row: originals.setdefault(prints.of(row), row) for row in rows}


def _of_references(
    database: Database, draft: Draft, prints: Fingerprints, addition_key: int
) -> tuple[dict[int, int], dict[int, int]]:
    """Of every row, since one reference more or less can change which others are merged."""
    places, references, decided = load_references(database, draft.pool, addition_key)
    repeats = find_repeats(references, decided)
    judged = {*repeats, *repeats.values(), *(number for pair in decided for number in pair)}
    firsts: dict[bytes, int] = {}
    wanted = {}
    for number, place in enumerate(places):
        kept = places[repeats.get(number, number)].row
        first = firsts.setdefault(prints.of(place.row), kept)
        wanted[place.row] = kept if number in judged else first
    return {place.row: place.original for place in places}, wanted


def _live_originals(
    database: Database,
    draft: Draft,
    column: sa.Column[int],
    rows: Collection[int],
    repeats: bool = False,
) -> dict[int, int]:
    query = sa.select(items.c.row, items.c.original).where(
        items.c.pool_key == draft.base.key,
        among(column, "rows"),
        items.c.row != items.c.original if repeats else sa.true(),
        is_live(items.c.row, draft.base.key, draft.revision),
    )
    with database.read() as db:
        return dict(db.execute(query, {"rows": rows}).all()) if rows else {}
