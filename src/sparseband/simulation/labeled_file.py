"""Turning a labeled file into a problem. The answers stay on this side of the connection."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sparseband.arrays import Indices
from sparseband.errors import InputError
from sparseband.simulation.problem import HELD_OUT_ROWS, Problem
from sparseband.tables.batch import Batch, concatenate
from sparseband.tables.names import NameIndex, listed, name_key
from sparseband.tables.reading import Table, open_labeled
from sparseband.tables.schema import FEATURE_KINDS, ReadOptions
from sparseband.tables.writing import write_table
from sparseband.wire.common import MOST_CLASSES

HELD_OUT_SHARE = 0.25
_AFFIRMATIVE = {"1", "+1", "1.0", "true", "yes", "positive"}


def file_problem(
    path: Path,
    truth: str,
    positive: str | None,
    options: ReadOptions,
    seed: int,
    folder: Path,
    hold_out: bool = True,
) -> Problem:
    table, cells = open_labeled(path, truth, options)
    features = [column for column in table.columns if column.kind in FEATURE_KINDS]
    if NameIndex(column.name for column in features).get("id"):
        raise InputError("A feature column is named `id`. Rename it, or add --columns id=ignored.")

    classes, number_of = _classes(Counter(filter(None, cells.values())), truth, positive)
    answers = {item_id: classes[number_of[cell]] for item_id, cell in cells.items() if cell}
    numbers = np.array([number_of[cell] if cell else -1 for cell in cells.values()], np.intp)
    known, held = numbers >= 0, hold_out & _hold_out(numbers, np.random.default_rng(seed))

    with (pool := folder / "pool.parquet").open("wb") as file:
        file.writelines(write_table("parquet", features, _select(table, known & ~held)))
    notes = list(table.warnings)
    if unknown := len(cells) - len(answers):
        notes.append(f"Rows left out because their {truth!r} is empty: {unknown:,}.")
    return Problem(
        name=path.name,
        pool=pool,
        upload_options={"columns": {column.name: column.kind for column in features}},
        classes=classes,
        oracle=lambda items: [answers[item.id] for item in items],
        held_out=concatenate(list(_select(table, held))),
        truth=numbers[held],
        notes=tuple(notes),
    )


def _classes(
    counts: Counter[str], column: str, positive: str | None
) -> tuple[tuple[str, ...], dict[str, int]]:
    """The classes (of two, the negative one first), and the number that each cell stands for."""
    spelling = {name_key(value): value for value, _ in reversed(counts.most_common())}
    sizes = Counter[str]()
    for value, count in counts.items():
        sizes[name_key(value)] += count
    values = listed(spelling[key] for key, _ in sizes.most_common())
    if len(sizes) < 2:
        raise InputError(f"The column {column!r} needs two classes, and has {values or 'none'}.")
    if positive is not None:
        chosen = name_key(positive)
        if chosen not in sizes:
            raise InputError(f"The column {column!r} has no {positive!r}. It has {values}.")
    elif len(sizes) > MOST_CLASSES or len(sizes) > max(2, sizes.total() / 2):
        raise InputError(
            f"The column {column!r} has {len(sizes):,} values in {sizes.total():,} rows, too many "
            f"to be classes: {values}. Name one with --positive, to learn it against the rest."
        )
    elif len(sizes) > 2:
        places = {key: place for place, key in enumerate(sorted(sizes))}
        return tuple(map(spelling.__getitem__, places)), {v: places[name_key(v)] for v in counts}
    else:
        chosen = min(sizes, key=lambda key: (key not in _AFFIRMATIVE, sizes[key], key))
    others = [spelling[key] for key in sizes if key != chosen]
    classes = (others[0] if len(others) == 1 else f"not {spelling[chosen]}", spelling[chosen])
    if min(sizes[chosen], sizes.total() - sizes[chosen]) < 2:
        raise InputError(
            f"{classes[0]!r} and {classes[1]!r} each need at least two rows: one to learn from "
            "and one to measure on."
        )
    return classes, {value: int(name_key(value) == chosen) for value in counts}


def _hold_out(numbers: Indices, random: np.random.Generator) -> NDArray[np.bool_]:
    """The same share of each class, so that a rare one is on both sides. −1 stands for none."""
    share = min(HELD_OUT_SHARE, HELD_OUT_ROWS / np.count_nonzero(numbers >= 0))
    held = np.zeros(len(numbers), bool)
    for number in range(numbers.max() + 1):
        if len(members := np.flatnonzero(numbers == number)) > 1:
            held[random.choice(members, max(1, round(share * len(members))), replace=False)] = True
    return held


def _select(table: Table, wanted: NDArray[np.bool_]) -> Iterator[Batch]:
    start = 0
    for batch in table.batches():
        rows = np.flatnonzero(wanted[start : start + len(batch)])
        start += len(batch)
        yield batch.take(rows.tolist())
