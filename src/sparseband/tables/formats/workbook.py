"""The sheets and cells of an .xlsx file.

openpyxl interprets its dates and number formats. Its loader is not used, since that builds an
object for every style, and for every cell of a row, before any limit can be checked.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel, from_ISO8601
from openpyxl.utils.escape import unescape

from sparseband.tables import limits
from sparseband.tables.formats.xml_parts import XmlParts
from sparseband.tables.limits import SAVE_AS_CSV, check_limit

_LAST_ROW = 2**20
_LONGEST_FORMAT = 255  # as in Excel
_STYLES = "xl/styles.xml"
_CONTENTS = {("c", "v"), ("c", "f"), ("is", "t"), ("r", "t")}  # value, formula, text, run of text
_RANGE = re.compile(r"[A-Z]+\d+:[A-Z]+\d+")
_TRUE = ("1", "true")


class Formula(NamedTuple):
    typed: str
    is_saved: bool
    is_blank: bool  # whether the saved value is 0 or nothing
    value: object


@dataclass
class Sheet:
    title: str
    part: str
    is_visible: bool
    merged: list[str] = field(default_factory=list)  # ranges, known once all its rows are read


class Workbook:
    def __init__(self, parts: XmlParts) -> None:
        self._parts = parts
        self._epoch = WINDOWS_EPOCH
        self._cells = 0
        # Programs that cannot calculate set this flag, and save 0 or nothing as each value.
        self.is_uncalculated = False
        by_type = {
            attributes["ContentType"].rpartition(".")[2]: attributes["PartName"].lstrip("/")
            for _, tag, attributes, _ in parts.elements("[Content_Types].xml")
            if tag == "Override"
        }
        self.sheets = self._read_sheets(by_type.get("main+xml", "xl/workbook.xml"))
        self._formats = self._read_formats() if _STYLES in parts.names else {}
        strings = by_type.get("sharedStrings+xml")
        self._strings = list(self._read_strings(strings)) if strings else []

    def rows(self, sheet: Sheet) -> Iterator[tuple[int, list[Any]]]:
        """The number and the cells of each row that has a value."""
        number = column = 0
        contents: dict[str, list[str]] = {}
        cells: list[Any] = []
        for parent, tag, attributes, text in self._parts.elements(sheet.part):
            if tag == "c" and parent == "row":
                letters = attributes.get("r", "").rstrip("0123456789")
                column = column_index_from_string(letters) if letters else column + 1
                if column > limits.COLUMNS:
                    limits.check_shape(1, column)
                if contents and (cell := self._cell(attributes, contents)) is not None:
                    cells += [None] * (column - len(cells))
                    cells[column - 1] = cell
                contents = {}
            elif (parent, tag) in _CONTENTS:
                contents.setdefault(tag, []).append(text)
            elif tag == "row" and parent == "sheetData":
                number = int(float(attributes.get("r", number + 1)))
                self._cells += len(cells)
                check_limit(self._cells, limits.EXCEL_CELLS, "The number of cells", SAVE_AS_CSV)
                check_limit(number, _LAST_ROW, "The number of rows in the sheet", SAVE_AS_CSV)
                if cells:
                    yield number, cells
                column, cells = 0, []
            elif tag == "mergeCell" and _RANGE.fullmatch(attributes.get("ref", "")):
                sheet.merged.append(attributes["ref"])

    def _cell(self, attributes: dict[str, str], contents: dict[str, list[str]]) -> object:
        kind, text = attributes.get("t", "n"), "".join(contents.get("t") or contents.get("v", ()))
        value = self._value(kind, attributes.get("s") or "0", text) if text else None
        if "f" not in contents:
            return value
        is_blank = not text or (kind in ("n", "b") and not float(text))
        return Formula(f"={contents['f'][0]}", bool(text) or kind == "str", is_blank, value)

    def _value(self, kind: str, style: str, text: str) -> object:
        match kind:
            case "n":
                return self._number(text, self._formats.get(style, ""))
            case "s":
                return self._strings[int(text)]
            case "b":
                return bool(int(text))
            case "d":
                return from_ISO8601(text)
        return _unescaped(text)

    def _number(self, text: str, format: str) -> object:
        number = float(text) if "." in text or "e" in text.lower() else int(text)
        match _meaning(format):
            case "date" | "duration" as meaning:
                try:
                    return from_excel(number, self._epoch, timedelta=meaning == "duration")
                except (OverflowError, ValueError):
                    return "#VALUE!"
            case "percentage":
                # Four decimals or more, as three could be taken for a group of thousands.
                share = Decimal(repr(number)).scaleb(2)
                return f"{share:.4f}%" if share.as_tuple().exponent == -3 else f"{share:f}%"
            case "code" if type(number) is int:
                return str(number).zfill(len(format))  # shown, and so known, as 007
        return number

    def _read_sheets(self, main: str) -> list[Sheet]:
        """Those that hold cells, not charts."""
        folder, name = posixpath.split(main)
        relations = self._parts.elements(posixpath.join(folder, "_rels", f"{name}.rels"))
        targets = {
            each["Id"]: posixpath.normpath(posixpath.join(folder, each["Target"])).lstrip("/")
            for _, tag, each, _ in relations
            if tag == "Relationship" and "chartsheet" not in each["Type"]
        }
        sheets: dict[str, Sheet] = {}
        for _, tag, attributes, _ in self._parts.elements(main):
            if tag == "workbookPr" and attributes.get("date1904") in _TRUE:
                self._epoch = MAC_EPOCH
            elif tag == "calcPr":
                self.is_uncalculated = attributes.get("fullCalcOnLoad") in _TRUE
            elif tag == "sheet":
                key = next((key for name, key in attributes.items() if name.endswith(":id")), "")
                if (part := targets.get(key, "")) in self._parts.names:
                    is_visible = attributes.get("state", "visible") == "visible"
                    sheets.setdefault(part, Sheet(attributes["name"], part, is_visible))
        return list(sheets.values())

    def _read_formats(self) -> dict[str, str]:
        """The number format of each style that cells can name."""
        codes, formats = dict(BUILTIN_FORMATS), list[int]()
        for parent, tag, attributes, _ in self._parts.elements(_STYLES):
            if (parent, tag) == ("numFmts", "numFmt"):
                codes[int(attributes["numFmtId"])] = attributes["formatCode"][:_LONGEST_FORMAT]
            elif (parent, tag) == ("cellXfs", "xf"):
                formats.append(int(attributes.get("numFmtId", 0)))
                check_limit(len(formats), limits.EXCEL_STYLES, "The number of styles", SAVE_AS_CSV)
        return {str(style): codes.get(format, "") for style, format in enumerate(formats)}

    def _read_strings(self, part: str) -> Iterator[str]:
        runs: list[str] = []
        for parent, tag, _, text in self._parts.elements(part):
            if tag == "t" and parent in ("si", "r"):  # not a phonetic guide
                runs.append(text)
            elif tag == "si":
                yield _unescaped("".join(runs))
                runs.clear()


@lru_cache(maxsize=1024)
def _meaning(format: str) -> str:
    if is_date_format(format):
        return "duration" if is_timedelta_format(format) else "date"
    if format.endswith("0%"):
        return "percentage"
    return "code" if re.fullmatch("00+", format) else "number"


def _unescaped(text: str) -> str:
    """XML cannot hold control characters."""
    return re.sub("\r\n?", "\n", unescape(text)) if "_x" in text else text
