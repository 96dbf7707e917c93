"""What a model says of each row, under the user's own rule for acting on probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Probabilities, Scores, Vector
from sparseband.errors import InputError
from sparseband.learner.calibration import Calibration
from sparseband.learner.decision import classify, margins
from sparseband.tables.names import listed
from sparseband.wire.common import NONE_OF_THESE

Weigh = Callable[[Probabilities], Probabilities]  # takes in the rows' guesses

NO_PROBABILITIES = (
    "This model has no probabilities, because an earlier release fitted it. "
    "The session's next model will have them."
)
NO_NOVELTY = (
    "This model tells no novelty, because an earlier release fitted it. "
    "The session's next model will."
)


@dataclass(frozen=True)
class Rule:
    threshold: float | None = None  # a row is `positive` just when that class is at least so likely
    positive: str | None = None  # by default the second of two classes
    min_confidence: float | None = None  # a row whose class is less likely gets none
    max_novelty: float | None = None  # and so does a row whose novelty is higher

    def __post_init__(self) -> None:
        for name in ("threshold", "min_confidence", "max_novelty"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise InputError(f"`{name}` is a probability, from 0 to 1. It cannot be {value}.")
        if self.positive is not None and self.threshold is None:
            raise InputError("`positive` names the class that a `threshold` is for. Give both.")

    @property
    def routes(self) -> bool:
        """Whether it leaves some rows to a person. It then leaves those of no class too."""
        return bool(self.min_confidence) or self.max_novelty not in (None, 1)

    @property
    def for_all_rows(self) -> "Rule":
        return Rule(self.threshold, self.positive)

    def is_usual(self, novelty: Vector | None) -> NDArray[np.bool_] | bool:
        """Whether each row is within `max_novelty`."""
        if self.max_novelty in (None, 1):
            return True
        if novelty is None:
            raise InputError(NO_NOVELTY)
        return novelty <= (self.max_novelty or 0)

    def over(self, served: "Rule") -> "Rule":
        """What it leaves unsaid is as the model is served."""
        line = served if self.threshold is None else self
        sure = served.min_confidence if self.min_confidence is None else self.min_confidence
        usual = served.max_novelty if self.max_novelty is None else self.max_novelty
        return Rule(line.threshold, line.positive, sure, usual)


@dataclass(frozen=True)
class Judgements:
    labels: list[str | None]  # None where the rule leaves the row to a person
    scores: Vector  # signed for two classes; for more, the best class's lead over the next
    probabilities: dict[str, Vector]  # by class; empty if the model has none
    likeliest: list[str]  # the labels, were no row left to a person
    novelty: Vector | None = None

    @property
    def confidence(self) -> Vector:
        """What `min_confidence` is set against."""
        return np.array(
            [self.probabilities[label][row] for row, label in enumerate(self.likeliest)]
        )

    @property
    def answers(self) -> list[Any]:
        """Each row's class, or its list of tags."""
        return self.labels


def judge(
    scores: Scores,
    classes: Sequence[str],
    calibration: Calibration | None,
    rule: Rule,
    weigh: Weigh | None = None,
    novelty: Vector | None = None,
) -> Judgements:
    """`classes` names each class number. Classes that have been merged share a name."""
    names = list(dict.fromkeys(classes))
    chosen, shown, is_usual = classify(scores), _shown(scores, classes), rule.is_usual(novelty)
    if calibration is None:
        if rule != Rule():
            raise InputError(NO_PROBABILITIES)
        called = [classes[number] for number in chosen]
        return Judgements([*called], shown, {}, called, novelty)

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
    called = [names[place] for place in chosen.tolist()]
    labels: list[str | None] = [*called]
    if rule.routes:
        sure = probabilities[np.arange(len(chosen)), chosen] >= (rule.min_confidence or 0)
        sure &= np.array([name != NONE_OF_THESE for name in names])[chosen] & is_usual
        labels = [label if kept else None for label, kept in zip(labels, sure, strict=True)]
    by_class = {name: probabilities[:, n] for n, name in enumerate(names)}
    return Judgements(labels, shown, by_class, called, novelty)


def _shown(scores: Scores, classes: Sequence[str]) -> Vector:
    """One answer of "none of these" must not take the sign off a two-class session's scores."""
    if scores.ndim == 1:
        return scores
    if not has_two_classes(classes):
        return margins(scores)
    lowest = scores.min(axis=1, where=np.isfinite(scores), initial=np.inf)
    return np.asarray(np.maximum(scores[:, 1], lowest - 1) - np.maximum(scores[:, 0], lowest - 1))


def has_two_classes(classes: Sequence[str]) -> bool:
    return list(classes[2:]) in ([], [NONE_OF_THESE])


def positive_class(classes: Sequence[str], named: str | None) -> str:
    if named is None and not has_two_classes(classes):
        raise InputError(f"Name the class to find, as `positive`: one of {listed(classes)}.")
    if named is not None and named not in classes:
        raise InputError(f"The model has no class {named!r}. It has {listed(classes)}.")
    return classes[1] if named is None else named
