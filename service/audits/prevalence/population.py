"""The pool as it was when an audit was drawn, and what the audited model made of its rows."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices, Probabilities
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import Rule
from sparseband.service.audits.classes import AuditAnswers
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.new_rows import are_new
from sparseband.service.audits.records import AuditRecord
from sparseband.service.context import Context
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import blocks_at
from sparseband.service.pools.records import ReadyPool
from sparseband.service.pools.versions import is_live, retired_by
from sparseband.service.storage.schema import items
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among
from sparseband.tables.batch import Batch

MOST_SCORED = 25_000  # rows. The intervals allow for the rest of a larger pool


class Population:
    """Stored rows never change, so those that were edited or removed since are still there."""

    def __init__(self, context: Context, pool: ReadyPool, audit: AuditRecord) -> None:
        self._context, self._audit = context, audit
        with context.database.read() as db:
            retired = np.fromiter(db.scalars(retired_by(pool.key, audit.pool_revision)), np.intp)
            end = audit.pool_rows + len(retired)
            self.rows = np.delete(np.arange(end), retired)
            if audit.new_rows and audit.rows_left_out:
                self.rows = self.rows[are_new(db, pool.key, audit.new_rows, self.rows)]
        self.pool = replace(pool, revision=audit.pool_revision, end=end, retired_rows=len(retired))

    def rows_of(self, item_ids: Sequence[str]) -> Indices:
        """A draw follows its item to later versions, whose cells may differ."""
        then = sa.select(items.c.item_id, items.c.row).where(
            items.c.pool_key == self.pool.key,
            among(items.c.item_id, "ids"),
            items.c.row + 0 < self.pool.end,  # "+ 0" makes SQLite look the ids up
            is_live(items.c.row, self.pool.key, self.pool.revision),
        )
        with self._context.database.read() as db:
            found = dict(db.execute(then, {"ids": item_ids}).all())
        return np.array([found[item_id] for item_id in item_ids], np.intp)

    def probabilities(
        self, session: SessionRecord, sample: AuditAnswers, drawn: Indices
    ) -> tuple[Probabilities, Indices, Probabilities]:
        """Those of the drawn rows; then the other rows or a random sample of them, with theirs."""
        context, classes = self._context, sample.class_names[: sample.classes]
        random = np.random.default_rng(0)
        scored = np.sort(random.choice(self.rows, min(len(self.rows), MOST_SCORED), replace=False))
        is_other = ~np.isin(scored, drawn)
        with context.database.read() as db:
            summary = require_model(db, session, self._audit.model_id)
        if self._audit.kept:  # the model's classes have been merged, and the answers' have not
            nothing = np.zeros((len(drawn) + is_other.sum(), len(classes)))
            return nothing[: len(drawn)], scored[is_other], nothing[len(drawn) :]
        judges = Judges(context, session, summary)

        def score(rows: Indices) -> tuple[Probabilities, int]:
            blocks = blocks_at(context.database, self.pool, rows.tolist())
            [found] = judges.measure(blocks, partial(_probabilities, classes))
            return found, found.nbytes

        version = (judges.version, self._audit.key, *classes)
        of_pool = context.cache.get(("shares", session.key), version, partial(score, scored))
        return score(drawn)[0], scored[is_other], of_pool[is_other]


def _probabilities(classes: Sequence[str], model: Model, batch: Batch) -> list[Probabilities]:
    """As `predict` gives them. A model of the first release has only its predictions."""
    judged = model.judge_batch(batch, Rule())
    labels = np.array(judged.labels, dtype=object)
    columns = [judged.probabilities.get(name, labels == name) for name in classes]
    return [np.column_stack(columns).astype(np.float64)]
