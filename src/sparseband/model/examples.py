"""Made-up rows with their scores, which a model file carries so that a port can check itself.

They are made from the featurizer alone, so they give away nothing that the file does not hold.
"""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from sparseband.arrays import Scores
from sparseband.errors import InputError
from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer
from sparseband.features.numbers import SPREAD, NumberEncoder
from sparseband.features.text import TextEncoder
from sparseband.tables.schema import Column

_ROWS = 6  # of which the last is empty
_WORDS = 12
_MOST_SPARSE_NUMBERS = 50
# Each meets some of the rules for words, whatever the vocabulary.
_SPELLINGS: list[Callable[[list[str]], str]] = [
    " ".join,
    lambda words: ", ".join(words + words[:3]).upper() + "!",
    lambda words: "’s (£12.50) ".join(words[:4]) + " '" + "' '".join(words[4:]),
    lambda words: "\t\n".join(f"{word[:1]}\u00ad{word[1:]}" for word in words) + " ﬁne cafe\u0301",
    lambda words: "東京".join(words[:6]) + " 🇫🇷 " + "-".join(words[6:]),
]


def worked_examples(featurizer: Featurizer, score: Callable[[Any], Scores]) -> list[dict[str, Any]]:
    """None if the model needs a network that cannot be had here, or a cell that cannot be made."""
    cells = {column.name: _cells(featurizer, column) for column in featurizer.columns}
    rows = [{name: column[row] for name, column in cells.items()} for row in range(_ROWS)]
    with suppress(InputError):
        scores = score(rows)
        known = np.where(np.isfinite(scores), scores.astype(object), np.array(None)).tolist()
        return [{"row": row, "score": each} for row, each in zip(rows, known, strict=True)]
    return []


def _cells(featurizer: Featurizer, column: Column) -> list[Any]:
    random = np.random.default_rng(list(column.name.encode()))
    if column.kind == "vector":
        return [_vector(column, random, row < _ROWS - 1) for row in range(_ROWS)]
    cells: list[Any] = [None] * (_ROWS - 1)
    if column.kind == "text":
        cells = [spell(["made", "up", "row"]) for spell in _SPELLINGS]
    for encoder in featurizer.encoders:
        if isinstance(encoder, NumberEncoder) and column.name in encoder.columns:
            cells = _numbers(encoder, column, random)
        elif column.name not in encoder.reads():
            continue
        elif isinstance(encoder, CategoryEncoder) and not encoder.part:
            cells = [
                encoder.values[n] for n in random.integers(len(encoder.values), size=len(cells))
            ]
        elif isinstance(encoder, TextEncoder) and (terms := encoder.words.terms[:300]):
            picks = random.integers(len(terms), size=(len(cells), _WORDS))
            cells = [f([terms[n] for n in row]) for f, row in zip(_SPELLINGS, picks, strict=True)]
    return [*cells, None]


def _numbers(encoder: NumberEncoder, column: Column, random: np.random.Generator) -> list[Any]:
    place = encoder.columns.index(column.name)
    spread = SPREAD * encoder.units[place] * random.normal(size=_ROWS - 1)
    numbers = encoder.centres[place] + spread
    if column.kind != "date":
        return [float(f"{number:.6g}") for number in numbers]
    minutes = (numbers.clip(-700_000, 2_900_000) * 1440).round()  # the years 1 to 9999
    return [(datetime(1970, 1, 1) + timedelta(minutes=each)).isoformat() for each in minutes]


def _vector(column: Column, random: np.random.Generator, is_filled: bool) -> Any:
    width = column.width or 0
    if not column.sparse:
        return (random.integers(-8, 9, width) / 16 * is_filled).tolist()
    indices = np.unique(random.integers(width, size=_MOST_SPARSE_NUMBERS * is_filled))
    return {
        "indices": indices.tolist(),
        "values": (random.integers(1, 9, len(indices)) / 8).tolist(),
    }
