import pytest

from sparseband.errors import InputError
from sparseband.tables.formats.source import CHUNK_ROWS
from sparseband.tables.schema import Column

MESSAGES = [
    "ok",
    "see you",
    "win now",
    "yes",
    "call me",
    "no way",
    "hi",
    "free cash",
    "k",
    "on my way",
]


def table(name, cells, delimiter="\t"):
    rows = [("id", name, "x"), *((i, cell, i % 7) for i, cell in enumerate(cells))]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("sms", MESSAGES, "text"),
        ("v", ["今日は晴れです", "明日また会いましょう", "お元気ですか"], "text"),
        ("v", [f"shop{chr(97 + i % 26)}{i}.example" for i in range(40)], "text"),
        ("v", ["red", "green", "blue"], "category"),
        ("v", ["New York", "San Jose"] * 10, "category"),
        ("v", ["true", "false", "true"], "category"),
        ("zip", ["02134", "10115", "02134"], "category"),
        ("shop_id", [4, 9, 4, 4], "category"),
        ("tweetId", [41, 95, 17], "ignored"),
        ("account", [10**18 + i for i in range(30)], "ignored"),
        ("Unnamed: 0", [0, 1, 2], "ignored"),
        ("index", [0, 1, 2], "ignored"),
        ("index", [0.3, 1.7, 2.2], "number"),
        ("v", ["", "", ""], "ignored"),
        ("v", ["[1, 2]", "[0.5 3.]"], "vector"),
        ("v", ["[1, 2]", "[see above] for more"], "text"),
        (" Label ", [1, 0, ""], "answer"),
        ("CLASS", "aba", "answer"),
        ("target", [1.5, 2, 3], "answer"),
        ("label_included", [1, 0, 0], "answer"),
        ("y", [1, 0, 0], "answer"),
        ("y", [1.5, 0.2, 3], "number"),
        ("workclass", "aba", "category"),
        ("sparseband_label", "aba", "answer"),
        ("sparseband_score", [0.5, 1, 2], "ignored"),
    ],
)
def test_kinds(read, name, cells, kind):
    assert read(table(name, cells)).kinds[name.strip()] == kind


def test_a_lone_column_of_short_messages_is_text(read):
    assert read("sms\nok\nyes\nhi\n").kinds == {"sms": "text"}


def test_answers_and_ignored_cells_stay_as_typed(read):
    pool = read("x,label,old\n1,01,1.50\n2,+1,NA\n", columns={" OLD": "ignored"})
    assert (pool.column("label"), pool.column("old")) == (["01", "+1"], ["1.50", "NA"])


def test_overrides(read):
    pool = read(
        "id,Doc,n,class\n1,a,5,x\n1,b,6,y\n",
        columns={"doc": "id", "N": "category", "class": "category"},
    )
    assert pool.ids == ["a", "b"]
    assert pool.rows[0] == {"id": "1", "n": "5", "class": "x"}
    assert read("id,x\n1,5\n1,6\n", columns={"ID": "ignored"}).ids == ["0", "1"]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2,000", "-3"], [1234.5, 2000, -3]),
        (["1.234,5", "2.000", "−3"], [1234.5, 2000, -3]),
        (["1 234,5", "1'000", "1,5E+3"], [1234.5, 1000, 1500]),
        (["$1,200.50", "(5.25)", "7-", "12%", "１２．５"], [1200.5, -5.25, -7, 0.12, 12.5]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["1", "", "NA", "?", "inf", "-Infinity", "1e999", "NaN", "#DIV/0!"], [1] + [None] * 8),
    ],
)
def test_numbers(read, cells, numbers):
    assert read(table("v", cells)).column("v") == numbers


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["2024-02-01", "2024-02-01 09:30", ""], ["2024-02-01", "2024-02-01T09:30:00", None]),
        (["2024-02-01T09:30:00Z"], ["2024-02-01T09:30:00+00:00"]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["1/2/24 3:05 PM", "2/13/24"], ["2024-01-02T15:05:00", "2024-02-13"]),
        (["01.02.2024", "1 Feb 2024", "February 1, 2024", "2024/2/1"], ["2024-02-01"] * 4),
        (["2024/03/01 1:00:07 PM GMT+1"], ["2024-03-01T13:00:07+01:00"]),
        (["2024/03/01 1:00:07 a.m. GMT-3:30"], ["2024-03-01T01:00:07-03:30"]),
        (["March 1, 2024 at 1:00 PM EST"], ["2024-03-01T13:00:00"]),
        (["Fri, 1 Mar 2024 13:00:07 +0530"], ["2024-03-01T13:00:07+05:30"]),
        (["Fri Mar 01 13:00:07 +0000 2024"], ["2024-03-01T13:00:07+00:00"]),
        (["2024-03-01 13:00:07.25 -0800"], ["2024-03-01T13:00:07.250000-08:00"]),
    ],
)
def test_dates(read, cells, dates):
    assert read(table("v", cells)).column("v") == dates


@pytest.mark.parametrize(
    ("content", "option", "readings"),
    [
        (table("v", [5, "1,234"]), "decimal", {".": 1234, ",": 1.234}),
        (table("v", [5, "1.234"], ";"), "decimal", {".": 1.234, ",": 1234}),
        (
            table("v", ["1/1/2024", "01/02/2024"]),
            "date_order",
            {"dmy": "2024-02-01", "mdy": "2024-01-02"},
        ),
    ],
)
def test_an_ambiguous_value_needs_its_option(read, content, option, readings):
    with pytest.raises(InputError, match=rf"Line 3, column 'v': .*'0?1[.,/].*`{option}`"):
        read(content)
    for setting, value in readings.items():
        assert read(content, **{option: setting}).column("v")[1] == value


def test_other_columns_settle_the_decimal_mark(read):
    pool = read("a;b\n1.234;0,5\n")
    assert pool.rows == [{"a": 1234, "b": 0.5}]
    assert "decimal comma" in pool.warnings


def test_the_last_row_of_a_long_file_counts(read):
    plain = [i % 5 for i in range(CHUNK_ROWS + 5)]
    assert read(table("v", ["1.000", *plain, "2,5"])).column("v")[0] == 1000
    pool = read(table("v", [*plain, "about 3"]))
    assert pool.kinds["v"] == "category"
    assert f"Line {len(plain) + 2}, column 'v': 'about 3' is not a number" in pool.warnings


def test_markers_that_count_as_empty_are_reported(read):
    assert "Line 3, column 'v': 'inf' counts as empty" in read(table("v", [1, "inf"])).warnings
    assert read(table("v", ["NA", "DE", "NA"])).column("v") == ["NA", "DE", "NA"]


def test_repeated_and_missing_names(read):
    pool = read(",x,x,label,label\n0,1,2,a,b\n1,3,4,b,b\n")
    assert pool.kinds == {
        "column_1": "ignored",
        "x": "number",
        "x_3": "number",
        "label": "answer",
        "label_5": "answer",
    }


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("id,x\n7,1\n8,2\n7,3\n", {}, "Line 4.*'7' is a duplicate of the one on line 2"),
        ("ID,x\n7,1\n,2\n", {}, "Line 3.*id is empty"),
        ("id,label\n7,a\n", {}, "no column to learn from"),
        ("id,x\n7,1\n", {"z": "text"}, "no column 'z'.*'id', 'x'"),
        ("a,b,c\n7,1,2\n", {"a": "id", "b": "id"}, "Only one column"),
        ("id,x\n7,1\n8,tall\n", {"x": "number"}, "Line 3, column 'x': 'tall' is not a number"),
        ("id,x\n7,soon\n", {"x": "date"}, "Line 2, column 'x': 'soon' is not a date"),
        ("x,sparseband_score\n7,1\n", {"sparseband_score": "number"}, "cannot be a feature"),
        (table("v", ["[1, 2]", "[1]"]), {}, "Line 3.*width 1.*width 2"),
        (table("v", ["[1, 2]", "[1, NaN]"]), {}, "Line 3.*index 1 is NaN"),
        (table("v", ["[1, 2]", ""]), {}, "Line 3.*missing"),
    ],
)
def test_refusals_name_the_row(opened, content, columns, message):
    with pytest.raises(InputError, match=message):
        opened(content, columns=columns)


def test_expected_columns_are_read_as_the_model_has_them(read):
    expected = [Column(name="zip", kind="category"), Column(name="label", kind="answer")]
    pool = read("ZIP,when\n10115,01/02/2024\n", expected=expected)
    assert pool.kinds == {"zip": "category", "when": "ignored"}
    assert pool.rows == [{"zip": "10115", "when": "01/02/2024"}]
    with pytest.raises(InputError, match=r"no column 'zip'.*need every column"):
        read("id,town\n1,Oslo\n", expected=expected)


def test_a_text_a_line_serves_for_any_one_expected_column(read):
    pool = read("hello there\n", "new.txt", expected=[Column(name="body", kind="text")])
    assert pool.rows == [{"body": "hello there"}]


def test_a_sample_is_uniform_and_repeatable(opened):
    rows = 2 * CHUNK_ROWS + 7
    source = opened("x,v\n" + "".join(f"{i},[{i}]\n" for i in range(rows)))
    sample = source.sample(900)
    numbers = sample.cells["x"]
    assert numbers == source.sample(900).cells["x"] == sample.vectors["v"][:, 0].tolist()
    assert sample.ids == list(map(str, numbers))
    assert len(set(numbers)) == 900
    assert sum(number < rows / 2 for number in numbers) == pytest.approx(450, abs=60)
    assert len(opened("x\n1\n2\n").sample(900)) == 2
