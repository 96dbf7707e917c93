import numpy as np
import pytest

from sparseband.tables.columns.leakage import gives_away
from sparseband.tables.schema import Column

LABELS = ["in" if n % 10 == 0 else "out" for n in range(200)]
NOISE = np.random.default_rng(0).random(200).tolist()


def judged(kind, cell_of, labels=LABELS, among=5):
    cells = [cell_of(label == "in", noise) for label, noise in zip(labels, NOISE, strict=False)]
    return gives_away(Column(name="x", kind=kind), cells, labels, among)


@pytest.mark.parametrize(
    ("kind", "cell_of"),
    [
        ("category", lambda found, noise: "I" if found or noise > 0.99 else "E"),
        ("category", lambda found, noise: None if found else f"reason {noise > 0.5}"),
        ("number", lambda found, noise: found + noise),
        ("text", lambda found, noise: f"{'Keep' if found else 'DROP'}: {noise}"),
    ],
)
def test_a_column_that_tells_the_label_is_caught(kind, cell_of):
    assert judged(kind, cell_of)


@pytest.mark.parametrize(
    ("kind", "cell_of"),
    [
        ("category", lambda found, noise: "the same"),
        ("category", lambda found, noise: str(noise)),
        ("number", lambda found, noise: found / 2 + noise),
    ],
)
def test_a_constant_a_code_or_a_merely_useful_column_is_not(kind, cell_of):
    assert not judged(kind, cell_of)


def test_among_thousands_of_columns_it_takes_more_labels():
    labels = ["in", "out"] * 11
    assert judged("category", lambda found, _: found, labels, among=5)
    assert not judged("category", lambda found, _: found, labels, among=7000)
