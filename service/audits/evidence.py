"""The answers that a promise about a model may rest on, each judged by one that never saw it."""

from collections.abc import Callable, Hashable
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
from sparseband.service.models.effects import sample_rows
from sparseband.service.models.records import check_rule, has_probabilities, require_model
from sparseband.service.pools.items import Blocks, blocks_at, to_batch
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
    def __init__(self, context: Context, session_id: str, model_id: str | None, rule: Rule) -> None:
        with context.database.read() as db:
            self.session = session = find_session(db, session_id)
            self.model = require_model(db, session, model_id)
        if not has_probabilities(session, self.model):
            raise InputError(NO_PROBABILITIES)
        self._context, self._rule = context, check_rule(session, self.model, rule)
        self._judges = Judges(context, session, self.model, rule.routes)
        with context.database.snapshot() as db:
            self._samples = load_samples(db, session, self._judges.labels)
        labels = list({vote.original: vote for vote in self._judges.labels}.values())[-MOST_LABELS:]
        self.votes = labels + votes_of(self._samples)
        self.labels, self.audit_answers = len(labels), len(self.votes) - len(labels)

    def claims(self, claim: Claim, name: Hashable) -> Claims:
        """`name` tells this claim from others in the cache."""
        context, pool = self._context, self._judges.pool
        if not self.votes:
            raise ConflictError("No label is left to judge a threshold by. Label more.")

        def score(rows: list[int]) -> _Scored:
            return self._score(blocks_at(context.database, pool, rows), claim)

        def score_pool() -> tuple[_Scored, int]:
            scored = score(sample_rows(context, pool, SAMPLE_ROWS))
            return scored, scored.folds.nbytes * (2 + len(scored.claims))

        version = (self._judges.version, pool.revision, name, self._rule)
        on_pool = context.cache.get(("scores", self.session.key), version, score_pool)
        answered = score([vote.row for vote in self.votes])
        claimed = answered.as_if_new(on_pool)
        weights, start = np.ones(len(self.votes)), self.labels
        for sample in self._samples:
            span = slice(start, start := start + len(sample.votes))
            weights[span] = effective(sample.weights, claimed[span])
        of_pool = on_pool.claims[UNSEEN], on_pool.as_if_new(on_pool), on_pool.own, on_pool.called
        return Claims(*of_pool, claimed, answered.called, weights)

    def _score(self, blocks: Blocks, claim: Claim) -> _Scored:
        """The judges share a featurizer, which is most of the cost."""
        judges, panel, rule = self._judges, self._judges.panel(), self._rule
        parts: dict[int, list[Vector]] = {fold: [] for fold in panel}
        folds, called = [], []
        for block in blocks:
            batch, labels = to_batch(judges.pool, block), {}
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
