"""What became of a pool's rows. Stored rows never change.

An edit retires a row and appends its new version, and a removal only retires. Both take effect when
the pool's `revision` reaches theirs, so a reader sees one revision whole.
"""

from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from sparseband.service.storage.schema import items, pools, retirements, versions
from sparseband.service.storage.statements import select_fields

Change = Literal[
    "none",  # that a labeler would see: it has another original, or another known label
    "details",  # the features are the same
    "edit",
    "rewrite",  # so much that a label may no longer fit
    "unrelated",  # another row has taken a removed one's id
    "removal",
]


class Place(NamedTuple):
    item_id: str
    row: int
    original: int


class RemovedPlace(Place):
    """The last version of an item that has been removed. It is nobody's duplicate."""


class Move(NamedTuple):
    old: Place
    new: Place | None  # None for a removal
    change: Change

    @property
    def keeps_features(self) -> bool:
        return self.change in ("none", "details")


def is_live(
    row: sa.ColumnElement[int],
    pool_key: sa.ColumnElement[int] | int,
    revision: sa.ColumnElement[int] | int,
) -> sa.ColumnElement[bool]:
    retired = sa.select(retirements.c.row).where(
        retirements.c.pool_key == pool_key,
        retirements.c.row == row,
        retirements.c.revision + 0 <= revision,  # "+ 0" keeps the planner from that index
    )
    return ~retired.offset(0).exists()  # an offset keeps this a lookup for each row


def retired_by(pool_key: int, revision: int) -> sa.Select[int]:
    ours = (retirements.c.pool_key == pool_key) & (retirements.c.revision <= revision)
    return sa.select(retirements.c.row).where(ours)


def removed_by(pool_key: int, revision: int) -> sa.Select[int]:
    """The last versions of the items that are out of the pool."""
    ours = (versions.c.pool_key == pool_key) & (versions.c.revision <= revision)
    returned = sa.select(versions.c.predecessor).where(ours)
    removals = retired_by(pool_key, revision).where(retirements.c.change == "removal")
    return sa.select(removals.except_(returned).subquery().c.row)


def count_since(db: sa.Connection, pool_key: int, revision: int, rows: int) -> tuple[int, int]:
    """Of a revision that had so many rows: how many have come since, and how many are changed.

    An item counts as it is now, however many versions lie between.
    """
    pool = db.execute(sa.select(pools).where(pools.c.key == pool_key)).one()
    if pool.revision == revision:  # pools grew without one in earlier releases
        return pool.rows - pool.retired_rows - rows, 0
    since = (retirements.c.pool_key == pool_key) & retirements.c.revision.between(
        revision + 1, pool.revision
    )
    earlier = sa.select(sa.func.count()).select_from(retired_by(pool_key, revision).subquery())
    end = rows + db.execute(earlier).scalar_one()
    replaced = sa.select(retirements.c.row).where(since, retirements.c.row < end).subquery()
    removed, edited = db.execute(_count_fates(replaced, pool, end)).one()
    return pool.rows - pool.retired_rows - rows + removed, removed + edited


def _count_fates(retired: sa.Subquery, pool: sa.Row[Any], end: int) -> sa.Select[int, int]:
    """How many of these rows' items are out of the pool, and how many are edited.

    Their later versions lie from `end` on. Subqueries with offsets keep this a lookup for each row.
    """
    ours = versions.c.pool_key == pool.key
    first_row = sa.select(versions.c.first_row).where(ours, versions.c.row == retired.c.row)
    item = sa.func.coalesce(first_row.scalar_subquery(), retired.c.row).label("item")
    then = sa.select(retired.c.row, item).offset(0).subquery()
    later = sa.select(versions.c.row).where(
        ours, versions.c.first_row == then.c.item, (versions.c.row + 0).between(end, pool.rows - 1)
    )
    fates = sa.select(
        then.c.row,
        later.where(is_live(versions.c.row, pool.key, pool.revision)).label("now"),
        later.where(versions.c.change.in_(("edit", "rewrite"))).offset(0).exists().label("edited"),
    )
    row, now, was_edited = fates.offset(0).subquery().c
    old, new = items.alias(), items.alias()
    differences = sa.select(old.c.row).where(
        (old.c.pool_key == pool.key) & (old.c.row == row),
        (new.c.pool_key == pool.key) & (new.c.row == now),
        (old.c.cells != new.c.cells) | old.c.vectors.is_distinct_from(new.c.vectors),
    )
    still_edited = was_edited & differences.offset(0).exists()
    return sa.select(sa.func.count().filter(now.is_(None)), sa.func.count().filter(still_edited))


def moves_of(db: sa.Connection, pool_key: int, revision: int) -> list[Move]:
    """What one revision did to rows that were there before it, duplicates together."""
    old, new = items.alias(), items.alias()
    replaced = (
        sa.select(*(at.c[name] for at in (old, new) for name in Place._fields), versions.c.change)
        .select_from(versions)
        .join(old, (old.c.pool_key == pool_key) & (old.c.row == versions.c.predecessor))
        .join(new, (new.c.pool_key == pool_key) & (new.c.row == versions.c.row))
        .where(versions.c.pool_key == pool_key, versions.c.revision == revision)
    )
    removed = (
        select_fields(items, Place)
        .join(retirements, (items.c.pool_key == pool_key) & (items.c.row == retirements.c.row))
        .where(retirements.c.pool_key == pool_key, retirements.c.revision == revision)
        .where(retirements.c.change == "removal")
    )
    returning = sa.select(versions.c.predecessor).where(
        versions.c.pool_key == pool_key,
        versions.c.revision == revision,
        ~is_live(versions.c.predecessor, pool_key, revision - 1),
    )
    back = set(db.scalars(returning))
    moves = [
        Move(RemovedPlace(i, row, row) if row in back else Place(i, row, of), Place(*to), change)
        for i, row, of, *to, change in db.execute(replaced)
    ]
    moves += (Move(Place(*place), None, "removal") for place in db.execute(removed))
    return sorted(moves, key=lambda move: (move.old.original, move.old.row))
