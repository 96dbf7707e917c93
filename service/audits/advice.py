"""Whether a session is worth more labels."""

from dataclasses import replace

import sqlalchemy as sa

from sparseband.learner.stopping import Progress, Step
from sparseband.learner.tags.settling import as_two_classes, by_row
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.classes import AuditAnswers
from sparseband.service.audits.records import load_audits
from sparseband.service.audits.verdict import Audited, advise
from sparseband.service.audits.views import changes_since
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.finding.status import advise_finding
from sparseband.service.fits.new_kinds import NEW_KINDS
from sparseband.service.labeling.review.dues import counting_dues, screener_of
from sparseband.service.labeling.state.audit_votes import held_and_waiting
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.audits import Advice
from sparseband.wire.common import NONE_OF_THESE

AUDITS_CONSULTED = 3

_STEPS = (
    sa.select(models.c.epoch, models.c.labels_used, models.c.movement, models.c.class_shares)
    .where(models.c.session_key == sa.bindparam("session"), models.c.sharpens_epoch.is_(None))
    .order_by(models.c.epoch)
)


def show_advice(context: Context, session_id: str, caller: Caller, named: str | None) -> Advice:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        screener = screener_of(db, session, caller, named)
        if session.finds:
            return advise_finding(db, session, screener)
        return counting_dues(db, session, screener, _advise_classifying(db, session))


def _advise_classifying(db: sa.Connection, session: SessionRecord) -> Advice:
    epsilon = session.settings["epsilon"]
    target = None if epsilon is None else 1 - epsilon
    steps = {epoch: Step(*step) for epoch, *step in db.execute(_STEPS, {"session": session.key})}
    progress = Progress(
        history=list(steps.values()),
        unseen=_unseen_classes(session),
        epochs_left=len(session.plan) - session.epoch if session.plan else None,
        # A budget can be raised, so the advice is still of use once it is spent.
        nothing_left=replace(session, budget=None).finish_reason,
        rows_left=session.rows_left,
        at_chance=session.at_chance,
    )
    if session.tags:  # whose movement is by tag, where an audit's accuracy is by row
        progress, steps = as_two_classes(progress), {n: by_row(s) for n, s in steps.items()}
    if progress.nothing_left and not session.ended and (waiting := held_and_waiting(db, session)):
        reason = (
            f"The {waiting:,} rows that are left wait for an audit. "
            "Answer them there. Cancel the audit to train on them instead."
        )
        return Advice(stop=False, reason=reason, target=target)
    if session.seeks_new_kinds and not progress.nothing_left:
        return Advice(stop=False, reason=NEW_KINDS, target=target)
    audited = None
    if (sample := _last_with_figures(db, session)) and sample.estimates:
        added, changed = changes_since(db, session, sample.audit)
        audited = Audited(
            sample.estimates,
            since=[step for epoch, step in steps.items() if epoch > sample.audit.epoch],
            new_rows=(added + changed) / (sample.audit.rows + added),
        )
    advice = advise(progress, audited, epsilon)
    caveats = _caveats(session, sample) if advice.stop else []
    return Advice(
        stop=advice.stop,
        reason=" ".join([advice.reason, *caveats]),
        outcome=advice.outcome,
        target=target,
        audit_id=sample.audit.id if sample else None,
    )


def _last_with_figures(db: sa.Connection, session: SessionRecord) -> AuditAnswers | None:
    of_models = [
        audit
        for audit in load_audits(db, session)
        if (audit.threshold, audit.accuracy) == (None, None) and not audit.rows_left_out
    ]
    samples = (load_answers(db, session, audit) for audit in of_models[::-1][:AUDITS_CONSULTED])
    return next((sample for sample in samples if sample.counted), None)


def _unseen_classes(session: SessionRecord) -> list[str]:
    if session.question.is_binary and not session.descriptions:  # a model then shows both were met
        return []
    met = {NONE_OF_THESE, *session.classes_met}
    met.update(map(session.question.present_name, session.classes_met))
    return [name for name in session.classes if name not in met]


def _caveats(session: SessionRecord, sample: AuditAnswers | None) -> list[str]:
    """What a reader might wrongly take the advice to stop for."""
    caveats = []
    if sample and any(reply.source == "automated" for reply in sample.replies):
        caveats.append("A program answered rows of the audit, and its answers were taken as true.")
    if session.question.is_binary and session.rows_left:
        caveats.append(
            f"This is about the model: unlabeled rows may still be {session.classes[1]!r}. "
            "To find nearly all of those, start a session with the goal 'find'."
        )
    return caveats
