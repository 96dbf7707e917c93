"""Column names: how they are matched, and which of them mean something."""

import re
import unicodedata
from collections.abc import Iterable

from sparseband.errors import InputError

OWN_PREFIX = "sparseband_"

_ANSWER_WORDS = frozenset({"label", "labels", "class", "target"})
_ANSWER_NAMES = frozenset(
    {"classes", "targets", "truth", "gold", "outcome", "sentiment", "annotation", "is spam"}
    | {"ground truth", "groundtruth", "y true", "class name", "class id", "class index"}
    | {"target name", "target names", "target class", "target variable", "true class"}
)
_TEXT_NAMES = frozenset(
    {"text", "message", "body", "content", "title", "abstract", "subject", "summary", "sentence"}
    | {"comment", "comments", "review", "description", "tweet", "note", "notes", "question"}
)


def name_key(name: str) -> str:
    """Equal for names that differ only in case and surrounding space."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


class NameIndex:
    """Finds a name without regard to case and surrounding space; the exact spelling wins."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_key = {name_key(name): name for name in reversed(self._names)}

    def get(self, name: str) -> str | None:
        return name if name in self._names else self._by_key.get(name_key(name))

    def require(self, name: str) -> str:
        found = self.get(name)
        if found is None:
            raise InputError(f"There is no column {name!r}. The columns are {listed(self._names)}.")
        return found


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [repr(name[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def is_own(name: str) -> bool:
    return name_key(name).startswith(OWN_PREFIX)


def is_answer_name(name: str) -> bool:
    words = _words(name.rpartition(".")[2] or name)
    if words and words[-1].isdigit():  # the second of two columns with one name
        words.pop()
    phrase = " ".join(words)
    return phrase in _ANSWER_WORDS | _ANSWER_NAMES or "label" in words[:1] + words[-1:]


def is_text_name(name: str) -> bool:
    words = _words(name)
    return " ".join(words) in _TEXT_NAMES or words[-1:] == ["text"]


def is_key_name(name: str) -> bool:
    """Whether the name is that of a record's key, such as `tweet_id` or `userId`."""
    return _words(name)[-1:] in (["id"], ["uuid"], ["guid"])


def is_familiar(name: str) -> bool:
    """Whether a cell with this text is far more likely a header than data."""
    key = name_key(name)
    return key in {"id", "vector"} or key in _ANSWER_WORDS or key in _TEXT_NAMES or is_own(name)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
