"""A sample of the pool, with all that measuring effects needs and that no fit changes."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from sparseband.arrays import Matrix, Vector, widen
from sparseband.errors import InputError
from sparseband.features.featurizer import Featurizer, featurize_texts
from sparseband.learner.pool import TEXT_KINDS, Window
from sparseband.tables.batch import Batch

COMMONEST_WORDS = 2000


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The common words of one text column."""

    column: str
    words: list[str]
    rows: csr_array  # (rows, words): one where a row has a word
    shares: Vector  # of the rows that have each
    features: csr_array  # of an empty text, and then of each word alone
    own: csr_array  # the sample's features, with those of the other columns made zero


class PoolSample:
    def __init__(self, featurizer: Featurizer, batch: Batch) -> None:
        self.featurizer, self.batch = featurizer, batch
        self.features: Matrix = featurizer.transform(batch)

    @cached_property
    def presence(self) -> Vector:
        """The share of rows in which each feature is not zero."""
        return Window(np.arange(len(self.batch)), self.features).density

    @cached_property
    def lexicons(self) -> list[Lexicon]:
        if not any(group.kind == "word" for group in self.featurizer.groups):
            return []
        lexicons = []
        by_feature, width = csc_array(self.features), self.featurizer.dimension
        own: dict[str, Any] = defaultdict(int)
        for group in (group for group in self.featurizer.groups if group.kind in TEXT_KINDS):
            block = widen(csr_array(by_feature[:, group.start : group.stop]), group.start, width)
            own[self.featurizer.feature(group.start).column] += block
        for group in (group for group in self.featurizer.groups if group.kind == "word"):
            leading = range(group.start, min(group.stop, group.start + COMMONEST_WORDS))
            found = {index: self.featurizer.feature(index) for index in leading}
            words = {i: f.text for i, f in found.items() if f.text and _is_a_word(f.text)}
            column, texts = found[group.start].column, list(words.values())
            try:
                features = featurize_texts(self.featurizer, ["", *texts], column)
            except InputError:  # its embedding model is gone, so no new text can be scored
                continue
            rows, shares = csr_array(by_feature[:, list(words)]).sign(), self.presence[list(words)]
            lexicons.append(Lexicon(column, texts, rows, shares, features, own[column]))
        return lexicons


def _is_a_word(term: str) -> bool:
    # Counting bytes passes over "u" and "£", and keeps words of one Chinese character.
    return len(term.encode()) > 1 and any(map(str.isalpha, term))
