"""How far a guide's scores can be trusted, judged on labels that it had not seen.

Two records bear on that, and they err in opposite directions. Predicting each label from all the
others flatters the guide, because later questions were chosen in the light of that label.
Predicting each from the earlier ones alone (Dawid, 1984) judges a guide that knew less.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, gammaln, log_softmax, logsumexp, softmax

from sparseband.arrays import Block, Indices, Vector
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import Cavities, logit_slope, logits_of

# Slopes are in multiples of the one that the guide believes in. Their priors are log-normal.
SLOPES = np.geomspace(0.2, 4, 16)
DEVIATION = 0.2
USUAL_SLOPE, WEAK_SLOPE, WEAK_ODDS = 1.1, 0.4, 0.02
TWO_CLASS_SLOPE = 1.5  # the dense guide is timid there
GUESSING_SLOPE = 0.8  # and bold with guesses, whose errors their echo repeats
CONCENTRATIONS = np.array([1, 5, 100])  # of the classes' frequencies, from anything to even
MOST_LABELS = 800


@dataclass(frozen=True)
class Skill:
    slope: float  # logits for each unit of score
    flip_rate: float
    chance: float = 0.0  # the probability that the scores say nothing of the labels

    def probabilities(self, scores: Block) -> Block:
        """(rows, classes) from (rows, s) scores, supposing that they do say something."""
        chances = softmax(self.slope * logits_of(scores), axis=1)
        floor = self.flip_rate / (chances.shape[1] - 1)
        return np.asarray(floor + (1 - self.flip_rate - floor) * chances)


def skill_of(guide: Guide, has_guesses: bool) -> Skill:
    latents, is_dense = guide.weights.shape[1], guide.name == "dense"
    flip_rate = 0 if is_dense else guide.flip_rate  # the dense guide's noise stands for its flips
    slopes = SLOPES * logit_slope(latents) / guide.deviation

    def log_likelihoods(predictions: Cavities) -> Vector:
        some = slice(None, None, 1 + len(predictions.classes) // (MOST_LABELS + 1))
        variances = predictions.variance[some] + predictions.noise_variance
        scores = predictions.mean[some] * np.sqrt(guide.predictive_variance / variances)
        own = np.arange(len(scores)), predictions.classes[some]
        chances = (Skill(slope, flip_rate).probabilities(scores)[own] for slope in slopes)
        sums = np.array([np.log(each + 1e-9).sum() for each in chances])
        return np.asarray(sums - _blindly(own[1], max(latents, 2)))

    foreseen, left_out = log_likelihoods(guide.foreseen), log_likelihoods(guide.cavities)
    prior = _prior(USUAL_SLOPE, DEVIATION)
    if is_dense and has_guesses:
        prior = _prior(GUESSING_SLOPE, DEVIATION)
    elif is_dense and latents == 1:
        prior = np.logaddexp(
            _prior(TWO_CLASS_SLOPE, DEVIATION), _prior(WEAK_SLOPE, DEVIATION) + np.log(WEAK_ODDS)
        )
    beliefs = softmax(np.array([foreseen, left_out]) + prior, axis=1)
    slope = np.exp(beliefs.mean(axis=0) @ np.log(slopes))
    # Between two classes, a weak guide cannot be told from none.
    skilled = _prior(WEAK_SLOPE * (2 if latents == 1 else 1), 1.5 * DEVIATION)
    evidence = logsumexp(foreseen + skilled) - guide.optimism
    return Skill(float(slope), flip_rate, float(expit(-evidence)))


def _prior(centre: float, deviation: float) -> Vector:
    return np.asarray(log_softmax(-((np.log(SLOPES / centre) / deviation) ** 2) / 2))


def _blindly(classes: Indices, count: int) -> float:
    """The labels' log probability if their rows say nothing: a mixture of Dirichlet priors."""
    sizes, each = np.bincount(classes)[:, None], CONCENTRATIONS
    given = np.sum(gammaln(sizes + each) - gammaln(each), axis=0)
    given += gammaln(count * each) - gammaln(count * each + len(classes))
    return float(logsumexp(given) - np.log(len(each)))
