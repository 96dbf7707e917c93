"""The decoder that pauses must give what the library's own gives, errors included."""

import json

import pytest

from sparseband.tables.formats.json_document import PausingDecoder

DOCUMENTS = [
    *("[]", "{}", " [ ] ", "7", '"a"', "[NaN, -Infinity, 1e999, 123456789012345678901234567890]"),
    *('[{"a": {"b": [1, {"c": null}]}, "a": 2}, "two\nlines", [1.5]]', '{"a": 1, "a": [2]}'),
    *('{"rows": [{"a": 1}], "x": {"0": {"y": 1}}, "z": "\\ud83d"}', "\n[\n1 ,\t2\r\n]\n"),
    *("", "[", "[1", "[1 2]", "[1,]", "[1] 2", '{"a"', '{"a": }', "{a: 1}", '{"a": [1, }'),
    *('[{"a": 1,}]', '["open]', '{"a": {"b" 1}}', '{"a": 1,}', "[tru]"),
]


def outcome(document, decoder):
    try:
        return repr(json.loads(document, cls=decoder, strict=False))
    except json.JSONDecodeError as error:
        return error.msg, error.pos


@pytest.mark.parametrize("document", DOCUMENTS)
def test_it_agrees_with_the_library(document):
    assert outcome(document, PausingDecoder) == outcome(document, None)


def test_rows_share_their_keys():
    first, second = json.loads('[{"text": 1}, {"text": 2}]', cls=PausingDecoder, strict=False)
    assert next(iter(first)) is next(iter(second))
