"""The label that stores a set of tags: a mark for each *slot*, which a tag keeps for good.

So no answer changes when a tag is renamed, and one that is added lies past the end of all earlier
answers, where it is unknown.
"""

from collections.abc import Iterable, Sequence
from itertools import zip_longest

import numpy as np

from sparseband.arrays import Marks
from sparseband.learner.tags import ABSENT, PRESENT, UNKNOWN

PREFIX = "\x1f"  # no class's name can start so
YES, NO, UNSAID, TIED = "+", "-", "?", "="  # only a label in force can be tied


def is_marks(label: str | None) -> bool:
    return label is not None and label.startswith(PREFIX)


def pack(marks: Iterable[str]) -> str:
    return PREFIX + "".join(marks).rstrip(UNSAID)


def unpack(label: str, slots: int) -> str:
    return label[1 : 1 + slots].ljust(slots, UNSAID)


def as_array(labels: Sequence[str | None], slots: Sequence[int]) -> Marks:
    """(labels, slots), as the learner takes them."""
    width = max(slots, default=0) + 1
    text = "".join(unpack(label or PREFIX, width) for label in labels).encode()
    said = np.frombuffer(text, np.uint8).reshape(len(labels), width)[:, list(slots)]
    numbers = np.full(128, UNKNOWN, np.int8)
    numbers[[ord(YES), ord(NO)]] = PRESENT, ABSENT
    return numbers[said]


def majority(labels: Sequence[str]) -> str:
    """Tag by tag, among the labels that speak of it."""
    counts = ((said.count(YES), said.count(NO)) for said in _by_slot(labels))
    return pack(
        YES if yes > no else NO if no > yes else TIED if yes else UNSAID for yes, no in counts
    )


def completed(label: str, fallback: str) -> str:
    """With the fallback's marks where it has none of its own."""
    return pack(other if own == UNSAID else own for own, other in _by_slot([label, fallback]))


def is_tied(label: str | None) -> bool:
    return label is not None and label.startswith(PREFIX) and TIED in label


def differ(labels: Iterable[str]) -> bool:
    """Whether any of these labels, of either kind, contradict each other."""
    distinct = list(set(labels))
    if len(distinct) < 2 or not is_marks(distinct[0]):
        return len(distinct) > 1
    return any(YES in said and NO in said for said in _by_slot(distinct))


def folded(label: str, slot: int, into: int | None) -> str:
    """Without one slot, whose mark joins that of another: either's presence is the union's."""
    marks = list(unpack(label, max(len(label), slot + 1, (into or 0) + 1)))
    if into is not None:
        marks[into] = min(marks[slot], marks[into], key=(YES, TIED, NO, UNSAID).index)
    marks[slot] = UNSAID
    return pack(marks)


def _by_slot(labels: Sequence[str]) -> Iterable[tuple[str, ...]]:
    return zip_longest(*(label[1:] for label in labels), fillvalue=UNSAID)
