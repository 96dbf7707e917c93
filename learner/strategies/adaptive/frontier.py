"""The rows that may be asked next, nearest a boundary first.

They come from the window. A rare class may have no row there, so on a larger pool a fit also asks
for a scan, and the rows that score best for the rare classes join in.
"""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Arrays, Indices, Matrix, Vector, stack
from sparseband.learner.contract import Task
from sparseband.learner.decision import Halfspace
from sparseband.learner.finding.scan import scan_request
from sparseband.learner.guides.guide import Guide
from sparseband.learner.guides.likelihood import logits_of
from sparseband.learner.guides.training import TrainingSet
from sparseband.learner.pool import Window
from sparseband.learner.strategies.adaptive.belief import GuidedBelief
from sparseband.learner.strategies.adaptive.pseudolabels import Contest, PseudoLabels, guide_scores
from sparseband.learner.strategies.basics import askable

RARE = 0.1  # of an even share of the window


@dataclass(frozen=True, eq=False)
class Frontier:
    rows: Indices
    gaps: Vector  # each row's margin, in units in which it varies as one score does
    _places: Indices  # in the window and then the shortlist, end to end
    _windows: list[Window]

    def features(self, ranks: Indices) -> Matrix:
        window, shortlist = self._windows[0], self._windows[-1]
        places = self._places[ranks]
        is_beyond = places >= len(window.rows)
        beyond = shortlist.features[places[is_beyond] - len(window.rows)]
        features = stack(window.features[places[~is_beyond]], beyond)
        return features[np.argsort(np.argsort(is_beyond, kind="stable"), kind="stable")]


def frontier_of(task: Task, belief: GuidedBelief) -> Frontier:
    windows, pseudolabels = [belief.window], belief.pseudolabels
    margins = pseudolabels.window.margins
    if task.shortlist and len(task.shortlist.rows):
        windows.append(task.shortlist)
        scores = logits_of(guide_scores(task.shortlist, belief.training, belief.guide))
        margins = np.append(margins, Contest(scores + pseudolabels.offsets).margins)
    rows = np.concatenate([window.rows for window in windows])
    places = askable(task, rows)
    if len(windows) > 1:  # a row may be in both
        places = np.intersect1d(places, np.unique(rows, return_index=True)[1], assume_unique=True)
    places = places[np.argsort(margins[places], kind="stable")]
    gaps = margins[places] / np.sqrt(min(belief.training.latents, 2))
    return Frontier(rows[places], gaps, places, windows)


def scan_for_rare_classes(
    task: Task, window: Window, training: TrainingSet, guide: Guide, pseudolabels: PseudoLabels
) -> Arrays:
    """The state that asks for a scan of the whole pool, if one is called for."""
    count = len(training.known)
    sizes = np.bincount(pseudolabels.window.winners, minlength=count)
    is_rare = sizes < RARE * len(window.rows) / count
    if len(window.rows) == task.pool.size or not is_rare.any():
        return {}
    toward = np.diff(1.0 * is_rare) if training.latents == 1 else is_rare - is_rare.mean()
    weights, _ = training.standardiser.restore(guide.weights @ toward[:, None], np.zeros(1))
    return scan_request(Halfspace.from_weights(weights[:, 0].astype(np.float64)))
