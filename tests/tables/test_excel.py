import io
import zipfile
from datetime import date, datetime, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart
from openpyxl.utils.datetime import MAC_EPOCH

from sparseband.errors import InputError
from tests.tables.archives import SHEET, STRINGS, with_insertions

TEXTS = ["The parcel came late", "A lovely lamp", "The box was torn", "Quick and tidy"]


def workbook(rows, merged=(), **replaced):
    """The bytes of a workbook. `replaced` edits its XML, to save what only Excel would."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(written := io.BytesIO())
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
            for before, after in replaced.values():
                content = content.replace(before, after)
            new.writestr(name, content)
    return edited.getvalue()


def test_a_merged_label_holds_for_each_of_its_rows(read):
    rows = [["Report"], ["text", "label"], *zip(TEXTS, ["bad", None, "good", None], strict=True)]
    pool = read(workbook(rows, merged=["A1:B1", "B3:B4"]))
    assert pool.column("label") == ["bad", "bad", "good", None]


@pytest.mark.parametrize("placeholder", [b"<v />", b"<v>0</v>"])
def test_a_text_that_starts_like_a_formula_is_kept(read, placeholder):
    texts = [*TEXTS, "=) thanks a lot"]
    pool = read(workbook([["text"], *zip(texts)], value=(b"<v />", placeholder)))
    assert pool.column("text") == texts
    assert "Row 6: column A has a formula with no saved value" in pool.warnings


def test_formulas_that_were_never_calculated_are_reported(read):
    rows = [["text", "n", "label"], *([t, 3, '=IF(B2>1,"a","b")'] for t in TEXTS)]
    rows[2][1] = "=1+1"
    pool = read(workbook(rows))
    assert (pool.column("n"), pool.column("label")) == ([3, None, 3, 3], [None] * 4)
    assert "Row 2 and 3 more: column C has a formula with no saved value" in pool.warnings
    with pytest.raises(InputError, match="formula with no saved value"):
        read(workbook([["n"], ["=1+1"], ["=2+2"]]))


def test_saved_values_are_read_even_when_zero_or_empty(read):
    content = workbook(
        [["text", "n"], [TEXTS[0], "=1-1"], [TEXTS[1], '=""'], [TEXTS[2], 5]],
        zero=(b"<f>1-1</f><v />", b"<f>1-1</f><v>0</v>"),
        empty=(b'<c r="B3">', b'<c r="B3" t="str">'),
        calculated=(b' fullCalcOnLoad="1"', b""),
    )
    pool = read(content)
    assert (pool.column("n"), pool.warnings) == ([0, None, 5], "")


def test_escaped_control_characters_are_decoded(read):
    pool = read(workbook([["text"], ["one_x000B_two_x000D_\nthree_x0009_four, max_x_y"]]))
    assert pool.column("text") == ["one\vtwo\nthree\tfour, max_x_y"]


def test_a_shared_text_that_only_looks_like_an_escape_is_kept(read):
    text = b"<si><t>scan_x005F_x1024_left</t></si>"
    row = b'<row><c t="s"><v>0</v></c></row>'
    content = with_insertions((STRINGS, b"</sst>", text), (SHEET, b"</sheetData>", row))
    assert read(content).column("text")[-1] == "scan_x1024_left"


def test_percentages_keep_their_values_and_are_marked(opened):
    book, shares = openpyxl.Workbook(), [0.802, 0.01234, 1, 1e-7]
    for row in [["share"], *zip(shares)]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "0.0%"
    table = opened(book.save)
    assert (table.sample(4).cells["share"], table.columns[0].percent) == (shares, True)


def test_each_type_of_cell_keeps_its_meaning(read):
    book = openpyxl.Workbook()
    book.epoch = MAC_EPOCH
    runs = CellRichText("A ", TextBlock(InlineFont(b=True), "lovely"), " lamp")
    book.active.append(["text", "day", "took", "sold", "n"])
    book.active.append([runs, datetime(2024, 2, 29, 13, 30), timedelta(hours=30), True, 1e-7])
    book.active.append([TEXTS[0], date(1999, 1, 2), timedelta(minutes=5), False, "#DIV/0!"])
    book.create_chartsheet().add_chart(BarChart())
    assert [list(row.values()) for row in read(book.save).rows] == [
        ["A lovely lamp", "2024-02-29T13:30:00", 30 * 3600, "true", 1e-7],
        [TEXTS[0], "1999-01-02", 300, "false", None],
    ]


def test_a_phonetic_guide_is_no_part_of_a_text(read):
    guide = b"lamp</t><rPh sb='0' eb='1'><t>ranpu</t></rPh>"
    assert (
        read(workbook([["text"], *zip(TEXTS)], guide=(b"lamp</t>", guide))).column("text") == TEXTS
    )


def test_a_row_number_that_recurs_loses_no_row_in_silence(read):
    with pytest.raises(InputError, match="row 2 comes after row 2"):
        read(workbook([["text"], *zip(TEXTS)], again=(b'<row r="3"', b'<row r="2"')))
