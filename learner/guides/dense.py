"""The dense guide: many features matter a little, as in most texts and tables.

It weighs a row's features and its context. The weights are normal, and the noise has variance
1. Parallel expectation propagation (Minka, 2001) finds the posterior. Between sweeps, Newton steps
on the marginal likelihood set a prior scale for each kind of feature (MacKay, 1992), and the
credence given to each class's description and to each source of guesses, which make the prior mean.
"""

import numpy as np

from sparseband.arrays import Block, Indices, Matrix, Vector, beside, stack
from sparseband.learner.guides.gaussian import (
    ExactSolver,
    IterativeSolver,
    Posterior,
    Prior,
    given_labels,
)
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import Cavities, logit_slope
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window

MOST_EXACT_LABELS, MOST_BEARING_LABELS = 800, 400
SIGNAL, SURROUNDING_SIGNAL = 6.0, 3.0  # the prior variances of their parts of a score
INTERCEPT_SHARE = 0.1
# Hyperpriors, each with a deviation that all share and one that each has alone.
LOG_SCALE_DEVIATIONS = 0.4, 0.5
CREDENCE, CREDENCE_DEVIATION = 2.0, 1.0  # the first grows with the lead that a class needs
GUESS_CREDENCE, ECHO_CREDENCE = 1.6, 1.6
CLUE_VARIANCE = 1.5  # of a weight, which lets labels show what a source confuses
LEFT_BY_GUESSES = 0.4  # of the signal
FAITH = 3.0  # nats: guesses are taken to say something until labels show otherwise
FLIP_RATE = 0.01  # the noise explains most wrong labels; this bounds the pull of the worst
TOLERANCE = 0.001
SWEEPS, SWEEPS_FOR_MANY = 6, 10  # a precision that many scores share takes shorter steps
DAMPING = 0.7
LEAST_PRECISION = 1e-3
FORESEEN_AT_ONCE = 10


def fit_dense_guide(training: TrainingSet, random: np.random.Generator) -> Guide:
    prior, features = _prior(training), beside(training.features, training.around)
    is_few = len(training) <= MOST_EXACT_LABELS
    solver = ExactSolver(features, prior) if is_few else IterativeSolver(features, prior, random)
    log_scales, (hints, usual) = np.zeros(prior.groups.max() + 1), _hints(training, features, prior)
    credence = usual
    precisions, shifts = _least_squares_sites(training)

    def solve() -> tuple[Posterior, Block, Cavities]:
        """With the residuals, which are the marginal likelihood's gradient in the prior mean."""
        means = np.einsum("hs,hns->ns", credence, hints)
        posterior = solver.solve(np.exp(log_scales), precisions, shifts - precisions * means)
        scores, variances = posterior.scores + means, posterior.cavity_variances
        residuals = shifts - precisions * scores
        cavities = Cavities(training.classes, scores - variances * residuals, variances, 1.0)
        return posterior, residuals, cavities

    posterior, residuals, cavities = solve()
    for _ in range(SWEEPS_FOR_MANY if training.latents > 10 else SWEEPS):
        log_scales = learn_scales(log_scales, posterior)
        if training.latents > 1:
            # With many scores the approximate evidence favours scales that classify worse, so
            # it may shift weight between the groups but not shrink them all.
            log_scales -= min(log_scales.mean(), 0)
        curvatures = precisions / (1 + precisions * cavities.variance)
        credence = learn_credence(credence, usual, hints, residuals, curvatures, CREDENCE_DEVIATION)
        new_precisions, new_shifts = _match_moments(cavities)
        precisions = precisions + DAMPING * (new_precisions - precisions)
        shifts = shifts + DAMPING * (new_shifts - shifts)
        posterior, residuals, cavities = solve()

    solved, width = solver.weights(), training.features.shape[1]
    weights = solved[:-1] + credence[0] * training.described
    clues = np.arange(len(weights) - credence[1:].size, len(weights))
    weights[clues, np.arange(len(clues)) % training.latents] += credence[1:].ravel()
    some, kernel = solver.some_kernel(MOST_EXACT_LABELS)

    def covariance(rows: Window) -> Block:
        """Given the labels with the most precise sites, which is all of them up to a limit."""
        bearing = np.argsort(-precisions[:, 0], kind="stable")[:MOST_BEARING_LABELS]
        new = beside(training.standardiser.standardise(rows.features), training.context.of(rows))
        joint = prior.kernel(
            stack(features[bearing], new), np.exp(log_scales)[prior.groups] * prior.shape
        )
        return given_labels(joint + prior.intercept_variance, precisions[bearing, 0])

    return Guide(
        "dense",
        weights[:width],
        weights[width:],
        solved[-1],
        cavities,
        _foresee(
            kernel,
            np.einsum("hs,hns->ns", credence, hints[:, some]),
            training.classes[some],
            random,
        ),
        flip_rate=cavities.flip_rate(),
        optimism=-FAITH if training.context.clues else 0.0,
        tolerance=TOLERANCE,
        covariance=covariance,
    )


def _prior(training: TrainingSet) -> Prior:
    standardiser, count = training.standardiser, training.context.surroundings
    clues = training.around.shape[1] - count
    kinds = np.concatenate([standardiser.kinds, ["surroundings"] * count, ["clue"] * clues])
    left = LEFT_BY_GUESSES if clues else 1
    shape = [
        left * SIGNAL * standardiser.relevance,
        np.full(count, left * SURROUNDING_SIGNAL),
        np.full(clues, CLUE_VARIANCE),
    ]
    share = 1 if training.latents == 1 else INTERCEPT_SHARE
    return Prior(
        np.concatenate(shape),
        np.unique(kinds, return_inverse=True)[1],
        np.append(standardiser.mean, np.zeros(count + clues)),
        intercept_variance=share * SIGNAL * training.intercept * left**2,
    )


def _hints(training: TrainingSet, features: Matrix, prior: Prior) -> tuple[Block, Block]:
    """(h, n, s) scores that the prior mean is a blend of, and (h, s) their usual credence.

    The descriptions' come first, and then the clues.
    """
    described = features @ training.described - prior.mean @ training.described
    clues = training.around[:, training.context.surroundings :]
    sources = clues.shape[1] // (2 * training.latents)
    clues = clues.reshape(len(training), 2 * sources, training.latents).transpose(1, 0, 2)
    usual = np.repeat([GUESS_CREDENCE, ECHO_CREDENCE], sources) / np.sqrt(max(sources, 1))
    return np.concatenate([described[None], clues]), np.outer(
        [CREDENCE * logit_slope(training.latents), *usual], np.ones(training.latents)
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


def learn_scales(log_scales: Vector, posterior: Posterior) -> Vector:
    shared, own = np.square(LOG_SCALE_DEVIATIONS)
    shared *= 1 + log_scales.mean() ** 2  # heavy tails, for classes that separate cleanly
    hyperprior = np.linalg.inv(shared + own * np.eye(len(log_scales)))
    lengths, determined = posterior.squared_lengths, posterior.determined
    gradient = (lengths - determined) / 2 - hyperprior @ log_scales
    curvature = np.diag(lengths + determined) / 8 + hyperprior
    step: Vector = np.linalg.solve(curvature, gradient).clip(-0.7, 0.7)
    return (log_scales + step).clip(-6, 7)


def learn_credence(
    credence: Block,
    usual: Block,
    hints: Block,
    residuals: Block,
    curvatures: Block,
    deviation: float,
) -> Block:
    """(h, s). It falls to zero for a hint that the labels contradict."""
    count, credence = credence.shape[1], credence.copy()
    hyperprior = (np.eye(count) - 1 / (count + 1)) / deviation**2
    for own, centre, hint in zip(credence, usual, hints, strict=True):
        gradient = np.sum(hint * residuals, axis=0) - hyperprior @ (own - centre)
        curvature = np.diag(np.sum(hint**2 * curvatures, axis=0)) + hyperprior
        step = np.maximum(np.linalg.solve(curvature, gradient), -own)
        own += step
        residuals = residuals - curvatures * hint * step
    return credence
