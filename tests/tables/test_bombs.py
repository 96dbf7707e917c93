"""Small files that unpack to far more, each opened in a process with a cap on its memory."""

import gzip
import json
import subprocess
import sys

import pytest

from sparseband.tables.limits import MIB
from tests.tables.archives import BOOK, SHEET, STRINGS, STYLES, TYPES, with_insertions

ROOM = 200 * MIB
PROGRAM = f"""
import json, pathlib, resource, sys
import psutil
import sparseband.tables.formats.excel
from sparseband.errors import InputError
from sparseband.tables.reading import open_table

cap = psutil.Process().memory_info().vms + {ROOM}
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for line in sys.stdin:
    try:
        outcome = open_table(pathlib.Path(line.strip())).rows
    except InputError as error:
        outcome = str(error)
    print(json.dumps(outcome), flush=True)
"""


@pytest.fixture(scope="module")
def open_capped(tmp_path_factory):
    """Gives the number of rows, or the refusal."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", PROGRAM], **pipes) as process:

        def open_capped(content, name="a.xlsx"):
            (path := tmp_path_factory.mktemp("bomb") / name).write_bytes(content)
            print(path, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield open_capped


def numbered(pattern, count):
    return b"".join(pattern % number for number in range(count))


# Part, place, a piece, how many mebibytes of it, and the cause that the refusal names.
REPEATED = {
    "a long row": (SHEET, b"</row>", b"<c/>", 250, "decompressed size"),
    "a shorter row": (SHEET, b"</row>", b"<c/>", 15, "number of columns"),
    "styles": (STYLES, b"</cellXfs>", b"<xf/>", 10, "number of styles"),
    "fonts": (STYLES, b"</fonts>", b"<font/>", 10, "number of elements"),
    "shared strings": (STRINGS, b"</sst>", b"<si/>", 10, "number of elements"),
    "one shared string": (STRINGS, b"</sst>", b"a", 10, "cell's length"),
    "sheets": (BOOK, b"</sheets>", b"<sheet/>", 10, "number of elements"),
    "merged cells": (SHEET, b"</worksheet>", b'<mergeCell ref="A2:A3"/>', 30, "decompressed size"),
    "nesting": (TYPES, b"</Types>", b"<a>", 10, "nesting"),
}


@pytest.mark.parametrize("name", REPEATED)
def test_a_workbook_with_a_swollen_part_is_refused(open_capped, name):
    part, place, piece, size, cause = REPEATED[name]
    content = with_insertions((part, place, piece * (size * MIB // len(piece))))
    assert len(content) < 300_000
    assert cause in open_capped(content)


CRAFTED = {
    "number of names": lambda: (SHEET, b"<sheetData", numbered(b"<a%d/>", 20_000)),
    "tag's length": lambda: (SHEET, b"<sheetData", b"<a%b/>" % numbered(b' b%d=""', 400_000)),
    "document type": lambda: (SHEET, b"<worksheet", b'<!DOCTYPE a [<!ENTITY b "c">]>'),
    "number of cells": lambda: (
        SHEET,
        b"</sheetData>",
        b'<row><c r="XFD"><v>1</v></c></row>' * 2000,
    ),
}


@pytest.mark.parametrize("cause", CRAFTED)
def test_a_workbook_that_would_fill_the_parser_or_the_table_is_refused(open_capped, cause):
    assert cause in open_capped(with_insertions(CRAFTED[cause]()))


def test_a_workbook_with_the_styles_of_years_of_pasting_is_read(open_capped):
    style = b'<xf numFmtId="0" fontId="%d" fillId="0" borderId="0"><alignment wrapText="1"/></xf>'
    content = with_insertions(
        (STYLES, b"</cellXfs>", numbered(style, 64_000)),
        (STYLES, b"</cellStyleXfs>", numbered(style, 50_000)),
        (STYLES, b"</cellStyles>", numbered(b'<cellStyle name="Normal %d" xfId="0"/>', 50_000)),
        (SHEET, b"</sheetData>", b'<row s="1"><c s="1"/><c s="1"/></row>' * 20_000),
    )
    assert open_capped(content) == 2


TEXTS = {
    "object.json.gz": (b'{"rows": [', b"{},", 4, "decompressed size"),
    "a.bib.gz": (b"", b"@article{a, title={b}}\n", 4, "decompressed size"),
    "a.ris.gz": (b"TY  - JOUR\nTI  - A title\n", b"a\n", 24, "number of lines"),
    "a.svm.gz": (b"", b"1 1:1\n", 4, "decompressed size"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_compressed_text_that_is_held_whole_is_refused(open_capped, name):
    opening, piece, size, cause = TEXTS[name]
    content = gzip.compress(opening + piece * (size * MIB // len(piece)), 6)
    assert cause in open_capped(content, name)


def test_a_json_list_may_expand_further_as_it_is_not_held(open_capped):
    rows = json.dumps([{"text": "The box was torn. " * 100}] * 2000)
    assert open_capped(gzip.compress(rows.encode()), "list.json.gz") == 2000
