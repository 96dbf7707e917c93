"""Learning curves, and the summaries of them that the plots and the tables share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

MARGIN = "margin sampling"
MARGIN_OURS = "margin sampling, sparseband's features"
PEER_RANDOM = "random draws"
EPSILONS = (0.1, 0.05, 0.02, 0.01, 0.005, 0.002)


class Run(NamedTuple):
    case: str
    learner: str
    seed: int
    curve: list[tuple[int, float]]  # labels spent, and the error or F1 of the model then


class Job(NamedTuple):
    """A run that has yet to be measured."""

    case: str
    learner: str
    seed: int
    measure: Callable[[], list[tuple[int, float]]]


def cases(runs: Sequence[Run]) -> list[str]:
    return list(dict.fromkeys(run.case for run in runs))


def by_learner(runs: Sequence[Run], case: str) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.case == case:
            groups.setdefault(run.learner, []).append(run)
    return groups


def value_at(runs: Sequence[Run], labels: float, before_any: float) -> np.ndarray:
    """For each run, the figure of the last model fitted within this many labels."""
    return np.array(
        [
            next((value for spent, value in reversed(run.curve) if spent <= labels), before_any)
            for run in runs
        ]
    )


def labels_to(runs: Sequence[Run], error: float) -> np.ndarray:
    """For each run, the labels spent when the error first came down to this; inf if never."""
    return np.array(
        [next((spent for spent, value in run.curve if value <= error), np.inf) for run in runs]
    )
