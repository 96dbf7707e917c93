"""The sparse guide: few features matter, and some labels are flipped.

Each weight has a spike-and-slab prior: zero, or normal. Generalised approximate message passing
(GAMP; Rangan, 2011) finds every weight's posterior mean and variance in a few products with the
labeled rows. It is damped as in Vila et al. (2015), and learns its own parameters as it goes (see
Ziniel, Schniter and Sederberg, 2015): how many features matter, the flip rate and the noise.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from sparseband.arrays import Arrays, Block, Vector
from sparseband.learner.guides.design import Design, design_of
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import Cavities
from sparseband.learner.guides.training import TrainingSet

MOST_LATENTS = 20
USUAL_SIZE = 8
INTERCEPT_VARIANCE = 1.0  # as is a score's
NOISE_VARIANCES = np.array([0.01, 0.03, 0.07, 0.15, 0.3, 0.6, 1.2]) ** 2
NOISE_PRIOR = np.log([0.6, 0.1, 0.1, 0.05, 0.05, 0.05, 0.05])
TOLERANCE = 0.1
OPTIMISM, OPTIMISM_PER_RARE_FEATURE = 8.0, 0.25  # in nats
RARE_DENSITY, MOST_RARE_FEATURES = 0.02, 130
LEAST_CHANGE = 1e-3
WARM_STEPS, COLD_STEPS = 40, 120
STEPS_PER_UPDATE = 5  # of the hyperparameters
DAMPING = 0.5


@dataclass(frozen=True, eq=False)
class _Iterate:
    mean: Block  # (w + f + 1, s): the weights, the factors and the intercept
    variance: Block
    slopes: Block  # (n, s): GAMP's ŝ
    curvatures: Block  # (n, s): its τˢ
    size: float  # how many features matter to a score
    flip_rate: float = 0.05
    noise_variance: float = NOISE_VARIANCES[0]


def fit_sparse_guide(training: TrainingSet, sparsity: int | None, state: Arrays) -> Guide | None:
    """Many scores are dear, so for those it tries only a few, and only on independent features."""
    is_many = training.latents > 1
    if len(np.unique(training.classes)) < 2:  # as with guesses alone
        return None
    if is_many and (training.latents > MOST_LATENTS or not _is_well_filled(training)):
        return None
    design = design_of(training)
    if is_many and len(design.loadings):
        return None
    if training.continues(state):
        start, steps = _warm_start(training, design, state), WARM_STEPS
    else:
        start, steps = _cold_start(training, design, sparsity), COLD_STEPS
    return _guide(training, design, _pass_messages(training, design, start, sparsity, steps))


def _cold_start(training: TrainingSet, design: Design, sparsity: int | None) -> _Iterate:
    shape, zeros = (len(design.columns), training.latents), np.zeros(training.latents)
    mean = _extended(design.loadings, np.zeros(shape), zeros)
    variance = _extended(design.loadings**2, np.full(shape, 1 / shape[0]), zeros + 1)
    silence = np.zeros((len(training), training.latents))
    return _Iterate(mean, variance, silence, silence, sparsity or USUAL_SIZE)


def _warm_start(training: TrainingSet, design: Design, state: Arrays) -> _Iterate:
    mean = training.recall_weights(state, "mean")[design.columns]
    variance = training.recall_weights(state, "variance")[design.columns]
    variance[variance == 0] = 0.1 / len(training.standardiser.columns)
    return _Iterate(
        _extended(design.loadings, mean, state["intercepts"] + design.centre @ mean),
        _extended(design.loadings**2, variance, state["intercept_variances"]),
        training.recall(state, "slopes"),
        training.recall(state, "curvatures"),
        *state["hyperparameters"],
    )


def _extended(loadings: Block, weights: Block, intercepts: Vector) -> Block:
    return np.vstack([weights, loadings @ weights, intercepts])


def _pass_messages(
    training: TrainingSet, design: Design, now: _Iterate, sparsity: int | None, steps: int
) -> _Iterate:
    width, features = len(design.columns), int(np.sum(training.standardiser.kinds != "landmark"))
    loadings = design.loadings.astype(np.float64)
    squared_loadings = loadings**2
    # Each factor is tied to the weights by an equation, which sends messages as a label does.
    tie_slopes, tie_curvatures = np.zeros((2, len(loadings), training.latents))
    damped_mean, ones = now.mean, np.ones(training.latents)
    damping, last_move = DAMPING, np.zeros(now.slopes.size)
    for step in range(1, steps + 1):
        cavities = _cavities(training, design, now)
        if step % STEPS_PER_UPDATE == 0:
            now = _learn_noise(now, cavities)
        slopes, curvatures = cavities.derivatives(now.flip_rate)
        move = (slopes - now.slopes).ravel()
        if move @ last_move < -0.5 * (last_move @ last_move):  # it swings, so take shorter steps
            damping = max(0.7 * damping, 0.05)
        last_move = move
        slopes = now.slopes + damping * (slopes - now.slopes)
        curvatures = now.curvatures + damping * (curvatures - now.curvatures)
        damped_mean = damped_mean + damping * (now.mean - damped_mean)

        # What the labels say of each unknown, as the precision and the shift of a normal.
        precision = np.maximum(design.squares.T @ curvatures.astype(np.float32), 1e-3, dtype=float)
        shift = design.values.T @ slopes.astype(np.float32) + precision * damped_mean

        tied_variance = squared_loadings @ now.variance[:width] + 1e-12
        tied_mean = loadings @ now.mean[:width] - tied_variance * tie_slopes
        prior_mean = np.vstack([tied_mean, 0 * ones])
        prior_variance = np.vstack([tied_variance, INTERCEPT_VARIANCE * ones])
        free_variance = 1 / (precision[width:] + 1 / prior_variance)
        free_mean = free_variance * (shift[width:] + prior_mean / prior_variance)
        tie_slopes += damping * ((free_mean[:-1] - tied_mean) / tied_variance - tie_slopes)
        tie_curvatures += damping * (1 / (1 / precision[width:-1] + tied_variance) - tie_curvatures)
        tie_precision = squared_loadings.T @ tie_curvatures

        inclusion, mean, variance = _spike_and_slab(
            precision[:width] + tie_precision,
            shift[:width] + loadings.T @ tie_slopes + tie_precision * damped_mean[:width],
            now.size,
            features,
        )
        mean, variance = np.vstack([mean, free_mean]), np.vstack([variance, free_variance])
        change = np.sum((mean - now.mean) ** 2) / variance.sum()
        now = replace(now, mean=mean, variance=variance, slopes=slopes, curvatures=curvatures)
        if step % STEPS_PER_UPDATE == 0:
            included = inclusion.sum() / training.latents + now.size * (1 - width / features)
            now = replace(now, size=_learn_size(included, sparsity))
        if step > 2 * STEPS_PER_UPDATE and not change > (LEAST_CHANGE * damping) ** 2:
            break
    return now


def _cavities(training: TrainingSet, design: Design, now: _Iterate) -> Cavities:
    variance = (design.squares @ now.variance.astype(np.float32)).astype(np.float64)
    # The last term, Onsager's correction, takes each label's own pull back out of its score.
    mean = design.values @ now.mean.astype(np.float32) - variance * now.slopes
    return Cavities(training.classes, mean, variance, now.noise_variance)


def _spike_and_slab(
    precision: Block, shift: Block, size: float, features: int
) -> tuple[Block, Block, Block]:
    """Each weight's chance of not being zero, its mean and its variance."""
    share = min(size / features, 0.9)
    slab = 1 / (share * features)
    variance = 1 / (precision + 1 / slab)
    mean = shift * variance
    inclusion = expit((np.log(variance / slab) + shift * mean) / 2 + np.log(share / (1 - share)))
    return inclusion, inclusion * mean, inclusion * (variance + (1 - inclusion) * mean**2)


def _learn_noise(now: _Iterate, cavities: Cavities) -> _Iterate:
    flip_rate = cavities.flip_rate()
    options = (replace(cavities, noise_variance=variance) for variance in NOISE_VARIANCES)
    support = [option.log_predictive(flip_rate) for option in options]
    noise_variance = np.exp(softmax(support + NOISE_PRIOR) @ np.log(NOISE_VARIANCES))
    return replace(now, flip_rate=flip_rate, noise_variance=float(noise_variance))


def _learn_size(included: float, sparsity: int | None) -> float:
    """A sparsity that the user gave is a strong hint, but it limits only the served model."""
    hint, trust = (sparsity, 0.5) if sparsity else (USUAL_SIZE, 0.1)
    return max(float(included ** (1 - trust) * hint**trust), 1.0)


def _is_well_filled(training: TrainingSet) -> bool:
    return bool(np.median(training.standardiser.density) > 0.9)


def _optimism(training: TrainingSet, design: Design) -> float:
    """GAMP's cavities are exact for independent, well-filled features, and flatter it on others."""
    if not len(design.loadings) and _is_well_filled(training):
        return 0.0
    rare = int(np.sum(training.standardiser.density < RARE_DENSITY))
    return OPTIMISM + OPTIMISM_PER_RARE_FEATURE * min(rare, len(training), MOST_RARE_FEATURES)


def _guide(training: TrainingSet, design: Design, last: _Iterate) -> Guide:
    width, standardiser = len(design.columns), training.standardiser
    mean, factors = last.mean[:width], last.mean[width:-1]
    weights = np.zeros((len(standardiser.columns), training.latents))
    weights[design.columns] = mean + design.loadings.T @ (factors - design.loadings @ mean)
    intercepts = last.mean[-1] - design.centre @ weights[design.columns]
    cavities = _cavities(training, design, last)
    return Guide(
        "sparse",
        weights,
        np.zeros((training.around.shape[1], training.latents)),
        intercepts,
        cavities,
        cavities,
        last.flip_rate,
        _optimism(training, design),
        TOLERANCE,
        state={
            **training.identity,
            "slopes": last.slopes.astype(np.float32),
            "curvatures": last.curvatures.astype(np.float32),
            "columns": standardiser.columns[design.columns],
            "mean": mean.astype(np.float32),
            "variance": last.variance[:width].astype(np.float32),
            "intercepts": intercepts,
            "intercept_variances": last.variance[-1],
            "hyperparameters": np.array([last.size, last.flip_rate, last.noise_variance]),
        },
    )
