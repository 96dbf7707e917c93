"""Whether two rows are the same row, as far as their cells can tell.

Everything that must know a row again asks here: adding and editing, resuming from a file, taking
labels from another session, and finding a frame's rows.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import TypeVar
from unicodedata import normalize

from rapidfuzz.distance import Levenshtein
from scipy import sparse

from sparseband.arrays import Matrix
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.values import as_word
from sparseband.tables.cells.vectors import sparse_rows
from sparseband.tables.folding import fold
from sparseband.tables.schema import Cell, Column

T = TypeVar("T")
Values = tuple[str | bytes | None, ...]

SAME_ROW = 0.7  # the least likeness at which a row that has no id is taken for an edit of another
SAME_LABEL = 0.85  # below this, a label may no longer fit
_LONGEST_COMPARED = 20_000  # characters


def values_of(batch: Batch, names: Sequence[str]) -> list[Values]:
    """Each row's cells in these columns, in a form that saving the file again does not change."""
    columns: list[Iterable[str | bytes | None]] = [
        _vectors(batch.vectors[name]) if name in batch.vectors else map(_plain, batch.cells[name])
        for name in names
    ]
    return list(zip(*columns, strict=True)) or [()] * len(batch)


def digests_of(batch: Batch, names: Sequence[str]) -> list[bytes | None]:
    """None for a row whose cells are all empty, which tell nothing."""
    return [
        blake2b(repr(values).encode(), digest_size=12).digest() if any(values) else None
        for values in values_of(batch, names)
    ]


def likeness(one: Values, other: Values, columns: Sequence[Column]) -> float:
    """From 0 to 1. Texts count by their characters, and other cells by whether they are equal."""
    edits = characters = differing = cells = 0
    for column, a, b in zip(columns, one, other, strict=True):
        if column.kind == "text":
            first, second = (fold(str(text or "")[:_LONGEST_COMPARED]) for text in (a, b))
            edits += Levenshtein.distance(first, second)
            characters += max(len(first), len(second))
        else:
            differing, cells = differing + (a != b), cells + 1
    of_cells = _share_kept(differing, cells)
    return min(_share_kept(edits, characters), (1 + of_cells) / 2) if characters else of_cells


def pair(
    known: Sequence[T],
    given: Sequence[T],
    clues: Iterable[Callable[[T], Hashable]],
    item_of: Callable[[T], Hashable] = id,
) -> dict[int, T]:
    """For each given row that has one, its known row. No item is taken twice.

    Each clue pairs, in order, the rows still free on which it agrees. None is no clue.
    """
    pairs: dict[int, T] = {}
    taken = set()
    for clue in clues:
        free = defaultdict(list)
        for row in reversed(known):
            if item_of(row) not in taken and (key := clue(row)) is not None:
                free[key].append(row)
        for place, row in enumerate(given):
            choices = free.get(clue(row), []) if place not in pairs else []
            while choices and item_of(choices[-1]) in taken:
                choices.pop()
            if choices:
                pairs[place] = choices.pop()
                taken.add(item_of(pairs[place]))
    return pairs


def _share_kept(changes: int, size: int) -> float:
    """The first change counts half, so that a slip in something very short is still a slip."""
    return 1 - (changes - 0.5) / size if changes else 1


def _vectors(matrix: Matrix) -> Iterator[bytes]:
    for indices, values in sparse_rows(sparse.csr_array(matrix)):
        yield b"v" + indices.astype("<i4").tobytes() + values.tobytes()


def _plain(cell: Cell) -> str | None:
    word = as_word(cell)
    return plain_spelling(" ".join(normalize("NFC", word).split())) if word else None
