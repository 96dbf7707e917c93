"""Keeping an audit's rows and answers apart from training. The caller holds the session's lock."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.callers import is_run_by
from sparseband.service.labeling.schedules import schedule_fit, schedule_refit
from sparseband.service.labeling.state import leases, ledger
from sparseband.service.labeling.state.audit_votes import waiting_rows
from sparseband.service.labeling.state.holdout import hold_out
from sparseband.service.labeling.state.leases import Lease
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.provenance import giver_of
from sparseband.service.labeling.state.votes import ANONYMOUS
from sparseband.service.outbox import announce
from sparseband.service.storage.schema import audit_draws, audit_replies, audits
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import upsert

_UNANNOUNCED = sa.select(audits.c.id, audits.c.model_id, audits.c.size, audits.c.strata).where(
    audits.c.key == sa.bindparam("audit"), audits.c.announced_size != audits.c.size
)


def hold_waiting_rows(db: sa.Connection, session: SessionRecord) -> SessionRecord:
    """Set aside the rows that the open audit waits for, and give back those that it does not."""
    held = hold_out(db, session, waiting_rows(db, session, session.open_audit))
    if held != session:  # they may have been the last rows of the pool, or of a quota
        schedule_fit(db, session, held)
    announce_if_audited(db, held)  # labels that were there may answer them all
    return held


def claim_for_audit(
    db: sa.Connection, session: SessionRecord, answers: Sequence[Answer]
) -> Sequence[Answer]:
    """Mark the answers to rows that the open audit handed out, even if the lease has run out.

    A program may have labeled such a row before, and its new answer then replaces that label.
    """
    if session.open_audit is None:
        return answers
    out = defaultdict(list)
    for lease in leases.all_leases(db, session):
        if lease.audit:
            out[lease.original].append(lease)
    nothing_else = all(out[answer.place.original] for answer in answers)
    claimed, met, replies = [], [], []
    for answer in answers:
        if lease_met := _lease_met(answer, out[answer.place.original], nothing_else):
            out[lease_met.original].remove(lease_met)
            met.append(lease_met)
            replies.append({"original": lease_met.original, "annotator": answer.annotator})
            answer = answer._replace(kind="correction", audit=True, prompted=False)
        claimed.append(answer)
    if replies:
        leases.end(db, session, met)
        reply = upsert(db, audit_replies).values(audit_key=session.open_audit)
        db.execute(reply.on_conflict_do_nothing(), replies)
    return claimed


def _lease_met(answer: Answer, on_row: Sequence[Lease], nothing_else: bool) -> Lease | None:
    if answer.kind == "undo" or answer.final:
        return None
    own = [lease for lease in on_row if lease.annotator == answer.annotator]
    if not own and nothing_else and giver_of(answer) == "program":
        # Some programs give their name only when they ask, or only when they answer.
        own = [
            lease
            for lease in on_row
            if ANONYMOUS in (lease.annotator, answer.annotator)
            or is_run_by(answer.annotator, lease.annotator)
        ]
    return own[0] if own else None


def announce_if_audited(db: sa.Connection, session: SessionRecord) -> None:
    """Once for each size at which the open audit has all its answers."""
    if session.open_audit is None:
        return
    audit = db.execute(_UNANNOUNCED, {"audit": session.open_audit}).first()
    if audit is None or not audit.strata:
        return
    if not waiting_rows(db, session, session.open_audit):
        this = audits.update().where(audits.c.key == session.open_audit)
        db.execute(this.values(announced_size=audit.size))
        jobs.request(db, "audit", session.key)  # which takes the answers into the probabilities
        size = min(audit.size, sum(stratum["rows"] for stratum in audit.strata))
        announce(
            db, session, "audit.completed", audit_id=audit.id, model_id=audit.model_id, size=size
        )


def train_on_audit(db: sa.Connection, session: SessionRecord, audit_key: int) -> None:
    """Hand an ended audit's labels to training, but for rows that another audit rests on."""
    drawn = (
        sa.select(audit_draws.c.original)
        .join(audits)
        .where(audits.c.session_key == session.key, audit_draws.c.position < audits.c.size)
    )
    ours = set(db.scalars(drawn.where(audits.c.key == audit_key)))
    theirs = set(db.scalars(drawn.where(audits.c.key != audit_key, ~audits.c.trained_on)))
    released = hold_waiting_rows(db, ledger.release_to_training(db, session, ours - theirs))
    schedule_fit(db, session, released)
    if ours - theirs:
        schedule_refit(db, released)
