"""Comparing a published addition with what a session's live model knew."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.learner.novelty.alarm import ENOUGH_ROWS, NOVEL, Count, alarming
from sparseband.learner.novelty.questions import strangest
from sparseband.service.context import Context
from sparseband.service.drift.terms import Contrast, contrast
from sparseband.service.drift.views import describe
from sparseband.service.errors import NotFoundError
from sparseband.service.fits.new_kinds import ask_first
from sparseband.service.models.records import ModelRow, find_model, open_model
from sparseband.service.outbox import announce
from sparseband.service.pools.additions import StoredAddition
from sparseband.service.pools.items import fetch_batches, ids_at, original_rows, sample_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.storage.schema import (
    comparisons,
    models,
    novelty_references,
    sessions,
    versions,
)
from sparseband.service.storage.sessions import SessionRecord, session_by_key
from sparseband.tables.schema import Column

MOST_COMPARED = 2000  # rows
SHOWN_ROWS = 10


def compare_addition(
    context: Context, session_key: int, pool: ReadyPool, addition: StoredAddition
) -> None:
    """It is safe to repeat. `pool` is as the addition left it."""
    with context.database.snapshot() as db:
        if not _is_due(db, session_key, addition):
            return
        session = session_by_key(db, session_key)
        summary, known_end = _model_before(db, session, addition.first_row)
        later = sa.select(versions.c.row).where(
            versions.c.pool_key == pool.key,
            versions.c.row >= addition.first_row,
            versions.c.first_row != versions.c.row,
        )
        not_new = db.scalars(later).all()
    originals = original_rows(context, pool)
    new = np.setdiff1d(originals[originals >= addition.first_row], not_new)
    if summary is None or not len(new):
        return
    try:
        model = open_model(context, session, summary)
    except NotFoundError:  # the session has just been deleted
        return
    assert model.detector is not None
    rows = np.sort(np.random.default_rng(0).permutation(new)[:MOST_COMPARED])
    batches = fetch_batches(context.database, pool, rows.tolist())
    novelty = np.concatenate([model.score_with_novelty(batch)[1] for batch in batches])
    count = Count(len(rows), int(np.sum(novelty > NOVEL)))
    first = rows[strangest(novelty)]
    terms, held_out = Contrast([], []), model.detector.reference.held_out
    if count.is_high:
        columns = [c for c in model.featurizer.columns if c.name not in session.hidden_columns]
        terms = _contrast(context, pool, rows, originals[originals < known_end], columns)
    with context.database.read() as db:
        cause = alarming(count, held_out, *_since_alarm(db, session), terms.chance)
        item_ids = ids_at(db, pool.key, first[: min(count.novel, SHOWN_ROWS)].tolist())
    details: dict[str, Any] = {"novelty": float(novelty.mean()), "item_ids": item_ids}
    if cause:
        details["words"] = [term.model_dump() for term in terms.words]
        details["values"] = [term.model_dump() for term in terms.values]
    details["message"] = _message(count, cause)
    record = {
        "session_key": session.key,
        "first_row": addition.first_row,
        "model_id": summary.id,
        "compared": count.rows,
        "novel": count.novel,
        "alarm": cause is not None,
        "details": details,
        "strangest": first.tolist() if cause else [],
    }
    with context.database.write() as db:
        _store(db, addition, record)


def _store(db: sa.Connection, addition: StoredAddition, record: dict[str, Any]) -> None:
    if not _is_due(db, record["session_key"], addition, lock=True):
        return
    db.execute(comparisons.insert(), record)
    if record["alarm"]:
        session = session_by_key(db, record["session_key"])
        told = describe(session.id, record).model_dump(exclude={"session_id", "alarm"})
        announce(db, session, "drift.detected", addition_id=addition.id, **told)
        ask_first(db, session, record["strangest"])


def _is_due(
    db: sa.Connection, session_key: int, addition: StoredAddition, lock: bool = False
) -> bool:
    visible = sa.select(sessions.c.id).where(sessions.c.key == session_key)
    if db.scalar(visible.with_for_update(key_share=True) if lock else visible) is None:
        return False
    made = sa.select(comparisons.c.alarm).filter_by(
        session_key=session_key, first_row=addition.first_row
    )
    return db.execute(made).first() is None


def _model_before(
    db: sa.Connection, session: SessionRecord, first_row: int
) -> tuple[ModelRow | None, int]:
    """The live model, and where its pool ended. A fit may have taken in the new rows already."""
    live = find_model(db, session, None)
    known = novelty_references
    earlier = (
        sa.select(models.c.id, known.c.pool_end)
        .join(known, (known.c.session_key == session.key) & (known.c.id == models.c.reference))
        .where(models.c.session_key == session.key, known.c.pool_end <= first_row)
        .order_by(models.c.id != (live.id if live else ""), models.c.epoch.desc())
    )
    found = db.execute(earlier.limit(1)).first()
    return (find_model(db, session, found.id), found.pool_end) if found else (None, 0)


def _since_alarm(db: sa.Connection, session: SessionRecord) -> tuple[list[Count], int]:
    """The last counts, the newest first, and the next addition's turn."""
    ours = comparisons.c.session_key == session.key
    last = sa.select(sa.func.max(comparisons.c.first_row)).where(ours, comparisons.c.alarm)
    since = ours & (comparisons.c.first_row > (db.scalar(last) or 0))
    counts = sa.select(comparisons.c.compared, comparisons.c.novel).where(since)
    newest = db.execute(counts.order_by(comparisons.c.first_row.desc()).limit(ENOUGH_ROWS))
    earlier = [Count(*each) for each in newest]
    return earlier, 1 + db.execute(sa.select(sa.func.count()).where(since)).scalar_one()


def _contrast(
    context: Context, pool: ReadyPool, new: Indices, known: Indices, columns: Sequence[Column]
) -> Contrast:
    if not len(known):
        return Contrast([], [])
    ours, theirs = (
        sample_batch(context.database, pool, each, MOST_COMPARED) for each in (new, known)
    )
    return contrast(ours, theirs, columns)


def _message(count: Count, cause: Count | None) -> str:
    rows, novel = cause or count
    which = "compared" if cause in (None, count) else "in this addition and those just before it"
    figures = f"Novel: {novel:,} of the {rows:,} {which} ({novel / rows:.0%}), where 5% is usual."
    if cause:
        return f"The added rows differ from those that the model knew. {figures}"
    return f"No drift was found. {figures}"
