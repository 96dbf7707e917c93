"""Whether one column all but gives the labels away, as an earlier decision would."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from statistics import fmean

from sparseband.tables.folding import fold
from sparseband.tables.schema import Cell, Column

_ALL_BUT_CERTAIN = 0.95
FEWEST_LABELS = 20
_FEWEST_OF_A_CLASS = 3
_EVIDENCE = 10  # in nats, beyond those that picking the best of many columns uses up


def gives_away(column: Column, cells: Sequence[Cell], labels: Sequence[str], among: int) -> bool:
    """Whether each row's cell tells its label, judged only by the other rows.

    `among` is the number of columns that could have been picked, one of which may fit by chance.
    """
    sizes = Counter(labels)
    classes = {label for label, size in sizes.items() if size >= _FEWEST_OF_A_CLASS}
    entropy = sum(size * math.log(len(labels) / size) for size in sizes.values())
    if len(labels) < FEWEST_LABELS or len(classes) < 2 or entropy < _EVIDENCE + math.log(among):
        return False
    wrong = dict.fromkeys(sizes, 0)
    before: dict[str, int] = {}
    misses = 0.0
    for group in _alike(column, cells, labels):
        for label, size in group.items():
            others = _without_one(group, label) or before
            if label in classes and not (others and max(others, key=others.__getitem__) == label):
                wrong[label] += size
                misses += size / sizes[label]
        if misses > 2 * (1 - _ALL_BUT_CERTAIN) * len(classes):  # hopeless, as most columns soon are
            return False
        if column.kind in ("number", "date"):  # a value that occurs once goes by the next lower
            before = group
    return fmean((sizes[c] - wrong[c]) / sizes[c] for c in classes) >= _ALL_BUT_CERTAIN


def _without_one(group: dict[str, int], label: str) -> dict[str, int]:
    return {each: left for each, size in group.items() if (left := size - (each == label))}


def _alike(column: Column, cells: Sequence[Cell], labels: Sequence[str]) -> Iterator[Counter[str]]:
    """The labels that go with each value, in the values' order. A text's is its first word."""
    groups = defaultdict[Hashable, list[str]](list)
    for cell, label in zip(cells, labels, strict=True):
        if column.kind == "text" and cell is not None:
            cell = fold(str(cell)[:100]).strip().partition(" ")[0].rstrip(".,:;")
        groups[cell].append(label)
    values = sorted(groups, key=lambda value: (value is None, value))
    return (Counter(groups[value]) for value in values)
