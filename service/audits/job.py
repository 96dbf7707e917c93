"""The job that draws an audit's sample, and takes its answers into the probabilities.

It draws as many rows as an audit can ever have, so enlarging one never scores the pool again.
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.learner.audits.sampling import Stratum, draw_rows
from sparseband.service import jobs
from sparseband.service.audits.answers import kind_of
from sparseband.service.audits.calibration import sharpen_newest
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.new_rows import are_new
from sparseband.service.audits.records import AuditRecord, DrawRecord, load_audits, update_audit
from sparseband.service.context import Context
from sparseband.service.jobs import Claim, Progress
from sparseband.service.labeling.answers.audit import hold_waiting_rows
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import blocks_at, live_rows, places_at, scan_items
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.schema import audit_draws
from sparseband.service.storage.sessions import SessionRecord, learner_settings, session_by_key
from sparseband.service.storage.statements import insert_many
from sparseband.wire.audits import MOST_DRAWS


class _Drawn(NamedTuple):
    rows: list[int]
    stratum_of: list[int]
    noted: list[tuple[float | None, str | None]]
    strata: Sequence[Stratum]
    tag_shares: dict[str, tuple[float, float]] | None


def run_audit(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        session = session_by_key(db, claim.target)
        pool = ready_pool(context, db, session.pool_key)
        found = load_audits(db, session)
    show_progress = jobs.progress_of(context.database, claim)
    samples = {
        audit.key: _draw(context, session, pool, audit, number, show_progress)
        for number, audit in enumerate(found)
        if not audit.strata and not audit.ended
    }
    # Whoever has just measured a threshold wants the probabilities to stay as they are.
    is_of_classes = not (samples or session.tags)
    if is_of_classes and (found[-1].threshold, found[-1].min_confidence) == (None, None):
        sharpen_newest(context, session.key)
    with context.database.write() as db:
        session = session_by_key(db, session.key, lock=True)
        if ready_pool(context, db, pool.key).retired_rows != pool.retired_rows:
            jobs.release(db, claim)  # some of the drawn rows may be gone
            return
        jobs.finish(db, claim)
        if session.open_audit in samples:
            audit = next(each for each in found if each.key == session.open_audit)
            _store(db, session, pool, audit, samples[audit.key])
            hold_waiting_rows(db, session)


def _draw(
    context: Context,
    session: SessionRecord,
    pool: ReadyPool,
    audit: AuditRecord,
    number: int,
    show_progress: Progress,
) -> _Drawn:
    rows, rule = live_rows(context, pool), audit.rule(session.question.numbered)
    with context.database.read() as db:
        summary = require_model(db, session, audit.model_id)
        new = are_new(db, pool.key, audit.new_rows, rows) if audit.new_rows else None
    blocks = scan_items(context.database, pool, show_progress=show_progress)
    if audit.new_rows and audit.new_rows.only and new is not None and new.any():
        rows, new = rows[new], new[new]
        blocks = blocks_at(context.database, pool, rows.tolist())
    judges = Judges(context, session, summary, novelty=rule.routes)
    judged = kind_of(session).judge_pool(judges, audit, rule, blocks)
    draws = draw_rows(
        judged.predictions,
        judged.distances,
        focus=judged.focus,
        routed=judged.routed,
        count=MOST_DRAWS,
        random=learner_settings(session.settings).stream("audit", number),
        even=not audit.labels_used,
        new=new,
    )
    drawn, noted = rows[draws.rows].tolist(), [*map(judged.noted, draws.rows)]
    return _Drawn(drawn, draws.stratum_of.tolist(), noted, draws.strata, judged.tag_shares)


def _store(
    db: sa.Connection, session: SessionRecord, pool: ReadyPool, audit: AuditRecord, drawn: _Drawn
) -> None:
    draws = zip(places_at(db, pool.key, drawn.rows), drawn.stratum_of, drawn.noted, strict=True)
    records = [
        DrawRecord(position, at.row, at.original, at.item_id, stratum, *noted)
        for position, (at, stratum, noted) in enumerate(draws)
    ]
    insert_many(db, audit_draws, records, audit_key=audit.key)
    has_new = any(stratum.new for stratum in drawn.strata)  # they may all have been removed
    update_audit(
        db,
        audit.key,
        strata=[asdict(stratum) for stratum in drawn.strata],
        tag_shares=drawn.tag_shares,
        classes=len(session.classes),
        pool_revision=pool.revision,
        new_rows=audit.new_rows._replace(end=pool.end) if audit.new_rows and has_new else None,
        rows_left_out=pool.rows - sum(stratum.rows for stratum in drawn.strata),
    )
