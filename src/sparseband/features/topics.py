"""Topics of the pool: the directions in which its texts' words vary most (latent semantics)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from sparseband.features.encoder import Floats, Stored, require
from sparseband.features.tokens import Counts

MOST_TOPICS = 64
MOST_TOPIC_WORDS = 8000
TEXTS_PER_TOPIC = 10


class Topics(Stored):
    names: list[str]
    loadings: Floats  # the commonest words × topics
    floor: PositiveFloat = 0.05  # a row shorter than this is too faint to stretch to unit length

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
        return np.asarray(topics / np.maximum(norms, self.floor))


def fit_topics(words: Counts, terms: Sequence[str], rarities: Floats) -> Topics:
    """`words` is texts × terms, the commonest terms first."""
    terms = terms[:MOST_TOPIC_WORDS]
    # Punctuation and numbers would make topics of style and markup, not of subject.
    used = np.flatnonzero([term[0].isalpha() for term in terms])
    count = min(MOST_TOPICS, words.shape[0] // TEXTS_PER_TOPIC, len(used) // TEXTS_PER_TOPIC)
    if count < 2:
        return Topics(names=[], loadings=np.zeros((0, 0), np.float16))
    strengths, axes = _principal_axes(words[:, used], count + 1)
    real = np.flatnonzero(strengths > 0.01 * strengths[0])[1:]  # the first is the average text
    loadings = np.zeros((len(terms), len(real)))
    # Broad topics can be learned from few labels and narrow ones cannot, so they weigh more.
    loadings[used] = axes[:, real] * strengths[real] / strengths[1]
    telling = loadings * rarities[: len(terms), None]
    signs = np.where(telling.max(axis=0) >= -telling.min(axis=0), 1, -1)
    names = [_name(topic, terms) for topic in (telling * signs).T]
    return Topics(names=names, loadings=(loadings * signs).astype(np.float16))


def _principal_axes(matrix: Counts, count: int) -> tuple[Floats, Floats]:
    """The largest singular values and their right vectors, by subspace iteration.

    Unlike ARPACK it cannot fail to converge, and unlike scikit-learn it costs no slow import.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], count + 16), np.float32)
    for _ in range(8):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    _, strengths, rotation = np.linalg.svd(matrix @ basis, full_matrices=False)
    return strengths[:count], basis @ rotation[:count].T


def _name(topic: Floats, terms: Sequence[str]) -> str:
    """A topic is a contrast, so both of its ends are named."""
    order = np.argsort(-topic, kind="stable")
    cutoff = 0.1 * topic[order[0]]
    ahead = ", ".join(terms[place] for place in order[:3] if topic[place] > cutoff)
    behind = ", ".join(terms[place] for place in order[:-3:-1] if topic[place] < -cutoff)
    return f"topic: {ahead} vs {behind}" if behind else f"topic: {ahead}"
