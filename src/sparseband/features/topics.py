"""Topics of the pool: the directions in which its texts' words vary most (latent semantics)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from sparseband.features.encoder import Floats, Stored, require
from sparseband.features.tokens import Counts

MOST_TOPICS = 64
MOST_TOPIC_WORDS = 8000
TEXTS_PER_TOPIC = 10
TOPIC_LENGTH = 1.0


class Topics(Stored):
    names: list[str]
    loadings: Floats  # the commonest words × topics
    length: float

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.loadings.shape[1:] == (len(self.names),), "loadings for each topic")
        return self

    @cached_property
    def _loadings(self) -> Floats:
        return self.loadings.astype(np.float32, order="C")

    def project(self, words: Counts) -> Floats:
        topics = words[:, : len(self.loadings)] @ self._loadings
        norms = np.linalg.norm(topics, axis=1, keepdims=True)
        return np.asarray(topics * (self.length / np.maximum(norms, 0.05)))


def fit_topics(words: Counts, terms: Sequence[str]) -> Topics:
    """`words` is texts × terms, the commonest terms first."""
    words = words[:, :MOST_TOPIC_WORDS]
    count = min(MOST_TOPICS, min(words.shape) // TEXTS_PER_TOPIC)
    if count < 2:
        return Topics(names=[], loadings=np.zeros((0, 0), np.float16), length=TOPIC_LENGTH)

    from sklearn.utils.extmath import randomized_svd

    _, _, axes = randomized_svd(words, count, n_iter=4, random_state=0)
    names = ["topic: " + ", ".join(terms[i] for i in np.argsort(-axis)[:4]) for axis in axes]
    return Topics(names=names, loadings=axes.T.astype(np.float16), length=TOPIC_LENGTH)
