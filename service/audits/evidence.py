"""The answers that a promise about a model may rest on, each judged by one that never saw it."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparseband.arrays import Indices, Vector
from sparseband.errors import InputError
from sparseband.features.encoded import encode
from sparseband.learner.audits.evidence import at_same_rank, effective
from sparseband.model.decision_rule import NO_PROBABILITIES, Judgements, Rule
from sparseband.service.audits.judges import UNSEEN, Judges
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.fits.audited import load_samples, votes_of
from sparseband.service.labeling.state.votes import for_training, load_votes, verdicts
from sparseband.service.models.effects import sample_rows
from sparseband.service.models.records import require_model
from sparseband.service.pools.items import StoredItem, blocks_at, to_batch
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import find_session

SAMPLE_ROWS = 10_000  # as many as one request may score
MOST_LABELS = 5000  # the newest

Claim = Callable[[Judgements], Vector]  # the probability that a cut-off is for


class _Scored(NamedTuple):
    claims: dict[int, Vector]  # of all the rows, by each judge
    folds: Indices
    called: list[str | None]  # by each row's own judge

    @property
    def own(self) -> Vector:
        """Each row's claim by its own judge."""
        return np.select([self.folds == fold for fold in self.claims], list(self.claims.values()))

    def as_if_new(self, pool: "_Scored") -> Vector:
        """Each row's claim by its own judge, on the model's scale."""
        claimed, ours = np.empty(len(self.folds)), pool.claims[UNSEEN]
        for fold, theirs in self.claims.items():
            own = self.folds == fold
            claimed[own] = at_same_rank(theirs[own], pool.claims[fold], ours)
        return claimed


@dataclass(frozen=True)
class Claims:
    served: Vector  # of a sample of the pool, by the model itself
    pool: Vector  # the same rows', as if they were new
    pool_unscaled: Vector  # and as their own judges gave them
    pool_called: list[str | None]
    answered: Vector
    called: list[str | None]
    weights: Vector


class Evidence:
    def __init__(self, context: Context, session_id: str, model_id: str | None) -> None:
        with context.database.snapshot() as db:
            self.session = session = find_session(db, session_id)
            self._context, self._pool = context, ready_pool(context, db, session.pool_key)
            self.model = require_model(db, session, model_id)
            labels = verdicts(for_training(load_votes(db, session.key)))
            self._samples = load_samples(db, session, labels)
        if self.model.calibration is None and not session.tags:
            raise InputError(NO_PROBABILITIES)
        labels = list({vote.original: vote for vote in labels}.values())[-MOST_LABELS:]
        self.votes = labels + votes_of(self._samples)
        self.labels, self.audit_answers = len(labels), len(self.votes) - len(labels)

    def claims(self, claim: Claim, name: Hashable, rule: Rule) -> Claims:
        """`name` tells this claim from others in the cache."""
        context, pool = self._context, self._pool
        if not self.votes:
            raise ConflictError("No label is left to judge a threshold by. Label more.")
        judges = Judges(context, self.session, self.model, rule.routes)

        def score(rows: list[int]) -> _Scored:
            return self._score(judges, blocks_at(context.database, pool, rows), claim, rule)

        def score_pool() -> tuple[_Scored, int]:
            scored = score(sample_rows(context, pool, SAMPLE_ROWS))
            return scored, scored.folds.nbytes * (2 + len(scored.claims))

        version = (judges.version, pool.revision, name, rule)
        on_pool = context.cache.get(("scores", self.session.key), version, score_pool)
        answered = score([vote.row for vote in self.votes])
        claimed = answered.as_if_new(on_pool)
        weights, start = np.ones(len(self.votes)), self.labels
        for sample in self._samples:
            span = slice(start, start := start + len(sample.votes))
            weights[span] = effective(sample.weights, claimed[span])
        of_pool = on_pool.claims[UNSEEN], on_pool.as_if_new(on_pool), on_pool.own, on_pool.called
        return Claims(*of_pool, claimed, answered.called, weights)

    def _score(
        self, judges: Judges, blocks: Iterable[Sequence[StoredItem]], claim: Claim, rule: Rule
    ) -> _Scored:
        """The judges share a featurizer, which is most of the cost."""
        panel = judges.panel()
        parts: dict[int, list[Vector]] = {fold: [] for fold in panel}
        folds, called = [], []
        for block in blocks:
            batch, labels = to_batch(self._pool, block), {}
            rows = encode(panel[UNSEEN].featurizer, batch)
            for fold, model in panel.items():
                scores = model.decision.scores(rows.features)
                novelty = model.detector.of_scored(rows, scores) if model.detector else None
                judged = model.judge_scores(scores, novelty, rule, batch if rule.routes else None)
                parts[fold].append(claim(judged))
                labels[fold] = judged.labels
            own = judges.folds(item.original for item in block).tolist()
            folds += own
            called += [labels[fold][place] for place, fold in enumerate(own)]
        claims = {fold: np.concatenate(each) for fold, each in parts.items()}
        return _Scored(claims, np.array(folds), called)
