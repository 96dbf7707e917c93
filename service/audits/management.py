"""Starting, enlarging and ending audits. A session has at most one that is open to answers."""

import time

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.audits.answers import keep_answers
from sparseband.service.audits.judges import require_present_classes
from sparseband.service.audits.new_rows import choose_new_rows
from sparseband.service.audits.promises import aim_audit
from sparseband.service.audits.records import Ending, find_audit, load_audits, update_audit
from sparseband.service.audits.size import suggested_size
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.labeling.answers.audit import hold_waiting_rows, train_on_audit
from sparseband.service.labeling.state import leases
from sparseband.service.models.records import check_rule, require_model, rule_of, served_rule
from sparseband.service.storage.ids import is_taken, new_id
from sparseband.service.storage.receipts import first_receipt, keep_receipt
from sparseband.service.storage.schema import audits
from sparseband.service.storage.sessions import (
    SessionRecord,
    find_session,
    lock_session,
    update_session,
)
from sparseband.wire.audits import NewAudit

_ENDED: dict[Ending, str] = {
    "newer_audit": "A newer audit has replaced this one. Enlarge that one instead.",
    "cancelled": "This audit was cancelled. Start a new one.",
    "merged": "Classes have been merged since this audit. Start a new one.",
}


def start_audit(context: Context, session_id: str, request: NewAudit, key: str | None) -> str:
    audit_id = new_id(key and f"{session_id} {key}")
    with context.database.read() as db:
        needs_aim = request.has_target and not is_taken(db, audits, audit_id)
        new_rows = choose_new_rows(db, find_session(db, session_id), request)
    aimed = aim_audit(context, session_id, request) if needs_aim else request
    with context.database.write() as db:
        session = lock_session(db, session_id)
        # The audit itself cannot tell what was asked for, since its size may have changed.
        asked = session.key, f"audit {key}", request.model_dump_json()
        if key and first_receipt(db, *asked) is None:
            keep_receipt(db, *asked, receipt="")
        if not is_taken(db, audits, audit_id):
            model = require_model(db, session, aimed.model_id)
            require_present_classes(session, model)
            rule = rule_of(aimed)
            rule = rule if request.has_target else rule.over(served_rule(session, model))
            positive = check_rule(session, model, rule).positive
            new = audits.insert().values(
                id=audit_id,
                session_key=session.key,
                model_id=model.id,
                threshold=rule.threshold,
                positive=positive and session.question.numbered.index(positive),
                **request.model_dump(include={"precision", "recall", "accuracy"}),
                min_confidence=rule.min_confidence,
                max_novelty=rule.max_novelty,
                new_rows=new_rows,
                size=request.size or suggested_size(session, request.has_target),
                created_at=time.time(),
            )
            audit_key = db.execute(new.returning(audits.c.key)).scalar_one()
            _hand_over(db, session, "newer_audit", audit_key)
            jobs.request(db, "audit", session.key)
    return audit_id


def enlarge_audit(context: Context, session_id: str, audit_id: str, size: int) -> None:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        audit = find_audit(db, session, audit_id)
        if audit.ended:
            raise ConflictError(_ENDED[audit.ended])
        if size < min(audit.size, audit.rows or audit.size):
            raise ConflictError(
                f"The audit's size is {audit.size}, and it cannot shrink. You can cancel it: "
                "its figures hold at any point."
            )
        update_audit(db, audit.key, size=size)
        if audit.strata:
            hold_waiting_rows(db, session)


def cancel_audit(context: Context, session_id: str, audit_id: str, train: bool) -> None:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        audit = find_audit(db, session, audit_id)
        if not audit.ended:
            session = hold_waiting_rows(db, _hand_over(db, session, "cancelled"))
            jobs.request(db, "audit", session.key)  # its answers so far are evidence too
        if train:
            update_audit(db, audit.key, trained_on=True)
            train_on_audit(db, session, audit.key)


def keep_figures(db: sa.Connection, session: SessionRecord) -> SessionRecord:
    """Call this, under the session's lock, before classes merge and their labels become one."""
    for audit in load_audits(db, session):
        if not audit.kept:
            keep_answers(db, session, audit)
    return hold_waiting_rows(db, _hand_over(db, session, "merged"))


def _hand_over(
    db: sa.Connection, session: SessionRecord, ending: Ending, successor: int | None = None
) -> SessionRecord:
    if session.open_audit is not None:
        update_audit(db, session.open_audit, ended=ending)
        jobs.cancel(db, "audit", session.key)
        leases.end(db, session, [lease for lease in leases.all_leases(db, session) if lease.audit])
    return update_session(db, session, open_audit=successor)
