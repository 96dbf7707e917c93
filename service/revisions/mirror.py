"""What has changed in a pool's own files since they were last read.

A row that is gone from its file is removed. What was changed elsewhere, such as on the page, stays
so for as long as the file still says what it said before.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service.pools import identity
from sparseband.service.pools.identity import Clue, Key, keys_of, stored_keys
from sparseband.service.pools.items import blocks_at, scan_items
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import removed_by
from sparseband.service.revisions.edits import find_edits
from sparseband.service.revisions.layout import Layout
from sparseband.service.revisions.plan import Plan, compare
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import retirements, versions
from sparseband.tables.identity import pair

SAME_FILE = 0.5  # the least share of the smaller of two versions of a file that the other has
RENAMED_FILE = 0.9  # the least share of a file's rows that it still has under another name
_JOINED = re.compile(r" and \d+ more$")  # earlier releases did not keep which file a row was from


@dataclass
class Mirror:
    plan: Plan
    gone: list[int]  # live rows
    names: dict[str, str]  # today's, of each of the pool's sources that is among the files
    shared: int  # rows that are in both


class _History(NamedTuple):
    first_rows: dict[int, int]  # of each later version
    removed: set[int]
    overtaken: set[int]  # versions that the file may still have, though they were changed elsewhere


def mirror_files(
    database: Database, pool: ReadyPool, layout: Layout, files: Sequence[tuple[str, int]]
) -> Mirror:
    """`files` has each one's name and number of rows."""
    if pool.renumbered and layout.ids == "auto":  # its ids need no longer be the file's
        layout.by_id = False
    history = _history(database, pool)
    given = [key for _, batch in layout.batches() for key in keys_of(batch, layout.compared)]
    live = list(stored_keys(pool, scan_items(database, pool, in_file_order=True), layout.compared))
    blocks = blocks_at(database, pool, sorted(history.removed | history.overtaken))
    retired = list(stored_keys(pool, blocks, layout.compared))
    starts = [start for _, start, _ in pool.sources]

    def first_row(key: Key) -> int:
        return history.first_rows.get(key.row, key.row)

    def source(key: Key) -> str | None:
        name, _, end = pool.sources[bisect(starts, first_row(key)) - 1]
        return name if first_row(key) < end else None

    superseded = history.overtaken - history.removed

    def by_id(key: Key) -> str | None:
        return None if key.row in superseded else key.item_id

    def by_features(key: Key) -> bytes | None:
        return key.features if key.row < 0 or (key.row not in superseded and source(key)) else None

    clues: list[Clue] = [identity.by_id_and_cells, by_id]
    if not layout.by_id:
        clues = [identity.by_cells, by_features]
    elif layout.by_path:  # a file that has moved is known by its content
        clues[1:1] = [lambda key: by_id(key) and (key.item_id, key.features), by_features]
    pairs = pair([*live, *retired], given, clues, first_row)
    if not layout.by_id:
        places = {first_row(old): place for place, old in pairs.items()}
        in_order = [(key, places.get(first_row(key))) for key in live if source(key)]
        pairs |= find_edits(database, pool, layout, in_order, set(range(len(given))) - pairs.keys())
    settled = {
        place
        for place, old in pairs.items()
        if old.row in history.overtaken
        and identity.by_cells(old) == identity.by_cells(given[place])
    }
    returning = history.removed & {old.row for place, old in pairs.items() if place not in settled}
    plan = compare(pool, layout, Plan(given, pairs, returning), settled)

    # The file has given a new row an id that one from elsewhere has.
    clashes = any(source(pairs[place]) is None for place in plan.strangers)
    if clashes and layout.by_id and layout.ids == "auto":
        layout.by_id = False
        return mirror_files(database, pool, layout, files)
    contents = {key.features for key in given}
    shared = {
        place: source(old)
        for place, old in pairs.items()
        if place not in plan.strangers or old.features in contents  # it may have another id now
    }
    names = _claims(files, shared, Counter(map(source, live)))
    present = set(map(first_row, pairs.values()))
    own = {name for name in names if not _JOINED.search(name) or len(files) > 1}
    gone = [key.row for key in live if source(key) in own and first_row(key) not in present]
    return Mirror(plan, gone, names, len(shared))


def _history(database: Database, pool: ReadyPool) -> _History:
    with database.read() as db:
        ours = (versions.c.pool_key == pool.key) & (versions.c.revision <= pool.revision)
        later = db.execute(sa.select(versions).where(ours)).all()
        ours = (retirements.c.pool_key == pool.key) & (retirements.c.revision <= pool.revision)
        ended = db.execute(sa.select(retirements).where(ours).order_by(retirements.c.row)).all()
        removed = set(db.scalars(removed_by(pool.key, pool.revision)))
    first_rows = {version.row: version.first_row for version in later}
    overtaken = defaultdict[int, list[int]](list)
    for retirement in (each for each in ended if each.change != "none"):
        rows = overtaken[first_rows.get(retirement.row, retirement.row)]
        rows[:] = [] if retirement.by_file else [*rows, retirement.row]
    return _History(first_rows, removed, {row for rows in overtaken.values() for row in rows})


def _claims(
    files: Sequence[tuple[str, int]], shared: dict[int, str | None], sizes: Counter[str | None]
) -> dict[str, str]:
    ends, found = list(accumulate(rows for _, rows in files)), Counter(shared.values())
    file_of = {source: files[bisect(ends, place)] for place, source in shared.items() if source}
    names = {}
    for source, (name, rows) in file_of.items():
        if source in dict(files):
            name, rows = source, dict(files)[source]
        has_its_name = _JOINED.sub("", source) in dict(files)
        least = (
            SAME_FILE * min(rows, sizes[source]) if has_its_name else RENAMED_FILE * sizes[source]
        )
        if found[source] >= least:
            names[source] = source if _JOINED.search(source) else name
    return names
