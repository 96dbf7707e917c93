"""Column names: how they are matched, and which of them mean something."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from sparseband.errors import InputError
from sparseband.tables.limits import COLUMNS, NAME_CHARACTERS, check_limit

OWN_PREFIX = "sparseband_"
INDEX = "sparseband_index"  # holds a frame's index, which the next frame may well start again

_ANSWER_WORDS = frozenset({"label", "labels", "class", "target"})
_ANSWER_NAMES = _ANSWER_WORDS | frozenset(
    {"classes", "targets", "truth", "ground truth", "groundtruth", "y true", "true class"}
    | {"class name", "class id", "class index", "target name", "target class", "target variable"}
)
# These name an answer in some files and a measurement in others.
_POSSIBLE_ANSWER_NAMES = frozenset(
    {"y", "gold", "outcome", "sentiment", "annotation", "answer", "spam", "is spam", "included"}
)
_CODE_WORDS = frozenset({"code", "version", "release", "section", "clause", "category", "icd"})
_ROW_NUMBER = re.compile(r"index|idx|level_0|row|row[ _.]?n\w*|#|no\.?|nr\.?")
# What pandas, R, Spark and polars call a column that came without a name.
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1|_c0")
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

    def require(self, name: str, remedy: str = "") -> str:
        found = self.get(name)
        if found is None:
            fault = f"There is no column {name!r}. The columns are {listed(self._names)}."
            raise InputError(f"{fault} {remedy}".rstrip())
        return found


def clean_name(name: str) -> str:
    check_limit(len(name), NAME_CHARACTERS, "A column name's length", "Check the option `header`.")
    return " ".join(name.replace("\0", " ").replace("\ufeff", "").split())


def distinct_names(names: Iterable[str]) -> list[str]:
    """Clean names, where one that is empty or taken is made from the column's position."""
    wanted = [clean_name(name) for name in names]
    reserved = set(wanted)
    result: dict[str, None] = {}
    for position, name in enumerate(wanted, 1):
        if not name or name in result:
            name = f"{name or 'column'}_{position}"
            while name in reserved or name in result:
                name += "_"
        result[name] = None
    return list(result)


def listed(names: Iterable[str], most: int = 12) -> str:
    quoted = [repr(name[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def commonest(values: Counter[str]) -> str:
    return ", ".join(f"{value!r} ({rows:,})" for value, rows in values.most_common(5))


@lru_cache(maxsize=COLUMNS)  # asked of every column, for every batch
def is_own(name: str) -> bool:
    return name_key(name).startswith(OWN_PREFIX)


def is_answer_name(name: str) -> bool:
    words = words_in(name.rpartition(".")[2] or name)
    if words and words[-1].isdigit():  # the second of two columns with one name
        words.pop()
    return " ".join(words) in _ANSWER_NAMES or "label" in words[:1] + words[-1:]


def may_name_answer(name: str) -> bool:
    return " ".join(words_in(name)) in _POSSIBLE_ANSWER_NAMES


def is_positional(name: str) -> bool:
    """Whether the name is one that we give to a column that has none."""
    return re.fullmatch(r"column_\d+", name) is not None


def is_row_number_name(name: str) -> bool:
    return _ROW_NUMBER.fullmatch(name_key(name)) is not None


def is_index_name(name: str) -> bool:
    return _UNNAMED.fullmatch(name) is not None


def is_text_name(name: str) -> bool:
    words = words_in(name)
    return " ".join(words) in _TEXT_NAMES or words[-1:] == ["text"]


def is_key_name(name: str) -> bool:
    """Whether the name is that of a record's key, such as `tweet_id` or `userId`."""
    words = words_in(name)
    return words == ["key"] or words[-1:] in (["id"], ["uuid"], ["guid"], ["pmid"])


def is_code_name(name: str) -> bool:
    return not _CODE_WORDS.isdisjoint(words_in(name))


def is_familiar(name: str) -> bool:
    """Whether a cell with this text is far more likely a header than data."""
    key = name_key(name)
    is_ours = is_own(name) and ": " not in name  # with a value, it is a reference's keyword
    return key in {"id", "vector"} or key in _ANSWER_WORDS or key in _TEXT_NAMES or is_ours


def words_in(name: str) -> list[str]:
    return re.findall(
        r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", " ", name).casefold()
    )
