"""Making a class of some rows that were answered with "none of these"."""

import sqlalchemy as sa

from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.answers.audit import announce_if_audited
from sparseband.service.labeling.schedules import schedule_fit
from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import (
    ANONYMOUS,
    by_original,
    label_in_force,
    load_votes,
)
from sparseband.service.pools.items import locate
from sparseband.service.sessions.classes import add_class
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.sessions import ClassSplit


def split_class(
    context: Context, session_id: str, split: ClassSplit, key: str | None, caller: Caller
) -> None:
    """The rows get an admin's ruling, so everyone's own votes stay as they gave them.

    Those that an audit asked go to training, since they may be all the examples of the class.
    """
    signed = caller.name or split.annotator or ANONYMOUS, caller.source_of(None, "human")

    def rule(db: sa.Connection, session: SessionRecord) -> None:
        places = locate(db, session.pool_key, list(dict.fromkeys(split.item_ids)))
        groups = by_original(load_votes(db, session.key, {at.original for at in places}))
        for at in places:
            if label_in_force(at.row, groups.get(at.original, ())) != NONE_OF_THESE:
                raise ConflictError(
                    f"Item {at.item_id!r} is not labeled {NONE_OF_THESE!r}, or no longer is. "
                    "Nothing was changed."
                )
        released = ledger.release_to_training(db, session, groups.keys())
        rulings = [Answer("correction", at, *signed, split.name, final=True) for at in places]
        recorded = ledger.record(db, released, rulings)
        schedule_fit(db, session, recorded.session, recorded.corrected)
        announce_if_audited(db, recorded.session)

    add_class(context, session_id, split, key, then=rule)
