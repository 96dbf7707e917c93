import gzip
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from sparseband.errors import InputError, LimitError
from sparseband.tables import limits
from sparseband.tables.formats import label_studio
from sparseband.tables.reading import open_table
from sparseband.tables.schema import ReadOptions

LONG = "a" * (limits.CELL_CHARACTERS + 1)


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def wide_npz(file):
    sparse.save_npz(file, sparse.coo_array(([1.0], ([0], [0])), shape=(1, 2**40)))


def tall_npz(file):
    sparse.save_npz(file, sparse.coo_array(([1.0], ([0], [0])), shape=(2**40, 1)))


def long_list(file):
    lists = pa.ListArray.from_arrays([0] + [2**24 + 1] * 999, np.zeros(2**24 + 1, np.int8))
    pq.write_table(pa.table({"a": lists}), file)


PAST_A_LIMIT = {
    "list.parquet": (lambda: long_list, "number of values"),
    "cell.csv": (lambda: f"id,text\n1,{LONG}\n", "Line 2.*cell's length"),
    "quoted.csv": (lambda: f'id,text\n1,"{LONG}"\n', "Line 2.*cell's length"),
    "cell.jsonl": (lambda: json.dumps({"text": LONG}), "Line 1.*cell's length"),
    "line.txt": (lambda: LONG * 5, "Line 1: its length"),
    "rows.csv": (lambda: "x\n" + "1\n" * (limits.ROWS + 1), "number of rows"),
    "columns.csv": (lambda: "1," * limits.COLUMNS + "1\n", "number of columns"),
    "keys.jsonl": (lambda: "".join(f'{{"k{i}": 1}}\n' for i in range(30_000)), "leave out"),
    "short.csv": (lambda: "text,label" + ",x" * 999 + "\n" + "a,b\n" * 9000, "leave out"),
    "deep.jsonl": (lambda: nested(limits.NESTING + 1), "nesting"),
    "deeper.json": (lambda: "[" * 100_000, "nesting"),
    "lists.jsonl": (lambda: '{"a":' + "[" * 50 + "]" * 50 + "}", "nesting"),
    "wide.npy": (lambda: lambda f: np.save(f, np.ones((1, limits.DENSE_WIDTH + 1))), "width"),
    "wide.npz": (lambda: wide_npz, "width"),
    "tall.npz": (lambda: tall_npz, "number of rows"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit(opened, name):
    content, message = PAST_A_LIMIT[name]
    with pytest.raises(LimitError, match=message):
        opened(content(), name)


def test_at_a_limit(read):
    assert read(f"id,text\n1,{LONG[1:]}\n").column("text") == [LONG[1:]]
    assert len(read(nested(limits.NESTING), "a.jsonl").rows) == 1


def test_a_file_too_large_is_not_read(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.UPLOAD_BYTES + 1)
    with pytest.raises(LimitError, match="size in bytes"):
        open_table(tmp_path / "a.csv")


def zip_bomb(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", "x\n" * 2**21)


def excel_bomb(file):
    book = openpyxl.Workbook()
    for _ in range(300):
        book.active.append(["a" * 30_000])
    book.save(file)


BOMBS = {
    "gzip": gzip.compress(b"x\n" * 2**21),
    "zip": zip_bomb,
    "npz": lambda file: sparse.save_npz(file, sparse.csr_array(np.ones((10**6, 1)) * [[1, 1, 1]])),
    "excel": excel_bomb,
    "parquet dictionary": lambda file: pq.write_table(pa.table({"text": ["a" * 10**5] * 99}), file),
    "parquet lists": lambda file: pq.write_table(pa.table({"a": [["a" * 900] * 9000, []]}), file),
    "parquet runs": lambda file: pq.write_table(pa.table({"x": np.zeros(10**6)}), file),
}


@pytest.mark.parametrize("name", BOMBS)
def test_files_that_expand_too_far(opened, monkeypatch, name):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "EXCEL_EXPANSION_FLOOR_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 5)
    with pytest.raises(LimitError, match="decompressed size"):
        opened(BOMBS[name], "upload")


def test_a_far_cell_in_a_sheet_costs_nothing(read):
    book = openpyxl.Workbook()
    book.active.append(["x"])
    book.active.append([1])
    book.active["XFD5000"] = " "
    book.save(content := io.BytesIO())
    assert read(content.getvalue()).rows == [{"x": 1}]


def test_quotes_that_never_close_do_not_take_quadratic_time(opened):
    with pytest.raises(InputError, match="quote"):
        opened("a,b,c\n" + 'x",y,"z\n' * 20_000, header=1, quotes=True)


def test_the_manual_names_every_option():
    manual = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
    assert [name for name in ReadOptions.model_fields if f"`{name}`" not in manual] == []


def test_annotations_are_held_whole_only_up_to_a_number_of_cells(opened, monkeypatch):
    monkeypatch.setattr(label_studio, "ANNOTATION_CELLS", 11)
    with pytest.raises(LimitError, match="annotations' cells"):
        opened("id,annotation_id,annotator,text\n" + "1,1,1,A lovely lamp\n" * 3)
