"""Columns that hold a session's tags, and so must be no features, whether they are read or not."""

from collections import Counter
from collections.abc import Mapping
from numbers import Real

from sparseband.service.context import Context
from sparseband.service.labeling.answers.readers import FlagColumns
from sparseband.service.pools.items import scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.tags import TagQuestion
from sparseband.tables.cells.tags import Tags, flag_in
from sparseband.tables.schema import Cell

CELLS_EXAMINED = 200  # that are filled, of each column


def find_flag_columns(
    context: Context, pool: ReadyPool, question: TagQuestion
) -> FlagColumns | None:
    """Those that are named for a tag, and mostly hold yes and no.

    One with other numbers may be an amount, such as a fee, unless it stands beside such columns.
    """
    tags = Tags(question.meanings)
    named = {
        column.name: question.slots[tag]
        for column in pool.columns
        if column.kind not in ("id", "vector") and (tag := tags.named(column.name))
    }
    seen = {name: Counter[object]() for name in named}
    for block in scan_items(context.database, pool) if named else ():
        cells = to_batch(pool, block).cells
        for name, flags in seen.items():
            for cell, rows in Counter(cells[name]).items():
                flags[_kind_of(cell)] += rows * (cell is not None)
    mostly = {n: s for n, s in seen.items() if 2 * (s[True] + s[False]) > s.total()}
    if all(flags[Real] for flags in mostly.values()):
        return None
    return FlagColumns(question, {n: (named[n], not flags[False]) for n, flags in mostly.items()})


def columns_of_lists(context: Context, pool: ReadyPool, question: TagQuestion) -> list[str]:
    """Features in which at least half of the filled cells name tags."""
    tags = Tags(question.meanings)
    filled: Mapping[str, list[Cell]] = {
        column.name: [] for column in pool.columns if column.kind in ("text", "category")
    }
    for block in scan_items(context.database, pool):
        cells = to_batch(pool, block).cells
        for name, found in filled.items():
            found += (cell for cell in cells[name] if cell not in (None, "", "[]"))
            del found[CELLS_EXAMINED:]
        if all(len(found) == CELLS_EXAMINED for found in filled.values()):
            break
    return [
        name
        for name, found in filled.items()
        if 2 * sum(bool(tags.stated_in(cell).tags) for cell in found) >= len(found) > 0
    ]


def _kind_of(cell: Cell) -> object:
    flag = flag_in(cell)
    return flag if flag is not None else Real if isinstance(cell, Real) else str
