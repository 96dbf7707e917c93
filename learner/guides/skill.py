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
SLOPE_DEVIATION = 0.2
TWO_CLASS_SLOPES, WEAK_ODDS = (1.5, 0.4), 0.05  # the dense guide is mostly too timid on two
SKILLED_SLOPE, SKILLED_DEVIATION = 0.8, 0.3  # of a guide that is to beat chance
LEFT_OUT_SHARE = 0.4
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


def skill_of(guide: Guide) -> Skill:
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
    usual = _prior(1, SLOPE_DEVIATION)
    if is_dense and latents == 1:
        strong, weak = (_prior(slope, SLOPE_DEVIATION) for slope in TWO_CLASS_SLOPES)
        usual = np.logaddexp(strong, weak + np.log(WEAK_ODDS))
    slope = softmax(foreseen + LEFT_OUT_SHARE * (left_out - foreseen) + usual) @ slopes
    evidence = logsumexp(foreseen + _prior(SKILLED_SLOPE, SKILLED_DEVIATION)) - guide.optimism
    return Skill(float(slope), flip_rate, float(expit(-evidence)))


def _prior(centre: float, deviation: float) -> Vector:
    return np.asarray(log_softmax(-((np.log(SLOPES / centre) / deviation) ** 2) / 2))


def _blindly(classes: Indices, count: int) -> float:
    """The labels' log probability if their rows say nothing: a mixture of Dirichlet priors."""
    sizes, each = np.bincount(classes)[:, None], CONCENTRATIONS
    given = np.sum(gammaln(sizes + each) - gammaln(each), axis=0)
    given += gammaln(count * each) - gammaln(count * each + len(classes))
    return float(logsumexp(given) - np.log(len(each)))
