"""Split a row's score among the features that decided it, and among its words and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Indices, Matrix, Vector
from sparseband.features.featurizer import Featurizer
from sparseband.features.text import matched_text
from sparseband.learner.decision import (
    Decision,
    Multiclass,
    classify,
    is_plain,
    margins,
    runners_up,
    scorers_of,
)
from sparseband.model.attribution import feature_shares
from sparseband.model.decision_rule import has_two_classes
from sparseband.model.effects import Effect
from sparseband.model.reasons import Contribution, list_reasons
from sparseband.tables.batch import Batch

REST = "everything else"
BASELINE = "baseline"  # what a kernel adds to the intercept for every row alike


@dataclass(frozen=True)
class Explanation:
    """The score is the intercept plus the contributions, which come largest first.

    Of two classes, what is above zero speaks for the second. Of more, it speaks for `label` and
    against the runner-up, and the score is the one's lead over the other.
    """

    label: str
    score: float
    intercept: float
    contributions: list[Contribution]
    against: str | None = None  # the runner-up, if there are more than two classes
    reasons: list[Contribution] = field(default_factory=list)  # the same sum, by word and column


def explain_rows(
    featurizer: Featurizer,
    decision: Decision,
    classes: Sequence[str],
    effects: Sequence[Effect],
    batch: Batch,
    top: int,
) -> list[Explanation]:
    """For each row, its `top` features, and its `top` words and columns."""
    features = featurizer.transform(batch)
    scores = decision.scores(features)
    best, many = classify(scores), isinstance(decision, Multiclass)
    if many and has_two_classes(classes) and {0, 1} <= scorers_of(decision).keys():
        many, scores = False, scores[:, 1] - scores[:, 0]  # "none of these" is no rival
    toward, against = (best, runners_up(scores)) if many else (0 * best + 1, 0 * best)
    shares, intercepts, baselines = _lead(decision, features, toward, against)
    describe = cache(featurizer.feature)

    def contribution(row: int, index: int, share: float) -> Contribution:
        feature = describe(index)
        name = feature.opposite if feature.opposite and features[row, index] < 0 else feature.name
        return Contribution(name, feature.column, share, matched_text(feature, batch, row))

    explained, shown = [], margins(scores) if many else scores
    for row, reasons in enumerate(
        list_reasons(featurizer, batch, shares, effects, is_plain(decision))
    ):
        span = slice(*shares.indptr[row : row + 2])
        indices, values, baseline = shares.indices[span], shares.data[span], float(baselines[row])
        order = np.argsort(-np.abs(values), kind="stable")
        largest = [contribution(row, indices[at], float(values[at])) for at in order[:top]]
        reasons.sort(key=lambda reason: (-abs(reason.contribution), reason.name))
        rest = sum(reason.contribution for reason in reasons[top:])
        explained.append(
            Explanation(
                classes[best[row]],
                float(shown[row]),
                float(intercepts[row]),
                _completed(largest, baseline, float(values[order[top:]].sum())),
                classes[against[row]] if many else None,
                _completed(reasons[:top], baseline, rest),
            )
        )
    return explained


def _lead(
    decision: Decision, features: Matrix, toward: Indices, against: Indices
) -> tuple[csr_array, Vector, Vector]:
    """One class's score less another's: shares (rows, features), intercepts, baselines."""
    count = features.shape[0]
    shares: csr_array = csr_array((count, features.shape[1]), dtype=np.float64)
    intercepts, baselines = np.zeros((2, count))
    for number, scorer in scorers_of(decision).items():
        signs = 1.0 * (toward == number) - (against == number)
        if len(rows := np.flatnonzero(signs)):
            own, baseline = feature_shares(scorer, features[rows])
            shares += (
                csr_array((signs[rows], (rows, np.arange(len(rows)))), (count, len(rows))) @ own
            )
            intercepts += signs * scorer.intercept
            baselines += signs * baseline
    shares.eliminate_zeros()
    shares.sort_indices()  # ties go to the lower index, whatever else is in the batch
    return shares, intercepts, baselines


def _completed(listed: list[Contribution], baseline: float, rest: float) -> list[Contribution]:
    ends = {BASELINE: baseline, REST: rest}
    return listed + [Contribution(name, None, share) for name, share in ends.items() if share]
