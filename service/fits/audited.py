"""The answers of a session's audits, as evidence about any model that has not learned them."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Scores, Vector
from sparseband.learner.audits.evidence import effective, recalibrate
from sparseband.learner.audits.sampling import Stratum, chances
from sparseband.learner.calibration import Calibration
from sparseband.service.labeling.state.audit_votes import audit_votes, waiting_rows
from sparseband.service.labeling.state.votes import Vote, verdict_for
from sparseband.service.storage.schema import audit_draws, audits
from sparseband.service.storage.sessions import SessionRecord

MOST_AUDITS = 10  # the newest, so that a fit's cost has a bound


class Sample(NamedTuple):
    """One audit's answers."""

    votes: list[Vote]
    weights: Vector  # how many rows each stands for


def load_samples(
    db: sa.Connection, session: SessionRecord, labels: Iterable[Vote], until: float = math.inf
) -> list[Sample]:
    """Of the audits begun by then. No row occurs twice, nor does one that has a training label."""
    newest = (
        sa.select(audits).where(audits.c.session_key == session.key).order_by(audits.c.key.desc())
    )
    samples, seen = [], {vote.original for vote in labels}
    for audit in db.execute(newest.limit(MOST_AUDITS)).all():
        if audit.strata and audit.created_at <= until:
            strata = [Stratum(**stratum) for stratum in audit.strata]
            if sample := _load(db, session, audit.key, audit.size, strata, seen):
                samples.append(sample)
                seen |= {vote.original for vote in sample.votes}
    return samples


def votes_of(samples: Iterable[Sample]) -> list[Vote]:
    return [vote for sample in samples for vote in sample.votes]


def recalibrated(
    prior: Calibration, scores: Scores, samples: Sequence[Sample], session: SessionRecord
) -> Calibration:
    """`scores` are those of the samples' rows."""
    numbers = session.question.as_array([vote.label for vote in votes_of(samples)])
    weights = np.concatenate([effective(sample.weights) for sample in samples])
    return recalibrate(prior, scores, numbers, weights)


def _load(
    db: sa.Connection,
    session: SessionRecord,
    audit_key: int,
    size: int,
    strata: list[Stratum],
    seen: Collection[int],
) -> Sample | None:
    """As in the audit's own figures, only the draws before the first that waits count."""
    drawn = (
        sa.select(audit_draws)
        .where(audit_draws.c.audit_key == audit_key, audit_draws.c.position < size)
        .order_by(audit_draws.c.position)
    )
    waiting = set(waiting_rows(db, session, audit_key))
    draws = list(takewhile(lambda draw: draw.original not in waiting, db.execute(drawn).all()))
    unseen = {draw.original: draw for draw in draws if not draw.kept and draw.original not in seen}
    groups = audit_votes(db, session, audit_key, unseen)
    answered = {
        vote: draw.stratum
        for draw in unseen.values()
        if (vote := verdict_for(draw.row, groups[draw.original]))
    }
    if not answered:
        return None
    chance_in = chances(strata, np.array([draw.stratum for draw in draws]))
    return Sample(list(answered), 1 / chance_in[list(answered.values())])
