"""An audit's answers as a random sample, by which guesses and a model without them are measured.

Other labels cannot measure them: the questions are the rows on which guesses fail most.
"""

from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from sparseband.arrays import Vector
from sparseband.learner.audits.shares import Rows, share
from sparseband.model.decision_rule import Rule
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.records import load_audits
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import blocks_at, to_batch
from sparseband.service.pools.records import viewing
from sparseband.service.pools.versions import count_since
from sparseband.service.questions.marks import differ
from sparseband.service.storage.schema import events
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.audits import Range
from sparseband.wire.guesses import ModelAlone


@dataclass(frozen=True)
class Sample:
    audit_id: str
    rows: list[int]
    labels: list[str]
    weights: Vector  # how many of the pool's rows each stands for
    heaviest: float
    last_event: int  # when it was drawn
    changed_rows: int  # added, edited or removed since, of which it says nothing

    def share(self, hits: NDArray[np.bool_], among: NDArray[np.bool_], rows: int) -> Range | None:
        """Of a group that now has so many rows. None if no answer is of that group."""
        if not (among.any() and rows):
            return None
        part, rest = (
            Rows.among([among & side], self.weights, [self.heaviest]) for side in (hits, ~hits)
        )
        value, low, high = share(part, rest)[:, 0].tolist()
        unknown = self.changed_rows / rows
        return Range(value=value, low=max(0, low - unknown), high=min(1, high + unknown))


def find_sample(db: sa.Connection, session: SessionRecord) -> Sample | None:
    """Of the newest audit that has enough answers, all of them people's."""
    for audit in reversed(load_audits(db, session)):
        answers = load_answers(db, session, audit)
        if not audit.strata or audit.rows_left_out or (counted := answers.counted) is None:
            continue
        places = np.flatnonzero(counted.answered).tolist()
        if any(answers.replies[place].source == "automated" for place in places):
            continue
        earlier = sa.select(sa.func.max(events.c.number)).where(
            events.c.session_key == session.key, events.c.at < audit.created_at
        )
        return Sample(
            audit_id=audit.id,
            rows=[answers.draws[place].row for place in places],
            labels=[answers.label_at(place, session.question) for place in places],
            weights=counted.weights[places],
            heaviest=float(counted.stratum_weights.max()),
            last_event=db.scalar(earlier) or 0,
            changed_rows=sum(count_since(db, session.pool_key, audit.pool_revision, audit.rows)),
        )
    return None


def measure_alone(context: Context, session_id: str, model_id: str | None) -> ModelAlone:
    """The model has learned the drawn rows' guesses, so a stand-in that has not is the judge."""
    with viewing(context, session_id) as (db, session, pool):
        summary, sample = require_model(db, session, model_id), find_sample(db, session)
    if sample is None:
        raise ConflictError("This needs an audit that people have answered. Start one first.")
    blocks = list(blocks_at(context.database, pool, sample.rows))
    drawn = {item.original for block in blocks for item in block}
    judge = Judges(context, session, summary).blind_to(drawn)
    scores = np.concatenate([judge.score_batch(to_batch(pool, block)) for block in blocks])
    judged = judge.judge_scores(scores, None, Rule(), guessed=None)
    called = list(map(session.question.label_of, judged.answers))
    right = np.array([not differ(pair) for pair in zip(called, sample.labels, strict=True)])
    accuracy = sample.share(right, np.ones(len(called), bool), pool.rows)
    assert accuracy is not None
    return ModelAlone(
        model_id=summary.id, audit_id=sample.audit_id, answers=len(called), accuracy=accuracy
    )
