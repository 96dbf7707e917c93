"""What a guide may know of a row besides its features. The served model has to do without it."""

from dataclasses import dataclass

import numpy as np

from sparseband.arrays import Block
from sparseband.learner.guesses.clues import Clues
from sparseband.learner.guides.geometry import Geometry
from sparseband.learner.pool import Window


@dataclass(frozen=True, eq=False)
class Context:
    geometry: Geometry | None
    clues: Clues | None

    @property
    def surroundings(self) -> int:
        """How many columns they fill. The clues follow."""
        return self.geometry.axes.shape[1] if self.geometry else 0

    def of(self, rows: Window) -> Block:
        """(rows, r)"""
        around: Block = np.empty((len(rows.rows), 0), np.float32)
        if self.geometry:
            around = self.geometry.surroundings(rows.features, rows.rows)
        return np.hstack([around, self.clues.of(rows, around)]) if self.clues else around
