"""The words and values that some rows have far more often than others do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from sparseband.features.categories import common_values
from sparseband.features.privacy import FEWEST_ROWS, round_long
from sparseband.features.text import word_frequencies
from sparseband.tables.batch import Batch
from sparseband.tables.schema import Cell, Column
from sparseband.wire.drift import Term

MOST_TERMS = 12
LEAST_RATIO = 3
CHANCE = 1e-3  # that a term which is no commoner looks so much so
TAIL = 0.005  # of the known numbers, on each side of their usual range


class Contrast(NamedTuple):
    words: list[Term]
    values: list[Term]
    chance: float = 1.0  # that any term would stand out so, were the rows all of one kind


def contrast(rows: Batch, known: Batch, columns: Sequence[Column]) -> Contrast:
    """The surest first. They are held to what a model may hold, as webhooks carry them."""
    found: list[tuple[float, bool, Term]] = []
    tried = 0
    for column in columns:
        if column.kind not in ("text", "category", "number"):
            continue
        for value, here, there in _counts(
            column, rows.cells[column.name], known.cells[column.name]
        ):
            tried += 1
            share, known_share = here / len(rows), there / len(known)
            if here >= FEWEST_ROWS and share >= LEAST_RATIO * known_share:
                chance = bdtrc(here - 1, here + there, len(rows) / (len(rows) + len(known)))
                term = Term(column=column.name, value=value, share=share, known_share=known_share)
                found.append((float(chance), column.kind == "text", term))
    found = sorted(found, key=lambda each: (each[0], each[2].value))
    words, values = (
        [term for chance, is_word, term in found if is_word == wanted and chance <= CHANCE]
        for wanted in (True, False)
    )
    return Contrast(words[:MOST_TERMS], values[:MOST_TERMS], tried * found[0][0] if found else 1.0)


def _counts(
    column: Column, cells: Sequence[Cell], known: Sequence[Cell]
) -> Iterator[tuple[str, int, int]]:
    """Each term, with the number of rows that have it here and among the known."""
    if column.kind == "text":
        here, there = word_frequencies(cells), word_frequencies(known)
        for word in here.keys() | there.keys():
            if word[0].isalnum():
                yield word, here.get(word, 0), there.get(word, 0)
        return
    yield "empty", list(cells).count(None), list(known).count(None)
    if column.kind == "category":
        ours, theirs = (Counter(map(str, each)) for each in (cells, known))
        yield from (
            (v, ours[v], theirs[v])
            for v in {*common_values(cells), *common_values(known)}
            if v is not None
        )
        return
    new, old = (np.array(each, np.float64) for each in (cells, known))
    if np.isfinite(old).any():
        ends = np.quantile(old[np.isfinite(old)], [TAIL, 1 - TAIL])
        low, high = (float(f"{end:.4g}") for end in round_long(ends, ends[1] - ends[0]))
        yield f"below {low:.12g}", int(np.sum(new < low)), int(np.sum(old < low))
        yield f"above {high:.12g}", int(np.sum(new > high)), int(np.sum(old > high))
