"""What a model says of each row, under the user's own rule for acting on probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Probabilities, Scores, Vector
from sparseband.errors import InputError
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import classify, margins
from sparseband.tables.names import listed

Weigh = Callable[[Probabilities], Probabilities]  # takes in the rows' guesses

NO_PROBABILITIES = (
    "This model has no probabilities, because an earlier release fitted it. "
    "The session's next model will have them."
)


@dataclass(frozen=True)
class Rule:
    threshold: float | None = None  # a row is `positive` just when that class is at least so likely
    positive: str | None = None  # by default the second of two classes
    min_confidence: float | None = None  # a row whose class is less likely gets none

    def __post_init__(self) -> None:
        for name in ("threshold", "min_confidence"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise InputError(f"`{name}` is a probability, from 0 to 1. It cannot be {value}.")
        if self.positive is not None and self.threshold is None:
            raise InputError("`positive` names the class that a `threshold` is for. Give both.")


@dataclass(frozen=True)
class Judgements:
    labels: list[str | None]  # None where the rule leaves the row to a person
    scores: Vector  # signed for two classes; for more, the best class's lead over the next
    probabilities: dict[str, Vector]  # by class; empty if the model has none


def judge(
    scores: Scores,
    classes: Sequence[str],
    calibration: Calibration | None,
    rule: Rule,
    weigh: Weigh | None = None,
) -> Judgements:
    """`classes` names each class number. Classes that have been merged share a name."""
    names = list(dict.fromkeys(classes))
    chosen, shown = classify(scores), scores if scores.ndim == 1 else margins(scores)
    if calibration is None:
        if rule != Rule():
            raise InputError(NO_PROBABILITIES)
        return Judgements([classes[number] for number in chosen], shown, {})

    probabilities: Probabilities = calibration.probabilities(scores)
    if weigh:
        own, probabilities = probabilities, weigh(probabilities)
        chosen = np.where((own == probabilities).all(axis=1), chosen, probabilities.argmax(axis=1))
    if len(names) < len(classes):
        probabilities = probabilities @ np.eye(len(names))[list(map(names.index, classes))]
        chosen = probabilities.argmax(axis=1)
    if rule.threshold is not None:
        positive = names.index(positive_class(classes, rule.positive))
        next_best = np.where(np.arange(len(names)) == positive, -1, probabilities).argmax(axis=1)
        otherwise = np.where(chosen == positive, next_best, chosen)
        chosen = np.where(probabilities[:, positive] >= rule.threshold, positive, otherwise)
    labels: list[str | None] = [names[place] for place in chosen.tolist()]
    if rule.min_confidence:
        sure = probabilities[np.arange(len(chosen)), chosen] >= rule.min_confidence
        labels = [label if kept else None for label, kept in zip(labels, sure, strict=True)]
    return Judgements(labels, shown, {name: probabilities[:, n] for n, name in enumerate(names)})


def positive_class(classes: Sequence[str], named: str | None) -> str:
    if named is None and len(classes) > 2:
        raise InputError(f"Name the class to find, as `positive`: one of {listed(classes)}.")
    if named is not None and named not in classes:
        raise InputError(f"The model has no class {named!r}. It has {listed(classes)}.")
    return classes[1] if named is None else named
