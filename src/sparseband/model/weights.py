"""A halfspace's weights or a scorecard's points, named and ranked for people to read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import numpy as np

from sparseband.features.encoder import Feature
from sparseband.features.featurizer import Featurizer, spell_number
from sparseband.learner.decision import Decision, KernelMachine, Scorecard, scorers_of
from sparseband.learner.pool import GroupKind


@dataclass(frozen=True)
class Weight:
    index: int
    name: str
    column: str
    kind: GroupKind
    value: float
    importance: float  # |value| × the feature's standard deviation over the pool; or |points|
    per_unit: float | None  # the score's rise for one unit of a number, or one day of a date
    label: str  # the class whose score it is part of; of two classes, the second


def describe_weights(
    featurizer: Featurizer, decision: Decision, classes: Sequence[str], most: int | None = None
) -> list[Weight]:
    """The most important first, up to `most` for a class. A kernel machine has none."""
    describe, weights = cache(featurizer.feature), []
    for number, scorer in scorers_of(decision).items():
        if isinstance(scorer, KernelMachine):
            continue
        is_plain = isinstance(scorer, Scorecard)
        importance = np.abs(scorer.values) * (1 if is_plain else featurizer.spread[scorer.indices])
        for place in np.argsort(-importance, kind="stable")[:most]:
            index, value = int(scorer.indices[place]), float(scorer.values[place])
            feature = describe(index)
            name, per_unit = feature.name, None if feature.slope is None else value * feature.slope
            if isinstance(scorer, Scorecard):
                name, per_unit = _test_name(featurizer, feature, float(scorer.cuts[place])), None
            named = index, name, feature.column, feature.kind
            weights.append(
                Weight(*named, value, float(importance[place]), per_unit, classes[number])
            )
    return sorted(weights, key=lambda weight: -weight.importance)


def _test_name(featurizer: Featurizer, feature: Feature, cut: float) -> str:
    """As in `age > 37.5`, in the column's own units."""
    if feature.slope is None:
        return feature.name
    bound = feature.origin + cut / feature.slope
    # The feature has single precision, so further digits would be noise.
    digits = 5 - math.floor(math.log10(max(abs(cut / feature.slope), 1e-30))) if cut else 15
    bound = round(bound, digits)
    if any(c.name == feature.column and c.kind == "date" for c in featurizer.columns):
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(bound * 86_400))
        return f"{feature.name} {'before' if cut < 0 else 'after'} {moment.isoformat(' ')}"
    spelled = spell_number(featurizer, feature.column, bound, 15)
    return f"{feature.name} {'<' if cut < 0 else '>'} {spelled}"
