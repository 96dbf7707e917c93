"""JSON text into values, by the standard library.

Unlike ijson and orjson, it takes NaN, half a surrogate pair and a line break in a text.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sparseband.errors import InputError
from sparseband.tables.cells.convert import check_nesting
from sparseband.tables.cells.values import shown
from sparseband.tables.limits import LINE_CHARACTERS, NESTING, check_limit

_DECODER = json.JSONDecoder(strict=False)
_MARK: Any = re.compile(r"[ \t\n\r]*(.?)[ \t\n\r]*")  # a bracket or a comma, in valid JSON
_SHOWN = 50


def parse(content: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(content)
    except json.JSONDecodeError as error:
        line, reason = first_line + error.lineno - 1, error.msg.removesuffix(" at")
        raise InputError(
            f"Line {line} is not valid JSON: {reason}"
            f" at {shown(content[error.pos : error.pos + _SHOWN] or 'the end')}."
        ) from None
    except RecursionError:
        check_nesting(NESTING + 1)
    except ValueError:
        raise InputError(
            f"Line {first_line} or a later one has a number too long to read."
        ) from None


def list_items(blocks: Iterator[str]) -> Iterator[tuple[Any, int]]:
    """Each value of a text that is one list, and its length. Only a block or two are held."""
    rest, line, opening = "", 1, ""  # `opening` stands for the part of the list that has been read
    for block in blocks:
        text, done = rest + block, 0
        mark = _MARK.match(text)
        with suppress(ValueError, RecursionError):  # the block may end inside the value
            while mark[1] == ("," if opening else "["):
                value, end = _DECODER.raw_decode(text, mark.end())
                mark = _MARK.match(text, end)
                if mark[1] not in (",", "]"):
                    break
                yield value, end - done
                done, opening = end, "[null"
        rest, line = text[done:], line + text.count("\n", 0, done)
        if len(rest) > LINE_CHARACTERS:
            if not _is_cut_short(opening + rest):
                break
            check_limit(len(rest), LINE_CHARACTERS, f"Line {line}: the row's length", "Shorten it.")
    parse(opening + rest, line)  # the closing bracket is left, or else the fault


def _is_cut_short(content: str) -> bool:
    try:
        _DECODER.decode(content)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or error.pos > len(content) - _SHOWN
    except (ValueError, RecursionError):
        return False
    return True
