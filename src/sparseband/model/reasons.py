"""A row's score, split among its own words and columns instead of the features made from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from sparseband.features.featurizer import Featurizer, spell_number
from sparseband.features.text import TextEncoder
from sparseband.model.effects import Effect
from sparseband.tables.batch import Batch

MOST_NAMED_COLUMNS = 3


@dataclass(frozen=True)
class Contribution:
    name: str
    column: str | None  # None for the baseline, and for the sum of all that is not listed
    contribution: float
    text: str | None = None  # the word or characters that matched, in lower case


def list_reasons(
    featurizer: Featurizer, batch: Batch, shares: csr_array, effects: Sequence[Effect], plain: bool
) -> list[list[Contribution]]:
    """For each row, in no order. They add up to its `shares`, which are (rows, features).

    A `plain` model's words are its own lines, whichever token they are part of.
    """
    reasons: list[list[Contribution]] = [[] for _ in range(len(batch))]
    is_table = np.ones(featurizer.dimension, bool)
    for encoder, span in featurizer.spans:
        if isinstance(encoder, TextEncoder) and not plain:
            is_table[span] = False
            credited = encoder.credit_words(batch, csr_array(shares[:, span]))
            for listed, credits in zip(reasons, credited, strict=True):
                listed += (
                    Contribution(encoder.prefix + word, encoder.column, credit, word)
                    for word, credit in credits.items()
                )
    shares = csr_array(shares.multiply(is_table[None, :]))
    shares.eliminate_zeros()
    for listed, found in zip(reasons, _by_column(featurizer, batch, shares, effects), strict=True):
        listed += found
    return reasons


def _by_column(
    featurizer: Featurizer, batch: Batch, shares: csr_array, effects: Sequence[Effect]
) -> Iterator[list[Contribution]]:
    features = {index: featurizer.feature(index) for index in np.unique(shares.indices).tolist()}
    together = _together(effects)
    for row in range(len(batch)):
        span = slice(*shares.indptr[row : row + 2])
        sums: dict[tuple[str, tuple[str, ...]], float] = defaultdict(float)
        words = []
        for index, share in zip(
            shares.indices[span].tolist(), shares.data[span].tolist(), strict=True
        ):
            feature = features[index]
            if feature.kind == "word":
                words.append(Contribution(feature.name, feature.column, share, feature.text))
                continue
            columns = together.get(feature.column, (feature.column,))
            if feature.kind == "landmark":
                columns = tuple(featurizer.curved_columns)
            if feature.kind == "embedding":
                names: tuple[str, ...] = (f"the {feature.name.rpartition(' [')[0]}",)
            elif feature.kind == "vector":
                names = (feature.name,)
            elif len(columns) > MOST_NAMED_COLUMNS:
                names = ("its numbers taken together",)
            else:
                names = tuple(_cell(featurizer, batch, row, name) for name in columns)
            sums[columns[0], names] += share
        yield words + [
            Contribution(", ".join(names), c, share) for (c, names), share in sums.items()
        ]


def _together(effects: Sequence[Effect]) -> dict[str, tuple[str, ...]]:
    """Small groups of columns whose weights offset each other, and mislead when read apart."""
    groups: dict[str, tuple[str, ...]] = {}
    for effect in effects:
        group = (effect.column, *effect.includes)
        if 1 < len(group) <= MOST_NAMED_COLUMNS and groups.keys().isdisjoint(group):
            groups |= dict.fromkeys(group, group)
    return groups


def _cell(featurizer: Featurizer, batch: Batch, row: int, column: str) -> str:
    if column not in batch.cells:  # an entry of a vector
        return column
    cell = batch.cells[column][row]
    if cell is None:
        return f"{column} is empty"
    spelled = spell_number(featurizer, column, cell, 12) if isinstance(cell, float) else cell
    return f"{column} = {spelled}"
