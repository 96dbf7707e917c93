"""A translator for each kind of scorer. Each gives a query for (class, score)."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from sparseband.arrays import dense
from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Halfspace, KernelMachine, Scorecard, Scorer
from sparseband.model.sql.dialects import number
from sparseband.model.sql.encoders import features_of
from sparseband.model.sql.steps import Steps, exp

_ONE = -1  # the feature that is 1 in every row


def scores_of(steps: Steps, featurizer: Featurizer, scorers: Mapping[int, Scorer]) -> str:
    """A step of (class, score), with a row for each of the scorers, which are all of one kind."""
    translate = _TRANSLATORS[type(next(iter(scorers.values())))]
    return steps.add("scores", "class, score", translate(steps, featurizer, scorers))


def _halfspaces(steps: Steps, featurizer: Featurizer, scorers: Mapping[int, Halfspace]) -> str:
    weights = [
        (owner, feature, float(weight))
        for owner, each in scorers.items()
        for feature, weight in zip(
            [_ONE, *each.indices.tolist()], [each.intercept, *each.values], strict=True
        )
        if weight or feature == _ONE
    ]
    features = features_of(steps, featurizer, {row[1] for row in weights}, only_signs=False)
    table = steps.table("weights", "class, feature, weight", weights)
    return (
        f"SELECT class, sum(x * weight) FROM {features} JOIN {table} USING (feature) GROUP BY class"
    )


def _scorecards(steps: Steps, featurizer: Featurizer, scorers: Mapping[int, Scorecard]) -> str:
    tests = [(owner, _ONE, 0.0, float(card.intercept)) for owner, card in scorers.items()]
    for owner, card in scorers.items():
        lines = zip(card.indices.tolist(), card.cuts.tolist(), card.values.tolist(), strict=True)
        tests += [(owner, feature, _clear(cut), float(points)) for feature, cut, points in lines]
    features = features_of(steps, featurizer, {row[1] for row in tests}, only_signs=True)
    table = steps.table("tests", "class, feature, cut, points", tests)
    return (
        f"SELECT class, sum(points) FROM {features} JOIN {table} USING (feature) "
        "WHERE CASE WHEN cut < 0 THEN x < cut ELSE x > cut END GROUP BY class"
    )


def _clear(cut: float) -> float:
    """The same test of a float32, with a cut that none equals: SQLite may misread a last digit."""
    return cut * (1 + 2**-30) if float(np.float32(cut)) == cut else cut


def _kernels(steps: Steps, featurizer: Featurizer, scorers: Mapping[int, KernelMachine]) -> str:
    """For a support vector u and v = x · scale − shift, both u·v and ‖u − v‖² are sums over x."""
    machine = next(iter(scorers.values()))
    used = set(np.flatnonzero(machine.scale).tolist())
    features = features_of(steps, featurizer, used, only_signs=False)
    support = steps.table("support", "point, feature, weight", _support(machine))
    if machine.kernel == "poly":
        total = f"{number(machine.gamma)} * sum(x * weight) + {number(machine.coef0)}"
        kernel = f"power({total}, {machine.degree})"
    else:
        scales = [(_ONE, 0.0), *((n, float(machine.scale[n] ** 2)) for n in sorted(used))]
        squares = steps.table("squares", "feature, square", scales)
        features = steps.add(
            "features",
            "feature, x, length",
            f"SELECT feature, x, sum(x * x * square) OVER () "
            f"FROM {features} JOIN {squares} USING (feature)",
        )
        kernel = exp(f"{number(-machine.gamma)} * (sum(x * weight) + max(length))")
    values = steps.add(
        "kernel",
        "point, k",
        f"SELECT point, {kernel} FROM {features} JOIN {support} USING (feature) GROUP BY point"
        f"\n  UNION ALL SELECT {_ONE}, 1.0",
    )
    table = steps.table(
        "coefficients",
        "class, point, coefficient",
        (
            (owner, point, float(value))
            for owner, each in scorers.items()
            for point, value in enumerate([each.intercept, *each.coefficients], _ONE)
        ),
    )
    terms = f"{values} JOIN {table} USING (point)"
    return f"SELECT class, sum(k * coefficient) FROM {terms} GROUP BY class"


def _support(machine: KernelMachine) -> Iterator[tuple[int, int, float]]:
    """The terms of that sum which are linear in x."""
    support = machine.support
    for point in range(support.shape[0]):
        u = dense(support[point : point + 1])[0].astype(np.float64)
        if machine.kernel == "poly":
            constant, weights = -u @ machine.shift, u * machine.scale
        else:
            u += machine.shift
            constant, weights = u @ u, -2 * u * machine.scale
        yield point, _ONE, float(constant)
        yield from ((point, n, float(weights[n])) for n in np.flatnonzero(weights).tolist())


_TRANSLATORS: dict[type, Callable[[Steps, Featurizer, Any], str]] = {
    Halfspace: _halfspaces,
    Scorecard: _scorecards,
    KernelMachine: _kernels,
}
