"""Columns that hold earlier decisions. A model would learn only those, and labelers see them."""

import re
from collections.abc import Collection, Mapping

from sparseband.tables.cells.answers import is_decision_note, stated_labels
from sparseband.tables.columns.profile import Profile
from sparseband.tables.folding import fold
from sparseband.tables.names import words_in
from sparseband.tables.schema import ColumnKind

_MOST_VALUES = 20
# A name with one of these speaks of a decision, whatever else it says: `decision_anna`.
_DECISION = re.compile(
    r"label(s|l?ed)?|decisions?|verdict|judge?ment|annotations?|predict(ion|ed)|pred"
    r"|(in|ex)clusion|consensus|truth"
)
# These do so only beside words that say which one: `reviewer 2`, but not `reviewer_country`.
_MAYBE_DECISION = re.compile(
    r"(in|ex)cluded?|(ir)?relevan(t|ce)|eligib(le|ility)|accept|screen(ed|er|ing)|triage|gold"
    r"|reviewer|rater|coder|annotator|judge"
)
_WHICH = re.compile(
    r"\d+|\w|is|was|my|for|old|new|first|second|third|final|initial|previous|human|manual|model"
    r"|title|abstract|article|full|text|fulltext|ta|tiab|ft|stage|round|level|status|reasons?"
    r"|standard|result"
)
_VERDICT = re.compile(r"(not |non-?)?((in|ex)clu?(ded?)?|(ir)?relevant|(in)?eligible|spam|ham)\b")
_UNDECIDED = re.compile(r"maybe|unsure|unclear|uncertain|undecided|conflict|duplicate|na|n/a|\?|-")
_COMMON_VALUES = re.compile(r"[-+.\d]+|yes|no|true|false|\w|other|unknown|none|na")

# What labeling tools export beside the data: columns that mark the tool, answers, and the rest.
_TOOLS = [
    (  # Label Studio's JSON
        {"annotations", r"data\..+"},
        r"annotations|predictions|drafts",
        r"(?!data\.).+",
    ),
    (  # Label Studio's flat exports
        {"annotation_id|lead_time", "annotator"},
        r"",
        r"annotation_id|annotator|created_at|updated_at|lead_time|agreement",
    ),
    (  # Prodigy
        {"answer", r"accept|_input_hash|_view_id"},
        r"accept|answer|spans",
        r"_.+|options|tokens|config\..+|(meta\.)?score",
    ),
]


def kinds_by_tool(names: Collection[str]) -> dict[str, ColumnKind]:
    """If a labeling tool wrote these columns, which hold its answers and which its bookkeeping."""
    for marks, answers, bookkeeping in _TOOLS:
        if all(any(re.fullmatch(mark, name, re.I) for name in names) for mark in marks):
            return {
                name: "answer" if re.fullmatch(answers, name, re.I) else "ignored"
                for name in names
                if re.fullmatch(f"{answers}|{bookkeeping}", name, re.I)
            }
    return {}


def find_decisions(profiles: Mapping[str, Profile], answers: Collection[Profile]) -> list[str]:
    """Those of `profiles` that are named like decisions, or hold what decisions hold."""
    classes = {value for answer in answers for value in _values(answer.sample)}
    classes = {value for value in classes if not _COMMON_VALUES.fullmatch(value)}
    return [name for name, profile in profiles.items() if _is_decision(name, profile, classes)]


def _is_decision(name: str, profile: Profile, classes: set[str]) -> bool:
    is_named = _names_a_decision(name)
    if not profile.is_filled or (profile.numbers.fits and not is_named):
        return False
    sample = profile.sample
    if any(map(is_decision_note, sample)):
        return True
    if len(set(sample)) == len(sample) > 3:
        return False  # decisions repeat
    values = {value for value in _values(sample) if not _UNDECIDED.fullmatch(value)}
    if is_named and len(values) <= _MOST_VALUES:
        return True
    shares_classes = len(values & classes) > max(1, len(values) / 2)
    return shares_classes or (bool(values) and all(map(_VERDICT.match, values)))


def _names_a_decision(name: str) -> bool:
    words = words_in(name)
    telling = [word for word in words if not _WHICH.fullmatch(word)]
    return any(map(_DECISION.fullmatch, words)) or (
        bool(telling) and all(map(_MAYBE_DECISION.fullmatch, telling))
    )


def _values(sample: Collection[str]) -> set[str]:
    return {fold(label) for cell in set(sample) for label in stated_labels(cell)}
