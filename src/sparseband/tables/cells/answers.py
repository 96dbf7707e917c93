"""The labels that a cell of an answer column states, however a labeling tool wrapped them."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from sparseband.tables.cells.categories import plain_spelling
from sparseband.tables.cells.values import as_word

# Where Label Studio, doccano and Argilla keep the label inside an annotation.
_LABEL_KEYS = ("result", "value", "choices", "label", "labels", "rating")
_RAYYAN = re.compile(r"RAYYAN-INCLUSION: *\{([^{}]*)\}")
_RAYYAN_DECISION = re.compile(r'=> *"([^"]+)"')
_ASREVIEW = re.compile(r"\bASReview_(relevant|irrelevant|not_seen)\b")
_LONGEST_LITERAL = 1000


def stated_labels(cell: object) -> list[str]:
    """One label, none, or the several that annotators chose or disagreed on.

    `spam`, `["spam"]` and `{"choices": ["spam"]}` all state the one label `spam`.
    """
    text = as_word(cell)
    if text is None:
        return []
    if rayyan := _RAYYAN.search(text):
        labels = _RAYYAN_DECISION.findall(rayyan[1])
    elif asreview := _ASREVIEW.search(text):
        labels = [] if asreview[1] == "not_seen" else [asreview[1]]
    else:
        labels = list(labels_within(structure_in(text)))
    return list(dict.fromkeys(labels))


def is_decision_note(text: str) -> bool:
    """Whether a screening tool wrote its decision into this text."""
    return "RAYYAN-INCLUSION:" in text or _ASREVIEW.search(text) is not None


def structure_in(text: str) -> object:
    """A list or an object as JSON or as Python prints it, else the text itself."""
    if text.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_float=plain_spelling)  # 1.10 is not the class 1.1
        if len(text) <= _LONGEST_LITERAL:
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                return ast.literal_eval(text)
    return text


def labels_within(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        match pending.pop():
            case list(items):
                pending += reversed(items)
            case {"was_cancelled": True}:
                pass
            case dict(fields):
                pending += [fields[key] for key in _LABEL_KEYS if key in fields]
            case leaf if word := as_word(leaf):
                yield word
