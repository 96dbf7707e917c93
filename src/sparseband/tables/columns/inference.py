"""The kind of each column that nobody has named a kind for, from its name and its neighbours."""

from collections.abc import Mapping
from itertools import takewhile
from statistics import fmean
from typing import TypeAlias

from sparseband.tables import names
from sparseband.tables.columns.kinds import (
    OVERRIDE,
    count_words,
    distinct_share,
    has_few_values,
    kind_by_content,
)
from sparseband.tables.columns.prior_labels import find_decisions, kinds_by_tool
from sparseband.tables.columns.profile import Profile
from sparseband.tables.formats.source import Notes
from sparseband.tables.references.roles import (
    READ_BY_THE_MODEL,
    RECORD,
    is_from_a_database,
    reference_roles,
)
from sparseband.tables.schema import FEATURE_KINDS, ColumnKind

Profiles: TypeAlias = Mapping[str, Profile]
Kinds: TypeAlias = Mapping[str, ColumnKind]

_MOST_CLASSES = 10


def recognise(profiles: Profiles, given: Kinds, notes: Notes) -> dict[str, ColumnKind]:
    """Each rule settles only the columns that those before it left open."""
    settled = {name: kind for name in profiles if (kind := given.get(name) or kind_by_name(name))}
    theirs = _theirs(profiles)
    if len(theirs) > 1 and all(map(names.is_positional, theirs)):  # no header, or its export
        settled |= _by_position({name: profiles[name] for name in theirs}, given, notes)
    else:
        settled = _indexes(profiles, notes, settled) | settled
    for rule in (_labeling_tool, _earlier_decisions, _references):
        settled = rule(profiles, notes, settled) | settled
    kinds = {
        name: settled.get(name) or kind_by_content(name, profiles[name], notes) for name in profiles
    }
    features = [name for name, kind in kinds.items() if kind in FEATURE_KINDS]
    if len(features) == 1 and kinds[features[0]] == "category" and features[0] not in given:
        sample = profiles[features[0]].sample
        if distinct_share(sample) > 0.5 or max(map(count_words, sample)) > 2:
            kinds[features[0]] = "text"  # all there is to learn from, however short
    return kinds


def kind_by_name(name: str) -> ColumnKind | None:
    if names.is_own(name):
        return "answer" if names.name_key(name) == names.OWN_PREFIX + "label" else "ignored"
    return "answer" if names.is_answer_name(name) else None


def _theirs(profiles: Profiles) -> list[str]:
    """The columns but for those that an export adds."""
    return [name for name in profiles if names.name_key(name) != "id" and not names.is_own(name)]


def _indexes(profiles: Profiles, notes: Notes, settled: Kinds) -> dict[str, ColumnKind]:
    """A frame's index, in any order. Where a row once stood often tells its class."""
    theirs = _theirs(profiles)
    leading = list(takewhile(names.is_positional, theirs)) if len(theirs) > 1 else []
    found: dict[str, ColumnKind] = {}
    for name, profile in profiles.items():
        if name in settled or not profile.is_filled or profile.vectors.width:
            continue
        if name in leading or names.is_index_name(name):
            is_index = not profile.dates.fits and fmean(map(count_words, profile.sample)) < 2
        else:
            is_index = names.is_row_number_name(name) and _has_distinct_integers(profile)
        if is_index:
            notes.add(f"Column {name!r} only numbers the rows, so it is not a feature. {OVERRIDE}")
            found[name] = "ignored"
    return found


def _labeling_tool(profiles: Profiles, notes: Notes, settled: Kinds) -> dict[str, ColumnKind]:
    found = {name: kind for name, kind in kinds_by_tool(profiles).items() if name not in settled}
    if not found:
        return found
    if "answer" not in (found | dict(settled)).values():  # the answers have names of the user's
        for name in profiles.keys() - found.keys() - settled.keys():
            if kind_by_content(name, profiles[name], Notes()) == "category":
                found[name] = "answer"
    notes.add(
        f"The file comes from a labeling tool, so {names.listed(sorted(found))} are not features."
        f" {OVERRIDE}"
    )
    return found


def _earlier_decisions(profiles: Profiles, notes: Notes, settled: Kinds) -> dict[str, ColumnKind]:
    answers = [profiles[name] for name, kind in settled.items() if kind == "answer"]
    undecided = {name: profile for name, profile in profiles.items() if name not in settled}
    found = find_decisions(undecided, answers) if len(undecided) > 1 else []
    for name in found:
        notes.add(f"Column {name!r} looks like earlier decisions, so it is hidden. {OVERRIDE}")
    return dict.fromkeys(found, "answer")


def _references(profiles: Profiles, notes: Notes, settled: Kinds) -> dict[str, ColumnKind]:
    """Who wrote a work, and where and when, says little about it that would hold for the next."""
    if not is_from_a_database(profiles):
        return {}
    roles = reference_roles(profiles)
    found: dict[str, ColumnKind] = {}
    for name, profile in profiles.items():
        # Where a record has no abstract yet, those that are added later may have one.
        is_awaited = roles.get(name) == "abstract" and RECORD in profiles
        if roles.get(name) in READ_BY_THE_MODEL and (profile.is_filled or is_awaited):
            found[name] = "text"
        elif kind_by_content(name, profile, Notes()) not in ("vector", "answer"):
            found[name] = "ignored"
    if RECORD not in profiles:
        notes.add(
            "The rows are references, so only their titles, abstracts and keywords are features."
            " To add a column, set its kind in `columns`."
        )
    return found


def _by_position(profiles: Profiles, given: Kinds, notes: Notes) -> dict[str, ColumnKind]:
    """Without names to go by, ids come first and answers come last or first."""
    found: dict[str, ColumnKind] = {}
    order = list(profiles)
    if profiles[order[0]].counts_rows and order[0] not in given and "id" not in given.values():
        notes.add(f"Column {order[0]!r} numbers the rows, so it gives the ids. {OVERRIDE}")
        found[order[0]] = "id"
    order = [name for name in order if (found.get(name) or given.get(name)) != "id"]
    if "answer" in given.values() or len(order) < 2:
        return found
    # Among several columns, one with more than two values is as likely to be a feature.
    most = _MOST_CLASSES if len(order) == 2 else 2
    ends = [
        n for n in (order[-1], order[0]) if n not in given and has_few_values(profiles[n], most)
    ]
    if ends:
        name = min(ends, key=lambda name: len(set(profiles[name].sample)))
        values = names.listed(sorted(set(profiles[name].sample)))
        notes.add(
            f"Column {name!r} holds only {values} and looks like the answer, so it is not a"
            f" feature. {OVERRIDE}"
        )
        found[name] = "answer"
    elif order[-1] not in given and has_few_values(profiles[order[-1]], _MOST_CLASSES):
        notes.add(f"If column {order[-1]!r} holds the answer, set it to `answer` in `columns`.")
    return found


def _has_distinct_integers(profile: Profile) -> bool:
    sample = profile.sample
    return all(map(str.isdigit, sample)) and distinct_share(sample) > 0.9
