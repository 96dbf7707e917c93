"""A random check of the unread rows. Its bounds are exact, and owe nothing to the ranking."""

from bisect import bisect_left
from dataclasses import dataclass

from sparseband.learner.finding.urn import RISK, Bounds, chance_of_so_few, fewest_left, most_left

FIRST_SHARE = 0.83  # the sum of 1 / n³ is 1.202


@dataclass(frozen=True)
class RandomCheck:
    population: int  # the rows that were unread when the sample was drawn from them
    size: int
    positives: int  # in the sample
    negatives: int
    found_outside: int = 0  # positives found since, in the population but not in the sample
    lost: int = 0  # rows of the population that are gone, any of which may have been positive
    number: int = 1  # among the session's checks

    @property
    def missed(self) -> Bounds:
        """The positives of the population that are still unfound.

        A sampled row with no label counts as whichever widens the range, so that the bounds hold
        at any moment, whatever was left for later.
        """
        unlabeled = self.size - self.positives - self.negatives
        rest, risk = self.population - self.size, risk_of(self.number)
        low = fewest_left(self.positives, self.size, rest, risk)
        high = most_left(self.positives + unlabeled, self.size, rest, risk)
        return Bounds(
            max(low - self.found_outside - self.lost, 0),
            max(high - self.found_outside, 0) + unlabeled,
        )


def risk_of(number: int) -> float:
    """Together, all checks have `RISK`. So checking until one passes is no way around it."""
    return RISK * FIRST_SHARE / number**3


def size_to_confirm(unread: int, most_missed: int, number: int = 1) -> int:
    """The smallest sample that, if it holds no positive, bounds the missed ones by this many."""

    def confirms(size: int) -> bool:
        return chance_of_so_few(0, size, unread - size, most_missed + 1) < risk_of(number)

    return 1 + bisect_left(range(1, unread), True, key=confirms)
