"""Split a row's score among the features that decided it."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Matrix
from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Decision, Halfspace


@dataclass(frozen=True)
class Contribution:
    name: str
    column: str | None  # None for the last one, which sums up all that is not listed
    contribution: float
    text: str | None = None  # the word or characters that matched


def explain_rows(
    featurizer: Featurizer, decision: Decision, features: Matrix, top: int | None
) -> list[list[Contribution]]:
    if not isinstance(decision, Halfspace):
        return [[] for _ in range(features.shape[0])]
    weights = np.zeros(featurizer.dimension)
    weights[decision.indices] = decision.values
    shares = csr_array(csr_array(features) * weights)
    shares.eliminate_zeros()
    explained = []
    for start, stop in zip(shares.indptr, shares.indptr[1:]):
        values, indices = shares.data[start:stop], shares.indices[start:stop]
        order = np.argsort(-np.abs(values), kind="stable")
        listed = [
            Contribution(
                (f := featurizer.feature(indices[i])).name, f.column, float(values[i]), f.text
            )
            for i in order[:top]
        ]
        if len(listed) < len(order):
            listed.append(Contribution("everything else", None, float(values[order[top:]].sum())))
        explained.append(listed)
    return explained
