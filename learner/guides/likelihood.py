"""How labels arise: Gaussian noise is added to the scores, and the winner is sometimes flipped.

That is the probit likelihood for two classes. For more, a softmax stands in for it. Each has a
floor that bounds the pull of a wrong label.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, softmax

from sparseband.arrays import Block, Indices, Vector

FLIP_RATES = np.concatenate([[0.001, 0.004, 0.01], np.arange(0.02, 0.42, 0.02)])
# Most labelers are right most of the time. The last term is the width of each grid cell.
_FLIP_PRIOR = np.log((1 - 2 * FLIP_RATES) ** 4 / np.sqrt(FLIP_RATES) * np.gradient(FLIP_RATES))


@dataclass(frozen=True, eq=False)
class Cavities:
    """For each label, independent normal beliefs about its row's scores, given the other labels."""

    classes: Indices  # (n,) the labels
    mean: Block  # (n, s)
    variance: Block  # (n, s) or (n, 1), without the noise
    noise_variance: float

    @property
    def agreement(self) -> Vector:
        """(n,) the chance that the noisy scores give the label's class."""
        return self._agreement[0]

    def likelihoods(self, flip_rate: float) -> Vector:
        floor, gain = self._flipping(flip_rate)
        return floor + gain * self.agreement

    def derivatives(self, flip_rate: float) -> tuple[Block, Block]:
        """(n, s) each: the log likelihood's slope in the mean, and minus its second derivative."""
        _, first, second = self._agreement
        ratio = (self._flipping(flip_rate)[1] / self.likelihoods(flip_rate))[:, None]
        return ratio * first, (ratio * first) ** 2 - ratio * second

    def flip_rate(self) -> float:
        """Its posterior mean."""
        support = [np.log(self.likelihoods(rate)).sum() for rate in FLIP_RATES]
        return float(softmax(support + _FLIP_PRIOR) @ FLIP_RATES)

    def log_predictive(self, flip_rate: float) -> float:
        """The leave-one-out log predictive probability of the labels."""
        return float(np.log(self.likelihoods(flip_rate)).sum())

    def chances_wrong(self, flip_rate: float) -> Vector:
        """(n,) the chance that each label is a flipped one."""
        return self._flipping(flip_rate)[0] * (1 - self.agreement) / self.likelihoods(flip_rate)

    def _flipping(self, flip_rate: float) -> tuple[float, float]:
        floor = flip_rate / max(self.mean.shape[1] - 1, 1)
        return floor, 1 - flip_rate - floor

    @cached_property
    def _agreement(self) -> tuple[Vector, Block, Block]:
        """With its first and second derivative in each mean."""
        deviation = np.sqrt(self.variance + self.noise_variance)
        integrate = _probit if self.mean.shape[1] == 1 else _softmax
        return integrate(self.classes, self.mean, deviation)


def _probit(classes: Indices, mean: Block, deviation: Block) -> tuple[Vector, Block, Block]:
    signs = 2.0 * classes[:, None] - 1
    z = signs * mean / deviation
    density = _normal_density(z)
    return ndtr(z[:, 0]), signs * density / deviation, -z * density / deviation**2


def _softmax(classes: Indices, mean: Block, deviation: Block) -> tuple[Vector, Block, Block]:
    slope = logit_slope(mean.shape[1]) / np.sqrt(np.mean(deviation**2, axis=1, keepdims=True))
    chances = softmax(slope * mean, axis=1)
    is_own = classes[:, None] == np.arange(mean.shape[1])
    own, misses = chances[is_own][:, None], is_own - chances
    return own[:, 0], slope * own * misses, slope**2 * own * (misses**2 - chances * (1 - chances))


def logits_of(scores: Block) -> Block:
    """(rows, classes) from (rows, s). Of two classes, the first scores zero."""
    return np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores.copy()


def logit_slope(latents: int) -> float:
    """About how many logits one deviation of a score is worth.

    The largest of s normal errors is nearly Gumbel, and Gumbel errors give a softmax.
    """
    return 1.7 if latents == 1 else float(np.sqrt(2 * np.log(latents)))


def _normal_density(z: Block) -> Block:
    return np.asarray(np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
