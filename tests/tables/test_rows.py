"""Records in and out, and their stored form."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from sparseband.errors import InputError
from sparseband.tables.batch import Batch
from sparseband.tables.packing import pack_rows, unpack_rows
from sparseband.tables.records import batch_from_records, records_from_batch
from sparseband.tables.schema import Column

COLUMNS = [
    Column(name="text", kind="text"),
    Column(name="n", kind="number"),
    Column(name="town", kind="category"),
    Column(name="day", kind="date"),
    Column(name="s", kind="vector", width=4, sparse=True),
    Column(name="v", kind="vector", width=2),
]
ANSWER = Column(name="label", kind="answer")
RECORD = {
    "text": "Große\0Hi",
    "n": 1,
    "town": "7",
    "day": "2024-02-13",
    "s": {"indices": [1, 3], "values": [2.0, 0.5]},
    "v": [0.0, 1.0],
}


def packed(*records):
    batch = batch_from_records(records, COLUMNS)
    batch.cells["label"] = [f"secret{row}" for row in range(len(records))]
    return pack_rows(batch, [*COLUMNS, ANSWER])


@pytest.mark.parametrize(
    "change",
    [
        {"n": "1.0", "town": " 7", "day": "13/02/2024", "v": "[-0.0, 1]"},
        {"n": np.float32(1), "town": 7.0, "day": date(2024, 2, 13), "v": np.arange(2)},
        {"s": {"indices": [3, 0, 1], "values": [0.5, 0, 2]}, "other": "left out"},
        {"s": [0, 2, 0, 0.5]},
        {"s": csr_array([[0, 2, 0, 0.5]])},
    ],
)
def test_one_row_however_it_is_spelled(change):
    spelled = {f" {name.upper()}": value for name, value in (RECORD | change).items()}
    assert records_from_batch(batch_from_records([spelled], COLUMNS)) == [RECORD]
    first, second = packed(RECORD, spelled)
    assert first.fingerprint == second.fingerprint


def test_rows_that_differ_in_any_feature_differ_in_fingerprint():
    changes = {"text": "x", "n": None, "town": "8", "day": None, "s": [0] * 4, "v": [1, 0]}
    rows = packed(RECORD, *(RECORD | {name: value} for name, value in changes.items()))
    assert len({row.fingerprint for row in rows}) == len(rows)


def test_derived_vectors_do_not_change_the_fingerprint():
    columns = [COLUMNS[0], Column(name="sparseband_embedding", kind="vector", width=2)]
    batch = Batch(["a", "b"], {"text": ["hi", "hi"]}, {columns[1].name: np.eye(2, dtype="f4")})
    first, second = pack_rows(batch, columns)
    assert first.fingerprint == second.fingerprint


@pytest.mark.parametrize("nothing", [None, "N/A", "[No abstract available]"])
@pytest.mark.parametrize("other", [Column(name="id", kind="id"), Column(name="k", kind="ignored")])
def test_different_records_with_no_text_are_different_items(nothing, other):
    cells = {"text": ["hi", "hi", nothing, nothing], "n": [2020] * 4, "k": list("abcd")}
    rows = pack_rows(Batch(list("abcd"), cells, {}), [*COLUMNS[:2], other])
    assert rows[0].fingerprint == rows[1].fingerprint
    assert rows[2].fingerprint != rows[3].fingerprint


def test_the_stored_format_never_changes():
    (row,) = packed(RECORD)
    assert row.cells == '["Große\\u0000Hi",1,"7","2024-02-13","secret0"]'
    assert (
        row.vectors.hex(" ", 4) == "02000000 01000000 03000000 00000040 0000003f 00000000 0000803f"
    )
    assert row.search_text == "0\ngrosse hi\n7"
    assert len(row.fingerprint) == 16


@pytest.mark.parametrize("count", [0, 1, 3])
def test_unpacking_undoes_packing(count):
    batch = batch_from_records(
        [RECORD, RECORD | {"s": [0] * 4, "n": -0.1}, RECORD][:count], COLUMNS
    )
    rows = pack_rows(batch, COLUMNS)
    again = unpack_rows(batch.ids, [r.cells for r in rows], [r.vectors for r in rows], COLUMNS)
    assert records_from_batch(again) == records_from_batch(batch)
    assert again.vectors["s"].shape == (count, 4)
    assert again.vectors["s"].dtype == again.vectors["v"].dtype == np.float32


@pytest.mark.parametrize("cell", [None, "", " ", "NA", float("nan"), float("inf"), 10**400])
def test_empty_numbers(cell):
    assert batch_from_records([{"n": cell}], COLUMNS[1:2]).cells == {"n": [None]}


@pytest.mark.parametrize("cell", [pd.NA, pd.NaT, np.datetime64("NaT", "ns"), np.float32("nan")])
def test_the_empty_cells_of_pandas_and_numpy_are_empty_in_every_kind_of_column(cell):
    batch = batch_from_records([dict.fromkeys(RECORD, cell)], COLUMNS[:4])
    assert list(batch.cells.values()) == [[None]] * 4


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_numpys_times_do_not_depend_on_their_unit(unit):
    day, wait = np.datetime64("2024-02-13", unit), np.timedelta64(5, "m").astype(f"m8[{unit}]")
    batch = batch_from_records([{"n": wait, "town": day, "day": day}], COLUMNS[1:4])
    assert batch.cells == {"n": [300], "town": ["2024-02-13"], "day": ["2024-02-13"]}


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("n", "tall", "'tall' is not a number"),
        ("n", "1_000", "not a number"),
        ("n", [1], "not a number"),
        ("n", "1,234", "decimals or thousands"),
        ("day", "01/02/2024", "day or the month"),
        ("v", [1], "width 1, but the column has width 2"),
        ("v", [1, float("nan")], "NaN"),
        ("v", [1, 1e39], "infinite"),
        ("v", None, "missing"),
        ("v", [[1], [2]], "not a vector"),
        ("s", {"indices": [4], "values": [1]}, "0 to 3"),
        ("s", {"indices": [1, 1], "values": [1, 2]}, "twice"),
        ("s", {"indices": [1], "values": [1, 2]}, "not a vector"),
        ("s", {"indices": [1], "values": [float("inf")]}, "infinite"),
    ],
)
def test_a_bad_cell_is_named(name, value, message):
    with pytest.raises(InputError, match=f"Row 2, column '{name}': .*{message}"):
        batch_from_records([RECORD, RECORD | {name: value}], COLUMNS)


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="Row 1 has no column 'text'; it has 'txt'"):
        batch_from_records([{"txt": "hi"}], COLUMNS[:1])
