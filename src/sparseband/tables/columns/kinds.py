"""The kind of each column that nobody has named a kind for."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from statistics import fmean

from sparseband.tables import names
from sparseband.tables.cells.dates import read_date
from sparseband.tables.cells.numbers import read_number
from sparseband.tables.columns.profile import Profile
from sparseband.tables.formats.source import Notes, Source
from sparseband.tables.schema import FEATURE_KINDS, ColumnKind

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LETTERS_IN_AN_UNSPACED_WORD = 3
_ROWS_TO_TELL_UNIQUE = 20
_MOST_CATEGORIES = 200
_OVERRIDE = "To change that, set its kind in `columns`."


def recognise(
    profiles: Mapping[str, Profile], given: Mapping[str, ColumnKind], source: Source
) -> dict[str, ColumnKind]:
    kinds = {
        name: given.get(name) or kind_by_name(name) or _kind(name, profile, source)
        for name, profile in profiles.items()
    }
    if source.headerless and len(kinds) > 1:
        kinds |= _by_position(profiles, kinds, given, source.notes)
    features = [name for name, kind in kinds.items() if kind in FEATURE_KINDS]
    if len(features) == 1 and kinds[features[0]] == "category" and features[0] not in given:
        sample = profiles[features[0]].sample
        if _distinct_share(sample) > 0.5 or max(map(_words, sample)) > 2:
            kinds[features[0]] = "text"  # all there is to learn from, however short
    return kinds


def kind_by_name(name: str) -> ColumnKind | None:
    if names.is_own(name):
        return "answer" if names.name_key(name) == names.OWN_PREFIX + "label" else "ignored"
    return "answer" if names.is_answer_name(name) else None


def _kind(name: str, profile: Profile, source: Source) -> ColumnKind:
    notes = source.notes
    if profile.vectors.width and not profile.vectors.failure:
        return "vector"
    numeric = profile.numbers.fits and not profile.has_codes
    is_key = names.is_key_name(name) or names.is_row_number_name(name)
    if names.may_name_answer(name) and _has_few_values(profile, 3):
        notes.add(f"Column {name!r} looks like the answer, so it is not a feature. {_OVERRIDE}")
        return "answer"
    if profile.counts_rows and (is_key or (name in source.unnamed and not source.headerless)):
        notes.add(f"Column {name!r} only numbers the rows, so it is ignored. {_OVERRIDE}")
        return "ignored"
    if names.name_key(name) != "text":
        if numeric and not is_key:
            return "number"
        if profile.dates.fits:
            return "date"
    sample = profile.sample
    if not sample:
        return "ignored"
    is_name = names.is_key_name(name) or name.startswith(("Unnamed: ", "__index_level_"))
    if numeric and not is_name and names.name_key(name) != "text":
        return "number"
    _note_stray_cell(name, profile, sample, notes)
    kind = _kind_of_words(name, sample, is_key=is_name)
    if kind == "ignored":
        notes.add(f"Column {name!r} has another code in each row, so it is ignored. {_OVERRIDE}")
    return kind


def _kind_of_words(name: str, sample: Sequence[str], *, is_key: bool) -> ColumnKind:
    distinct, words = _distinct_share(sample), fmean(map(_words, sample))
    if names.name_key(name) == "text" or words >= 5:
        return "text"
    if names.is_text_name(name) and (distinct > 0.5 or words > 1):
        return "text"
    if distinct > 0.9 and is_key:
        return "ignored"
    if distinct > 0.9 and len(sample) >= _ROWS_TO_TELL_UNIQUE:
        letters = sum(map(str.isalpha, "".join(sample)))
        return "text" if letters > sum(map(str.isdigit, "".join(sample))) else "ignored"
    varied = distinct > 0.5 or len(set(sample)) > _MOST_CATEGORIES
    return "text" if varied and words >= 2 else "category"


def _by_position(
    profiles: Mapping[str, Profile],
    kinds: Mapping[str, ColumnKind],
    given: Mapping[str, ColumnKind],
    notes: Notes,
) -> dict[str, ColumnKind]:
    """Without names to go by, ids come first and answers come last or first."""
    found: dict[str, ColumnKind] = {}
    order = [name for name, kind in kinds.items() if kind != "ignored" or name in given]
    if len(order) < 2:
        return found
    if profiles[order[0]].counts_rows and order[0] not in given and "id" not in given.values():
        found[order[0]] = "id"
        notes.add(f"Column {order[0]!r} numbers the rows, so it gives the ids. {_OVERRIDE}")
        order.pop(0)
    if "answer" in given.values() or len(order) < 2:
        return found
    for most in (2, 10):
        for name in (order[-1], order[0]):
            beside_text = len(order) == 2 and "text" in kinds.values()
            if (
                name not in given
                and (most == 2 or beside_text)
                and _has_few_values(profiles[name], most)
            ):
                values = names.listed(sorted(set(profiles[name].sample)))
                notes.add(
                    f"Column {name!r} holds only {values} and looks like the answer, so it is not"
                    f" a feature. {_OVERRIDE}"
                )
                return found | {name: "answer"}
    return found


def _note_stray_cell(name: str, profile: Profile, sample: Sequence[str], notes: Notes) -> None:
    """Say so when a few cells keep a column from being numbers or dates."""
    spread = sample[:: 1 + len(sample) // 100]
    for what, failure, count in (
        ("numbers", profile.numbers.failure, sum(map(_is_number, spread))),
        ("dates", profile.dates.failure, sum(map(_is_date, spread))),
    ):
        if failure and count >= 0.6 * len(spread):
            notes.add(
                f"{failure.place}, column {name!r}: {failure.detail}, so the column is not read as"
                f" {what}. Correct or empty such cells if it should be."
            )


def _is_number(word: str) -> bool:
    for decimal in ".", ",":
        with suppress(ValueError):
            return read_number(word, decimal) is not None
    return False


def _is_date(word: str) -> bool:
    for order in "dmy", "mdy":
        with suppress(ValueError):
            return read_date(word, order) is not None
    return False


def _has_few_values(profile: Profile, most: int) -> bool:
    sample = profile.sample
    return 2 <= len(set(sample)) <= min(most, len(sample) - 1)


def _distinct_share(sample: Sequence[str]) -> float:
    return len(set(sample)) / len(sample)


def _words(text: str) -> float:
    return max(len(text.split()), len(_UNSPACED.findall(text)) / _LETTERS_IN_AN_UNSPACED_WORD)
