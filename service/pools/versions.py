"""What became of a pool's rows. Stored rows never change.

An edit retires a row and appends its new version, and a removal only retires. Both take effect when
the pool's `revision` reaches theirs, so a reader sees one revision whole.
"""

from collections import Counter
from typing import Literal, NamedTuple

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
    """Of a revision that had so many rows: how many have come since, and how many were changed."""
    pool = db.execute(sa.select(pools).where(pools.c.key == pool_key)).one()
    if pool.revision == revision:  # pools grew without one in earlier releases
        return pool.rows - pool.retired_rows - rows, 0
    since = (retirements.c.pool_key == pool_key) & retirements.c.revision.between(
        revision + 1, pool.revision
    )
    earlier = sa.select(sa.func.count()).select_from(retired_by(pool_key, revision).subquery())
    end = rows + db.execute(earlier).scalar_one()
    its_own = sa.select(retirements.c.change, sa.func.count()).where(since, retirements.c.row < end)
    changes = Counter(dict(db.execute(its_own.group_by(retirements.c.change)).all()))
    removed = sa.select(retirements.c.row).where(
        since, retirements.c.row < end, retirements.c.change == "removal"
    )
    returned = sa.select(sa.func.count()).where(
        versions.c.pool_key == pool_key,
        versions.c.predecessor.in_(removed),
        versions.c.change != "unrelated",
    )
    gone = changes["removal"] - db.execute(returned).scalar_one()
    added = pool.rows - pool.retired_rows - rows + gone
    return max(0, added), changes["edit"] + changes["rewrite"] + changes["removal"]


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
