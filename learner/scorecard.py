"""A plain model: points for whole words and column values, which a person can add up by hand.

It is distilled from a full model (Hinton et al., 2015). Tests are chosen one at a time, by forward
selection in a logistic regression, to imitate the classes that it gives the unlabeled rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack
from scipy.special import expit

from sparseband.arrays import Indices, Matrix, Vector, dense
from sparseband.learner.calibration import calibrate
from sparseband.learner.contract import Fit, TagTask, Task
from sparseband.learner.decision import Decision, Multiclass, Scorecard, classify, disagreement
from sparseband.learner.pool import Window

USUAL_SIZE = 50
USUAL_SIZE_A_CLASS = 15  # of more than two
LARGEST_SIZE = 200
REPORTED_SIZES = (5, 10, 25, 50, 100)
MOST_ROWS = 10_000
MOST_OTHERS = 1500  # rows of the rest that each of many classes is set against
MOST_NUMBERS = 100
CUTS = np.linspace(0.02, 0.98, 25)  # quantiles of a number at which a test may be put
ASIDE_EVERY = 4
SPARED = 0.05  # the rise in disagreement that a shorter scorecard is worth
RIDGE = 0.3
POINTS_PER_LOGIT = 10
FEWEST_ROWS = 2  # that a test must hold for


@dataclass(frozen=True, eq=False)
class _Tests:
    """Those that a scorecard may be made of."""

    indices: Indices
    cuts: Vector
    passed: csr_array  # (rows, tests), of ones


def simplify(task: Task, fit: Fit) -> Fit:
    """The fit with a scorecard in place of its model, and what that costs."""
    assert fit.calibration is not None
    window = task.pool.window(len(task.labels))
    places = np.sort(task.settings.stream("plain").permutation(len(window.rows))[:MOST_ROWS])
    features = window.features[places]
    scores = fit.decision.scores(features)
    targets = classify(scores)
    _, here, labeled = np.intersect1d(window.rows[places], task.labels.rows, return_indices=True)
    targets[here] = task.labels.classes[labeled]

    tests = _possible_tests(task, window, features, scores)
    most = task.settings.sparsity or (USUAL_SIZE if task.classes == 2 else USUAL_SIZE_A_CLASS)
    known = [1] if task.classes == 2 else np.flatnonzero(np.isfinite(scores[0])).tolist()

    def grow(rows: Indices, size: int) -> Callable[[int], Decision]:
        """The decisions of every size up to this one that these rows lead to."""
        among = replace(tests, passed=tests.passed[rows])
        paths = {n: list(_grow(among, targets[rows] == n, size, task.classes > 2)) for n in known}

        def of_size(size: int) -> Decision:
            cards = {number: path[min(size, len(path) - 1)] for number, path in paths.items()}
            return (
                cards[1]
                if task.classes == 2
                else Multiclass(tuple(map(cards.get, range(task.classes))))
            )

        return of_size

    # On the rows that it imitates, a scorecard would look twice as faithful as it is.
    everything, most = np.arange(len(places)), min(most, LARGEST_SIZE)
    aside = everything % ASIDE_EVERY == 0
    trial, tried = grow(everything[~aside], most), features[everything[aside]]
    sizes = [*(size for size in REPORTED_SIZES if size < most), most]
    costs = {size: disagreement(trial(size).scores(tried), scores[aside]) for size in sizes}
    if task.settings.sparsity is None:
        most = min(size for size in sizes if costs[size] <= (1 + SPARED) * min(costs.values()))
    decision = grow(everything, most)(most)
    note = (
        f"This scorecard gives about {costs[most]:.1%} of the rows another class than the full "
        "model would. An audit shows how good it is."
    )
    return replace(
        fit,
        decision=decision,
        certificate=None,
        calibration=calibrate(decision.scores(features), fit.calibration.probabilities(scores)),
        sparsity_cost=costs[most],
        size_costs=costs,
        notes=(*fit.notes, note),
    )


def tag_scorecards(task: TagTask, window: Window, full: Multiclass) -> tuple[Scorecard | None, ...]:
    """For each tag that has a scorer, a scorecard that imitates it."""
    places = np.sort(task.settings.stream("plain").permutation(len(window.rows))[:MOST_ROWS])
    scores = full.scores(features := window.features[places])
    tests = _possible_tests(task, window, features, scores)
    most = min(task.settings.sparsity or USUAL_SIZE_A_CLASS, LARGEST_SIZE)
    return tuple(
        list(_grow(tests, own > 0, most, thin=True))[-1] if scorer else None
        for scorer, own in zip(full.scorers, scores.T, strict=True)
    )


def _possible_tests(
    task: Task | TagTask, window: Window, features: Matrix, scores: Vector
) -> _Tests:
    """Whether a word or a value is present, and whether a number is past one of its quantiles."""

    def of_kinds(*kinds: str) -> Indices:
        spans = [np.arange(g.start, g.stop) for g in task.pool.groups if g.kind in kinds]
        return np.concatenate([np.empty(0, np.intp), *spans])

    marks, numbers = of_kinds("word", "category", "missing"), of_kinds("value", "vector")
    if len(numbers) > MOST_NUMBERS:  # those that follow the model's scores most closely
        known = scores.reshape(len(scores), -1)
        known = known[:, np.isfinite(known[0])]
        covariance = np.abs(features.T @ (known - known.mean(axis=0)).astype(np.float32))
        closeness = covariance[numbers].max(axis=1) / np.where(
            window.spread[numbers], window.spread[numbers], np.inf
        )
        numbers = np.sort(numbers[np.argsort(-closeness, kind="stable")[:MOST_NUMBERS]])
    cuts = [_cuts(column) for column in dense(features[:, numbers]).T.astype(np.float64)]
    cut_indices = np.repeat(numbers, [len(each) for each in cuts])
    all_cuts = np.concatenate([np.empty(0), *cuts])
    on_numbers = Scorecard(cut_indices, all_cuts, np.zeros(len(all_cuts))).passed(features)
    passed = csr_array(hstack([csr_array(features[:, marks] > 0), on_numbers], "csr", np.float32))
    usable = np.flatnonzero(passed.sum(axis=0) >= min(FEWEST_ROWS, passed.shape[0] // 50 + 1))
    return _Tests(
        np.concatenate([marks, cut_indices])[usable],
        np.concatenate([np.zeros(len(marks)), all_cuts])[usable],
        passed[:, usable],
    )


def _cuts(column: Vector) -> Vector:
    """Halfway between neighbouring values, so that no row that has been seen lies on a cut."""
    values = np.unique(column)
    below = values.searchsorted(np.quantile(column, CUTS, method="lower"))
    below = np.unique(np.minimum(below, len(values) - 2))
    return (values[below] + values[below + 1]) / 2 if len(values) > 1 else values[:0]


def _grow(tests: _Tests, members: np.ndarray, most: int, thin: bool) -> Iterator[Scorecard]:
    """Scorecards of 0, 1, 2, … tests for one class against the rest, or a `thin` sample of it."""
    rows, weights = np.arange(len(members)), np.ones(len(members))
    if thin and (others := np.flatnonzero(~members)).size > MOST_OTHERS:
        rows = np.union1d(np.flatnonzero(members), others[:: -(-len(others) // MOST_OTHERS)])
        weights[others] = len(others) / (len(rows) - members.sum())
    passed, targets, weights = csc_array(tests.passed[rows]), members[rows], weights[rows]
    chosen: list[int] = []
    design = np.ones((len(rows), min(most, passed.shape[1]) + 1), order="F")
    logits = np.array([np.log((weights @ targets + 0.5) / (weights @ ~targets + 0.5))])
    while True:
        block = design[:, : len(logits)]
        for _ in range(2):
            logits = _newton_step(block, targets, weights, logits)
        points = np.rint(POINTS_PER_LOGIT * logits)
        kept = np.flatnonzero(points[1:])
        used = np.array(chosen, np.intp)[kept]
        yield Scorecard(tests.indices[used], tests.cuts[used], points[1:][kept], float(points[0]))
        if len(logits) == design.shape[1]:
            return
        # The score test: how far a step in each new weight, and in the intercept, lowers the loss.
        chances = expit(block @ logits)
        curvature = weights * chances * (1 - chances)
        slopes, mass = (passed.T @ np.column_stack([weights * (targets - chances), curvature])).T
        gains = slopes**2 / (mass * (1 - mass / curvature.sum()).clip(0) + 1)
        gains[chosen] = 0
        if gains.max() < 0.5:
            return
        chosen.append(best := int(gains.argmax()))
        design[:, len(logits)] = 0
        design[passed.indices[passed.indptr[best] : passed.indptr[best + 1]], len(logits)] = 1
        logits = np.append(logits, 0.0)


def _newton_step(block: Vector, targets: np.ndarray, weights: Vector, logits: Vector) -> Vector:
    ridge = np.append(1e-3, np.full(len(logits) - 1, RIDGE))
    chances = expit(block @ logits)
    hessian = (block.T * (weights * chances * (1 - chances))) @ block + np.diag(ridge)
    step = np.linalg.solve(hessian, block.T @ (weights * (targets - chances)) - ridge * logits)
    damping = max(1, np.abs(step).max() / 3)  # far off, it overshoots
    return np.asarray(logits + step / damping)
