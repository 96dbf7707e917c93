"""The queue: the rows that a fit has chosen for `next` to hand out, in order."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.learner.contract import Band
from sparseband.service.storage.schema import queue
from sparseband.service.storage.sessions import SessionRecord, update_session
from sparseband.service.storage.statements import insert_many

IN_EPOCH = sa.and_(
    queue.c.session_key == sa.bindparam("session"), queue.c.epoch == sa.bindparam("epoch")
)


class Queued(NamedTuple):
    position: int
    original: int
    in_band: bool


def install_band(
    db: sa.Connection, session: SessionRecord, band: Band, originals: Indices, epoch: int
) -> SessionRecord:
    session = update_session(
        db,
        session,
        epoch=epoch,
        half_width=band.half_width,
        quota=band.quota,
        band_reason=band.reason,
    )
    replace_queue(db, session, originals[band.rows].tolist(), band.inside)
    return session


def replace_queue(
    db: sa.Connection, session: SessionRecord, originals: Sequence[int], inside: int
) -> None:
    """Make these the present epoch's queue. The first `inside` of them lie in the band."""
    db.execute(queue.delete().where(this_epoch(session)))
    queued = [Queued(n, row, n < inside) for n, row in enumerate(originals)]
    insert_many(db, queue, queued, session_key=session.key, epoch=session.epoch)


def carry_over(db: sa.Connection, session: SessionRecord, epoch: int) -> None:
    """Begin this epoch with the present band, after a model that no fit gave."""
    db.execute(queue.update().where(this_epoch(session)).values(epoch=epoch))
    update_session(db, session, epoch=epoch)


def this_epoch(session: SessionRecord) -> sa.ColumnElement[bool]:
    return (queue.c.session_key == session.key) & (queue.c.epoch == session.epoch)
