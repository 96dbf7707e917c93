"""Topics of the pool: the directions in which its texts' words vary most (latent semantics)."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import PositiveFloat, model_validator
from scipy.sparse import csr_array

from sparseband.arrays import Indices
from sparseband.features.encoder import Floats, Stored, require
from sparseband.features.tokens import Counts

MOST_TOPICS = 32  # of subject, and as many of wording
MOST_TOPIC_WORDS = 8000
TEXTS_PER_TOPIC = 10
SUBJECT_DECAY, WORDING_DECAY = 3, 1  # the power of its strength by which a topic is weighted
END_SHARE = 0.05  # of the texts, at each end of a topic, that give it its name


class Topics(Stored):
    ends: list[tuple[str, str]]  # a topic is a contrast: words of its high end, and of its low
    loadings: Floats  # the commonest words × topics
    floor: PositiveFloat = 0.05  # a row shorter than this is too faint to stretch to unit length

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.loadings.shape[1:] == (len(self.ends),), "loadings for each topic")
        return self

    @cached_property
    def _loadings(self) -> Floats:
        return self.loadings.astype(np.float32, order="C")

    def project(self, words: Counts) -> Floats:
        topics = words[:, : len(self.loadings)] @ self._loadings
        norms = np.linalg.norm(topics, axis=1, keepdims=True)
        return np.asarray(topics / np.maximum(norms, self.floor))

    def credit(self, words: Counts, shares: Floats) -> csr_array:
        """Split the topics' shares (rows × topics) among the words, by their part in each topic."""
        credits = words.astype(np.float64).tocoo()
        loadings, used = self._loadings.astype(np.float64), credits.col < len(self.loadings)
        topics = np.asarray(credits.tocsr()[:, : len(loadings)] @ loadings)
        rates = np.divide(shares, topics, out=np.zeros(topics.shape), where=topics != 0)
        credits.data[used] *= np.sum(rates[credits.row[used]] * loadings[credits.col[used]], axis=1)
        credits.data[~used] = 0
        return csr_array(credits)


def no_topics() -> Topics:
    return Topics(ends=[], loadings=np.zeros((0, 0), np.float16))


def fit_topics(words: Counts, terms: Sequence[str]) -> Topics:
    """`words` is texts × terms, the commonest terms first."""
    terms = terms[:MOST_TOPIC_WORDS]
    # Punctuation and numbers would make topics of style and markup, not of subject.
    used = np.flatnonzero([term[0].isalpha() for term in terms])
    count = min(MOST_TOPICS, words.shape[0] // TEXTS_PER_TOPIC, len(used) // TEXTS_PER_TOPIC)
    if count < 2:
        return no_topics()
    parts = _loadings(words[:, used], count)
    loadings = np.zeros((len(terms), parts.shape[1]))
    loadings[used] = parts
    scores = np.asarray(words[:, : len(terms)] @ loadings)
    ends = _describe_ends(scores, words[:, used], [terms[place] for place in used.tolist()])
    # The sign of an axis is arbitrary, so let the end with the clearer subject be positive.
    signs = [1 if high >= low else -1 for high, low in ends]
    names = [(max(pair).words, min(pair).words) for pair in ends]
    return Topics(ends=names, loadings=(loadings * signs).astype(np.float16))


def _loadings(words: Counts, count: int) -> Floats:
    """(words, up to 2 · count): topics of subject, and then of wording, which weigh alike.

    Common words lead the plain singular vectors, which so tell how a text is put. What it is about
    shows once each word is divided by the root of its total, as in regularised spectral
    clustering (Qin and Rohe, 2013).
    """
    totals: Floats = words.sum(axis=0)
    rarity = (totals + np.median(totals)) ** -0.5
    subject = rarity[:, None] * _weighted_axes(csr_array(words * rarity), count, SUBJECT_DECAY)
    wording = _weighted_axes(words, count, WORDING_DECAY)
    lengths = [
        np.linalg.norm(np.asarray(words @ each), axis=1).mean() for each in (subject, wording)
    ]
    return np.hstack([subject * lengths[1] / (lengths[0] or 1), wording])


def _weighted_axes(matrix: Counts, count: int, decay: float) -> Floats:
    """Broad topics can be learned from few labels and narrow ones cannot, so they weigh more."""
    strengths, axes = _principal_axes(matrix, count + 1)
    real = np.flatnonzero(strengths > 0.01 * strengths[0])[1:]  # the first is the average text
    return np.asarray(axes[:, real] * (strengths[real] / strengths[1]) ** decay)


def _principal_axes(matrix: Counts, count: int) -> tuple[Floats, Floats]:
    """The largest singular values and their right vectors, by subspace iteration.

    Unlike ARPACK it cannot fail to converge, and unlike scikit-learn it costs no slow import.
    """
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], count + 16), np.float32)
    for _ in range(8):
        basis = np.linalg.qr(matrix.T @ (matrix @ basis)).Q
    _, strengths, rotation = np.linalg.svd(matrix @ basis, full_matrices=False)
    return strengths[:count], basis @ rotation[:count].T


class _End(NamedTuple):
    clarity: float
    words: str


def _describe_ends(scores: Floats, words: Counts, terms: Sequence[str]) -> list[tuple[_End, _End]]:
    """For each topic, the words that set apart the texts that score highest, and lowest."""
    present = (words > 0).astype(np.float32)
    overall: Floats = present.mean(axis=0)
    # Counting bytes passes over "is" and "u", and keeps words of one Chinese character.
    readable = np.array([len(term.encode()) > 2 for term in terms])
    count = max(round(len(scores) * END_SHARE), TEXTS_PER_TOPIC // 2)

    def describe(texts: Indices) -> _End:
        here: Floats = present[texts].mean(axis=0)
        # Common in these texts and rare elsewhere; the square keeps out words like "the".
        telling = readable * here * np.log(np.maximum(here / overall, 1)) ** 2
        order = np.argsort(-telling, kind="stable")
        return _End(float(telling[order[:20]].sum()), ", ".join(terms[i] for i in order[:3]))

    orders = np.argsort(scores.T, kind="stable")
    return [(describe(texts[-count:]), describe(texts[:count])) for texts in orders]
