"""A model's effects and typical rows, on a sample of its pool."""

from collections.abc import Sequence

import numpy as np

from sparseband.learner.decision import Decision, classify, margins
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
    scores = decision.scores(sample.features)
    order = np.argsort(margins(scores), kind="stable")
    called = np.array(classes, dtype=object)[classify(scores)[order]]
    typical = {}
    for name in dict.fromkeys(classes):
        if len(rows := order[called == name]):
            places = dict.fromkeys(int(quantile * len(rows)) for quantile in TYPICAL_QUANTILES)
            typical[name] = [sample.batch.ids[rows[place]] for place in places]
    return typical
