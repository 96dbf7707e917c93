"""Features for a pool that has grown."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer, fit_featurizer
from sparseband.features.text import TextEncoder
from sparseband.features.tokens import discover_words, tokenize
from sparseband.tables.batch import Batch
from sparseband.tables.schema import FEATURE_KINDS, Cell, Column

RECURRING = 3  # rows in which a word or category must stand to be worth new features


def lacks_features(featurizer: Featurizer, columns: Sequence[Column], rows: Batch) -> bool:
    """Whether a word or a category recurs in these rows that it has no feature for."""
    read = {column.name for column in featurizer.columns}
    for column in columns:  # one that was constant has no encoder at all
        unread = column.kind in FEATURE_KINDS and column.name not in read
        if unread and len(_recurring(rows.cells.get(column.name, ()))) > 1:
            return True
    for encoder in featurizer.encoders:
        if isinstance(encoder, CategoryEncoder) and encoder.part is None:
            if _recurring(rows.cells[encoder.column]) - set(encoder.values):
                return True
        elif isinstance(encoder, TextEncoder) and _has_new_words(encoder, rows):
            return True
    return False


def refit_featurizer(old: Featurizer, columns: Sequence[Column], sample: Batch) -> Featurizer:
    """Embeddings are stored with the rows, so their encoders stay as they are."""
    new = fit_featurizer(columns, sample)
    read = {column.name for column in new.columns} | {each.column for each in old.embedders}
    return Featurizer(
        columns=[column for column in columns if column.name in read],
        encoders=[*new.encoders, *old.embedders],
        spread=np.concatenate([new.spread, *(each.spread(sample) for each in old.embedders)]),
        warnings=new.warnings,
    )


def _recurring(cells: Sequence[Cell]) -> set[str | None]:
    counts = Counter(None if cell is None else str(cell) for cell in cells)
    return {value for value, rows in counts.items() if rows >= RECURRING}


def _has_new_words(encoder: TextEncoder, rows: Batch) -> bool:
    texts = {str(cell)[: encoder.most_characters] for cell in rows.cells[encoder.column] if cell}
    tokens = tokenize(texts)
    words, token_words = discover_words(tokens.distinct)
    frequencies = np.bincount((tokens.counts() @ token_words).indices, minlength=len(words))
    recurring = {words[place] for place in np.flatnonzero(frequencies >= RECURRING)}
    return not recurring.issubset(encoder.words.terms)
