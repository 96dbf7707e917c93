"""Whether an addition has more novel rows than chance allows, however many have been tested.

A row is novel if it outranks nearly all of the rows that were held out. So among rows like those,
the number of novel ones is beta-binomial, whatever the rows are. The additions since the last
alarm share one budget of false alarms, of which each later one may spend less.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

NOVEL = 0.95  # a row whose novelty is above this is called novel
FALSE_ALARMS = 0.05  # the chance of any, in an endless run of additions like the pool
LEAST_SHARE = 1.5 * (1 - NOVEL)  # a smaller excess is not worth an alarm, however sure it is
ENOUGH_ROWS = 200  # a smaller addition is also judged together with those before it


class Count(NamedTuple):
    rows: int
    novel: int

    @property
    def is_high(self) -> bool:
        return self.novel >= LEAST_SHARE * self.rows


def alarming(
    count: Count, held_out: int, earlier: Sequence[Count], turn: int, by_terms: float = 1.0
) -> Count | None:
    """The count that raises an alarm, if one does.

    `turn` numbers the additions since the last alarm from 1, and `earlier` has the last of those
    before this one, the newest first. `by_terms` is the chance that any word or value of rows like
    the pool's stands out as much as one of these rows' does.
    """
    together = count
    for each in earlier:
        if together.rows + each.rows <= 2 * ENOUGH_ROWS and together.rows < ENOUGH_ROWS:
            together = Count(together.rows + each.rows, together.novel + each.novel)
        else:
            break
    tests = [(each, _chance_of(each, held_out)) for each in dict.fromkeys([count, together])]
    tests.append((count, by_terms))
    allowed = FALSE_ALARMS * (1 / math.log2(turn + 1) - 1 / math.log2(turn + 2)) / len(tests)
    return next((each for each, chance in tests if each.is_high and chance <= allowed), None)


def _chance_of(count: Count, held_out: int) -> float:
    """Of so many novel rows or more."""
    above = math.ceil((1 - NOVEL) * (held_out + 1))
    below, rows, novel = held_out + 1 - above, count.rows, np.arange(count.novel, count.rows + 1)
    ways = -betaln(novel + 1, rows - novel + 1) - math.log(rows + 1)
    chances = ways + betaln(novel + above, rows - novel + below) - betaln(above, below)
    return float(np.exp(chances).sum())
