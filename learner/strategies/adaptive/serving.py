"""The served model: a sparse halfspace for each of the guide's scores."""

from collections.abc import Iterator

import numpy as np

from sparseband.learner.contract import Certificate, Task
from sparseband.learner.decision import Decision, Multiclass
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window
from sparseband.learner.sparsify.examples import RADIUS, Aim, Target
from sparseband.learner.sparsify.solve import GUESSES_WORTH, automatic_size, certify, sparsify
from sparseband.learner.strategies.adaptive.pseudolabels import PseudoLabels

NEAR_SHARE = 0.8  # of an even share of the pool: the rows that count about in full
# Few weights go further on whether a class wins than on its score where it has lost.
LEAD_SHARE = 2 / 3
SPREAD_ROWS = 3000


def make_sparse(
    task: Task, window: Window, training: TrainingSet, guide: Guide, pseudolabels: PseudoLabels
) -> tuple[Decision, Certificate]:
    """The guide's scores have spread 1 in its units."""
    classes, is_many = len(training.known), training.latents > 1
    labels = len(task.labels) + bool(training.context.clues) * GUESSES_WORTH
    scores = pseudolabels.window.scores[:: 1 + len(window.rows) // SPREAD_ROWS, -training.latents :]
    aim = Aim(
        guide.deviation,
        guide.tolerance * guide.predictive_variance,
        near=NEAR_SHARE / classes,
        all_members=is_many,
        lead_share=LEAD_SHARE * (is_many and guide.name == "dense"),
        radius=RADIUS / (1 + is_many),  # of many, its rival moves too
        unit=max(float(np.sqrt(scores.var(axis=0).mean())), 1e-3 * guide.deviation),
    )
    solved = list(
        sparsify(
            _targets(training, guide, pseudolabels),
            aim,
            task.settings,
            training.standardiser,
            window,
            training.labeled,
            classes=classes,
            automatic=min(labels, automatic_size(labels, classes)),
        )
    )
    duals = np.zeros(len(training))
    for each in solved:
        duals[each.labels] += each.solution.dual[: len(each.labels)]
    if task.classes == 2:
        return solved[0].halfspace, certify(
            solved, training.rows, duals * (2 * training.classes - 1)
        )
    halfspaces = dict(zip(training.known, (each.halfspace for each in solved), strict=True))
    decision = Multiclass(tuple(map(halfspaces.get, range(task.classes))))
    return decision, certify(solved, training.rows, duals)


def _targets(training: TrainingSet, guide: Guide, pseudolabels: PseudoLabels) -> Iterator[Target]:
    is_right = 1 - guide.cavities.chances_wrong(guide.flip_rate)
    places = range(len(training.known))[-training.latents :]
    for place, weights in zip(places, guide.feature_weights(training).T, strict=True):
        scores, rivals = on_labels = pseudolabels.labeled.against_rivals(place)
        is_member = training.classes == place
        # A label that the guide has weighed and overruled would only pull the line toward noise.
        trust = ((scores > rivals) == is_member) * is_right
        on_window = pseudolabels.window.against_rivals(place)
        yield Target(weights, on_window, on_labels, np.where(is_member, 1.0, -1.0), trust)
