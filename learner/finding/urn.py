"""What a sample drawn without replacement says about the positives that it left in the urn."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

RISK = 0.05  # that a bound is wrong


class Bounds(NamedTuple):
    low: int
    high: int


def most_missed(found: int, recall: float) -> int:
    """How many positives may stay unfound with the target still met."""
    return math.floor(round(found / recall, 9)) - found


def chances_of_so_few(hits: ArrayLike, drawn: ArrayLike, undrawn: int, missed: int) -> np.ndarray:
    """Each sample's chance of at most `hits` in `drawn` rows, if `missed` lie among `undrawn`."""
    from scipy.stats import hypergeom  # slow to import, and most servers never need it

    hits, drawn = np.atleast_1d(hits, drawn)
    if missed > undrawn:
        return np.zeros(len(hits))
    chances, some = np.ones(len(hits)), drawn > 0
    if missed > 0:
        hits, drawn = hits[some], drawn[some]
        chances[some] = hypergeom.cdf(hits, drawn + undrawn, hits + missed, drawn)
    return chances


def chance_of_so_few(hits: ArrayLike, drawn: ArrayLike, undrawn: int, missed: int) -> float:
    """The least of those chances."""
    return float(chances_of_so_few(hits, drawn, undrawn, missed).min())


def most_left(hits: ArrayLike, drawn: ArrayLike, undrawn: int, risk: float = RISK) -> int:
    """An upper bound on the positives among the undrawn rows."""

    def is_too_many(missed: int) -> bool:
        return chance_of_so_few(hits, drawn, undrawn, missed) < risk

    return bisect_left(range(1, undrawn + 1), True, key=is_too_many)


def fewest_left(hits: int, drawn: int, undrawn: int, risk: float = RISK) -> int:
    """A lower bound on the positives among the undrawn rows: all but the most negatives."""
    return undrawn - most_left(drawn - hits, drawn, undrawn, risk)
