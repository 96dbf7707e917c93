"""The dense guide: many features matter a little, as in most texts and tables.

It weighs a row's features and its surroundings. The weights are normal, and the noise has variance
1. Parallel expectation propagation (Minka, 2001) finds the posterior. Between sweeps, Newton steps
on the marginal likelihood set a prior scale for each kind of feature (MacKay, 1992), and the
credence given to each class's description, whose weights are the prior mean.
"""

import numpy as np

from sparseband.arrays import Block, Indices, Vector, beside
from sparseband.learner.guides.gaussian import ExactSolver, IterativeSolver, Posterior, Prior
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import Cavities
from sparseband.learner.guides.training import TrainingSet

MOST_EXACT_LABELS = 800
SIGNAL, SURROUNDING_SIGNAL = 6.0, 3.0  # the prior variances of their parts of a score
INTERCEPT_SHARE = 0.1
# Hyperpriors, each with a deviation that all share and one that each has alone.
LOG_SCALE_DEVIATIONS = 0.4, 0.5
CREDENCE, CREDENCE_DEVIATION = 2.0, 1.0
FLIP_RATE = 0.01  # the noise explains most wrong labels; this bounds the pull of the worst
TOLERANCE = 0.001
SWEEPS = 6
DAMPING = 0.7
LEAST_PRECISION = 1e-3
FORESEEN_AT_ONCE = 10


def fit_dense_guide(training: TrainingSet, random: np.random.Generator) -> Guide:
    prior, features = _prior(training), beside(training.features, training.surroundings)
    solver: ExactSolver | IterativeSolver
    if len(training) <= MOST_EXACT_LABELS:
        solver = ExactSolver(features, prior)
    else:
        solver = IterativeSolver(features, prior, random)
    log_scales, credence = np.zeros(prior.groups.max() + 1), np.full(training.latents, CREDENCE)
    likeness = features @ training.described - prior.mean @ training.described
    precisions, shifts = _least_squares_sites(training)

    def solve() -> tuple[Posterior, Block, Cavities]:
        """With the residuals, which are the marginal likelihood's gradient in the prior mean."""
        means = credence * likeness
        posterior = solver.solve(np.exp(log_scales), precisions, shifts - precisions * means)
        scores, variances = posterior.scores + means, posterior.cavity_variances
        residuals = shifts - precisions * scores
        cavities = Cavities(training.classes, scores - variances * residuals, variances, 1.0)
        return posterior, residuals, cavities

    posterior, residuals, cavities = solve()
    for _ in range(SWEEPS):
        log_scales = _learn_scales(log_scales, posterior)
        if training.latents > 1:
            # With many scores the approximate evidence favours scales that classify worse, so
            # it may shift weight between the groups but not shrink them all.
            log_scales -= min(log_scales.mean(), 0)
        curvatures = precisions / (1 + precisions * cavities.variance)
        credence = _learn_credence(credence, likeness, residuals, curvatures)
        new_precisions, new_shifts = _match_moments(cavities)
        precisions = precisions + DAMPING * (new_precisions - precisions)
        shifts = shifts + DAMPING * (new_shifts - shifts)
        posterior, residuals, cavities = solve()

    solved, width = solver.weights(), training.features.shape[1]
    weights = solved[:-1] + credence * training.described
    some, kernel = solver.some_kernel(MOST_EXACT_LABELS)
    return Guide(
        "dense",
        weights[:width],
        weights[width:],
        solved[-1],
        cavities,
        _foresee(kernel, credence * likeness[some], training.classes[some], random),
        flip_rate=cavities.flip_rate(),
        optimism=0.0,
        tolerance=TOLERANCE,
    )


def _prior(training: TrainingSet) -> Prior:
    standardiser, count = training.standardiser, training.surroundings.shape[1]
    groups = np.unique(standardiser.kinds, return_inverse=True)[1]
    share = 1 if training.latents == 1 else INTERCEPT_SHARE
    return Prior(
        np.append(SIGNAL * standardiser.relevance, np.full(count, SURROUNDING_SIGNAL)),
        np.append(groups, np.full(count, groups.max() + 1, np.intp)),
        np.append(standardiser.mean, np.zeros(count)),
        intercept_variance=share * SIGNAL * training.intercept,
    )


def _least_squares_sites(training: TrainingSet) -> tuple[Block, Block]:
    """A start, which pulls the label's score up and shares as much pull among the others."""
    count = len(training.known)
    is_own = training.classes[:, None] == np.arange(count)[-training.latents :]
    return np.full((len(training), 1), 0.5), 1.5 * (is_own - 1 / count)


def _match_moments(cavities: Cavities) -> tuple[Block, Block]:
    """The sites that move each cavity's mean as its label does, and narrow it as its own score."""
    slopes, curvatures = cavities.derivatives(FLIP_RATE)
    own = np.minimum(cavities.classes, slopes.shape[1] - 1)[:, None]
    curvatures = np.take_along_axis(curvatures, own, axis=1)
    shrinkage = np.minimum(curvatures * cavities.variance, 0.99)
    precisions = np.maximum(curvatures / (1 - shrinkage), LEAST_PRECISION)
    return precisions, slopes + precisions * (cavities.mean + cavities.variance * slopes)


def _foresee(
    covariance: Block, means: Block, classes: Indices, random: np.random.Generator
) -> Cavities:
    """Each label's scores given the earlier labels alone, by assumed density filtering."""
    # Labels that come class by class were not asked in that order, which would give them away.
    order = random.permutation(len(classes))
    if 2 * np.count_nonzero(np.diff(classes)) < np.count_nonzero(np.diff(classes[order])):
        covariance, means, classes = covariance[np.ix_(order, order)], means[order], classes[order]
    means, variances = means.astype(np.float64), np.empty((len(classes), 1))
    for start in range(0, len(classes), FORESEEN_AT_ONCE):
        now, later = slice(start, start + FORESEEN_AT_ONCE), slice(start + FORESEEN_AT_ONCE, None)
        variances[now, 0] = np.diag(covariance)[now].clip(0)
        precisions, shifts = _match_moments(Cavities(classes[now], means[now], variances[now], 1))
        system = covariance[now, now] + np.diag(1 / precisions[:, 0])
        gains = np.linalg.solve(system, covariance[now, later]).T
        means[later] += gains @ (shifts / precisions - means[now])
        covariance[later, later] -= gains @ covariance[now, later]
    return Cavities(classes, means, variances, 1.0)


def _learn_scales(log_scales: Vector, posterior: Posterior) -> Vector:
    shared, own = np.square(LOG_SCALE_DEVIATIONS)
    shared *= 1 + log_scales.mean() ** 2  # heavy tails, for classes that separate cleanly
    hyperprior = np.linalg.inv(shared + own * np.eye(len(log_scales)))
    lengths, determined = posterior.squared_lengths, posterior.determined
    gradient = (lengths - determined) / 2 - hyperprior @ log_scales
    curvature = np.diag(lengths + determined) / 8 + hyperprior
    step: Vector = np.linalg.solve(curvature, gradient).clip(-0.7, 0.7)
    return (log_scales + step).clip(-6, 7)


def _learn_credence(
    credence: Vector, likeness: Block, residuals: Block, curvatures: Block
) -> Vector:
    """It falls to zero for a description that the labels contradict."""
    hyperprior = (np.eye(len(credence)) - 1 / (len(credence) + 1)) / CREDENCE_DEVIATION**2
    gradient = np.sum(likeness * residuals, axis=0) - hyperprior @ (credence - CREDENCE)
    curvature = np.diag(np.sum(likeness**2 * curvatures, axis=0)) + hyperprior
    return np.asarray(np.maximum(credence + np.linalg.solve(curvature, gradient), 0))
