"""The decisions that an export wrote into a reference, wherever a reference manager has put them.

A manager wraps notes in HTML, joins keywords into one line or cell, and sorts them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from html import unescape

from sparseband.tables.names import OWN_PREFIX

LABEL = OWN_PREFIX + "label"
NOTES = OWN_PREFIX + "notes"
MARK = OWN_PREFIX.rstrip("_")  # BibTeX escapes the underscore

_NAME = rf"{MARK}\\?_([a-z_]+): "
_FIELD = re.compile(rf"(<p>)?{_NAME}((?:(?!</p>|</div>|<br|{_NAME}).)*)(?:</p>)?")
_SEPARATOR = re.compile(r"[;,]|$")
_LONGEST = 300
_LEFT_OVER = re.compile(r"(\s|[;,]|</?(p|div|br)\b[^<>]*>)*+")


def take_decisions(
    fields: Mapping[str, Sequence[str]], keywords: Collection[str]
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The fields without our own, and ours by name. `keywords` names the fields of keywords."""
    labels = [
        _value(found)
        for values in fields.values()
        for found in _FIELD.finditer("\n".join(values))
        if OWN_PREFIX + found[2] == LABEL
    ]
    recurring = Counter(start for label in labels for start in _starts(label))
    stated = defaultdict[str, list[str]](list)
    as_keywords: list[str] = []

    def take(found: re.Match[str], field: str) -> str:
        name, value = OWN_PREFIX + found[2], _value(found)
        # A label stands twice, which shows where it ends even if it has a semicolon in it.
        twice = [start for start in _starts(value) if name == LABEL and recurring[start] > 1]
        own = value if name == NOTES or found[1] else max(twice or value.split(";")[:1], key=len)
        (as_keywords if name == LABEL and field in keywords else stated[name]).append(own.strip())
        return value[len(own) :].lstrip(";, ")

    def without_ours(value: str, field: str) -> str:
        rest, count = _FIELD.subn(lambda found: take(found, field), value)
        return value if not count else "" if _LEFT_OVER.fullmatch(rest) else rest.strip(";, \n")

    theirs = {
        field: [rest for value in values if (rest := without_ours(value, field))]
        for field, values in fields.items()
    }
    return theirs, _in_force(stated, as_keywords)


def _value(found: re.Match[str]) -> str:
    return (unescape(found[3]) if found[1] else found[3]).strip().rstrip(";")


def _starts(value: str) -> set[str]:
    return {value[: end.start()] for end in _SEPARATOR.finditer(value[:_LONGEST])}


def _in_force(stated: Mapping[str, list[str]], keywords: list[str]) -> dict[str, str]:
    """The latest notes hold, unless someone has changed the keyword since."""
    own = {name: values[-1] for name, values in stated.items() if values[-1]}
    if keywords and own.get(LABEL) not in keywords:
        if LABEL in own:
            own = {name: value for name, value in own.items() if name == NOTES}
        own[LABEL] = " / ".join(sorted(set(keywords)))  # two are no class, and are reported so
    return own
