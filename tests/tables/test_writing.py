import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from sparseband.tables.batch import Batch
from sparseband.tables.records import records_from_batch
from sparseband.tables.schema import Column
from sparseband.tables.writing import write_table

FORMATS = ["csv", "jsonl", "parquet"]
LABEL = Column(name="sparseband_label", kind="text")
FORMULAS = ["=1+1", "+44 20", "-x", "@me", "\t=1", "\r=1", " =1", "-1+2", "＝1"]


def export(format, columns, *batches):
    return b"".join(write_table(format, columns, batches))


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_reads_back_the_same(opened, format):
    columns = [
        Column(name="id", kind="id"),
        Column(name="=note", kind="text"),
        Column(name="n", kind="number"),
        Column(name="zip", kind="category"),
        Column(name="day", kind="date"),
        Column(name="label", kind="answer"),
        Column(name="dense", kind="vector", width=2),
        Column(name="sparse", kind="vector", width=9, sparse=True),
    ]
    cells = {
        "=note": ["=SUM(A1) is here", '\'=one\r\ntwo; "three" ', None],
        "n": [-1.234, 10**15, None],
        "zip": ["007", "-5", "007"],
        "day": ["2024-02-01", None, "2024-02-01T09:30:00+01:00"],
        "label": ["1.0", "NA", None],
        LABEL.name: ["+1", "-1", None],
    }
    vectors = {
        "dense": np.array([[0.1, -1e-30], [0, 3], [1e30, 1 / 3]], np.float32),
        "sparse": csr_array(np.eye(3, 9, -1, np.float32) / 3),
    }
    batch = Batch(["007", "=id", "1234567890123456789"], cells, vectors)
    first = export(format, [*columns, LABEL], batch)
    table = opened(first, f"export.{format}")
    unmarked = [column.model_copy(update={"decimal": None}) for column in table.columns]
    assert unmarked == [*columns, Column(name=LABEL.name, kind="answer")]
    assert table.warnings == []
    (again,) = table.batches()
    assert (again.ids, records_from_batch(again)) == (batch.ids, records_from_batch(batch))
    assert export(format, table.columns, again) == first


TEXTS = st.text(st.sampled_from("'=-\",;\t\r\n 1a\0\ufeff") | st.characters(codec="utf-8"))


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(texts=st.lists(TEXTS.filter(str.strip), min_size=1, max_size=4))
def test_any_text_survives(read, format, texts):
    cells = {"text": texts, LABEL.name: [None] * len(texts)}
    batch = Batch([str(row) for row in range(len(texts))], cells, {})
    content = export(format, [Column(name="text", kind="text"), LABEL], batch)
    assert read(content, f"export.{format}").column("text") == texts


def test_formulas_stay_text_and_negative_numbers_stay_numbers():
    columns = [Column(name="@text", kind="text"), Column(name="n", kind="number"), LABEL]
    count = len(FORMULAS)
    batch = Batch(
        FORMULAS, {"@text": FORMULAS, "n": [-2.5] * count, LABEL.name: ["-1"] * count}, {}
    )
    header, *rows = csv.reader(io.StringIO(export("csv", columns, batch).decode(), newline=""))
    assert header == ["id", "'@text", "n", LABEL.name]
    assert rows == [[f"'{formula}", f"'{formula}", "-2.5", "-1"] for formula in FORMULAS]


def test_apostrophes_in_other_files_are_left_alone(read):
    assert read("text\n'=1\n").column("text") == ["'=1"]


def test_no_name_is_written_twice():
    columns = [Column(name="doc", kind="id"), Column(name="id", kind="ignored"), LABEL, LABEL]
    batch = Batch(["a"], {"id": ["1"], LABEL.name: ["x"]}, {})
    assert export("csv", columns, batch) == b"id,id (original),sparseband_label\r\na,1,x\r\n"


def test_an_answer_found_by_position_is_still_one_after_export(opened, read):
    table = opened("ham\tSee you at noon\nspam\tWin a prize now\nham\tCall me later\n")
    (batch,) = table.batches()
    batch.cells[LABEL.name] = [None] * 3
    assert read(export("csv", [*table.columns, LABEL], batch)).kinds["column_1"] == "answer"


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_streams(format):
    batches = iter([Batch(["a"], {LABEL.name: ["x"]}, {})] * 5)
    stream = write_table(format, [LABEL], batches)
    assert next(stream) + next(stream)
    assert len(list(batches)) >= 3
