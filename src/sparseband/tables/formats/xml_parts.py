"""The XML parts of a zip archive, streamed. A few kilobytes can unpack to millions of elements."""

from collections.abc import Iterator
from typing import TypeAlias
from xml.parsers import expat
from zipfile import ZipFile

from sparseband.tables import limits
from sparseband.tables.limits import SAVE_AS_CSV, check_limit

# Its parent's tag and its own, both without a prefix; its attributes; and its text.
Element: TypeAlias = tuple[str, str, dict[str, str], str]

_BLOCK_BYTES = 2**14
# Each is far past what any spreadsheet writes, and bounds something that the parser holds.
_DEEPEST = 100
_MOST_NAMES = 10_000
_LONGEST_TAG = limits.MIB


class XmlParts:
    def __init__(self, archive: ZipFile, stored_bytes: int) -> None:
        self._archive = archive
        self._most = max(limits.XML_ELEMENTS_FLOOR, limits.XML_ELEMENTS_RATIO * stored_bytes)
        self._count = 0
        self.names = frozenset(archive.namelist())

    def elements(self, part: str) -> Iterator[Element]:
        """Each as it ends, so children come before their parent."""
        opened: list[tuple[str, dict[str, str]]] = [("", {})]
        ended: list[Element] = []
        text: list[str] = []

        def start(name: str, attributes: dict[str, str]) -> None:
            opened.append((name.rpartition(":")[2], attributes))
            text.clear()

        def end(_: str) -> None:
            tag, attributes = opened.pop()
            ended.append((opened[-1][0], tag, attributes, "".join(text)))
            text.clear()

        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = text.append, _refuse_doctype
        size = self._archive.getinfo(part).file_size
        with self._archive.open(part) as file:
            while block := file.read(_BLOCK_BYTES):
                parser.Parse(block, file.tell() == size)
                self._count += len(ended)
                for found, limit, what in (
                    (self._count, self._most, "the number of elements, for a file of this size,"),
                    (len(opened), _DEEPEST, "the nesting"),
                    (len(parser.intern), _MOST_NAMES, "the number of names"),
                    (file.tell() - parser.CurrentByteIndex, _LONGEST_TAG, "a tag's length"),
                    (sum(map(len, text)), limits.CELL_CHARACTERS, "a cell's length"),
                ):
                    check_limit(found, limit, f"In the workbook's {part}, {what}", SAVE_AS_CSV)
                yield from ended
                ended.clear()


def _refuse_doctype(*_: object) -> None:
    raise ValueError("it declares a document type, whose entities could expand without end")
