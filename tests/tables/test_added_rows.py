import gzip

import pytest

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.cells.answers import stated_labels
from sparseband.tables.cells.categories import Spelling
from sparseband.tables.records import batch_from_records
from sparseband.tables.schema import Column
from sparseband.tables.writing import write_table
from tests.tables.archives import zipped

EUROPEAN = 'price,day\n"1.000,5",25/12/2023\n"2,25",01/02/2024\n'
AMBIGUOUS = "price,day\n3.400,03/04/2024\n"
RIS = "TY  - JOUR\nTI  - Tea and rest\nAB  - Tea helps.\nKW  - tea\nSP  - 5\nEP  - 9\nER  - \n"
SCOPUS = (
    "Title,Source title,Volume,Page start,Page end,Abstract,Author Keywords,Index Keywords,EID\n"
    "Naps at work,Rest,3,11,19,Naps help.,naps,adult,e-1\n"
)


@pytest.mark.parametrize(
    ("added", "options", "price", "day"),
    [
        (AMBIGUOUS, {}, 3400, "2024-04-03"),
        (AMBIGUOUS, {"decimal": ".", "date_order": "mdy"}, 3.4, "2024-03-04"),
        (AMBIGUOUS + "0.5,12/25/2024\n", {}, 3.4, "2024-03-04"),
        ("price,day,sparseband_score\n3.125,2024-04-03,1\n", {}, 3.125, "2024-04-03"),
    ],
)
def test_added_rows_are_read_as_the_pool_was_unless_told_or_shown_otherwise(
    opened, read, added, options, price, day
):
    row = read(added, expected=opened(EUROPEAN).columns, **options).rows[0]
    assert (row["price"], row["day"]) == (price, day)


def test_rows_sent_as_records_follow_the_same_notation(opened):
    rows = [{"price": price, "day": "03/04/2024"} for price in ("3.400", "3,400", "0.5", 3.125)]
    cells = batch_from_records(rows, opened(EUROPEAN).columns).cells
    assert cells == {"price": [3400, 3.4, 0.5, 3.125], "day": ["2024-04-03"] * 4}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.csv", "price,shop\n1.234,x\n"), ("a.jsonl", '{"price": "1.234"}\n{"price": 1.234}')],
)
def test_a_pool_that_recorded_no_mark_reads_a_decimal_point(read, name, content):
    columns = [Column(name="price", kind="number")]
    assert set(read(content, name, columns).column("price")) == {1.234}
    assert batch_from_records([{"price": "1.234"}], columns).cells == {"price": [1.234]}


@pytest.mark.parametrize(("name", "kind"), [("price", "number"), ("day", "date")])
def test_a_pool_that_recorded_no_notation_refuses_what_is_in_doubt(opened, name, kind):
    with pytest.raises(InputError, match=f"Line 2, column '{name}'.*no record"):
        opened(AMBIGUOUS.replace(",", ";"), expected=[Column(name=name, kind=kind)])


def test_added_rows_keep_the_kinds_of_the_pool(opened, read):
    kinds = {"code": "category", "stage": "answer", "target": "ignored"}
    pool = opened("code,stage,target\nx,a,b\n", columns=kinds)
    assert read("code,stage,target\n1.10,c,d\n", expected=pool.columns).kinds == kinds


def test_a_databases_table_is_added_as_if_it_had_come_with_the_pool(opened, read):
    columns = opened(RIS, "a.ris").columns
    (added,) = read(SCOPUS, expected=columns).rows
    together = read(zipped({"a.ris": RIS, "b.csv": SCOPUS}), "both.zip").rows[1]
    assert all(added.get(column.name) == together[column.name] for column in columns)
    cited = [added[name] for name in ("journal", "volume", "pages", "keywords")]
    assert cited == ["Rest", "3", "11-19", "naps; adult"]
    assert "U1  - EID: e-1" in added["sparseband_ris"]


def test_references_are_added_to_a_databases_table_under_its_names(opened, read):
    (added,) = read(RIS, "a.ris", opened(SCOPUS).columns).rows
    names = ["Title", "Page start", "Page end", "Author Keywords", "Index Keywords"]
    assert [added[name] for name in names] == ["Tea and rest", "5", "9", "tea", None]


def test_a_pool_with_no_abstracts_yet_takes_them(opened, read):
    columns = opened(RIS.replace("AB  - Tea helps.\n", ""), "a.ris").columns
    added = read(RIS, "b.ris", columns)
    assert (added.kinds["abstract"], added.column("abstract")) == ("text", ["Tea helps."])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", ""),
        ("a.csv", "\ufeff\r\n"),
        ("a.csv", "price,day\n"),
        ("a.csv.gz", gzip.compress(b"")),
        ("a.json", " [ ]\n"),
        ("a.jsonl", "[]"),
        ("a.json", '{"rows": []}'),
        ("a.json", '{"rows": [], "total": 0}'),
        ("a.bib", "% Encoding: UTF-8\n"),
        ("a.txt", "FN Clarivate Analytics Web of Science\nVR 1.0\nEF"),
        ("a.parquet", b"".join(write_table("parquet", [Column(name="price", kind="number")], []))),
        ("a.zip", zipped({"a.csv": "", "b.csv": "price,day\n"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_a_file_with_no_rows_has_its_own_error(opened, name, content):
    for expected in (None, opened(EUROPEAN).columns):
        with pytest.raises(NoRowsError, match="empty"):
            opened(content, name, expected)


def test_a_table_knows_its_files_and_passes_over_the_empty(opened):
    files = {"a.csv": "", "b.csv": "id,x\n1,5\n2,6\n", "c.csv": "id,x\n", "d.csv": "id,x\n3,7\n"}
    table = opened(zipped(files), "days.zip")
    assert table.files() == [("a.csv", 0), ("b.csv", 2), ("c.csv", 0), ("d.csv", 1)]
    assert [warning[:5] for warning in table.warnings if "no rows" in warning] == ["a.csv", "c.csv"]
    assert opened(EUROPEAN, "one.csv").files() == [("one.csv", 2)]


def test_a_task_that_two_files_annotate_is_a_row_of_the_first(opened):
    header = "id,annotation_id,annotator,text\n"
    files = {"a.csv": header + "1,1,1,tea\n", "b.csv": header + "1,2,2,tea\n2,3,2,naps\n"}
    assert opened(zipped(files), "tasks.zip").files() == [("a.csv", 1), ("b.csv", 1)]


@pytest.mark.parametrize("codes", [("1.10", "1.1"), ("007", "7"), ("1e3", "1000")])
def test_two_codes_that_are_one_number_stay_two(read, codes):
    pool = read("rule,label\n" + "".join(f"{code},{code}\n" for code in codes * 3))
    assert pool.column("rule") == pool.column("label") == list(codes * 3)
    assert [stated_labels(f"[{code}]") for code in codes if code != "007"] == [
        [code] for code in codes if code != "007"
    ]


def test_amounts_spelled_two_ways_stay_numbers(read):
    assert read("price\n1.5\n1.50\n2\n2.0\n3.25\n").column("price") == [1.5, 1.5, 2, 2, 3.25]


def test_added_codes_take_the_pools_spelling_only_if_they_stay_apart():
    assert Spelling(["1", "2"]).of_all(["1", "1.0", "2.0"]) == ["1", "1.0", "2"]
