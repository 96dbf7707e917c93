"""The answer "none of these". It is a class that a session gains when it is first given.

So votes, exports, fits and audits need no other kind of answer.
"""

import time
from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.storage.schema import learner_states
from sparseband.service.storage.sessions import SessionRecord, update_session
from sparseband.wire.common import NONE_OF_THESE, look_of


def takes_none(session: SessionRecord) -> bool:
    """A search has only its two answers, and a fixed schedule only its two classes.

    With tags, the empty set says it.
    """
    return not (session.finds or session.plan or session.tags)


def admit_none(
    db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]
) -> tuple[SessionRecord, Sequence[Answer]]:
    """The caller holds the session's lock."""
    if NONE_OF_THESE in session.classes or all(each.label != NONE_OF_THESE for each in answers):
        return session, answers
    for own in session.classes:  # the user's own spelling of it
        if look_of(own).casefold() == look_of(NONE_OF_THESE):
            return session, [
                each._replace(label=own) if each.label == NONE_OF_THESE else each
                for each in answers
            ]
    if not takes_none(session):
        raise InputError(f"This session has two classes only, and takes no {NONE_OF_THESE!r}.")
    added = {"kind": "add", "name": NONE_OF_THESE, "to": None, "key": None}
    added_at = {"after_event": session.last_event, "at": time.time()}
    db.execute(learner_states.delete().where(learner_states.c.session_key == session.key))
    changes = [*session.class_changes, added | added_at]
    classes = [*session.classes, NONE_OF_THESE]
    return update_session(db, session, classes=classes, class_changes=changes), answers
