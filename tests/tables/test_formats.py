import gc
import gzip
import json
import pickle
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

from sparseband.errors import InputError
from sparseband.tables.reading import open_table
from sparseband.tables.schema import Column

RECORDS = [
    {"id": "007", "text": "Win a prize", "price": 1.234, "day": "2024-02-01", "label": 1},
    {"id": "8", "text": "See you at noon", "price": None, "day": "2024-03-13", "label": None},
]
DATED = [record | {"day": date.fromisoformat(record["day"])} for record in RECORDS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in RECORDS[0]}
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
GRID = [list(DATED[0]), *(list(record.values()) for record in DATED)]
MATRIX = np.array([[0, 1.5, 0], [2, 0, -1]])


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book.save


def parquet(table):
    return lambda file: pq.write_table(pa.table(table), file)


def npy(array):
    return lambda file: np.save(file, array)


def zipped(**members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return write


SAME_POOL = {
    "list.json": json.dumps(RECORDS, indent=1),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    "columns.json": json.dumps(COLUMNS),
    "pandas.json": json.dumps({name: dict(enumerate(cells)) for name, cells in COLUMNS.items()}),
    "split.json": json.dumps({"columns": GRID[0], "data": GRID[1:]}, default=str),
    "keyed.json": json.dumps({r["id"]: {k: r[k] for k in list(r)[1:]} for r in RECORDS}),
    "lines.json": LINES,
    "nan.jsonl": LINES.replace("null", "NaN"),
    "recased.jsonl": LINES.replace('"text": "See', '" Text": "See'),
    "windows.jsonl": LINES.replace("\n", "\r\n\r\n").encode("utf-16"),
    "rows.jsonl.gz": gzip.compress(LINES.encode()),
    "rows.zip": zipped(rows=LINES),
    "rows.parquet": parquet(pa.Table.from_pylist(DATED)),
    "plain.xlsx": workbook(Data=GRID),
    "titled.xlsx": workbook(
        About=[["Made in May"]], Data=[["Report"], [], *([None, *row] for row in GRID)]
    ),
}


@pytest.mark.parametrize("name", SAME_POOL)
@pytest.mark.parametrize("named", [True, False])
def test_every_format_gives_the_same_pool(read, name, named):
    pool = read(SAME_POOL[name], name if named else "upload")
    clean = read(
        "id,text,price,day,label\n"
        "007,Win a prize,1.234,2024-02-01,1\n8,See you at noon,,2024-03-13,\n"
    )
    assert (pool.kinds, pool.ids, pool.rows) == (clean.kinds, clean.ids, clean.rows)


def test_json_keeps_long_ids_and_spreads_nested_objects(read):
    pool = read(
        '[{"id": 123456789012345678901, "data": {"text": "hi \\ud83d", "tags": ["a"]}}]', "a.json"
    )
    assert pool.ids == ["123456789012345678901"]
    assert pool.rows == [{"data.text": "hi \ufffd", "data.tags": '["a"]'}]


def test_json_lists_of_texts_and_of_vectors(read):
    assert read('["a", "b"]', "a.json").rows == [{"text": "a"}, {"text": "b"}]
    assert read("[1, 2]\n[3, 4]\n", "a.jsonl").column("vector") == [[1, 2], [3, 4]]


def test_parquet_types(read):
    table = {
        "id": [1234567890123456789],
        "single": pa.array([0.1], pa.float32()),
        "money": [Decimal("1.50")],
        "flag": [True],
        "town": pa.array(["Oslo"]).dictionary_encode(),
        "at": pa.array([86_400 * 10**9 + 1], pa.timestamp("ns")),
        "user": [{"age": 3}],
        "v": pa.array([[1, 2]], pa.list_(pa.float32(), 2)),
    }
    pool = read(parquet(table))
    assert pool.ids == ["1234567890123456789"]
    assert list(pool.rows[0].values()) == [0.1, 1.5, "true", "Oslo", "1970-01-02", 3, [1, 2]]


def test_several_sheets_need_the_option(read):
    book = workbook(May=GRID, June=GRID[:2])
    with pytest.raises(InputError, match=r"'May', 'June'.*`sheet`"):
        read(book)
    assert read(book, sheet="june").ids == ["007"]


def test_excel_ids_keep_the_zeros_that_the_sheet_shows(read):
    book = openpyxl.Workbook()
    book.active.append(["id", "x"])
    book.active.append([7, 1])
    book.active["A2"].number_format = "000"
    assert read(book.save).ids == ["007"]


@pytest.mark.parametrize(
    "content",
    [
        npy(MATRIX),
        npy(np.asfortranarray(MATRIX)),
        npy(MATRIX.astype(">f2")),
        lambda file: np.savez(file, MATRIX),
    ],
)
def test_dense_matrices(opened, content):
    table = opened(content, "upload")
    assert table.columns == [Column(name="vector", kind="vector", width=3)]
    (batch,) = table.batches()
    assert batch.ids == ["0", "1"]
    np.testing.assert_array_equal(batch.vectors["vector"], MATRIX.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    "content",
    [
        lambda file: sparse.save_npz(file, sparse.csr_matrix(MATRIX)),
        lambda file: sparse.save_npz(file, sparse.coo_array(MATRIX)),
        "1 1:1.5\n-1 0:2 2:-1\n",
        "# from one\r\n+1 2:1.5\r\n-1 1:2 3:-1 # last\r\n",
    ],
)
def test_sparse_matrices_stay_sparse(opened, content):
    table = opened(content, "upload")
    assert table.columns[0] == Column(name="vector", kind="vector", width=3, sparse=True)
    np.testing.assert_array_equal(table.sample(9).vectors["vector"].toarray(), MATRIX)


def test_svmlight_targets_are_answers(read):
    pool = read("+1 1:1\n-1 2:1\n", "a.svm")
    assert (pool.kinds["label"], pool.column("label")) == ("answer", ["1", "-1"])


def test_svmlight_for_a_model_never_guesses_where_indices_start(read):
    expected = [Column(name="vector", kind="vector", width=5, sparse=True)]
    with pytest.raises(InputError, match="`first_index`"):
        read("1 2:1\n", "a.svm", expected)
    assert read("1 2:1\n", "a.svm", expected, first_index=0).rows[0]["vector"]["indices"] == [2]
    assert read("1 5:1\n", "a.svm", expected).rows[0]["vector"]["indices"] == [4]


def npz_with_a_wild_index(file):
    np.savez(file, format="csc", shape=[2, 2], data=[1.0], indices=[10**6], indptr=[0, 1, 1])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", npy(np.array([[1, 2], [3, np.nan]])), "Row 2.*index 1 is NaN"),
        ("a.npy", npy(np.array([[1e300]])), "infinite"),
        ("a.npy", npy(np.zeros((0, 3))), "empty"),
        ("a.npy", npy(np.zeros(3)), "two dimensions"),
        ("a.npy", npy(np.array([["a"]])), "real numbers"),
        ("a.npy", npy(np.array([[{}]])), "Python objects"),
        ("a.npy", pickle.dumps(MATRIX), "pickle"),
        ("a.npy", b"not a matrix", "NumPy matrix"),
        ("a.npz", lambda file: np.savez(file, X=MATRIX, y=[0, 1]), "'X.npy', 'y.npy'"),
        ("a.npz", npz_with_a_wild_index, "sparse matrix"),
        ("a.svm", "1 1:1\n1 2:inf\n", "Row 2.*infinite"),
        ("a.svm", "1 x:y\n", "SVMlight"),
        ("a.json", "[]", "empty"),
        ("a.json", '[{"a": 1},\n{"a": }]', "Line 2 is not valid JSON"),
        ("a.json", '{"train": [{"a": 1}], "test": [{"a": 2}]}', "'train', 'test'"),
        ("a.jsonl", '{"a": 1}\n\nnull\n', "Line 3 must be an object"),
        ("a.jsonl", '{"id": 1, "a": 1}\n{"a": 2}\n', "Line 2.*id is empty"),
        ("a.parquet", b"PAR1\x15 cut short", "Parquet"),
        ("a.parquet", parquet({"v": [[1.0], [1.0, 2.0]]}), "Row 2.*width 2"),
        ("a.parquet", parquet({"v": [[1.0], [None]]}), "Row 2.*NaN"),
        ("a.xlsx", workbook(), "empty"),
        ("a.xlsx", workbook(A=[["id", "x"], [1.2345678901234567e18, 1]]), "lost its last digits"),
        ("a.xls", b"\xd0\xcf\x11\xe0 old", r"Save it as \.xlsx"),
        ("a.csv.gz", gzip.compress(b"x\n1\n", mtime=0)[:-5], "gzip"),
    ],
)
def test_refusals_name_the_cause(opened, name, content, message):
    with pytest.raises(InputError, match=message):
        opened(content, name)


def test_no_expanded_copy_is_left_behind(tmp_path):
    path = tmp_path / "upload"
    path.write_bytes(gzip.compress(b"x\n1\n"))
    assert open_table(path, "rows.csv.gz").rows == 1
    path.write_bytes(gzip.compress(b"\n"))
    with pytest.raises(InputError):
        open_table(path, "rows.csv.gz")
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]
