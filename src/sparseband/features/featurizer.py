"""Fit features on a sample of the pool, then compute them for any rows."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import accumulate, pairwise, starmap
from typing import Annotated, Any, Self, get_args

import numpy as np
from pydantic import Field, model_validator
from scipy.sparse import csr_array, hstack

from sparseband.arrays import Matrix, dense, widen
from sparseband.container import Format
from sparseband.errors import InputError
from sparseband.features.categories import CategoryEncoder, fit_category
from sparseband.features.dates import DatePart
from sparseband.features.embeddings import EmbeddingEncoder, embedding_warnings, fit_embedding
from sparseband.features.encoder import Encoder, Feature, Floats, Packed, require
from sparseband.features.landmarks import LandmarkEncoder, fit_landmarks
from sparseband.features.numbers import NumberEncoder, fit_numbers
from sparseband.features.pictures import PictureEncoder
from sparseband.features.privacy import FEWEST_ROWS, distinct_rows, without_repeated_references
from sparseband.features.text import TextEncoder, fit_texts, letter_encoder
from sparseband.features.vectors import VectorEncoder, fit_vector
from sparseband.learner.pool import FeatureGroup
from sparseband.tables.batch import Batch
from sparseband.tables.names import listed
from sparseband.tables.schema import FEATURE_KINDS, Column

SAMPLE_ROWS = 10_000
_FEWEST_SAMPLE_ROWS = 300
_SAMPLE_CELLS = 3_000_000
_FEW_ROWS = 200  # in more, rows that share nothing are unlikely to start to
MARK = 0.5  # of a category or an empty cell, which then spreads at most as a number does
MOST_DENSE_CATEGORIES = 256

AnyEncoder = (
    VectorEncoder
    | NumberEncoder
    | CategoryEncoder
    | TextEncoder
    | EmbeddingEncoder
    | LandmarkEncoder
    | PictureEncoder
)


class Featurizer(Packed):
    FORMAT = Format("sparseband featurizer", 1)

    columns: list[Column]  # those that rows must bring
    encoders: list[Annotated[AnyEncoder, Field(discriminator="type")]]
    spread: Floats  # each feature's standard deviation over the sample
    warnings: list[str]
    discreet: bool = False  # fitted by the rules of `privacy`, which earlier releases lacked

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(bool(self.groups), "at least one feature")
        require(self.spread.shape == (self.dimension,), "a spread for each feature")
        require(_read_by(self.encoders) == {c.name for c in self.columns}, "the encoders' columns")
        return self

    @cached_property
    def _blocks(self) -> list[tuple[FeatureGroup, Encoder]]:
        blocks: list[tuple[FeatureGroup, Encoder]] = []
        start = 0
        for encoder in self.encoders:
            for kind, width in encoder.layout():
                if width:
                    blocks.append((FeatureGroup(kind, start, start + width), encoder))
                    start += width
        return blocks

    @cached_property
    def groups(self) -> list[FeatureGroup]:
        return [group for group, _ in self._blocks]

    @cached_property
    def spans(self) -> list[tuple[AnyEncoder, slice]]:
        """Each encoder, and where its features lie."""
        widths = (sum(width for _, width in encoder.layout()) for encoder in self.encoders)
        bounds = pairwise(accumulate(widths, initial=0))
        return list(zip(self.encoders, starmap(slice, bounds), strict=True))

    @property
    def dimension(self) -> int:
        return self.groups[-1].stop

    @property
    def derived_columns(self) -> list[Column]:
        """The vector columns that `enrich` adds."""
        return [encoder.derived for encoder in self.embedders]

    @cached_property
    def embedders(self) -> list[PictureEncoder | EmbeddingEncoder]:
        """Those that run a pretrained network."""
        texts = (encoder for encoder in self.encoders if isinstance(encoder, EmbeddingEncoder))
        return [*self.pictures, *texts]

    @cached_property
    def pictures(self) -> list[PictureEncoder]:
        return [encoder for encoder in self.encoders if isinstance(encoder, PictureEncoder)]

    @cached_property
    def curved_columns(self) -> list[str]:
        """Those that the landmarks lie in."""
        landmarks = (each for each in self.encoders if isinstance(each, LandmarkEncoder))
        return [name for encoder in landmarks for name in encoder.reads()]

    def feature(self, index: int) -> Feature:
        place = bisect_right(self.groups, index, key=lambda group: group.stop)
        group, encoder = self._blocks[place]
        return encoder.feature(group.kind, int(index) - group.start)

    def name(self, index: int) -> str:
        return self.feature(index).name

    def enrich(self, batch: Batch) -> Batch:
        """Add what is too dear to compute twice. `transform` uses it where it is present."""
        derived = {encoder.derived.name: encoder.embed(batch) for encoder in self.embedders}
        return Batch(batch.ids, batch.cells, batch.vectors | derived)

    def transform(self, batch: Batch) -> Matrix:
        """Rows × features, as finite float32. A lone vector column passes through untouched."""
        return self.join([block for encoder in self.encoders for block in encoder.encode(batch)])

    def join(self, blocks: Sequence[Matrix]) -> Matrix:
        """The blocks of all the encoders, side by side."""
        if len(blocks) == 1 and self.groups[0].kind == "vector":
            return blocks[0]
        categories = sum(g.stop - g.start for g in self.groups if g.kind == "category")
        if categories > MOST_DENSE_CATEGORIES or any(e.is_sparse() for e in self.encoders):
            return hstack([b if isinstance(b, csr_array) else csr_array(b) for b in blocks], "csr")
        return np.hstack([dense(block) for block in blocks])

    def without(self, columns: Set[str]) -> Self:
        """The features of the other columns, which are then all that rows must bring."""
        if columns.isdisjoint(column.name for column in self.columns):
            return self
        encoders = [kept for each in self.encoders if (kept := each.without(columns))]
        if not encoders:
            raise InputError(f"Without {listed(sorted(columns))} there is nothing to learn from.")
        stays = np.array([name not in columns for name in self.feature_columns])
        for encoder, span in self.spans:
            if isinstance(encoder, LandmarkEncoder):  # these stay while any of their columns does
                stays[span] = not columns >= set(encoder.reads())
        return self.with_encoders(encoders, self.spread[stays])

    def with_encoders(self, encoders: Sequence[Encoder], spread: Floats) -> Self:
        """It keeps the columns that they read."""
        read = _read_by(encoders)
        columns = [column for column in self.columns if column.name in read]
        return self.replace(columns=columns, encoders=encoders, spread=spread)

    @cached_property
    def feature_columns(self) -> list[str]:
        """The column that each feature comes from."""
        names = []
        for group, encoder in self._blocks:
            places = range(group.stop - group.start)
            if len(read := encoder.reads()) == 1:
                names += read * len(places)
            else:
                names += [encoder.feature(group.kind, place).column for place in places]
        return names

    def with_embedding_model(self, source: str) -> Self:
        """The same features, with the first of their networks looked for in another place."""
        encoders = [
            each.model_copy(update={"model": source})
            if isinstance(each, type(self.embedders[0]))
            else each
            for each in self.encoders
        ]
        return self.replace(encoders=encoders)


def featurize_texts(
    featurizer: Featurizer, texts: list[str], column: str | None = None
) -> csr_array:
    """As if each stood in this text column, or in every one. All other features are zero."""
    features: Any = csr_array((len(texts), featurizer.dimension), dtype=np.float32)
    for encoder, span in featurizer.spans:
        if isinstance(encoder, TextEncoder | EmbeddingEncoder) and column in (None, encoder.column):
            batch = Batch([""] * len(texts), {encoder.column: list(texts)}, {})
            own = csr_array(hstack(list(map(csr_array, encoder.encode(batch))), format="csr"))
            features = features + widen(own, span.start, featurizer.dimension)
    return csr_array(features)


def spell_number(featurizer: Featurizer, column: str, number: float, digits: int) -> str:
    """As a percentage, if that is how the file wrote this column."""
    if any(each.percent for each in featurizer.columns if each.name == column):
        return f"{100 * number:.{min(digits, 12)}g}%"
    return f"{number:.{digits}g}"


def rows_to_fit_on(columns: Sequence[Column]) -> int:
    """How many rows to fit on. Fewer of a wide table, whose cells would fill the memory."""
    return min(SAMPLE_ROWS, max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // len(columns)))


def fit_featurizer(
    columns: Sequence[Column],
    sample: Batch,
    embedding_model: str | None = None,
    pictures: Sequence[PictureEncoder] = (),
) -> Featurizer:
    """Raises InputError if no column tells any rows apart. `pictures` need no fitting."""
    offered = [column for column in columns if column.kind in FEATURE_KINDS]
    if not offered:
        raise InputError(
            f"There is nothing to learn from: none of the columns ({_names(columns)}) is read as "
            "text, number, category, date or vector. Set the kind of one that should be."
        )
    works = without_repeated_references(columns, sample)
    fitted = _fit_encoders(offered, works, embedding_model) if len(sample) else ()
    encoders = [encoder for encoder in (*fitted, *pictures) if encoder is not None]
    warnings = []
    if not encoders and len(distinct_rows(offered, sample)) <= _FEW_ROWS:
        encoders += _last_resort(offered, sample)
        warnings.append(
            f"No word or value is in {FEWEST_ROWS} different rows, so none can be learned. "
            "Add more rows."
        )
    if not encoders:
        raise InputError(
            f"There is nothing to learn from: no column ({_names(offered)}) gives a feature that "
            f"tells rows apart. A pool needs at least two rows that differ, and a word or value "
            f"counts only if {FEWEST_ROWS} different rows have it."
        )
    used = _read_by(encoders)
    if unused := [column for column in offered if column.name not in used]:
        warnings.append(
            f"Not used for learning: {_names(unused)}. In the {len(sample):,} rows examined, each "
            f"is constant, or has no value or word in {FEWEST_ROWS} different rows but for e-mail "
            "addresses and long numbers."
        )
    if embedding_model:
        embedders = [each for each in encoders if isinstance(each, EmbeddingEncoder)]
        warnings += embedding_warnings(embedders, sample)
    return Featurizer(
        columns=[column for column in offered if column.name in used],
        encoders=encoders,
        spread=np.concatenate([encoder.spread(sample) for encoder in encoders]),
        warnings=warnings,
        discreet=True,
    )


def _names(columns: Sequence[Column]) -> str:
    return listed(column.name for column in columns)


def _read_by(encoders: Sequence[Encoder]) -> set[str]:
    return {name for encoder in encoders for name in encoder.reads()}


def _fit_encoders(
    columns: Sequence[Column], sample: Batch, embedding_model: str | None
) -> Iterator[AnyEncoder | None]:
    def of_kind(*kinds: str) -> list[Column]:
        return [column for column in columns if column.kind in kinds]

    # Vectors come first, so that a weight's index is its place in the user's own vector.
    for column in of_kind("vector"):
        yield fit_vector(column, sample)
    measured = of_kind("number", "date")
    numbers = fit_numbers(measured, sample, MARK) if measured else None
    yield numbers
    rows = distinct_rows(columns, sample) if of_kind("category", "date") else []
    for column in of_kind("category"):
        yield fit_category(column.name, [sample.cells[column.name][row] for row in rows], MARK)
    for column in of_kind("date"):
        cells = [sample.cells[column.name][row] for row in rows]
        for part in get_args(DatePart):
            yield fit_category(column.name, cells, MARK, part)
    texts = of_kind("text")
    for column, encoder in zip(texts, fit_texts([c.name for c in texts], sample), strict=True):
        yield encoder
        if embedding_model and _varies(column, sample):
            yield fit_embedding(column.name, embedding_model)
    if numbers:
        yield fit_landmarks(numbers, sample)


def _last_resort(columns: Sequence[Column], sample: Batch) -> list[TextEncoder]:
    """So that a pool of a few rows can be started, and grow."""
    names = [c.name for c in columns if c.kind in ("text", "category") and _varies(c, sample)]
    return [letter_encoder(name, f"{name}: " if len(names) > 1 else "") for name in names]


def _varies(column: Column, sample: Batch) -> bool:
    return len(distinct_rows([column], sample)) > 1
