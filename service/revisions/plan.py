"""What a file means for a pool: which of its rows are known, which are edits, and which are new."""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from sparseband.service.pools import identity
from sparseband.service.pools.fingerprints import Fingerprints
from sparseband.service.pools.identity import Key, keys_of, stored_keys
from sparseband.service.pools.items import blocks_at, ids_at, places_of
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import Change, RemovedPlace
from sparseband.service.revisions.layout import Layout
from sparseband.service.storage.database import Database
from sparseband.service.storage.schema import versions
from sparseband.service.storage.statements import among
from sparseband.tables.identity import SAME_LABEL, SAME_ROW, likeness, pair, values_of
from sparseband.tables.packing import pack_rows
from sparseband.wire.common import MOST_BATCH

FEWEST_STRANGERS = 5  # known ids on other content, which then are no edits


@dataclass
class Plan:
    """Rows of the file go by their place in it. One that is in none of these is new."""

    given: list[Key]
    pairs: dict[int, Key]  # with the pool's version of it
    returning: set[int] = field(default_factory=set)  # rows of the pool that had been removed
    changes: dict[int, Change] = field(default_factory=dict)  # of those that need a new version
    strangers: set[int] = field(default_factory=set)  # paired, but with nothing in common
    reanswered: set[int] = field(default_factory=set)  # with another cell in a column of answers

    def has_moved(self, place: int) -> bool:
        return self.pairs[place].item_id != self.given[place].item_id

    def ids_of(self, places: Iterable[int]) -> list[str]:
        return [self.given[place].item_id for place in sorted(places)]

    def why_ids_mislead(self, first_ids: Sequence[str]) -> str | None:
        changed = {n: self.pairs[n] for n, c in self.changes.items() if c in ("edit", "rewrite")}
        contents = {old.features for old in changed.values()} - {None}
        moved = sum(self.given[n].features in contents for n in changed)
        if moved > max(1, len(changed) / 2):
            return f"The ids have shifted: {moved:,} rows now have another row's id."
        strangers = self.strangers & changed.keys()
        restarts = [self.given[n].item_id for n in (0, 1) if n in strangers] == first_ids
        if 2 * len(strangers) > len(self.pairs) and (
            len(strangers) >= FEWEST_STRANGERS or (restarts and len(first_ids) > 1)
        ):
            return f"{len(strangers):,} rows have an id that the pool gives to something else."
        return None


def plan_rows(database: Database, pool: ReadyPool, layout: Layout) -> Plan:
    """For rows that are sent. It costs what they do, however large the pool."""
    given: list[Key] = []
    prints: list[bytes] = []
    for _, batch in layout.batches():
        given += keys_of(batch, layout.compared)
        prints += (
            () if layout.by_id else (row.fingerprint for row in pack_rows(batch, pool.columns))
        )
    ids = [key.item_id for key in given]
    if not layout.by_id:
        alike = {
            row for rows in Fingerprints(database, pool).rows_with(prints).values() for row in rows
        }
        with database.read() as db:
            ids = ids_at(db, pool.key, sorted(alike))
    live, removed = _latest_rows(database, pool, ids)
    blocks = blocks_at(database, pool, sorted(live) + sorted(removed))
    known = list(stored_keys(pool, blocks, layout.compared))
    pairs = pair(known, given, [identity.by_id if layout.by_id else identity.by_cells])
    return compare(pool, layout, Plan(given, pairs, removed & {key.row for key in pairs.values()}))


def compare(pool: ReadyPool, layout: Layout, plan: Plan, settled: Container[int] = ()) -> Plan:
    """Fill in how much each paired row differs, but for those that are `settled`."""
    differing = {
        place
        for place, old in plan.pairs.items()
        if place not in settled
        and (old[1:4] != plan.given[place][1:4] or old.row in plan.returning)
    }
    if layout.by_path:
        moved = (place for place in plan.pairs if place not in settled and plan.has_moved(place))
        plan.changes |= dict.fromkeys(moved, "none")
    columns = [column for column in pool.columns if column.name in layout.compared.features]
    for chosen, batch in layout.rows_at(differing):
        rows = [plan.pairs[place].row for place in chosen]
        both = layout.over(batch, rows)
        keys = (keys_of(each, layout.compared) for each in both)
        values = (values_of(each, layout.compared.features) for each in both)
        for place, row, old, new, before, after in zip(chosen, rows, *keys, *values, strict=True):
            alike = likeness(before, after, columns) if old.features != new.features else 1
            if alike < SAME_ROW:
                plan.strangers.add(place)
            if old.answers != new.answers:
                plan.reanswered.add(place)
            if change := _change(old, new, alike, row in plan.returning):
                plan.changes[place] = change
    return plan


def _change(old: Key, new: Key, alike: float, is_returning: bool) -> Change | None:
    if is_returning and alike < SAME_ROW:
        return "unrelated"
    if old.features != new.features:
        return "rewrite" if alike < SAME_LABEL else "edit"
    if old.details != new.details:
        return "details"
    return "none" if is_returning or old.answers != new.answers else None


def _latest_rows(
    database: Database, pool: ReadyPool, ids: Sequence[str]
) -> tuple[set[int], set[int]]:
    """Of those that are live, and of those that have been removed."""
    live, removed = set[int](), set[int]()
    for start in range(0, len(ids), MOST_BATCH):
        with database.read() as db:
            places = places_of(db, pool.key, ids[start : start + MOST_BATCH], removed=True)
        for place in places.values():
            (removed if isinstance(place, RemovedPlace) else live).add(place.row)
    with database.read() as db:
        return live, removed - succeeded(db, pool, removed)


def succeeded(db: sa.Connection, pool: ReadyPool, rows: Collection[int]) -> set[int]:
    """Of the last rows with their ids, those that were not removed but live on under another."""
    later = sa.select(versions.c.predecessor).where(
        versions.c.pool_key == pool.key,
        versions.c.revision <= pool.revision,
        among(versions.c.predecessor, "rows"),
    )
    return set(db.scalars(later, {"rows": rows})) if rows and pool.has_files else set()
