"""Rows of a wide table, kept as text. A Python string for each cell would take most of the time."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any


class Line(Sequence[str]):
    """A row whose cells hold no delimiter. It is split only if they are asked for."""

    def __init__(self, text: str, delimiter: str, width: int) -> None:
        self.text = text
        self.delimiter = delimiter
        self._width = width

    @cached_property
    def _cells(self) -> list[str]:
        return self.text.split(self.delimiter)

    def __len__(self) -> int:
        return self._width

    def __getitem__(self, index: Any) -> Any:
        return self._cells[index]

    def __iter__(self) -> Iterator[str]:
        yield self.text.partition(self.delimiter)[0]  # enough to tell that most rows are filled
        yield from self._cells[1:]

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Line):
            return self.text == other.text
        return isinstance(other, list) and self.text.startswith(other[0]) and self._cells == other


def as_line(line: str, delimiter: str, width: int) -> Line | None:
    """None if the line has a quote that does more than enclose a plain cell."""
    text = line.rstrip("\r\n")
    if '"' in text:
        mark = re.escape(delimiter)
        text = re.sub(f'"(?<![^{mark}]")([^"{mark}]*)"(?![^{mark}])', r"\1", text)
    return None if '"' in text else Line(text, delimiter, width)
