"""What is known of the tags before any answer: their names, and the sources that guess them.

As with classes, a source's *echo* is what a row's features say that it would guess.
"""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from sparseband.arrays import Block, Indices, Marks
from sparseband.learner.contract import Descriptions, TagTask
from sparseband.learner.guides.descriptions import described_weights
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window, locate
from sparseband.learner.tags import PRESENT, UNKNOWN
from sparseband.learner.tags.regression import MOST_EXACT_ROWS, USUAL_SHARE, Linear, regress

NAME_CREDENCE = 0.5
GUESS_CREDENCE, ECHO_CREDENCE = 0.7, 0.25  # shared among the sources
FEWEST_GUESSES = 10  # that an echo is learned from


@dataclass(frozen=True, eq=False)
class _Echo:
    scores: Linear
    rows: Indices  # those that it learned from, ascending
    left_out: Block  # (those rows, t)

    def of(self, rows: Window) -> Block:
        scores = self.scores.of(rows)
        if len(self.rows):
            places, found = locate(self.rows, rows.rows)
            scores[found] = self.left_out[places[found]]
        return scores


class Hints:
    """For some of the tags: likeness to their names, the echoes, and the guesses."""

    def __init__(self, task: TagTask, window: Window, geometry: Geometry, tags: Indices) -> None:
        self._task, self._tags = task, tags
        self._names = _likeness_to_names(task.descriptions, geometry, tags)
        sources = self.guesses(window.rows).transpose(1, 0, 2)
        self._echoes = [
            window.derived(
                zlib.crc32(marks.tobytes()), partial(_learn_echo, window, geometry, marks)
            )
            for marks in sources
        ]
        shared = np.repeat([ECHO_CREDENCE, GUESS_CREDENCE], len(sources)) / max(len(sources), 1)
        self.usual = [NAME_CREDENCE, *shared]
        self.guessed = (sources == PRESENT).any(axis=(0, 1))  # (t,)
        self.sources = len(sources)

    def guesses(self, rows: Indices) -> Marks:
        """(rows, sources, t)"""
        if self._task.guesses is None:
            return np.empty((len(rows), 0, len(self._tags)), np.int8)
        return self._task.guesses.of(rows)[:, :, self._tags]

    def of(self, rows: Window) -> list[Block]:
        """Each is (rows, t). Where a source is silent, its echo speaks for it."""
        echoes = [echo.of(rows) for echo in self._echoes]
        told = zip(self.guesses(rows.rows).transpose(1, 0, 2), echoes, strict=True)
        guesses = [np.where(marks == UNKNOWN, echo, marks) for marks, echo in told]
        return [self._names.of(rows), *(each - USUAL_SHARE for each in echoes + guesses)]

    def weights(self, credence: Block) -> Block:
        """(d + r, t) that score about as the blend does. An echo stands in for its guess."""
        echoes = [echo.scores for echo in self._echoes]
        parts = zip(credence, [self._names, *echoes, *echoes], strict=True)
        return np.asarray(sum(own * hint.weights for own, hint in parts))


def _likeness_to_names(
    descriptions: Descriptions | None, geometry: Geometry, tags: Indices
) -> Linear:
    if descriptions:
        texts = np.flatnonzero(np.isin(descriptions.classes, tags))
        places = np.searchsorted(tags, descriptions.classes[texts])
        descriptions = Descriptions(
            descriptions.features[texts], places, descriptions.is_name[texts]
        )
    own = described_weights(descriptions, len(tags), geometry.standardiser)
    weights = np.pad(own, ((0, geometry.axes.shape[1]), (0, 0)))
    return Linear(geometry, weights, np.zeros(len(tags)))


def _learn_echo(window: Window, geometry: Geometry, marks: Marks) -> _Echo:
    guessed = np.flatnonzero((marks != UNKNOWN).any(axis=1))
    most = MOST_EXACT_ROWS * (len(guessed) >= FEWEST_GUESSES)
    places = np.sort(np.random.default_rng(0).permutation(guessed)[:most])
    rows = Window(window.rows[places], window.features[places])
    found = regress(geometry, rows, marks[places])
    return _Echo(found.residual, rows.rows, found.left_out)
