"""What each value or range of a table's column adds to the score.

Columns that say the same thing, such as a degree and the years of school, get weights that offset
each other. Neither can change without the other, so each one's effect takes in the other's part.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from sparseband.arrays import Indices, Vector, dense
from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer, spell_number
from sparseband.features.privacy import round_long
from sparseband.learner.decision import (
    Decision,
    KernelMachine,
    Scorecard,
    Scorer,
    is_plain,
    scorers_of,
)
from sparseband.learner.pool import TEXT_KINDS, is_straight
from sparseband.learner.tags.tagger import Tagger
from sparseband.model.attribution import feature_shares, rows_at_once
from sparseband.model.effects import Effect, EffectKind, Level
from sparseband.model.effects.sample import PoolSample
from sparseband.tables.schema import Cell

MOST_COLUMNS = 64
SHOWN_COLUMNS, SHOWN_COLUMNS_A_CLASS = 20, 6
SHOWN_VALUES = 16
RANGES = 7
FEWEST_ROWS = 5  # in a level that is shown, unless the sample is small
TIED = 0.5  # the share of another column's part that a column must explain, to take it in
STRAIGHT = 0.9
EMPTY = "(empty)"


@dataclass(frozen=True, eq=False)
class _Term:
    """A column, or one entry of a vector, with the sample's rows sorted into levels."""

    name: str
    kind: EffectKind
    features: list[int]
    levels: list[Level]  # with no effect yet
    nameable: list[bool]  # for each level. A value that has no feature may be one row's own
    members: csr_array  # (levels, rows): one where a row is in a level
    numbers: Vector | None  # each row's, with NaN for an empty cell
    is_curved: bool  # whether landmarks read it


def column_effects(
    decision: Decision, classes: Sequence[str], sample: PoolSample
) -> Iterator[Effect]:
    rows = min(len(sample.batch), max(rows_at_once(decision), 300))
    terms = [_term(sample, name, indices, rows) for name, indices in _in_use(decision, sample)]
    if not terms:
        return
    # Landmarks speak of several columns at once, so their part is the last, and each takes it in.
    owners = [(index, place) for place, term in enumerate(terms) for index in term.features]
    owners += [
        (index, len(terms))
        for index in np.flatnonzero(~is_straight(sample.featurizer.groups)).tolist()
    ]
    shape = sample.featurizer.dimension, len(terms) + 1
    summing = csr_array((np.ones(len(owners)), tuple(np.transpose(owners))), shape=shape)

    def parts_of(scorer: Scorer) -> Vector:
        """What each term adds to each row's score, beside the average row's: (rows, terms + 1)."""
        parts = dense(feature_shares(scorer, sample.features[:rows])[0] @ summing)
        return np.asarray(parts - parts.mean(axis=0))

    is_curved = np.array([term.is_curved for term in terms])
    scorers, many = scorers_of(decision), len(classes) > 2
    # What raises all of many classes alike speaks for none. A scorecard is shown as it is.
    is_centred = many and not (is_plain(decision) or isinstance(decision, Tagger))
    common = sum(map(parts_of, scorers.values())) / len(scorers) if is_centred else 0
    for number, scorer in scorers.items():
        parts = parts_of(scorer) - common
        squares = np.sum(parts**2, axis=0)
        used = np.flatnonzero(squares[:-1] + squares[-1] * is_curved > 1e-12)
        effects = [
            _effect(classes[number], terms, place, parts, squares) for place in used.tolist()
        ]
        effects.sort(key=lambda effect: -effect.strength)
        yield from effects[: SHOWN_COLUMNS_A_CLASS if many else SHOWN_COLUMNS]


def _in_use(decision: Decision, sample: PoolSample) -> list[tuple[str, list[int]]]:
    """The terms that weigh most, each with its features."""
    featurizer = sample.featurizer
    importance = np.zeros(featurizer.dimension)
    for scorer in scorers_of(decision).values():
        if isinstance(scorer, KernelMachine):
            importance = scorer.scale * featurizer.spread
        else:
            spread = 1 if isinstance(scorer, Scorecard) else featurizer.spread[scorer.indices]
            np.add.at(importance, scorer.indices, np.abs(scorer.values) * spread)
    for group in featurizer.groups:
        importance[group.start : group.stop] *= group.kind not in TEXT_KINDS
    for encoder, span in featurizer.spans:  # nobody could read the entries of a picture's vector
        importance[span] *= encoder.type != "picture"
    members: dict[str, list[int]] = defaultdict(list)
    for index in np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)].tolist():
        feature = featurizer.feature(index)
        name = feature.name if feature.kind == "vector" else feature.column
        for each in featurizer.curved_columns if feature.kind == "landmark" else [name]:
            if each in members or len(members) < MOST_COLUMNS:
                members[each] += [index] * (feature.kind != "landmark")
    return list(members.items())


def _term(sample: PoolSample, name: str, features: list[int], rows: int) -> _Term:
    cells: Sequence[Cell]
    if features and sample.featurizer.feature(features[0]).kind == "vector":
        kind, cells = "number", dense(sample.features[:rows][:, features])[:, 0].tolist()
    else:
        kind = next(column.kind for column in sample.featurizer.columns if column.name == name)
        cells = sample.batch.cells[name][:rows]
    filled = np.array([cell is not None for cell in cells])
    values, places, counts = np.unique(
        [cell for cell in cells if cell is not None], return_inverse=True, return_counts=True
    )
    ranges = np.arange(len(values)) if kind == "category" else _ranges(counts)
    level_of = np.full(rows, ranges.max(initial=-1) + 1)
    level_of[filled] = ranges[places]
    levels = []
    for level, share in enumerate((np.bincount(level_of) / rows).tolist()):
        within = values[ranges.searchsorted(level) : ranges.searchsorted(level, "right")].tolist()
        if not within:
            levels.append(Level(EMPTY, 0, share))
            continue
        ends = within[0], within[-1]
        if kind == "number":
            ends = tuple(round_long(ends, np.ptp(values)).tolist())
        spelled = (
            spell_number(sample.featurizer, name, end, 7) if kind == "number" else str(end)
            for end in ends
        )
        text = " to ".join(dict.fromkeys(spelled))
        levels.append(Level(text, 0, share, *ends) if kind == "number" else Level(text, 0, share))
    numbers = np.array(cells, np.float64) if kind == "number" else None
    members = csr_array((np.ones(rows), (level_of, np.arange(rows))))
    shown: EffectKind = "number" if kind == "number" else "date" if kind == "date" else "category"
    known = {EMPTY, *_known_values(sample.featurizer, name)}
    nameable = [shown != "category" or level.name in known for level in levels]
    return _Term(
        name,
        shown,
        features,
        levels,
        nameable,
        members,
        numbers,
        name in sample.featurizer.curved_columns,
    )


def _known_values(featurizer: Featurizer, column: str) -> Iterator[str | None]:
    for encoder in featurizer.encoders:
        if isinstance(encoder, CategoryEncoder) and encoder.column == column:
            yield from encoder.values


def _ranges(counts: Indices) -> Indices:
    """For ascending values, a range each. One very common value must not swallow all the ranges."""
    if len(counts) <= SHOWN_VALUES:
        return np.arange(len(counts))
    capped = np.minimum(counts, max((counts.sum() - counts.max()) / RANGES, 1))
    steps = (np.cumsum(capped) - capped / 2) * RANGES // capped.sum()
    alone = counts > counts.sum() / RANGES
    starts = (np.diff(steps) > 0) | alone[1:] | alone[:-1]
    return np.append(0, np.cumsum(starts))


def _effect(
    label: str, terms: Sequence[_Term], place: int, parts: Vector, squares: Vector
) -> Effect:
    term, rows = terms[place], len(parts)
    counts = np.diff(term.members.indptr)
    means = np.asarray(term.members @ parts) / counts[:, None]
    explained = counts @ means**2 / np.maximum(squares, 1e-12)
    # Adjusted, since many levels explain something of anything.
    tied = 1 - (1 - explained) * (rows - 1) / max(rows - len(counts), 1) >= TIED
    tied &= len(counts) <= rows / 2
    tied[[place, -1]] = True, term.is_curved
    effects = means[:, tied].sum(axis=1)
    shown = np.flatnonzero((counts >= min(FEWEST_ROWS, rows // 100)) & term.nameable)
    if term.kind == "category":
        weight = np.abs(effects[shown]) * np.sqrt(counts[shown])
        shown = shown[np.argsort(-weight, kind="stable")[:SHOWN_VALUES]]
        shown = shown[np.argsort(-effects[shown], kind="stable")]
    return Effect(
        label,
        term.name,
        term.kind,
        strength=float(np.sqrt(counts @ effects**2 / rows)),
        levels=tuple(replace(term.levels[level], effect=float(effects[level])) for level in shown),
        includes=tuple(
            other.name
            for other, on in zip(terms, tied[:-1], strict=True)
            if on and other is not term
        ),
        per_unit=None if term.numbers is None else _slope(term.numbers, parts @ tied),
    )


def _slope(numbers: Vector, parts: Vector) -> float | None:
    filled = ~np.isnan(numbers)
    if filled.sum() < 2:
        return None
    with np.errstate(all="ignore"):
        (spread, both), (_, other) = np.cov(numbers[filled], parts[filled])
        is_straight = both**2 / spread / other >= STRAIGHT
    return float(both / spread) if is_straight else None
