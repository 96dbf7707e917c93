"""Parsing a whole JSON file with pauses. `json.loads` would hold up every thread until it ends."""

import json
from collections.abc import Callable
from typing import Any

from sparseband.tables.pausing import pause

_Scan = Callable[[str, int], tuple[Any, int]]


class PausingDecoder(json.JSONDecoder):
    """The library's Python code walks the outer lists and objects, and its C code each row."""

    parse_array: Any
    parse_object: Any

    def __init__(self, *, strict: bool) -> None:
        super().__init__(strict=strict, object_pairs_hook=self._with_shared_keys)
        self._keys: dict[str, str] = {}
        self._scan_whole: _Scan = self.scan_once  # type: ignore[has-type]
        self.scan_once = self._scan_document

    def _scan_document(self, text: str, start: int) -> tuple[Any, int]:
        return self._walk(text, start, self._scan_member)

    def _scan_member(self, text: str, start: int) -> tuple[Any, int]:
        """A member of the outermost object may be all the rows, or a whole column."""
        return self._walk(text, start, self._scan_row)

    def _scan_row(self, text: str, start: int) -> tuple[Any, int]:
        pause()
        return self._scan_whole(text, start)

    def _walk(self, text: str, start: int, scan_member: _Scan) -> tuple[Any, int]:
        inside = text, start + 1
        if text.startswith("[", start):
            return self.parse_array(inside, self._scan_row)  # type: ignore[no-any-return]
        if text.startswith("{", start):
            return self.parse_object(inside, self.strict, scan_member, None, None, self._keys)  # type: ignore[no-any-return]
        return self._scan_row(text, start)

    def _with_shared_keys(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Each row is a call of its own, which would make its own copy of every key."""
        share = self._keys.setdefault
        return {share(key, key): value for key, value in pairs}
