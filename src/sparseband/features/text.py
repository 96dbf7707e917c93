"""A text column as weighted words, character n-grams and topics of the pool."""

import math
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import PositiveInt, model_validator
from scipy.sparse import csr_array

from sparseband.arrays import Indices, Matrix
from sparseband.features.encoder import Encoder, Feature, Floats, Stored, deviations, require, thin
from sparseband.features.ngrams import GramIndex, blur_digits, common_grams
from sparseband.features.privacy import (
    FEWEST_ROWS,
    plain_text,
    without_addresses,
    without_long_numbers,
)
from sparseband.features.tokens import (
    Counts,
    Tokens,
    count_words,
    discover_words,
    tokenize,
    words_of,
)
from sparseband.features.topics import Topics, fit_topics, no_topics
from sparseband.learner.pool import GroupKind
from sparseband.tables.batch import Batch
from sparseband.tables.folding import fold
from sparseband.tables.schema import Cell

MOST_WORDS = 15_000
MOST_GRAMS = 8000
GRAM_SIZES = (3, 4)
GRAM_TOKENS = 60  # where most texts are longer, words say enough and n-grams only cost time
MOST_CHARACTERS = 50_000
MOST_SHOWN_CHARACTERS = 100  # of a token
SAMPLE_BYTES = 6_000_000  # in UTF-8, which follows the number of words in any script
FULL_COLUMNS = 8  # only so many get n-grams and topics, which fill a row however short its text
FEWEST_WORDS = 500  # of a column, however many share the allowance


class Vocabulary(Stored):
    terms: list[str]
    weights: Floats  # inverse document frequencies

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.weights.shape == (len(self.terms),), "a weight for each term")
        require(bool((self.weights > 0).all()), "positive weights")
        require(len(set(self.terms)) == len(self.terms), "distinct terms")
        return self

    @cached_property
    def places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def weigh(self, counts: Counts) -> Counts:
        """Turn counts into (1 + ln count) · weight, in rows of unit length. Works in place."""
        counts.sort_indices()  # sums then run in the same order whatever else is in the batch
        values, sizes = counts.data, np.diff(counts.indptr)
        np.log(values, out=values)
        values += 1
        values *= self.weights[counts.indices]
        norms = np.sqrt(np.add.reduceat(np.square(values), counts.indptr[:-1][sizes > 0]))
        values /= np.repeat(norms, sizes[sizes > 0])
        return counts


class WordCounts(NamedTuple):
    places: dict[str, int]  # of the vocabulary's words
    known: Counts  # texts × vocabulary
    lengths: Floats  # each text's words, known or not


class TextEncoder(Encoder):
    type: Literal["text"] = "text"
    column: str
    prefix: str  # of every feature's name
    most_characters: PositiveInt  # what follows them in a text is not read
    gram_tokens: PositiveInt  # n-grams come from this many leading tokens
    words: Vocabulary
    grams: Vocabulary
    topics: Topics

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(len(self.topics.loadings) <= len(self.words.terms), "topics of known words")
        return self

    @cached_property
    def _gram_index(self) -> GramIndex:
        return GramIndex(self.grams.terms)

    def reads(self) -> list[str]:
        return [self.column]

    def layout(self) -> list[tuple[GroupKind, int]]:
        return [
            ("word", len(self.words.terms)),
            ("characters", len(self.grams.terms)),
            ("topic", len(self.topics.ends)),
        ]

    def encode(self, batch: Batch) -> list[Matrix]:
        return self.encode_and_count(batch)[0]

    def encode_and_count(self, batch: Batch) -> tuple[list[Matrix], WordCounts]:
        tokens = tokenize(_read(batch.cells[self.column], self.most_characters))
        token_words, sizes = count_words(tokens.distinct, self.words.places)
        every = tokens.counts()
        known = every @ token_words
        known.sort_indices()
        counts = WordCounts(self.words.places, known, every @ sizes)
        words = self.words.weigh(known.copy())
        if not (self.grams.terms or self.topics.ends):
            return [words], counts
        token_grams = self._gram_index.count(tokens.distinct)
        grams = self.grams.weigh(tokens.counts(self.gram_tokens) @ token_grams)
        return [words, grams, self.topics.project(words)], counts

    def only_words(self, places: Indices) -> Self:
        """An encoder of these words alone. Only whether a feature is above zero is kept."""
        words = _unweighted([self.words.terms[place] for place in places])
        return self.replace(words=words, grams=_unweighted([]), topics=no_topics())

    def credit_words(self, batch: Batch, shares: csr_array) -> list[dict[str, float]]:
        """Pass each feature's share of a score back to the words of the text that gave rise to it.

        `shares` is rows × this encoder's features. What one token holds besides its only word, such
        as a comma, counts for that word.
        """
        tokens = tokenize(_read(batch.cells[self.column], self.most_characters))
        every, leading = tokens.counts(), tokens.counts(self.gram_tokens)
        token_words, _ = count_words(tokens.distinct, self.words.places)
        token_grams = self._gram_index.count(tokens.distinct)
        grams_end = len(self.words.terms) + len(self.grams.terms)
        on_words = shares[:, : len(self.words.terms)] + self.topics.credit(
            self.words.weigh(every @ token_words), shares[:, grams_end:].toarray()
        )
        on_grams = shares[:, len(self.words.terms) : grams_end]
        credits = _spread_over(every, token_words, on_words) + _spread_over(
            leading, token_grams, on_grams
        )
        names = [_bare(token) for token in tokens.distinct]
        credited: list[dict[str, float]] = [defaultdict(float) for _ in range(len(batch))]
        found = credits.tocoo()
        for row, token, credit in zip(
            found.row.tolist(), found.col.tolist(), found.data.tolist(), strict=True
        ):
            credited[row][names[token]] += credit
        return credited

    def feature(self, kind: GroupKind, index: int) -> Feature:
        if kind == "word":
            word = self.words.terms[index]
            return Feature(self.prefix + word, self.column, kind, text=word)
        if kind == "characters":
            gram = self.grams.terms[index]
            return Feature(self.prefix + _gram_name(gram), self.column, kind, text=gram)
        high, low = self.topics.ends[index]
        name, opposite = f"topic: {high} vs {low}", f"topic: {low} vs {high}"
        return Feature(self.prefix + name, self.column, kind, opposite=self.prefix + opposite)

    def is_sparse(self) -> bool:
        return True

    def spread(self, sample: Batch) -> Floats:
        return super().spread(_thin(sample, self.column))


def fit_texts(columns: Sequence[str], sample: Batch) -> Iterator[TextEncoder | None]:
    """The columns with the most text get every kind of feature, and the rest only words."""
    sizes = {column: _size(sample, column) for column in columns}
    lesser = sorted(columns, key=sizes.__getitem__, reverse=True)[FULL_COLUMNS:]
    for column in columns:
        prefix = f"{column}: " if len(columns) > 1 else ""
        if column in lesser:
            most_words = max(FEWEST_WORDS, min(MOST_WORDS, 4 * MOST_WORDS // len(lesser)))
            yield _fit_text(column, sample, prefix, most_words, words_only=True)
        else:
            yield _fit_text(column, sample, prefix, MOST_WORDS, words_only=False)


def _fit_text(
    column: str, sample: Batch, prefix: str, most_words: int, *, words_only: bool
) -> TextEncoder | None:
    texts = _distinct_texts(_thin(sample, column).cells[column])
    seen, counts = _count_words(texts)
    words, kept = _choose(seen, counts, most_words)
    grams = _unweighted([]) if words_only else _fit_grams(tokenize(texts))
    if not words.terms and not grams.terms:
        return None
    return TextEncoder(
        column=column,
        prefix=prefix,
        most_characters=MOST_CHARACTERS,
        gram_tokens=GRAM_TOKENS,
        words=words,
        grams=grams,
        topics=no_topics() if words_only else fit_topics(words.weigh(counts[:, kept]), words.terms),
    )


def letter_encoder(column: str, prefix: str) -> TextEncoder:
    """For rows that share too little to give any term. Its terms owe nothing to the pool."""
    return TextEncoder(
        column=column,
        prefix=prefix,
        most_characters=MOST_CHARACTERS,
        gram_tokens=GRAM_TOKENS,
        words=_unweighted([]),
        grams=_unweighted(list("0" + string.ascii_lowercase)),
        topics=no_topics(),
    )


def common_words(cells: Sequence[Cell]) -> list[str]:
    """Those that a fit on these cells could keep."""
    return [word for word, texts in word_frequencies(cells).items() if texts >= FEWEST_ROWS]


def word_frequencies(cells: Sequence[Cell]) -> dict[str, int]:
    """How many distinct texts have each word, but for addresses and long numbers."""
    seen, counts = _count_words(_distinct_texts(cells))
    return dict(zip(seen, np.bincount(counts.indices, minlength=len(seen)).tolist(), strict=True))


def matched_text(feature: Feature, batch: Batch, row: int) -> str | None:
    """What a word or n-gram matched in this row. An n-gram's zeros stand for the row's digits."""
    if feature.text is None or feature.kind == "word" or "0" not in feature.text:
        return feature.text and feature.text.strip()
    cell = str(batch.cells[feature.column][row])[:MOST_CHARACTERS]
    text = f" {fold(' '.join(cell.split()))} "
    start = blur_digits(text).find(feature.text)
    return text[start : start + len(feature.text)].strip() if start >= 0 else None


def _spread_over(tokens: Counts, terms: Counts, shares: csr_array) -> csr_array:
    """From rows × terms to rows × tokens, by how often each token (tokens × terms) holds a term."""
    each_time = shares * (tokens @ terms).astype(np.float64).power(-1)
    return csr_array(tokens * (each_time @ terms.T))


def _bare(token: str) -> str:
    words = [word for word in words_of(token) if word[0].isalnum()]
    return words[0] if len(words) == 1 else token[:MOST_SHOWN_CHARACTERS]


def _read(cells: Sequence[Cell], most_characters: int) -> list[str]:
    return ["" if cell is None else str(cell)[:most_characters] for cell in cells]


def _thin(sample: Batch, column: str) -> Batch:
    """Of long texts, fewer say as much about the vocabulary."""
    rows = math.ceil(len(sample) * SAMPLE_BYTES / max(_size(sample, column), 1))
    return thin(sample, column, rows)


def _size(sample: Batch, column: str) -> int:
    texts = _read(sample.cells[column], MOST_CHARACTERS)
    return sum(len(text.encode(errors="replace")) for text in texts)


def _unweighted(terms: list[str]) -> Vocabulary:
    return Vocabulary(terms=terms, weights=np.ones(len(terms), np.float32))


def _distinct_texts(cells: Sequence[Cell]) -> list[str]:
    """What terms are chosen from: each text once, with no e-mail addresses."""
    texts = dict.fromkeys(map(plain_text, dict.fromkeys(_read(cells, MOST_CHARACTERS))))
    return list(map(without_addresses, texts))


def _count_words(texts: Sequence[str]) -> tuple[list[str], Counts]:
    tokens = tokenize(map(without_long_numbers, texts))  # n-grams keep their shape
    seen, token_words = discover_words(tokens.distinct)
    return seen, tokens.counts() @ token_words


def _fit_grams(tokens: Tokens) -> Vocabulary:
    leading = tokens.counts(GRAM_TOKENS)
    seen = []
    if np.median(np.diff(tokens.starts)) <= GRAM_TOKENS:
        seen = common_grams(tokens.distinct, leading.sum(axis=0), GRAM_SIZES, MOST_GRAMS)
    counts = leading @ GramIndex(seen).count(tokens.distinct)
    return _choose(seen, counts, MOST_GRAMS)[0]


def _choose(terms: Sequence[str], counts: Counts, most: int) -> tuple[Vocabulary, list[int]]:
    """The terms in the most texts, commonest first, but for those that tell no texts apart."""
    texts = counts.shape[0]
    frequencies = np.bincount(counts.indices, minlength=len(terms))
    useful = np.flatnonzero((frequencies >= FEWEST_ROWS) & (deviations(counts) > 0)).tolist()
    # Ties go by spelling, since the order in which terms were met is that of a row's words.
    kept = sorted(useful, key=lambda place: (-frequencies[place], terms[place]))[:most]
    weights = (1 + np.log((1 + texts) / (1 + frequencies[kept]))).astype(np.float32)
    return Vocabulary(terms=[terms[place] for place in kept], weights=weights), kept


def _gram_name(gram: str) -> str:
    """`“fre…”` starts a token, `“…ree”` ends one, and `#` is any digit."""
    before = "" if gram.startswith(" ") else "…"
    after = "" if gram.endswith(" ") else "…"
    return f"“{before}{gram.strip().replace('0', '#')}{after}”"
