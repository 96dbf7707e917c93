"""What a guide has learned from the labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from sparseband.arrays import Arrays, Block, Vector
from sparseband.learner.guides.likelihood import Cavities
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window

LONGEST_WEIGHTS = 1e3  # far beyond what either prior allows
# Much of the posterior variance lies along the weights themselves, where it changes no class.
TELLING_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Guide:
    """A row's scores are linear in its standard features, less their mean, and its context."""

    name: Literal["sparse", "dense"]
    weights: Block  # (d, s)
    context_weights: Block  # (r, s)
    intercepts: Vector  # (s,)
    cavities: Cavities
    foreseen: Cavities  # of some labels, given only those that came before each, if it can tell
    flip_rate: float
    optimism: float  # by how many nats its cavities overstate how well it predicts
    tolerance: float  # the share of its variance that a smaller model's error may add unnoticed
    covariance: Callable[[Window], Block] | None = None  # of a score, between some rows
    state: Arrays = field(default_factory=dict)  # a warm start for the next fit

    def scores(self, training: TrainingSet) -> Block:
        """(n, s)"""
        intercepts = self.intercepts - training.standardiser.mean @ self.weights
        around = training.around @ self.context_weights
        return np.asarray(training.features @ self.weights + around + intercepts)

    def feature_weights(self, training: TrainingSet) -> Block:
        """(d, s), with what the features can tell of the guesses."""
        context, standardiser = training.context, training.standardiser
        if not (context.clues and any(context.clues.echoes)):
            return self.weights
        given = context.clues.on_features(self.context_weights[context.surroundings :])
        standard = np.asarray(given)[standardiser.columns] / standardiser.scale[:, None]
        return np.asarray(self.weights + standard)

    @property
    def log_predictive(self) -> float:
        return self.cavities.log_predictive(self.flip_rate) - self.optimism

    @cached_property
    def predictive_variance(self) -> float:
        """Of a typical score, with its noise."""
        variances = self.cavities.variance
        return float(np.median(variances) if len(variances) else 1) + self.cavities.noise_variance

    @cached_property
    def deviation(self) -> float:
        """The error in a typical score that bears on its class."""
        noise = self.cavities.noise_variance
        return float(np.sqrt(noise + TELLING_SHARE * (self.predictive_variance - noise)))

    @property
    def is_sound(self) -> bool:
        """False if it diverged, or found nothing to go on."""
        length = np.linalg.norm(np.vstack([self.weights, self.context_weights]), axis=0).max()
        is_finite = np.isfinite(self.intercepts.sum() + self.log_predictive)
        return bool(0 < length < LONGEST_WEIGHTS and is_finite)
