"""The kind of a column, judged by its own cells."""

import re
from collections.abc import Sequence
from statistics import fmean

from sparseband.tables import names
from sparseband.tables.cells.categories import equal_as_numbers
from sparseband.tables.cells.dates import is_date
from sparseband.tables.cells.numbers import is_number
from sparseband.tables.columns.profile import Profile
from sparseband.tables.formats.source import Notes
from sparseband.tables.schema import ColumnKind

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LETTERS_IN_AN_UNSPACED_WORD = 3
_ROWS_TO_TELL_UNIQUE = 20
_MOST_CATEGORIES = 200
OVERRIDE = "To change that, set its kind in `columns`."


def kind_by_content(name: str, profile: Profile, notes: Notes) -> ColumnKind:
    def remark(reason: str) -> None:
        notes.add(f"Column {name!r} {reason}, so it is not a feature. {OVERRIDE}")

    if profile.vectors.width and not profile.vectors.failure:
        return "vector"
    if not profile.is_filled:
        remark("is empty")
        return "ignored"
    if names.name_key(name) == "text":
        return "text"
    if names.may_name_answer(name) and has_few_values(profile, 3):
        remark("looks like the answer")
        return "answer"
    if profile.counts_rows and name in ("column_1", "X"):  # R's name for an index that it rereads
        remark("only numbers the rows")
        return "ignored"
    if profile.numbers.fits and not profile.has_codes and not names.is_key_name(name):
        return _number_or_code(name, profile.sample, notes)
    if profile.dates.fits:
        return "date"
    sample = profile.sample
    _note_stray_cell(name, profile, sample, notes)
    kind = _kind_of_words(name, sample)
    if kind == "ignored":
        remark("has another code in each row")
    return kind


def _number_or_code(name: str, sample: Sequence[str], notes: Notes) -> ColumnKind:
    """`1.1` and `1.10` are one amount, but two sections of a law."""
    spellings = set(sample)
    twins = equal_as_numbers(spellings) if len(spellings) <= _MOST_CATEGORIES else None
    if twins is None:
        return "number"
    are_codes = distinct_share(sample) <= 0.5 or names.is_code_name(name)
    reading = "two categories" if are_codes else "one number"
    notes.add(f"Column {name!r} has both {names.listed(twins)}, read as {reading}. {OVERRIDE}")
    return "category" if are_codes else "number"


def _kind_of_words(name: str, sample: Sequence[str]) -> ColumnKind:
    distinct, words = distinct_share(sample), fmean(map(count_words, sample))
    if words >= 5:
        return "text"
    if names.is_text_name(name) and (distinct > 0.5 or words > 1):
        return "text"
    if distinct > 0.9 and names.is_key_name(name):
        return "ignored"
    if distinct > 0.9 and len(sample) >= _ROWS_TO_TELL_UNIQUE:
        letters = sum(map(str.isalpha, "".join(sample)))
        return "text" if letters > sum(map(str.isdigit, "".join(sample))) else "ignored"
    varied = distinct > 0.5 or len(set(sample)) > _MOST_CATEGORIES
    has_phrases = words >= 1.5 or (distinct > 0.9 and max(map(count_words, sample)) > 2)
    return "text" if varied and has_phrases else "category"


def _note_stray_cell(name: str, profile: Profile, sample: Sequence[str], notes: Notes) -> None:
    """Say so when a few cells keep a column from being numbers or dates."""
    spread = sample[:: 1 + len(sample) // 100]
    for what, failure, count in (
        ("numbers", profile.numbers.failure, sum(map(is_number, spread))),
        ("dates", profile.dates.failure, sum(map(is_date, spread))),
    ):
        if failure and count >= 0.6 * len(spread):
            notes.add(
                f"{failure.place}, column {name!r}: {failure.detail}, so the column is not read as"
                f" {what}. Correct or empty such cells if it should be."
            )


def has_few_values(profile: Profile, most: int) -> bool:
    sample = profile.sample
    return 2 <= len(set(sample)) <= min(most, len(sample) - 1)


def distinct_share(sample: Sequence[str]) -> float:
    return len(set(sample)) / len(sample)


def count_words(text: str) -> float:
    return max(len(text.split()), len(_UNSPACED.findall(text)) / _LETTERS_IN_AN_UNSPACED_WORD)
