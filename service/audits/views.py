"""What an audit shows."""

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import sqlalchemy as sa

from sparseband.learner.audits.checks import check_calibration
from sparseband.learner.audits.parts import estimate_part
from sparseband.learner.audits.sampling import Stratum, chances
from sparseband.service import jobs
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.classes import AuditAnswers
from sparseband.service.audits.records import AuditRecord, audits_of, find_audit, to_record
from sparseband.service.audits.size import holdout_warning, suggested_size
from sparseband.service.callers import Caller
from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.versions import count_since
from sparseband.service.storage.schema import audits, models
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire import audits as wire

GROWTH = (1, 2, 4)  # the multiples of its size for which an audit gives a forecast
_AS_FOUND = {"answered", "skipped", "accuracy", "micro_f1", "macro_f1"}


def show_audit(context: Context, session_id: str, audit_id: str, caller: Caller) -> wire.Audit:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        return _describe(db, session, find_audit(db, session, audit_id), caller)


def list_audits(
    context: Context, session_id: str, paging: Paging, caller: Caller
) -> wire.AuditPage:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        page, cursor = paging.fetch(db, audits_of(session), audits.c.key, newest_first=True)
        found = [_describe(db, session, to_record(stored), caller) for stored in page]
    return wire.AuditPage(audits=found, next_cursor=cursor, suggested_size=suggested_size(session))


def changes_since(db: sa.Connection, session: SessionRecord, audit: AuditRecord) -> tuple[int, int]:
    """The rows that came too late to be drawn, and those that have been edited or removed."""
    if not audit.strata:
        return 0, 0
    return count_since(db, session.pool_key, audit.pool_revision, audit.pool_rows)


def _describe(
    db: sa.Connection, session: SessionRecord, audit: AuditRecord, caller: Caller
) -> wire.Audit:
    ahead = load_answers(db, session, audit, None if audit.ended else audit.size * GROWTH[-1])
    sample = ahead.first(audit.size)
    status: wire.AuditStatus = "replaced" if audit.ended else "labeling"
    job = None
    if sample.draws and not sample.remaining:
        status = "complete"
    elif not sample.draws and not audit.ended:
        status, job = "drawing", jobs.pending(db, "audit", session.key)
    added, changed = changes_since(db, session, audit)
    is_blind = caller.is_blind(session.seats)  # figures would give the others' votes away
    newest = sa.select(sa.func.max(models.c.epoch)).where(
        models.c.session_key == session.key, models.c.sharpens_epoch.is_(None)
    )
    derived = {
        "status": status,
        "current": audit.epoch >= db.execute(newest).scalar_one() and not (added or changed),
        "warning": None if audit.ended else holdout_warning(db, session, sample),
        "error": job and job.error,
        "progress": job and job.progress,
        "positive": audit.rule(sample.class_names).positive,
        "new_since": audit.new_rows and audit.new_rows.addition_id,
        "only_new": bool(audit.new_rows and audit.new_rows.only),
        "rows": audit.rows,
        "rows_added": added,
        "rows_changed": changed,
        "size": len(sample.draws) or audit.size,
        "remaining": sample.remaining if sample.draws else audit.size,
        "strata": _strata(sample),
        "estimates": None if is_blind else _estimates(sample, named=caller.role == "admin"),
        "forecasts": [] if is_blind or audit.ended else _forecasts(sample, ahead),
    }
    return wire.Audit.model_validate(vars(audit) | derived)


def _estimates(sample: AuditAnswers, named: bool) -> wire.Estimates | None:
    if (found := sample.estimates) is None:
        return None
    names, has_two = sample.estimated_names, sample.has_two_classes
    classes = [
        wire.ClassEstimates(label=name, **asdict(each))
        for name, each in zip(names, found.classes, strict=False)
    ]
    answerers = Counter(
        (reply.annotator if named else None, reply.source)
        for reply in sample.replies[: found.answered + found.skipped]
        if reply.source
    )
    return wire.Estimates(
        precision=classes[1].precision if has_two else None,
        recall=classes[1].recall if has_two else None,
        classes=classes,
        **{name: own for name, own in asdict(found).items() if name in _AS_FOUND},
        confusions=[
            asdict(each) | {"label": names[each.label], "prediction": names[each.prediction]}
            for each in found.confusions
        ],
        answered_by=[
            wire.Answerer(annotator=annotator, source=source, answers=count)
            for (annotator, source), count in answerers.most_common()
        ],
        calibration=_calibration(sample),
        **parts_of(sample),
    )


def parts_of(sample: AuditAnswers) -> dict[str, wire.Part]:
    """By their fields in `Estimates`."""
    audit, parts = sample.audit, {}
    grown, routes = audit.new_rows is not None, audit.rule(sample.class_names).routes
    kinds: list[tuple[str, bool, Callable[[Stratum], bool]]] = [
        ("new_rows", grown, lambda stratum: stratum.new),
        ("earlier_rows", grown and not audit.rows_left_out, lambda stratum: not stratum.new),
        ("routed", routes, lambda stratum: stratum.routed),
        ("routed_new_rows", routes and grown, lambda stratum: stratum.routed and stratum.new),
    ]
    for name, is_wanted, belongs in kinds:
        if is_wanted and sample.counted:
            part = estimate_part(sample.counted, belongs)
            ends = part.accuracy and dict(zip(("value", "low", "high"), part.accuracy, strict=True))
            parts[name] = wire.Part.model_validate(asdict(part) | {"accuracy": ends})
    return parts


def _calibration(sample: AuditAnswers) -> wire.CalibrationCheck | None:
    confidences = [draw.confidence for draw in sample.draws]
    if sample.counted is None or None in confidences:
        return None
    found = check_calibration(sample.counted, np.array(confidences))
    return wire.CalibrationCheck(verdict=found.verdict, **asdict(found))


def _strata(sample: AuditAnswers) -> list[dict[str, Any]]:
    strata, stratum_of = sample.audit.strata, sample.stratum_of
    drawn, chance_in = np.bincount(stratum_of, minlength=len(strata)), chances(strata, stratum_of)
    return [
        asdict(each) | {"prediction": sample.name_of(each.prediction), "drawn": n, "chance": chance}
        for each, n, chance in zip(strata, drawn.tolist(), chance_in.tolist(), strict=True)
    ]


def _forecasts(sample: AuditAnswers, ahead: AuditAnswers) -> list[wire.Forecast]:
    def typical(widths: Sequence[float | None]) -> float | None:
        if sample.has_two_classes:
            return widths[1]
        known = [width for width in widths if width is not None]
        return statistics.median(known) if known else None

    forecasts = []
    for size in sorted({min(sample.audit.size * factor, len(ahead.draws)) for factor in GROWTH}):
        larger = ahead.first(size)
        if sample.counted and larger.remaining:
            widths = sample.forecast(larger.stratum_of)
            forecasts.append(
                wire.Forecast(
                    size=size,
                    more_labels=larger.remaining,
                    accuracy=widths.accuracy,
                    precision=typical(widths.precision),
                    recall=typical(widths.recall),
                )
            )
    return forecasts
