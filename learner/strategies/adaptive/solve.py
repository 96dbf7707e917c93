"""The paper's step, for each class: minimise the hinge loss near a centre, then threshold."""

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Matrix, Vector
from sparseband.learner.contract import Certificate, Task
from sparseband.learner.decision import Decision, Halfspace, Multiclass
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.hinge import HingeSolution, solve_hinge
from sparseband.learner.pool import Window
from sparseband.learner.projection import Region
from sparseband.learner.strategies.adaptive.centre import Aim, Centre, Imitation, find_centre
from sparseband.learner.strategies.adaptive.imitation import draw_imitations
from sparseband.learner.strategies.adaptive.pseudolabels import PseudoLabels
from sparseband.learner.threshold import hard_threshold

MOST_WEIGHTS = 1000  # for each class
# What `auto` may spend: on all classes together, and on each.
WEIGHTS_PER_LABEL, FEWEST_IN_ALL, FEWEST_WEIGHTS = 3, 1000, 64
GUESSES_WORTH = 300  # labels
# For all classes together, and for each.
EXAMPLES, MOST_EXAMPLES, EXAMPLES_PER_WEIGHT = 30_000, 3000, 6
# As shares of the guide's deviation.
RADIUS = 0.2
TAU = 1.0
GAP = 0.03  # of a mean loss that is 1 on the boundary


def make_sparse(
    task: Task, window: Window, training: TrainingSet, guide: Guide, pseudolabels: PseudoLabels
) -> tuple[Decision, Certificate]:
    """One halfspace for each latent score. The guide's scores have spread 1 in its units."""
    sparsity, count = task.settings.sparsity, len(training.known)
    labels = len(task.labels) + bool(training.context.clues) * GUESSES_WORTH
    in_all = max(FEWEST_IN_ALL, WEIGHTS_PER_LABEL * labels)
    automatic = min(labels, max(FEWEST_WEIGHTS, in_all // count))
    most = min(sparsity or automatic, MOST_WEIGHTS, len(training.standardiser.columns))
    rows = max(min(EXAMPLES // count, MOST_EXAMPLES), EXAMPLES_PER_WEIGHT * most)
    random = task.settings.stream("imitate")
    scores = pseudolabels.window.scores[:, -training.latents :]
    unit = max(
        float(np.sqrt(scores[:: 1 + len(scores) // MOST_EXAMPLES].var(axis=0).mean())),
        1e-3 * guide.deviation,
    )

    halfspaces, solutions, guided = {}, [], guide.feature_weights(training)
    duals, negligible = np.zeros(len(training)), guide.tolerance * guide.predictive_variance
    numbers = training.known[-training.latents :]
    for latent, examples in enumerate(
        draw_imitations(rows, window, training, guide, pseudolabels, random)
    ):
        aim = Aim(
            guided[:, latent], most, bool(sparsity), guide.deviation, negligible, training.intercept
        )
        halfspace, solution = solve_halfspace(
            examples, aim, training.standardiser, training.squares, unit
        )
        halfspaces[numbers[latent]] = halfspace
        solutions.append(solution)
        duals[examples.labels] += solution.dual[: len(examples.labels)]

    support = np.flatnonzero(duals)
    signs = 2 * training.classes - 1 if task.classes == 2 else 1
    certificate = Certificate(
        float(np.mean([solution.objective for solution in solutions])),
        float(np.mean([solution.duality_gap for solution in solutions])),
        all(solution.converged for solution in solutions),
        support_rows=training.rows[support],
        dual_coefficients=(duals * signs)[support],
    )
    if task.classes == 2:
        return halfspaces[1], certificate
    return Multiclass(tuple(map(halfspaces.get, range(task.classes)))), certificate


def solve_halfspace(
    examples: Imitation, aim: Aim, standardiser: Standardiser, squares: Matrix, unit: float = 1.0
) -> tuple[Halfspace, HingeSolution]:
    """Its scores are the examples' over `unit`."""
    centre = find_centre(examples, aim, standardiser, squares)
    solution = _solve(examples, centre, aim.deviation, aim.intercept)
    return _as_given(solution.w / unit, centre, standardiser, aim.intercept), solution


def _solve(examples: Imitation, centre: Centre, deviation: float, intercept: bool) -> HingeSolution:
    """Each example's score is to clear its best rival's by τ, on the side of its sign."""
    features = np.column_stack([centre.features, np.full(len(centre.features), intercept)])
    radius = RADIUS * deviation
    region = Region(
        np.append(centre.weights, centre.intercept),
        l2_radius=radius,
        l1_radius=np.sqrt(2 * centre.size) * radius,
    )
    weights, tau = examples.shares * examples.confidence, TAU * deviation
    if intercept:
        leads = features @ region.centre - examples.rivals
        weights = _balanced(weights, examples.signs, examples.signs * leads < tau)
    return solve_hinge(
        features,
        examples.signs,
        region,
        tau=tau,
        weights=weights,
        offsets=-examples.rivals.astype(np.float64),
        tolerance=GAP,
    )


def _balanced(weights: Vector, signs: Vector, has_loss: NDArray[np.bool_]) -> Vector:
    """Both signs pull alike at the centre, as in a transductive SVM (Joachims, 1999).

    Otherwise the margin would push the line away from the crowd, and shrink every rare class.
    """
    sides = (signs > 0).astype(np.intp)
    pulls = np.bincount(sides, weights * has_loss, 2) + weights.mean()
    return np.asarray(weights / pulls[sides])


def _as_given(
    solved: Vector, centre: Centre, standardiser: Standardiser, intercept: bool
) -> Halfspace:
    """The thresholded solution, on the features as the pool gives them."""
    columns = centre.columns
    weights = hard_threshold(solved[:-1], centre.size) / standardiser.spread[columns]
    given = np.zeros(standardiser.dimension)
    given[standardiser.columns[columns]] = weights * standardiser.scale[columns]
    origin = centre.mean + standardiser.shift[columns] * standardiser.scale[columns]
    return Halfspace.from_weights(given, float(solved[-1] - weights @ origin) if intercept else 0.0)
