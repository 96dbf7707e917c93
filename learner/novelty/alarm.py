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
LEAST_SHARE = 2 * (1 - NOVEL)  # a smaller excess is not worth an alarm, however sure it is
ENOUGH_ROWS = 200  # a smaller addition is also judged together with those before it


class Count(NamedTuple):
    rows: int
    novel: int


def alarming(count: Count, held_out: int, earlier: Sequence[Count], turn: int) -> Count | None:
    """The count that raises an alarm, if one does.

    `turn` numbers the additions since the last alarm from 1, and `earlier` has the last of those
    before this one, the newest first.
    """
    together = count
    for each in earlier:
        if together.rows + each.rows <= 2 * ENOUGH_ROWS and together.rows < ENOUGH_ROWS:
            together = Count(together.rows + each.rows, together.novel + each.novel)
        else:
            break
    tests = list(dict.fromkeys([count, together]))
    allowed = FALSE_ALARMS * (1 / math.log2(turn + 1) - 1 / math.log2(turn + 2)) / len(tests)
    for each in tests:
        if each.novel >= LEAST_SHARE * each.rows and _chance_of(each, held_out) <= allowed:
            return each
    return None


def _chance_of(count: Count, held_out: int) -> float:
    """Of so many novel rows or more."""
    above = math.ceil((1 - NOVEL) * (held_out + 1))
    below, rows, novel = held_out + 1 - above, count.rows, np.arange(count.novel, count.rows + 1)
    ways = -betaln(novel + 1, rows - novel + 1) - math.log(rows + 1)
    chances = ways + betaln(novel + above, rows - novel + below) - betaln(above, below)
    return float(np.exp(chances).sum())
