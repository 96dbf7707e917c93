"""A list that is read in blocks must give what it gives whole, faults included."""

import pytest

from sparseband.errors import InputError, LimitError
from sparseband.tables.formats import json_values
from sparseband.tables.formats.json_values import list_items, parse

LISTS = [
    *("[]", " [ ] ", "[NaN, -Infinity, 1e999, 1.5e-3, -0.0, 123456789012345678901234567890]"),
    *('[{"a": {"b": [1, {"c": null}]}, "a": 2}, "two\nlines", [1.5]]', "\n[\n1 ,\t2\r\n]\n"),
    *('["\\ud83d", "\\udc00b", "\\ud83d\\ude00", "],", "\\""]', "[1,\n2,\n3,\n}", "[1]\n[2]"),
    *("[", "[1", "[1 2]", "[1,]", "[,1]", "[1] 2", "[1],2]", '[{"a": 1,}]', '[1,\n"open]', "[tru]"),
]


def in_blocks(text, size):
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    return [value for value, _ in list_items(blocks)]


def outcome(read, *arguments):
    try:
        return repr(read(*arguments))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("text", LISTS)
def test_blocks_may_end_anywhere(text):
    outcomes = {outcome(in_blocks, text, size) for size in (1, 2, 3, 7, 1000)}
    assert outcomes == {outcome(parse, text, 1)}


def test_a_number_too_long_for_python_is_refused():
    with pytest.raises(InputError, match="number too long"):
        in_blocks(f"[1, {'9' * 5000}]", 1000)


def test_a_row_has_a_limit_but_the_list_has_none(monkeypatch):
    monkeypatch.setattr(json_values, "LINE_CHARACTERS", 100)
    assert in_blocks(str([7] * 200), 10) == [7] * 200
    with pytest.raises(LimitError, match="Line 2: the row's length"):
        in_blocks(f'[\n1, "{"a" * 200}"]', 10)
    with pytest.raises(InputError, match="Line 2 is not valid JSON"):
        in_blocks(f"[1,\n2 {'3,' * 200}4]", 10)
