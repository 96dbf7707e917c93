"""Knowing an edited row again in a file without ids: by its place, and by what is left of it."""

from collections.abc import Sequence, Set
from itertools import groupby

from sparseband.service.pools.identity import Key
from sparseband.service.pools.items import fetch_batches
from sparseband.service.pools.records import ReadyPool
from sparseband.service.revisions.layout import Layout
from sparseband.service.storage.database import Database
from sparseband.tables.identity import SAME_ROW, likeness, values_of

MOVED_TEXT = 0.9  # the least likeness of a text that is not where it was
ROWS_AHEAD = 20  # of those that are gone from one place, with which an unknown row is compared
MOST_COMPARISONS = 200_000  # with rows from elsewhere


def find_edits(
    database: Database,
    pool: ReadyPool,
    layout: Layout,
    known: Sequence[tuple[Key, int | None]],
    unknown: Set[int],
) -> dict[int, Key]:
    """`known` has the pool's rows in order, each with its place in the file unless it is gone."""
    gone = [key for key, place in known if place is None]
    if not (gone and unknown):
        return {}
    names = layout.compared.features
    columns = [column for column in pool.columns if column.name in names]
    batches = fetch_batches(database, pool, [key.row for key in gone])
    free = dict(zip(gone, (row for b in batches for row in values_of(b, names)), strict=True))
    anywhere = len(gone) * len(unknown) <= MOST_COMPARISONS and any(
        c.kind == "text" for c in columns
    )
    gaps, pairs = _gaps(known, unknown), {}
    for chosen, batch in layout.rows_at(unknown):
        for place, values in zip(chosen, values_of(batch, names), strict=True):
            near = [
                key for gap in gaps[place] for key in gap[: -ROWS_AHEAD - 1 : -1] if key in free
            ]
            least = dict.fromkeys(free if anywhere else (), MOVED_TEXT) | dict.fromkeys(
                near, SAME_ROW
            )
            alike = {key: likeness(free[key], values, columns) for key in least}
            if fitting := [key for key in least if alike[key] >= least[key]]:
                pairs[place] = best = max(fitting, key=alike.__getitem__)
                del free[best]
                for gap in (gap for gap in gaps[place] if best in gap[-ROWS_AHEAD:]):
                    while gap.pop() != best:  # those before it were deleted
                        pass
    return pairs


def _gaps(known: Sequence[tuple[Key, int | None]], unknown: Set[int]) -> dict[int, list[list[Key]]]:
    """For each unknown row, the rows that are gone from beside its known neighbours, last first."""
    after: dict[int, list[Key]] = {}
    before: dict[int, list[Key]] = {}
    gap, last = list[Key](), -1
    for key, place in known:
        if place is None:
            gap.append(key)
            continue
        if gap:
            after[last] = before[place] = gap[::-1]
        gap, last = [], place
    after[last] = gap[::-1]
    gaps: dict[int, list[list[Key]]] = {}
    for _, numbered in groupby(enumerate(sorted(unknown)), lambda each: each[1] - each[0]):
        run = [place for _, place in numbered]
        beside = [after.get(run[0] - 1, []), before.get(run[-1] + 1, [])]
        gaps |= dict.fromkeys(run, beside)
    return gaps
