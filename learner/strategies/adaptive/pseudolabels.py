"""What the guide makes of every row of the window, which the served model is to imitate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparseband.arrays import Block, Indices, Vector
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import logits_of
from sparseband.learner.guides.skill import Skill, skill_of
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window

# At even odds, an unsure guide would find almost none of a rare class. Dividing each class's
# probability by this power of its share is about the best for the mean F1.
BALANCING = 0.5
# With so few labels a class, half of what makes one look rare is ignorance, so the power is higher.
IGNORANT_LABELS = 3


@dataclass(frozen=True, eq=False)
class Contest:
    """Scores (rows, k) for k classes, and how each class fares against its strongest rival."""

    scores: Block

    @cached_property
    def _podium(self) -> tuple[Indices, Block, Block]:
        others, winners = self.scores.copy(), self.scores.argmax(axis=1)
        winning = np.arange(len(winners)), winners
        others[winning] = -np.inf
        return winners, self.scores[winning], others[winning[0], others.argmax(axis=1)]

    @property
    def winners(self) -> Indices:
        return self._podium[0]

    @property
    def margins(self) -> Block:
        return self._podium[1] - self._podium[2]

    def against_rivals(self, place: int) -> tuple[Block, Block]:
        """Each row's score for one class, and its best among the others."""
        winners, best, second = self._podium
        return self.scores[:, place].copy(), np.where(winners == place, second, best)


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """The columns are the k known classes. Of two classes, the first always scores zero."""

    window: Contest
    labeled: Contest  # the training set's rows
    probabilities: Block  # (window rows, k)
    offsets: Vector  # (k,) that the scores include
    skill: Skill


def pseudolabel(window: Window, training: TrainingSet, guide: Guide) -> PseudoLabels:
    latent = guide_scores(window, training, guide)
    skill = skill_of(guide, bool(training.context.clues))
    scores, probabilities = logits_of(latent), skill.probabilities(latent)
    places, is_inside = window.locate(training.rows)
    places = places[is_inside]
    probabilities[places] = _after_labels(training, guide, skill)[is_inside]
    shares = probabilities.mean(axis=0, dtype=np.float64) + 1e-9
    ignorance = IGNORANT_LABELS / (IGNORANT_LABELS + len(training) / len(shares))
    power = BALANCING * (1 + ignorance * (not training.context.clues))
    offsets = training.intercept * power * np.log(shares[0] / shares) / skill.slope
    labeled = logits_of(guide.scores(training)) + offsets
    scores += offsets.astype(np.float32)
    return PseudoLabels(Contest(scores), Contest(labeled), probabilities, offsets, skill)


def guide_scores(rows: Window, training: TrainingSet, guide: Guide) -> Block:
    """(rows, s)"""
    weights, intercepts = training.standardiser.restore(guide.weights, guide.intercepts)
    scores = (rows.scores(weights) + intercepts).astype(np.float32)
    if guide.context_weights.any():
        scores += training.context.of(rows) @ guide.context_weights.astype(np.float32)
    return scores


def _after_labels(training: TrainingSet, guide: Guide, skill: Skill) -> Block:
    """(n, k): a labeled row is of its label's class, unless that is a mistake."""
    wrong = guide.cavities.chances_wrong(guide.flip_rate)[:, None]
    is_own = training.classes[:, None] == np.arange(len(training.known))
    others = (skill.probabilities(guide.cavities.mean) + 1e-12) * ~is_own
    return np.where(is_own, 1 - wrong, wrong * others / others.sum(axis=1, keepdims=True))
