"""The job that draws an audit's sample, and takes its answers into the probabilities.

It draws as many rows as an audit can ever have, so enlarging one never scores the pool again.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.learner.audits.sampling import Draws, draw_rows
from sparseband.learner.audits.tags import NO_TAG
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.service import jobs
from sparseband.service.audits.calibration import sharpen_newest
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.new_rows import are_new
from sparseband.service.audits.records import AuditRecord, DrawRecord, load_audits, update_audit
from sparseband.service.audits.tag_draws import tag_rows
from sparseband.service.context import Context
from sparseband.service.jobs import Claim, Progress
from sparseband.service.labeling.answers.audit import hold_waiting_rows
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import blocks_at, live_rows, scan_items
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.schema import audit_draws, items
from sparseband.service.storage.sessions import SessionRecord, learner_settings, session_by_key
from sparseband.service.storage.statements import insert_many
from sparseband.tables.batch import Batch
from sparseband.wire.audits import MOST_DRAWS


class _Drawn(NamedTuple):
    draws: Draws
    confidences: Vector  # for each draw; NaN if the model has none
    tags: Sequence[str | None]
    tag_shares: dict[str, tuple[float, float]] | None = None


def run_audit(context: Context, claim: Claim) -> None:
    with context.database.snapshot() as db:
        session = session_by_key(db, claim.target)
        pool = ready_pool(context, db, session.pool_key)
        found = load_audits(db, session)
    samples = {
        audit.key: _draw(
            context, session, pool, audit, number, jobs.progress_of(context.database, claim)
        )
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


def judge_rows(
    rule: Rule, classes: Sequence[str], model: Model, batch: Batch
) -> tuple[Indices, Vector, Vector, NDArray[np.bool_]]:
    """Each row's class number, distance from the boundary and confidence, and if it is routed."""
    verdicts = model.judge_batch(batch, rule)
    numbers = {name: number for number, name in enumerate(classes)}
    predictions = np.array([numbers[label] for label in verdicts.likeliest], dtype=np.intp)
    confidences = np.full(len(predictions), np.nan)
    for name, probabilities in verdicts.probabilities.items():
        np.copyto(confidences, probabilities, where=predictions == numbers[name])
    distances, routed = verdicts.scores, np.array([each is not None for each in verdicts.labels])
    if rule.threshold is not None and rule.positive:
        distances = verdicts.probabilities[rule.positive] - rule.threshold
    return predictions, np.abs(distances), confidences, routed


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
    draw = partial(
        draw_rows,
        count=MOST_DRAWS,
        random=learner_settings(session.settings).stream("audit", number),
        even=not audit.labels_used,
        new=new,
    )
    focus = audit.focus(len(session.question.numbered))
    if session.tags:
        tagged = tag_rows(judges, session, summary, rule, blocks)
        focus |= {NO_TAG} if audit.recall or audit.accuracy else set()
        draws = draw(tagged.predictions, tagged.distances, focus=focus, routed=tagged.routed)
        unknown, labels = np.full(len(draws.rows), np.nan), tagged.labels(draws.rows)
        return _Drawn(replace(draws, rows=rows[draws.rows]), unknown, labels, tagged.shares())
    predictions, distances, confidences, routed = judges.measure(
        blocks, partial(judge_rows, rule, session.classes)
    )
    draws = draw(predictions, distances, focus=focus, routed=routed)
    return _Drawn(
        replace(draws, rows=rows[draws.rows]), confidences[draws.rows], [None] * len(draws.rows)
    )


def _store(
    db: sa.Connection,
    session: SessionRecord,
    pool: ReadyPool,
    audit: AuditRecord,
    sample: _Drawn,
) -> None:
    draws, confidences, tags, tag_shares = sample
    rows = draws.rows.tolist()
    drawn = sa.select(items.c.row, items.c.original, items.c.item_id).where(
        items.c.pool_key == session.pool_key, items.c.row.in_(rows)
    )
    places = {place.row: place for place in db.execute(drawn)}
    known = [None if np.isnan(each) else each for each in confidences.tolist()]
    records = [
        DrawRecord(position, row, places[row].original, places[row].item_id, stratum, sure, own)
        for position, (row, stratum, sure, own) in enumerate(
            zip(rows, draws.stratum_of.tolist(), known, tags, strict=True)
        )
    ]
    insert_many(db, audit_draws, records, audit_key=audit.key)
    strata = [asdict(stratum) for stratum in draws.strata]
    has_new = any(stratum.new for stratum in draws.strata)  # they may all have been removed
    update_audit(
        db,
        audit.key,
        strata=strata,
        tag_shares=tag_shares,
        classes=len(session.classes),
        pool_revision=pool.revision,
        new_rows=audit.new_rows._replace(end=pool.end) if audit.new_rows and has_new else None,
        rows_left_out=pool.rows - sum(stratum.rows for stratum in draws.strata),
    )
