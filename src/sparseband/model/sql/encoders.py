"""A translator for each encoder. Each gives queries for (feature, x), and may leave out zeros."""

import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sparseband.errors import InputError
from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer
from sparseband.features.landmarks import LandmarkEncoder
from sparseband.features.numbers import NumberEncoder
from sparseband.features.text import TextEncoder
from sparseband.features.vectors import VectorEncoder
from sparseband.model.sql.cells import cell, moment_in, number_in, respelled, stripped
from sparseband.model.sql.dialects import number, real
from sparseband.model.sql.steps import Steps, single
from sparseband.model.sql.words import words_in
from sparseband.tables.batch import Batch
from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.names import listed
from sparseband.tables.schema import Cell, Column

_LARGEST_VALUE = 1000
_SUNDAY = datetime(2023, 1, 1)


@dataclass(frozen=True)
class Wanted:
    """The features of one encoder that the decision uses."""

    features: Mapping[int, int]  # the model's number, by the encoder's own
    columns: Mapping[str, Column]
    only_signs: bool  # whether it only asks if a word is there


def features_of(steps: Steps, featurizer: Featurizer, used: set[int], *, only_signs: bool) -> str:
    """A step of (feature, x)."""
    columns = {column.name: column for column in featurizer.columns}
    queries = [f"SELECT -1, {real('1')}"]  # what the intercepts multiply
    for encoder, span in featurizer.spans:
        own = {n - span.start: n for n in sorted(used.intersection(range(span.start, span.stop)))}
        if own:
            translate = _TRANSLATORS.get(type(encoder), _refuse)
            queries += translate(steps, encoder, Wanted(own, columns, only_signs))
    exact = steps.union("exact", "feature, x", queries)
    return steps.add("features", "feature, x", f"SELECT feature, {single('x')} FROM {exact}")


def _refuse(_steps: Steps, encoder: Any, wanted: Wanted) -> Iterator[str]:
    is_text = all(wanted.columns[name].kind == "text" for name in encoder.reads())
    scorecard = "start a session with `plain`, whose scorecard tests whole words, or "
    raise InputError(
        f"SQL cannot compute what this model reads in {listed(encoder.reads())}. For a model that "
        f"it can, {scorecard * is_text}drop that column in the session's settings."
    )


def _text(steps: Steps, encoder: TextEncoder, wanted: Wanted) -> Iterator[str]:
    terms = encoder.words.terms
    if not wanted.only_signs or max(wanted.features) >= len(terms):
        _refuse(steps, encoder, wanted)
    words = {feature: terms[place] for place, feature in wanted.features.items()}
    yield words_in(steps, encoder.column, encoder.most_characters, words)


def _vector(steps: Steps, encoder: VectorEncoder, wanted: Wanted) -> Iterator[str]:
    sql, given = steps.dialect, cell(encoder.column)
    elements = steps.add("elements", "place, x", sql.elements(given))
    place, feature = next(iter(wanted.features.items()))
    yield f"SELECT place + {feature - place}, x FROM {elements}"
    fault = sql.fail(f"Column {encoder.column!r} needs {encoder.width} numbers, and has: ", given)
    yield f"SELECT -1, CASE count(x) WHEN {encoder.width} THEN 0.0 ELSE {fault} END FROM {elements}"


def _numbers(steps: Steps, encoder: NumberEncoder, wanted: Wanted) -> Iterator[str]:
    def among(places: list[int], start: int) -> dict[int, int]:
        return {p: wanted.features[n] for n, p in enumerate(places, start) if n in wanted.features}

    ranks_start = len(encoder.valued)
    valued, ranked = among(encoder.valued, 0), among(encoder.ranked, ranks_start)
    marked = among(encoder.marked, ranks_start + len(encoder.ranked))
    values = _scaled(steps, encoder, wanted, {*valued, *ranked, *marked})
    if valued or ranked:
        yield _along_lines(steps, encoder, values, valued, ranked)
    if marked:
        marks = steps.table("marks", "place, feature", marked.items())
        mark = number(encoder.mark)
        yield f"SELECT feature, {mark} FROM {values} JOIN {marks} USING (place) WHERE is_empty"


def _landmarks(steps: Steps, encoder: LandmarkEncoder, wanted: Wanted) -> Iterator[str]:
    numbers = encoder.numbers
    axes = {place: axis for axis, place in enumerate(numbers.valued)}
    ranked = {place: axes[place] for place in numbers.ranked}
    valued = {place: axis for place, axis in axes.items() if place not in ranked}
    values = _scaled(steps, numbers, wanted, set(axes))
    exact = steps.add("exact", "axis, x", _along_lines(steps, numbers, values, valued, ranked))
    row = steps.add("coordinates", "axis, x", f"SELECT axis, {single('x')} FROM {exact}")
    points = steps.table(
        "landmarks",
        "feature, axis, point",
        (
            (feature, axis, coordinate)
            for place, feature in wanted.features.items()
            for axis, coordinate in enumerate(encoder.points[place].tolist())
        ),
    )
    distance = f"sum((x - point) * (x - point)) / {number(encoder.width)}"
    nearness = f"exp({steps.dialect.greatest}(-{distance}, -30.0))"
    yield (
        f"SELECT feature, {number(encoder.height)} * {nearness} "
        f"FROM {row} JOIN {points} USING (axis) GROUP BY feature"
    )


def _scaled(steps: Steps, encoder: NumberEncoder, wanted: Wanted, places: set[int]) -> str:
    """A step of (place, v, is_empty)."""

    def read(name: str) -> str:
        if name not in encoder.dates:
            return number_in(steps, wanted.columns[name])
        return f"(SELECT {steps.dialect.seconds('it')} / 86400 FROM {moment_in(steps, name)})"

    cells = steps.table(
        "numbers",
        "place, it, centre, unit",
        [
            (p, read(encoder.columns[p]), float(encoder.centres[p]), float(encoder.units[p]))
            for p in sorted(places)
        ],
    )
    # Limits come before the division, since PostgreSQL fails on an overflow or an underflow.
    return steps.add(
        "scaled",
        "place, v, is_empty",
        f"SELECT place, CASE WHEN it IS NULL THEN 0.0"
        f" WHEN it > centre + {_LARGEST_VALUE} * unit THEN {_LARGEST_VALUE}.0"
        f" WHEN it < centre - {_LARGEST_VALUE} * unit THEN -{_LARGEST_VALUE}.0"
        f" WHEN abs(it - centre) < 1e-200 AND unit > 1e-100 THEN 0.0"
        f" ELSE (it - centre) / unit END, it IS NULL FROM {cells}",
    )


def _along_lines(
    steps: Steps,
    encoder: NumberEncoder,
    values: str,
    valued: dict[int, int],
    ranked: dict[int, int],
) -> str:
    """A query for these features, by column: a value is one straight line, and a rank several."""
    far = 2.0 * _LARGEST_VALUE
    lines = [(place, feature, -far, far, 0.0, 0.0, 1.0) for place, feature in valued.items()]
    for place, feature in ranked.items():
        table = encoder.ranked.index(place)
        knots = [-far, *encoder.knots[table].tolist(), far]
        levels = np.pad(encoder.levels[table], 1, mode="edge").tolist()
        lines += [
            (place, feature, low, high, low, level, (upper - level) / (high - low))
            for low, high, level, upper in zip(knots, knots[1:], levels, levels[1:], strict=False)
            if high > low
        ]
    name = steps.table("lines", "place, feature, low, high, origin, level, slope", lines)
    return (
        f"SELECT feature, slope * (v - origin) + level FROM {values} JOIN {name} USING (place) "
        "WHERE v >= low AND v < high"
    )


def _category(steps: Steps, encoder: CategoryEncoder, wanted: Wanted) -> Iterator[str]:
    def features(cells: list[Cell]) -> list[int | None]:
        """Asked of the encoder itself. One that the decision does not use is -2."""
        marks = csr_array(encoder.encode(Batch([""] * len(cells), {encoder.column: cells}, {}))[0])
        places = dict(zip(*(each.tolist() for each in marks.nonzero()), strict=True))
        return [
            wanted.features.get(places[n], -2) if n in places else None for n in range(len(cells))
        ]

    choose = _date_part if encoder.part else _value
    yield f"SELECT ({choose(steps, encoder, features)}), {number(encoder.mark)}"


_Features = Callable[[list[Cell]], list[int | None]]


def _date_part(steps: Steps, encoder: CategoryEncoder, features: _Features) -> str:
    if encoder.part == "weekday":
        part = steps.dialect.weekday("substr(it, 1, 10)")
        moments = {day: _SUNDAY + timedelta(days=day) for day in range(7)}
    elif encoder.part == "month":
        part = "CAST(substr(it, 6, 2) AS integer)"
        moments = {month: _SUNDAY.replace(month=month) for month in range(1, 13)}
    else:
        part = "CAST('0' || substr(it, 12, 2) AS integer)"
        moments = {hour: _SUNDAY.replace(hour=hour) for hour in range(24)}
    found = zip(moments, features([each.isoformat() for each in moments.values()]), strict=True)
    cases = " ".join(f"WHEN {key} THEN {feature}" for key, feature in found if feature is not None)
    return f"SELECT CASE {part} {cases} END FROM {moment_in(steps, encoder.column)}"


def _value(steps: Steps, encoder: CategoryEncoder, features: _Features) -> str:
    sql, given = steps.dialect, cell(encoder.column)
    loose = encoder.loose_spellings
    spellings = sorted({value or "" for value in encoder.values} | loose)
    found = zip(
        map(sql.text, spellings), features([each or None for each in spellings]), strict=True
    )
    known = steps.table("categories", "spelling, feature", [(s, str(f)) for s, f in found])
    text = sql.as_text(given)
    typed = steps.add("cell", "it", f"SELECT coalesce({stripped(steps, text)}, '')")
    folded, plain = steps.add("folded", "it", respelled(steps, typed, _cases(loose))), "it"
    if wholes := [
        sql.text(f"{each}.") for each in sorted(loose) if plain_spelling(f"{each}.0") == each
    ]:
        is_whole = f"it <> rtrim(it, '0') AND rtrim(it, '0') IN ({', '.join(wholes)})"
        plain = f"CASE WHEN {is_whole} THEN rtrim(rtrim(it, '0'), '.') ELSE it END"
    exactly, loosely = (
        f"(SELECT feature FROM {step} CROSS JOIN {known} WHERE spelling = {it})"
        for it, step in (("it", typed), (plain, folded))
    )
    return f"coalesce({exactly}, {loosely})"


def _cases(values: set[str]) -> dict[int, str | None]:
    """The case folding of the characters that can become part of these."""
    alphabet = set("".join(values))
    folds = {code: to for code, to in _case_foldings().items() if alphabet.issuperset(to)}
    return {code: folds.get(code) for code in sorted({0, *folds, *(code + 1 for code in folds)})}


@cache
def _case_foldings() -> dict[int, str]:
    every = map(chr, range(128, sys.maxunicode + 1))
    return {ord(each): each.casefold() for each in every if each.casefold() != each}


_TRANSLATORS: dict[type, Callable[[Steps, Any, Wanted], Iterator[str]]] = {
    NumberEncoder: _numbers,
    CategoryEncoder: _category,
    LandmarkEncoder: _landmarks,
    TextEncoder: _text,
    VectorEncoder: _vector,
}
