"""A wide table's numbers are read together, which must give what reading cell by cell gives."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparseband.errors import InputError
from sparseband.tables.batch import concatenate
from sparseband.tables.cells.number_block import NumberCells
from sparseband.tables.formats import grid, parquet, parquet_numbers, quoting, source, wide_lines
from sparseband.tables.formats.wide import wide_columns
from sparseband.tables.packing import pack_rows
from sparseband.tables.reading import open_table
from sparseband.tables.records import records_from_batch

WIDTH, ROWS = 60, 12
NUMBERS = {
    "whole": lambda n: n % 5,
    "point": lambda n: f"{n}.250",
    "comma": lambda n: f"{n},25",
    "gaps": lambda n: ["", "NA", f"-.{n}", "1e-3"][n % 4],
}
ODD_CELLS = [
    *("", "-0", "1e3", "1e999", "007", "+1", "1,5", "1.500", "NA", ".", "true", " ", "9" * 18),
    *("1e-7", "0.00001", "8e15", "10.0", "1.05", "5e-324", "1.2.3", "#DIV/0!"),
    *('"7"', '""', '"a\tb"', '"a\nb"', '"a""b"', 'a"b', '"a"b', '"open', "1\t2"),
]


@pytest.fixture
def both_ways(monkeypatch):
    def outcome(path):
        try:
            table = open_table(path)
            whole = concatenate(list(table.batches()))
            batches = table.sample(5), whole, whole.take([7, 1]), *whole.split(7)
            cells = [(batch.ids, records_from_batch(batch)) for batch in batches]
            packed = [pack_rows(batch, table.columns) for batch in table.batches()]
            return table.columns, table.warnings, repr(cells), packed  # `repr` tells 1 from 1.0
        except InputError as error:
            return str(error)

    def read(path):
        for module in (source, parquet):
            monkeypatch.setattr(module, "CHUNK_ROWS", 5)
        together = outcome(path)
        for module in (grid, parquet_numbers, quoting):
            monkeypatch.setattr(module, "FEWEST_COLUMNS", 10**6)
        return together, outcome(path)

    return read


def lines_of(number):
    rows = [[number(row + column) for column in range(WIDTH)] for row in range(ROWS)]
    header = [*(f"x{n}" for n in range(WIDTH)), "text", "label"]
    return [header, *([*row, "some words", f"{n % 2}.0"] for n, row in enumerate(rows))]


def write(folder, lines):
    path = folder / "wide.tsv"
    path.write_text("".join("\t".join(map(str, line)) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize("odd", ODD_CELLS)
def test_a_late_odd_cell(both_ways, tmp_path, odd, kind):
    lines = lines_of(NUMBERS[kind])
    lines[8][0] = odd
    together, one_by_one = both_ways(write(tmp_path, lines))
    assert together == one_by_one


def test_short_empty_and_repeated_lines(both_ways, tmp_path):
    lines = lines_of(NUMBERS["point"])
    lines[7:7] = [lines[0], lines[1][:55], [""] * (WIDTH + 2), [*lines[2], "", ""]]
    together, one_by_one = both_ways(write(tmp_path, lines))
    assert together == one_by_one
    assert "the header again" in " ".join(together[1])


def test_rows_without_features_and_numbers_among_words(both_ways, tmp_path):
    lines = [[*line[:20], line[-1], *line[20:WIDTH]] for line in lines_of(NUMBERS["gaps"])]
    lines[3] = lines[9] = [*[""] * 20, "1.0", *[""] * (WIDTH - 20)]
    together, one_by_one = both_ways(write(tmp_path, lines))
    assert together == one_by_one


def test_numbers_of_every_type_in_parquet(both_ways, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet_numbers, "_COLUMNS_AT_ONCE", 25)
    monkeypatch.setattr(parquet_numbers, "_ROWS_AT_ONCE", 4)
    random = np.random.default_rng(0)
    kinds = [np.float64, np.float32, np.int8, np.uint32, np.int64]
    columns = {
        f"x{n}": pa.array(
            random.uniform(0, 99, ROWS).round(1).astype(kinds[n % 5]),
            mask=random.random(ROWS) < 0.2,
        )
        for n in range(WIDTH)
    }
    columns |= {
        "id": range(ROWS),
        "code": [2**60 + row for row in range(ROWS)],
        "ratio": [np.inf, np.nan, *range(2, ROWS)],
        "nothing": pa.nulls(ROWS, pa.float64()),
        "label": [0.0, 1.0] * (ROWS // 2),
        "nested.a": range(ROWS),
        "nested": [{"a": row * row} for row in range(ROWS)],
    }
    pq.write_table(pa.table(columns), path := tmp_path / "wide.parquet", row_group_size=9)
    together, one_by_one = both_ways(path)
    assert together == one_by_one
    assert len(together[0]) == len(columns)


def test_one_stray_cell_slows_only_its_own_column():
    cells = "1.5", "", "NA", '"2"'
    rows = [wide_lines.as_line(",".join([cell] * WIDTH), ",", WIDTH) for cell in cells]
    first, *others = wide_columns([*rows, ["seven", *["7"] * (WIDTH - 1)]])
    assert first == ["1.5", None, "NA", "2", "seven"]
    assert all(isinstance(column, NumberCells) for column in others)
    np.testing.assert_equal(others[-1].values, [1.5, np.nan, np.nan, 2, 7])
