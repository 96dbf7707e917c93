"""Labels, skips, corrections and undos: each one transaction, and safe to repeat."""

import time
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.service.access.programs import enrol
from sparseband.service.callers import Caller, is_run_by
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.answers.audit import announce_if_audited, claim_for_audit
from sparseband.service.labeling.answers.none_of_these import admit_none, drop_unused_none
from sparseband.service.labeling.schedules import schedule_fit
from sparseband.service.labeling.state import leases, ledger
from sparseband.service.labeling.state.audit_votes import (
    audit_votes,
    shown_with_guesses,
    waiting_rows,
)
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import (
    ANONYMOUS,
    Vote,
    free_seats,
    label_in_force,
    load_removed_votes,
    load_votes,
)
from sparseband.service.pools.items import locate
from sparseband.service.pools.versions import Place, RemovedPlace
from sparseband.service.storage.receipts import first_receipt, keep_receipt
from sparseband.service.storage.sessions import SessionRecord, lock_session
from sparseband.wire.common import NONE_OF_THESE
from sparseband.wire.labeling import Correction, NewLabels, NewSkips, Receipt


def add_labels(
    context: Context, session_id: str, batch: NewLabels, key: str | None, caller: Caller
) -> Receipt:
    def answers(db: sa.Connection, session: SessionRecord) -> list[Answer]:
        places = locate(db, session.pool_key, [given.item_id for given in batch.labels])
        annotator, question = batch.annotator or ANONYMOUS, session.question
        labels = (question.label_for(given, batch.among) for given in batch.labels)
        rows = {at.original for at in places}
        prompted = rows if batch.prompted else shown_with_guesses(db, session, rows)
        return [
            Answer("label", at, annotator, batch.source, label, prompted=at.original in prompted)
            for at, label in zip(places, labels, strict=True)
        ]

    return _commit(context, session_id, caller, key, batch.model_dump_json(), answers)


def add_skips(
    context: Context, session_id: str, batch: NewSkips, key: str | None, caller: Caller
) -> Receipt:
    def answers(db: sa.Connection, session: SessionRecord) -> list[Answer]:
        places = locate(db, session.pool_key, batch.item_ids)
        return [Answer("skip", at, batch.annotator or ANONYMOUS, batch.source) for at in places]

    return _commit(context, session_id, caller, key, batch.model_dump_json(), answers)


def correct_label(
    context: Context,
    session_id: str,
    item_id: str,
    fix: Correction,
    key: str | None,
    caller: Caller,
) -> Receipt:
    """Without `final`, it changes the last thing that the annotator said, be that a ruling."""

    def answers(db: sa.Connection, session: SessionRecord) -> list[Answer]:
        [place] = locate(db, session.pool_key, [item_id])
        label = session.question.label_for(fix, fix.among)
        group = [] if fix.final else _within_reach(db, session, place, caller)
        # A file's label gives way to a vote, but its ruling has to be corrected in its own place.
        own = _vote_meant([v for v in group if v.final or not v.imported], place, fix.annotator)
        if own and (fix.annotator or own.source == fix.source):
            place = _place_of(own, place)
            return [Answer("correction", place, own.annotator, fix.source, label, own.final)]
        annotator = fix.annotator or ANONYMOUS
        return [Answer("correction", place, annotator, fix.source, label, fix.final)]

    request = repr((item_id, fix.model_dump_json()))
    return _commit(context, session_id, caller, key, request, answers, shown_as=item_id)


def undo_answer(
    context: Context,
    session_id: str,
    item_id: str,
    annotator: str | None,
    key: str | None,
    caller: Caller,
    final: bool | None = None,
) -> Receipt:
    """Withdraw the annotator's ruling or vote, as `final` says, or else the later of the two."""

    def answers(db: sa.Connection, session: SessionRecord) -> list[Answer]:
        [place] = locate(db, session.pool_key, [item_id])
        group = _within_reach(db, session, place, caller)
        if own := _vote_meant([v for v in group if final in (None, v.final)], place, annotator):
            undo = withdrawal(own, caller.name and caller.signature(annotator))
            return [undo._replace(place=_place_of(own, place))]
        return [Answer("undo", place, annotator or ANONYMOUS, "human", final=bool(final))]

    return _commit(
        context, session_id, caller, key, repr((item_id, annotator)), answers, shown_as=item_id
    )


def withdrawal(vote: Vote, by: str | None) -> Answer:
    other = None if by == vote.annotator else by
    signed = (vote.annotator, vote.source, None, vote.final)
    return Answer("undo", vote.place, *signed, audit=vote.audit, withdrawn_by=other)


def _commit(
    context: Context,
    session_id: str,
    caller: Caller,
    key: str | None,
    request: str,
    make_answers: Callable[[sa.Connection, SessionRecord], Sequence[Answer]],
    shown_as: str | None = None,
) -> Receipt:
    """`shown_as` is the item that the caller named, where the answer may be on its duplicate."""
    with context.database.write() as db:
        session = lock_session(db, session_id)
        if key and (first := first_receipt(db, session.key, key, request)):
            return Receipt.model_validate_json(first)
        session, answers = admit_none(db, session, make_answers(db, session))
        answers = claim_for_audit(db, session, answers)
        recorded = ledger.record(db, session, answers)
        if is_run_by(answers[0].annotator, caller.name):
            enrol(db, session, answers[0].annotator)
            if not recorded.events:
                _check_asked_as_itself(db, session, caller, answers)
        if recorded.events:
            # A fit that came of a disagreement would give another's vote away.
            is_blind = caller.is_blind(session.seats) and session.can_refit
            schedule_fit(db, session, recorded.session, () if is_blind else recorded.corrected)
        if any(vote.label == NONE_OF_THESE for vote in recorded.replaced):
            drop_unused_none(db, recorded.session)
        announce_if_audited(db, recorded.session)
        if answers[0].kind == "undo" and not answers[0].withdrawn_by:
            hand_back(db, session, answers[0], context.config.lease_seconds)
        places = (
            locate(db, session.pool_key, [shown_as]) if shown_as else [a.place for a in answers]
        )
        receipt = receipt_for(caller, recorded.session, recorded.events)
        if not caller.is_blind(session.seats):
            question, groups = session.question, recorded.groups
            receipt.in_force = {
                at.item_id: question.in_words(label_in_force(at.row, groups[at.original]))
                for at in places
            }
        if key:
            keep_receipt(db, session.key, key, request, receipt.model_dump_json())
    return receipt


def receipt_for(caller: Caller, session: SessionRecord, recorded: int) -> Receipt:
    tied = None if caller.is_blind(session.seats) else session.tied
    return Receipt(recorded=recorded, labeled=session.labeled - (tied or 0), tied=tied)


def _check_asked_as_itself(
    db: sa.Connection, session: SessionRecord, owner: Caller, repeats: Sequence[Answer]
) -> None:
    """A program that asks as its owner would be offered what it has answered, for ever."""
    held = {
        held.original for held in leases.all_leases(db, session) if held.annotator == owner.name
    }
    if all(answer.kind != "correction" and answer.place.original in held for answer in repeats):
        raise ConflictError(
            f"{repeats[0].annotator!r} has answered these items, which are on offer to "
            f'{owner.name!r}. Ask for its own with "source": "automated" and the same `annotator`.'
        )


def _within_reach(
    db: sa.Connection, session: SessionRecord, place: Place, caller: Caller
) -> list[Vote]:
    """Only an admin touches a ruling, whatever name a labeler goes by."""
    load = load_removed_votes if isinstance(place, RemovedPlace) else load_votes
    group = load(db, session.key, [place.original])
    return [vote for vote in group if caller.role == "admin" or not vote.final]


def _place_of(vote: Vote, named: Place) -> Place:
    return named if vote.row == named.row else vote.place


def _vote_meant(group: Sequence[Vote], place: Place, annotator: str | None) -> Vote | None:
    """The annotator's last word on an item or else on a duplicate.

    An only voter need not be named. An import, or an abstention, gives way to anyone else.
    """
    theirs = [vote for vote in group if annotator in (None, vote.annotator)]
    theirs = [vote for vote in theirs if not (vote.imported or vote.is_abstention)] or theirs
    votes = [vote for vote in theirs if vote.row == place.row] or theirs
    if len({vote.annotator for vote in votes}) > 1:
        raise InputError(f"Several annotators answered item {place.item_id!r}. Give `annotator`.")
    on_one_item = len({vote.row for vote in votes}) == 1
    return max(votes, key=lambda vote: vote.event) if on_one_item else None


def hand_back(db: sa.Connection, session: SessionRecord, undo: Answer, seconds: float) -> None:
    """Lease an undone row to the one who undid it, as the next thing that they are asked."""
    if isinstance(undo.place, RemovedPlace):
        return
    now, row = time.time(), undo.place.original
    live = leases.live_leases(db, session, now)
    others = [lease for lease in live if lease.original == row]
    audit = undo.audit and row in waiting_rows(db, session, session.open_audit)
    if audit:
        votes = audit_votes(db, session, session.open_audit, [row])[row]
    elif held_among(db, session, [row]):
        return
    else:
        votes = load_votes(db, session.key, [row])
    answered_a_duplicate = any(vote.annotator == undo.annotator for vote in votes)
    if len(others) < free_seats(votes, session.seats) and not answered_a_duplicate:
        position = min((lease.position for lease in live), default=0) - 1
        seat, in_band = leases.free_seat(others), not session.can_refit
        lease = Lease(row, seat, undo.annotator, position, now + seconds, in_band, audit)
        leases.grant(db, session, [lease])
