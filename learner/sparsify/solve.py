"""The paper's step for each class or tag: minimise the hinge loss near a centre, and threshold."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices, Vector
from sparseband.learner.contract import Certificate
from sparseband.learner.decision import Halfspace
from sparseband.learner.guides.standardising import Standardiser
from sparseband.learner.hinge import HingeSolution, solve_hinge
from sparseband.learner.pool import Window
from sparseband.learner.projection import Region
from sparseband.learner.settings import Settings
from sparseband.learner.sparsify.centre import Centre, Selector
from sparseband.learner.sparsify.examples import Aim, Examples, Target, draw_examples
from sparseband.learner.threshold import hard_threshold

MOST_WEIGHTS = 1000  # for each class
# What `auto` may spend: on all classes together, and on each.
WEIGHTS_PER_LABEL, FEWEST_IN_ALL, FEWEST_WEIGHTS = 3, 1000, 64
GUESSES_WORTH = 300  # labels
# For all classes together, and for each.
EXAMPLES, MOST_EXAMPLES, EXAMPLES_PER_WEIGHT = 25_000, 3000, 6
GAP = 0.03  # of a mean loss that is 1 on the boundary


class Solved(NamedTuple):
    halfspace: Halfspace
    solution: HingeSolution
    labels: Indices  # the places of those among its examples, where they come first


def automatic_size(labels: int, classes: int) -> int:
    return max(FEWEST_WEIGHTS, max(FEWEST_IN_ALL, WEIGHTS_PER_LABEL * labels) // classes)


def sparsify(
    targets: Iterable[Target],
    aim: Aim,
    settings: Settings,
    standardiser: Standardiser,
    window: Window,
    labeled: Window,
    *,
    classes: int,
    automatic: int,
) -> Iterator[Solved]:
    """Each has at most `automatic` weights, unless the settings give a sparsity."""
    most = min(settings.sparsity or automatic, MOST_WEIGHTS, len(standardiser.columns))
    count = max(min(EXAMPLES // classes, MOST_EXAMPLES), EXAMPLES_PER_WEIGHT * most)
    selector = Selector(standardiser, window, labeled, most, exact=bool(settings.sparsity))
    lots = settings.stream("imitate").random(len(window.rows), np.float32)
    places, is_inside = window.locate(labeled.rows)
    lots[places[is_inside]] = 1
    for target in targets:
        examples = draw_examples(target, aim, lots, count)
        centre = selector.centre(examples, target.weights, aim.negligible, settings.intercept)
        solution = _solve(examples, centre, aim, settings.intercept)
        halfspace = _as_given(solution.w / aim.unit, centre, standardiser, settings.intercept)
        yield Solved(halfspace, solution, examples.labels)


def certify(solved: Sequence[Solved], rows: Indices, coefficients: Vector) -> Certificate:
    """Of the mean solve. The rows whose coefficient is not zero are the support."""
    return Certificate(
        float(np.mean([each.solution.objective for each in solved])),
        float(np.mean([each.solution.duality_gap for each in solved])),
        all(each.solution.converged for each in solved),
        support_rows=rows[coefficients != 0],
        dual_coefficients=coefficients[coefficients != 0],
    )


def _solve(examples: Examples, centre: Centre, aim: Aim, intercept: bool) -> HingeSolution:
    """Each example's score is to clear its rival's by a deviation, on the side of its sign."""
    features = np.column_stack([centre.features, np.full(len(centre.features), intercept)])
    radius, tau = aim.radius * aim.deviation, aim.deviation
    region = Region(
        np.append(centre.weights, centre.intercept),
        l2_radius=radius,
        l1_radius=np.sqrt(2 * centre.size) * radius,
    )
    weights = examples.shares * examples.confidence
    if intercept:
        leads = features @ region.centre - examples.rivals
        weights = _balanced(weights, examples.signs, examples.signs * leads < tau)
    offsets = -examples.rivals.astype(np.float64)
    return solve_hinge(
        features, examples.signs, region, tau=tau, weights=weights, offsets=offsets, tolerance=GAP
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
