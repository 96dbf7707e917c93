"""Pointing added rows at the references that they repeat. This reads the whole pool."""

import itertools

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.context import Context
from sparseband.service.jobs import Claim
from sparseband.service.pools.items import scan_items, to_batch
from sparseband.service.pools.new_items import ROWS_PER_COMMIT
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import items, pools
from sparseband.tables.references.duplicates import Reference, find_repeats, references_in


def merge_references(
    context: Context, claim: Claim, grown: ReadyPool, originals: list[int]
) -> list[int]:
    """Takes and returns the originals of the new rows. An old row may have labels, so it leads."""
    with context.database.read() as db:
        options = db.execute(
            sa.select(pools.c.options).where(pools.c.key == grown.key)
        ).scalar_one()
    cited = any(column.role in ("doi", "year") for column in grown.columns)
    if not (cited and options.get("merge_references", True)):
        return originals
    stored: list[int] = []
    references: list[Reference] = []
    for block in scan_items(context.database, grown):
        stored += (item.original for item in block)
        references += references_in(to_batch(grown, block), grown.columns)
    repeats, first_new = find_repeats(references), grown.rows - len(originals)
    leaders: dict[int, int] = {}
    for row in range(first_new):
        leaders.setdefault(repeats.get(row, row), stored[row])
    groups = (repeats.get(original, original) for original in originals)
    merged = [
        original if original < first_new else leaders.get(group, stored[group])
        for original, group in zip(originals, groups, strict=True)
    ]
    moved = [
        {"at": row, "original": now}
        for row, was, now in zip(itertools.count(first_new), originals, merged)
        if was != now
    ]
    move = items.update().where(items.c.pool_key == grown.key, items.c.row == sa.bindparam("at"))
    for start in range(0, len(moved), ROWS_PER_COMMIT):
        with context.database.write() as db:
            jobs.renew(db, claim)
            db.execute(move, moved[start : start + ROWS_PER_COMMIT])
    return merged
