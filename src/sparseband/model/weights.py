"""A halfspace's weights, named and ranked for people to read."""

from dataclasses import dataclass

from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Decision, Halfspace
from sparseband.learner.pool import GroupKind


@dataclass(frozen=True)
class Weight:
    index: int
    name: str
    column: str
    kind: GroupKind
    value: float
    importance: float  # |value| × the feature's standard deviation over the pool
    per_unit: float | None  # the score's rise for one unit of a number, or one day of a date


def describe_weights(featurizer: Featurizer, decision: Decision) -> list[Weight]:
    """The most important first. A kernel machine weighs rows, not features, so it has none."""
    if not isinstance(decision, Halfspace):
        return []
    weights = []
    for index, value in zip(decision.indices.tolist(), decision.values.tolist(), strict=True):
        feature = featurizer.feature(index)
        importance = abs(value) * float(featurizer.spread[index])
        per_unit = None if feature.slope is None else value * feature.slope
        weights.append(
            Weight(index, feature.name, feature.column, feature.kind, value, importance, per_unit)
        )
    return sorted(weights, key=lambda weight: -weight.importance)
