"""Columns that hold a session's tags, and so must be no features, whether they are read or not."""

from collections import Counter
from numbers import Real

from sparseband.service.context import Context
from sparseband.service.labeling.answers.readers import FlagColumns
from sparseband.service.pools.items import scan_items, to_batch
from sparseband.service.pools.records import ReadyPool
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.tables.cells.tags import Tags, flag_in
from sparseband.tables.schema import Cell

CELLS_EXAMINED = 200  # that are filled, of each column


def find_tag_columns(
    context: Context, pool: ReadyPool, question: Question
) -> tuple[FlagColumns | None, list[str]]:
    """The columns of flags, and the features in which at least half of the filled cells name tags.

    A column of flags is named for a tag, and mostly holds yes and no. One with other numbers may be
    an amount, such as a fee, unless it stands beside such columns.
    """
    if not isinstance(question, TagQuestion):
        return None, []
    tags = Tags(question.meanings)
    named = {
        column.name: question.slots[tag]
        for column in pool.columns
        if column.kind not in ("id", "vector") and (tag := tags.named(column.name))
    }
    seen = {name: Counter[object]() for name in named}
    filled = {c.name: list[Cell]() for c in pool.columns if c.kind in ("text", "category")}
    for block in scan_items(context.database, pool):
        cells = to_batch(pool, block).cells
        for name, kinds in seen.items():
            for cell, rows in Counter(cells[name]).items():
                kinds[_kind_of(cell)] += rows * (cell is not None)
        for name, found in filled.items():
            found += (cell for cell in cells[name] if cell not in (None, "", "[]"))
            del found[CELLS_EXAMINED:]
        if not named and all(len(found) == CELLS_EXAMINED for found in filled.values()):
            break
    lists = [
        name
        for name, found in filled.items()
        if 2 * sum(bool(tags.stated_in(cell).tags) for cell in found) >= len(found) > 0
    ]
    mostly = {n: s for n, s in seen.items() if 2 * (s[True] + s[False]) > s.total()}
    if all(kinds[Real] for kinds in mostly.values()):
        return None, lists
    return FlagColumns(question, {n: (named[n], not s[False]) for n, s in mostly.items()}), lists


def _kind_of(cell: Cell) -> object:
    flag = flag_in(cell)
    return flag if flag is not None else Real if isinstance(cell, Real) else str
