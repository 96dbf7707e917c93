"""The stored order in which to check guesses, and when it is out of date.

It has every row with a guess, checked or not, so that an undo brings a row back at once. It is
made only when someone asks for it, so a session that nobody reviews never scans its pool.
"""

from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.model.storage import arrays_from_bytes
from sparseband.service.context import Context
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import retired_by
from sparseband.service.storage.ids import new_id
from sparseband.service.storage.schema import models, rankings
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import replace_row

# A pool beyond one window takes long to score, so it waits for this many more labels.
_GROWTH, _FEWEST_NEW_LABELS = 1.25, 25


class Basis(NamedTuple):
    """What a ranking was made from."""

    guess_columns: list[str]
    class_revision: int
    pool_revision: int
    last_event: int
    labeled: int
    newest_model: str | None
    scored: bool  # by that model. If it could not, the rows are in the file's order

    def fits(self, session: SessionRecord) -> bool:
        """Whether its sources and class numbers are still the session's."""
        present = session.guess_columns, len(session.class_changes)
        return (self.guess_columns, self.class_revision) == present


class Order(NamedTuple):
    """An entry for each row with a guess, the likeliest to be wrong first."""

    rows: NDArray[np.int32]
    originals: NDArray[np.int32]
    chances: NDArray[np.float32]

    def take(self, places: NDArray[Any]) -> "Order":
        return Order(*(array[places] for array in self))


class Ranking(NamedTuple):
    id: str
    basis: Basis
    sources: list[dict[str, Any]]  # see `cleaning.tallies.Tally`


def find_ranking(db: sa.Connection, session: SessionRecord) -> Ranking | None:
    """One that is behind in rows or labels still serves, until the next is ready."""
    light = sa.select(rankings.c.id, rankings.c.basis, rankings.c.sources)
    found = db.execute(light.where(rankings.c.session_key == session.key)).first()
    if found and (basis := Basis(**found.basis)).fits(session):
        return Ranking(found.id, basis, found.sources)
    return None


def load_order(context: Context, db: sa.Connection, session: SessionRecord, of: Ranking) -> Order:
    """Without the rows that have been edited or removed since. Call it in a snapshot or a lock."""

    def load() -> tuple[Order, int]:
        stored = sa.select(rankings.c.content).where(rankings.c.session_key == session.key)
        arrays: dict[str, Any] = dict(arrays_from_bytes(db.execute(stored).scalar_one()))
        order = Order(*(arrays[name] for name in Order._fields))
        if session.pool_revision != of.basis.pool_revision:
            retired = db.scalars(retired_by(session.pool_key, session.pool_revision)).all()
            order = order.take(~np.isin(order.rows, retired) & ~np.isin(order.originals, retired))
        return order, sum(array.nbytes for array in arrays.values())

    return context.cache.get(("ranking", session.key), (of.id, session.pool_revision), load)


def store_ranking(
    db: sa.Connection, session_key: int, basis: Basis, sources: list[dict[str, Any]], order: bytes
) -> None:
    ranking = {"id": new_id(), "basis": basis._asdict(), "sources": sources, "content": order}
    replace_row(db, rankings, session_key, **ranking)


def is_behind(db: sa.Connection, session: SessionRecord, pool: ReadyPool, basis: Basis) -> bool:
    if basis.pool_revision != session.pool_revision:
        return True
    newest = sa.select(models.c.id).where(models.c.session_key == session.key)
    if db.scalar(newest.order_by(models.c.epoch.desc()).limit(1)) == basis.newest_model:
        return False
    enough = max(_GROWTH * basis.labeled, basis.labeled + _FEWEST_NEW_LABELS)
    is_cheap = pool.distinct_rows <= pool.window_rows
    return is_cheap or not basis.scored or not basis.labeled / _GROWTH <= session.labeled < enough
