"""What an audit shows."""

import statistics
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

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
    return wire.Audit(
        id=audit.id,
        model_id=audit.model_id,
        labels_used=audit.labels_used,
        status=status,
        ended=audit.ended,
        current=audit.epoch >= db.execute(newest).scalar_one() and not (added or changed),
        warning=None if audit.ended else holdout_warning(db, session, sample),
        error=job.error if job else None,
        progress=job.progress if job else None,
        threshold=audit.threshold,
        positive=audit.rule(sample.class_names).positive,
        precision=audit.precision,
        recall=audit.recall,
        accuracy=audit.accuracy,
        min_confidence=audit.min_confidence,
        max_novelty=audit.max_novelty,
        new_since=audit.new_rows.addition_id if audit.new_rows else None,
        only_new=bool(audit.new_rows and audit.new_rows.only),
        rows=audit.rows,
        rows_added=added,
        rows_changed=changed,
        pool_revision=audit.pool_revision,
        size=len(sample.draws) or audit.size,
        remaining=sample.remaining if sample.draws else audit.size,
        strata=_strata(sample),
        estimates=None if is_blind else _estimates(sample, named=caller.role == "admin"),
        forecasts=[] if is_blind or audit.ended else _forecasts(sample, ahead),
        created_at=datetime.fromtimestamp(audit.created_at, UTC),
    )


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
        answered=found.answered,
        skipped=found.skipped,
        accuracy=wire.Interval(**asdict(found.accuracy)),
        precision=classes[1].precision if has_two else None,
        recall=classes[1].recall if has_two else None,
        classes=classes,
        **{n: own for n, own in asdict(found).items() if n in ("micro_f1", "macro_f1")},
        confusions=[
            wire.Confusion(
                label=names[each.label],
                prediction=names[each.prediction],
                answers=each.answers,
                share=each.share,
            )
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


def _strata(sample: AuditAnswers) -> list[wire.Stratum]:
    strata = sample.audit.strata
    drawn = np.bincount(sample.stratum_of, minlength=len(strata)).tolist()
    return [
        wire.Stratum(
            prediction=sample.name_of(stratum.prediction),
            rows=stratum.rows,
            new=stratum.new,
            routed=stratum.routed,
            drawn=count,
            chance=chance,
        )
        for stratum, count, chance in zip(
            strata, drawn, chances(strata, sample.stratum_of).tolist(), strict=True
        )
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
