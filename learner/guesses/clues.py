"""What the dense guide is told of each source: its guess, and that guess's *echo*.

The echo is what a row's features say that the source would guess, as a ridge regression learns from
the other rows. It averages away the source's slips, and speaks where the source is silent.
"""

import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np

from sparseband.arrays import Block, Indices, Matrix, beside
from sparseband.learner.contract import Guesses
from sparseband.learner.guides.gaussian import ExactSolver, Prior
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window, locate

MOST_ROWS = 2500  # that an echo is learned from
FEWEST_ROWS = 10
ALONE = 4  # how many times an echo counts where there is no guess, of which it is a faint copy
NOISE, SURROUNDINGS = 1.0, 0.5  # variances, beside 1 for a row's own features


@dataclass(frozen=True, eq=False)
class _Echo:
    weights: Block  # (dimension, s)
    surrounding_weights: Block  # (r, s)
    intercepts: Block  # (s,)
    rows: Indices  # those that it learned from, ascending
    left_out: Block  # (those rows, s): each one's, without its own guess


@dataclass(frozen=True, eq=False)
class Clues:
    guesses: Guesses
    known: Indices
    codes: Block  # (known + 1, s): each guess in latent scores, and last of all no guess
    echoes: list[_Echo | None]

    def of(self, rows: Window, surroundings: Block) -> Block:
        """(rows, 2 · g · s): each source's guess, and then each one's echo."""
        guesses = _places(self.known, self.guesses.of(rows.rows)).T
        told = self.codes[guesses]
        echoed = np.zeros_like(told)
        for echo, block in zip(self.echoes, echoed, strict=True):
            if echo:
                block += rows.scores(echo.weights) + surroundings @ echo.surrounding_weights
                block += echo.intercepts
                places, found = locate(echo.rows, rows.rows)
                block[found] = echo.left_out[places[found]]
        echoed[guesses < 0] *= ALONE
        return np.hstack([*told, *echoed])

    def on_features(self, weights: Block) -> Block | int:
        """(dimension, s) weights that score about as these (2 · g · s, s) do on the clues."""
        both = weights.reshape(2, len(self.echoes), -1, weights.shape[1]).sum(axis=0)
        return sum(echo.weights @ own for echo, own in zip(self.echoes, both, strict=True) if echo)


def clues_of(
    guesses: Guesses, known: Indices, latents: int, window: Window, geometry: Geometry | None
) -> Clues:
    codes = np.eye(len(known) + 1, len(known), dtype=np.float32)
    codes[:-1] -= 1 / len(known)
    codes = codes[:, -latents:]
    echoes = [
        window.derived(
            (zlib.crc32(places.tobytes()), codes.shape),  # a third class changes the latents
            partial(_learn_echo, window, geometry, places, codes),
        )
        for places in _places(known, guesses.of(window.rows)).T
    ]
    return Clues(guesses, known, codes, echoes)


def _places(known: Indices, guesses: Indices) -> Indices:
    """Among the known classes, or −1."""
    places, found = locate(known, guesses)
    return np.where(found, places, -1)


def _learn_echo(
    window: Window, geometry: Geometry | None, guesses: Indices, codes: Block
) -> _Echo | None:
    places = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(guesses >= 0))[:MOST_ROWS])
    if geometry is None or len(places) < FEWEST_ROWS:
        return None
    standardiser, given, rows = geometry.standardiser, window.features[places], window.rows[places]
    surroundings, targets = geometry.surroundings(given, rows), codes[guesses[places]]
    width, count = len(standardiser.columns), surroundings.shape[1]
    shape = np.append(standardiser.relevance, np.full(count, SURROUNDINGS))
    mean = np.append(standardiser.mean, np.zeros(count))
    features: Matrix = beside(standardiser.standardise(given), surroundings)
    solver = ExactSolver(features, Prior(shape, np.zeros(len(shape), np.intp), mean, 1.0))
    precisions = np.full((len(places), 1), 1 / NOISE)
    posterior = solver.solve(np.ones(1), precisions, precisions * targets)
    pulled = posterior.cavity_variances * precisions * (targets - posterior.scores)
    solved = solver.weights()
    weights, intercepts = standardiser.restore(solved[:width], solved[-1])
    return _Echo(
        weights.astype(np.float32), solved[width:-1], intercepts, rows, posterior.scores - pulled
    )
