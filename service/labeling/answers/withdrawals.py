"""Withdrawing many answers at once, in steps short enough that labelers do not notice."""

from collections.abc import Sequence
from typing import Any, cast

import sqlalchemy as sa

from sparseband.service.access.people import FIRST_ADMIN
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.labeling.answers.submissions import hand_back, receipt_for, withdrawal
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state import ledger
from sparseband.service.labeling.state.ledger import ANSWERS_PER_STEP, Answer
from sparseband.service.labeling.state.votes import (
    REMOVED_VOTES,
    VOTES,
    Vote,
    load_removed_votes,
    load_votes,
)
from sparseband.service.pools.items import locate
from sparseband.service.pools.versions import RemovedPlace
from sparseband.service.storage.schema import votes, withdrawn_votes
from sparseband.service.storage.sessions import SessionRecord, lock_session
from sparseband.service.storage.statements import insert_many
from sparseband.wire.labeling import Receipt, Withdrawal

MOST_HANDED_BACK = 50


_KEPT = [name for name in Vote._fields if name in withdrawn_votes.c]


def reopen_skips(
    context: Context, session_id: str, annotator: str | None, caller: Caller
) -> Receipt:
    """Withdraw one annotator's skips, or everyone's. Someone's own are the next they are asked."""
    by = caller.name and caller.signature(annotator)
    skips = VOTES.where(votes.c.label.is_(None), ~votes.c.audit)
    if annotator is not None:
        skips = skips.where(votes.c.annotator == annotator)
    withdrawn = start = 0
    while True:
        with context.database.write_step() as db:
            session = lock_session(db, session_id)
            undos = [withdrawal(skip, by) for skip in _next_step(db, session, skips, start)]
            if not undos:
                if withdrawn:
                    schedule_refit(db, session)  # the last fit left these rows out of its band
                return receipt_for(caller, session, withdrawn)
            schedule_fit(db, session, ledger.record(db, session, undos).session)
            if annotator is not None and not withdrawn and not undos[0].withdrawn_by:
                for undo in reversed(undos[:MOST_HANDED_BACK]):
                    hand_back(db, session, undo, context.config.lease_seconds)
        withdrawn, start = withdrawn + len(undos), undos[-1].place.original


def withdraw_all(context: Context, session_id: str, whose: Withdrawal, caller: Caller) -> Receipt:
    """Withdraw an annotator's labels, skips and rulings, and keep them for `restore_all`."""
    by, wanted = caller.name or FIRST_ADMIN, whose.model_dump(exclude_none=True)
    theirs = VOTES.filter_by(**wanted)
    on_removed_rows = REMOVED_VOTES.filter_by(**wanted).limit(ANSWERS_PER_STEP)
    withdrawn = start = 0
    while True:
        with context.database.write_step() as db:
            session = lock_session(db, session_id)
            step = _next_step(db, session, theirs, start)
            undos = [withdrawal(vote, by) for vote in step]
            if not step:  # or they would come back with their rows
                step = list(map(Vote._make, db.execute(on_removed_rows, {"session": session.key})))
                undos = [withdrawal(v, by)._replace(place=RemovedPlace(*v.place)) for v in step]
            if not step:
                return receipt_for(caller, session, withdrawn)
            kept = ({name: getattr(vote, name) for name in _KEPT} for vote in step)
            revision = len(session.class_changes)
            insert_many(db, withdrawn_votes, kept, session_key=session.key, class_revision=revision)
            _record(db, session, undos)
        withdrawn, start = withdrawn + len(step), max(start, step[-1].original)


def restore_all(context: Context, session_id: str, annotator: str, caller: Caller) -> Receipt:
    """Undo `withdraw_all`. Where the annotator has answered again since, that answer stands."""
    restored, by = 0, caller.name or FIRST_ADMIN
    while True:
        with context.database.write_step() as db:
            session = lock_session(db, session_id)
            theirs = sa.and_(
                withdrawn_votes.c.session_key == session.key,
                withdrawn_votes.c.annotator == annotator,
            )
            # The newest first: of two withdrawals on one item, the later has their last word.
            step = sa.select(withdrawn_votes).where(theirs).order_by(withdrawn_votes.c.event.desc())
            kept = db.execute(step.limit(ANSWERS_PER_STEP)).all()
            if not kept:
                return receipt_for(caller, session, restored)
            db.execute(
                withdrawn_votes.delete().where(theirs, withdrawn_votes.c.event >= kept[-1].event)
            )
            restored += _record(db, session, _answers_again(db, session, kept, by)[::-1])


def count_withdrawn(db: sa.Connection, session: SessionRecord) -> dict[str, int]:
    ours = withdrawn_votes.c.session_key == session.key
    counts = sa.select(withdrawn_votes.c.annotator, sa.func.count()).where(ours)
    return dict(db.execute(counts.group_by(withdrawn_votes.c.annotator)).all())


def _next_step(
    db: sa.Connection, session: SessionRecord, chosen: sa.Select[*tuple[Any, ...]], start: int
) -> list[Vote]:
    step = chosen.where(votes.c.original >= start).order_by(votes.c.original)
    return [
        Vote(*vote) for vote in db.execute(step.limit(ANSWERS_PER_STEP), {"session": session.key})
    ]


def _answers_again(
    db: sa.Connection, session: SessionRecord, kept: Sequence[sa.Row[*tuple[Any, ...]]], by: str
) -> list[Answer]:
    places = locate(db, session.pool_key, [vote.item_id for vote in kept])
    originals = {place.original for place in places}
    standing = load_votes(db, session.key, originals)
    standing += load_removed_votes(db, session.key, originals)
    taken = {(vote.row, vote.annotator, vote.final) for vote in standing}
    answers, question = [], session.question
    for place, vote in zip(places, kept, strict=True):
        if (slot := (place.row, vote.annotator, vote.final)) not in taken:
            taken.add(slot)
            label = vote.label and question.present_label(vote.label, vote.class_revision)
            again = Answer.repeating(cast(Vote, vote), place)
            answers.append(again._replace(label=label, first_event=vote.event, restored_by=by))
    return answers


def _record(db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]) -> int:
    recorded = ledger.record(db, session, answers)
    schedule_fit(db, session, recorded.session, recorded.corrected)
    schedule_refit(db, recorded.session)
    return recorded.events
