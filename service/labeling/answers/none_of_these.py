"""The answer "none of these". It is a class that a session gains when it is first given.

So votes, exports, fits and audits need no other kind of answer. The class goes again if that was a
slip.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.labeling.schedules import schedule_refit
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.questions.classes import ClassQuestion
from sparseband.service.questions.question import Question
from sparseband.service.storage.schema import (
    audit_draws,
    audits,
    models,
    pins,
    removed_votes,
    votes,
    withdrawn_votes,
)
from sparseband.service.storage.sessions import SessionRecord, change_classes
from sparseband.wire.common import NONE_OF_THESE, look_of


def takes_none(question: Question, settings: Mapping[str, Any]) -> bool:
    """A search has only its two answers, and a fixed schedule only its two classes.

    With tags, the empty set says it.
    """
    is_open = settings.get("goal") != "find" and settings["strategy"] != "zhang2018"
    return is_open and isinstance(question, ClassQuestion)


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
    if not takes_none(session.question, session.settings):
        raise InputError(f"This session has two classes only, and takes no {NONE_OF_THESE!r}.")
    added = {"kind": "add", "name": NONE_OF_THESE, "by_answer": True}
    return change_classes(db, session, added, classes=[*session.classes, NONE_OF_THESE]), answers


def drop_unused_none(db: sa.Connection, session: SessionRecord) -> None:
    """Remove the class that an answer brought, unless something still needs it."""
    its_own = [c for c in session.class_changes if NONE_OF_THESE in (c["name"], c["to"])]
    is_untouched = its_own and its_own[-1].get("by_answer")
    if not is_untouched or NONE_OF_THESE in session.descriptions or len(session.classes) < 3:
        return
    if not _is_needed(db, session):
        others = [name for name in session.classes if name != NONE_OF_THESE]
        change_classes(db, session, {"kind": "remove", "name": NONE_OF_THESE}, classes=others)
        schedule_refit(db, session)


def _is_needed(db: sa.Connection, session: SessionRecord) -> bool:
    """By a vote that stands or can come back, a model that was pinned, or an audit."""
    number, its_audits = session.classes.index(NONE_OF_THESE), audits.c.session_key == session.key
    uses = [
        sa.exists().where(table.c.session_key == session.key, table.c.label == NONE_OF_THESE)
        for table in (votes, removed_votes, withdrawn_votes)
    ]
    # An audit keeps classes by their numbers.
    is_drawing = audits.c.strata.is_(None) & audits.c.ended.is_(None)
    uses.append(sa.exists().where(its_audits, is_drawing | (audits.c.classes > number)))
    kept = sa.select(audit_draws.c.kept).join(audits).where(audit_draws.c.kept.is_not(None))
    epochs = sa.select(pins.c.epoch).filter_by(session_key=session.key)
    pinned = sa.select(models.c.classes).where(models.c.epoch.in_(epochs))
    return (
        bool(db.scalar(sa.select(sa.or_(*uses))))
        or any(isinstance(n, int) and n >= number for n, *_ in db.scalars(kept.where(its_audits)))
        or any(
            NONE_OF_THESE in own for own in db.scalars(pinned.filter_by(session_key=session.key))
        )
    )
