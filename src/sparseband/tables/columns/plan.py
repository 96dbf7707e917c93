"""From the survey of a file to how each column is read, or to a message that says why not."""

from collections.abc import Mapping, Sequence

from sparseband.errors import InputError
from sparseband.tables.cells.convert import Reading
from sparseband.tables.columns.inference import kind_by_name, recognise
from sparseband.tables.columns.notation import date_orders, decimal_marks
from sparseband.tables.columns.profile import CitedCell, Notations, Profile
from sparseband.tables.columns.survey import Survey
from sparseband.tables.folders.suffixes import is_item
from sparseband.tables.formats.source import Notes, Source
from sparseband.tables.limits import check_width
from sparseband.tables.names import NameIndex, is_own, is_positional, listed
from sparseband.tables.references.roles import LOCATORS, named_parts, reference_roles
from sparseband.tables.schema import FEATURE_KINDS, Column, ColumnKind, DateOrder, DecimalMark

_MOST_NOTES_OF_A_KIND = 5


def plan_readings(
    found: Survey,
    source: Source,
    overrides: Mapping[str, ColumnKind],
    expected: Sequence[Column] | None,
) -> dict[str, Reading]:
    """The reading of each column, by its name in the file."""
    index = NameIndex(found.profiles)
    given = {index.require(name): kind for name, kind in overrides.items()}
    if own := [name for name, kind in given.items() if kind in FEATURE_KINDS and is_own(name)]:
        raise InputError(f"Column {own[0]!r} comes from an export and cannot be a feature.")
    if found.id_name:
        given[found.id_name] = "id"
    profiles = {
        name: profile
        for name, profile in found.profiles.items()
        if name not in source.unnamed or name in given or profile.is_filled
    }
    if expected is None:
        _note_paths({n: p for n, p in profiles.items() if n not in given}, source)
        kinds = recognise(profiles, given, source.notes)
        roles = reference_roles(kinds)
        parts = named_parts(kinds) if roles else {}
        columns = {
            n: Column(
                name=n,
                kind=kind,
                role=roles.get(n),
                locates=parts.get(n) in LOCATORS,
                whole_files=n == "text" and "file" in source.kinds,
            )
            for n, kind in kinds.items()
        }
    else:
        unused = {name for name in found.profiles.keys() - profiles if not is_positional(name)}
        profiles = found.profiles
        columns = {
            name: column
            for name, column in _as_expected(profiles, given, source, expected).items()
            if name not in unused or column.kind in FEATURE_KINDS
        }
    if not any(column.kind in FEATURE_KINDS for column in columns.values()):
        described = ", ".join(f"{c.name!r} is {c.kind}" for c in list(columns.values())[:8])
        cause = f"The file has no column to learn from: {described or 'it is empty'}."
        remedy = "Add one, or set a column's kind in `columns`."
        raise InputError(source.notes.with_first(f"{cause} {remedy}"))
    return _readings(columns, profiles, source, are_added=expected is not None)


def _note_paths(profiles: Mapping[str, Profile], source: Source) -> None:
    for name, profile in profiles.items():
        if profile.sample and all(map(is_item, profile.sample)) and not source.kinds:
            source.notes.add(
                f"Column {name!r} names files, which were not given. To learn from them too, give"
                " this table together with their folder."
            )


def _as_expected(
    profiles: Mapping[str, Profile],
    given: Mapping[str, ColumnKind],
    source: Source,
    expected: Sequence[Column],
) -> dict[str, Column]:
    index = NameIndex(profiles)
    features = [column for column in expected if column.kind in FEATURE_KINDS]
    others = {name: given.get(name) or kind_by_name(name) or "ignored" for name in profiles}
    columns = {
        name: Column(name=name, kind="ignored" if kind in FEATURE_KINDS else kind)
        for name, kind in others.items()
    }
    for column in expected:
        name = index.get(column.name)
        if name and name not in given and column.kind in ("answer", "ignored", "file"):
            columns[name] = column.model_copy(update={"name": name})
    # A matrix, or a text a line, does not say what its one column is called.
    unanswered = [name for name, kind in others.items() if kind != "answer"]
    nameless = unanswered[0] if len(unanswered) == 1 and unanswered[0] in source.unnamed else None
    roles = reference_roles(profiles)
    for column in sorted(features, key=lambda column: not index.get(column.name)):
        if len(features) == 1 and nameless and not index.get(column.name):
            columns[nameless] = column
        elif column.role in ("abstract", "keywords") and roles and not index.get(column.name):
            columns[column.name] = column  # another database does not export it
        else:
            remedy = "New rows need every column that the model reads; its cells may be empty."
            columns[index.require(column.name, remedy)] = column
    return columns


def _readings(
    columns: Mapping[str, Column], profiles: Mapping[str, Profile], source: Source, are_added: bool
) -> dict[str, Reading]:
    numbers = {n: profiles[n].numbers for n, column in columns.items() if column.kind == "number"}
    dates = {n: profiles[n].dates for n, column in columns.items() if column.kind == "date"}
    for name, notations in (numbers | dates).items():
        if not notations.possible:
            raise _unreadable(name, notations.failure, columns[name].kind)
    marks = decimal_marks(numbers, columns, source, are_added=are_added)
    orders = date_orders(dates, columns, are_added=are_added)
    readings = {}
    for name, column in columns.items():
        if column.kind == "number":
            found = {"percent": profiles[name].is_percentages, "decimal": marks[name]}
            readings[name] = Reading(column.model_copy(update=found), marks[name] or ".")
        elif column.kind == "date":
            dated = column.model_copy(update={"date_order": orders[name]})
            readings[name] = Reading(dated, date_order=orders[name] or "dmy")
        elif column.kind == "vector":
            readings[name] = Reading(_vector_column(column, profiles[name]))
        else:
            readings[name] = Reading(column)
    _note_blanked(numbers | dates, source.notes)
    return readings


def _vector_column(column: Column, profile: Profile) -> Column:
    vectors = profile.vectors
    if cited := vectors.failure or vectors.fault:
        raise _unreadable(column.name, cited, "vector")
    if column.width is None:
        if not vectors.width:
            raise _unreadable(column.name, None, "vector")
        check_width(vectors.width, sparse=vectors.sparse)
        return column.model_copy(update={"width": vectors.width, "sparse": vectors.sparse})
    if vectors.width > column.width or vectors.stated_width not in (None, column.width):
        raise InputError(
            f"Column {column.name!r} has vectors of width {vectors.width}, not {column.width}."
        )
    return column


def _unreadable(name: str, cited: CitedCell | None, kind: ColumnKind) -> InputError:
    if cited is None:
        return InputError(f"Column {name!r} does not hold a {kind} in each row.")
    return InputError(
        f"{cited.place}, column {name!r}: {cited.detail}."
        " Correct the file, or set the column's kind in `columns`."
    )


def _note_blanked(
    columns: Mapping[str, Notations[DecimalMark] | Notations[DateOrder]], notes: Notes
) -> None:
    blanked = {name: each for name, each in columns.items() if each.first_blanked}
    for name, each in list(blanked.items())[:_MOST_NOTES_OF_A_KIND]:
        assert each.first_blanked
        place, value = each.first_blanked
        more = f", as do {each.blanked - 1:,} more cells" if each.blanked > 1 else ""
        notes.add(f"{place}, column {name!r}: {value} counts as empty{more}.")
    if rest := list(blanked)[_MOST_NOTES_OF_A_KIND:]:
        notes.add(f"Such cells also count as empty in {listed(rest)}.")
