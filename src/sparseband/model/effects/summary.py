"""A model's effects and typical rows, on a sample of its pool."""

from collections.abc import Sequence

import numpy as np

from sparseband.arrays import Indices, Scores
from sparseband.learner.decision import Decision, classify, margins
from sparseband.learner.tags.tagger import Tagger
from sparseband.model.effects import Effect
from sparseband.model.effects.columns import column_effects
from sparseband.model.effects.sample import PoolSample
from sparseband.model.effects.words import word_effects

# Among the rows given a class, from the least sure to the surest. The very surest are outliers.
TYPICAL_QUANTILES = (0.9, 0.7, 0.5)


def measure_effects(decision: Decision, classes: Sequence[str], sample: PoolSample) -> list[Effect]:
    """Class by class, the strongest first."""
    effects = [*word_effects(decision, classes, sample), *column_effects(decision, classes, sample)]
    return sorted(effects, key=lambda effect: (classes.index(effect.label), -effect.strength))


def typical_rows(
    decision: Decision, classes: Sequence[str], sample: PoolSample
) -> dict[str, list[str]]:
    """The ids of a few rows that the model plainly gives each class."""
    typical = {}
    for name, rows in rows_by_class(decision, classes, decision.scores(sample.features)).items():
        if len(rows):
            places = dict.fromkeys(int(quantile * len(rows)) for quantile in TYPICAL_QUANTILES)
            typical[name] = [sample.batch.ids[rows[place]] for place in places]
    return typical


def rows_by_class(decision: Decision, classes: Sequence[str], scores: Scores) -> dict[str, Indices]:
    """The rows that are given each class or tag, from the least sure to the surest."""
    if isinstance(decision, Tagger):
        sides = [(name, own, own > 0) for name, own in zip(classes, scores.T, strict=True)]
    else:
        called, leads = np.array(classes, dtype=object)[classify(scores)], margins(scores)
        sides = [(name, leads, called == name) for name in dict.fromkeys(classes)]
    return {
        name: np.flatnonzero(is_given)[np.argsort(leads[is_given], kind="stable")]
        for name, leads, is_given in sides
    }
