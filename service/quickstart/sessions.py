"""Starting or resuming a session on a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, NamedTuple

from pydantic import ValidationError

from sparseband.errors import InputError, SparsebandError
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.guesses.columns import count_odd_values
from sparseband.service.pools.records import ReadyPool, delete_pool, session_and_pool, show_pool
from sparseband.service.quickstart.earlier import Earlier, all_sessions, asks
from sparseband.service.quickstart.local_file import LocalFile
from sparseband.service.revisions.mirror import Mirror
from sparseband.service.sessions.creation import create_session
from sparseband.service.sessions.management import change_session, show_session
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import NameIndex, commonest, name_key
from sparseband.wire.common import without_nones
from sparseband.wire.pools import Addition
from sparseband.wire.sessions import NewSession, SessionChange, SessionInfo

MOST_NAMED = 3


class Opened(NamedTuple):
    session_id: str
    notes: list[str]


def open_session(
    source: LocalFile, classes: list[str] | None, session: str | None = None, **settings: Any
) -> Opened:
    """Resume the session on this file, whatever has been done to the file, or else start one."""
    given = without_nones({**settings, "classes": classes})
    if session:
        return _resume(source, session, given)
    everything = all_sessions(source.context)
    alike = [each for each in everything if asks(each.session, given)]
    # The same command is run to resume, and must not start over from those labels each time.
    if reused := given.get("labels_session"):
        alike = [each for each in alike if each.started_from == reused]
    fitting = [each for each in alike if source.is_read_like(each.pool) and _reads(each, given)]
    fitting.sort(key=lambda each: not source.names(each.pool))
    mirrors: dict[int, Mirror | None] = {}

    def mirror(pool: ReadyPool) -> Mirror | None:
        if pool.key not in mirrors:
            mirrors[pool.key] = source.beside(pool)
        return mirrors[pool.key]

    unchanged = (each for each in fitting if source.is_in(each.pool))
    changed = (each for each in fitting if (found := mirror(each.pool)) and found.names)
    if earlier := next(chain(unchanged, changed), None):
        return _resume(source, earlier.session.id, given)

    def may_be(each: Earlier) -> bool:
        if source.names(each.pool) or source.is_in(each.pool):
            return True
        return each in alike and bool((found := mirror(each.pool)) and found.shared)

    others = [
        each for each in everything if each.session.last_event and not reused and may_be(each)
    ]
    session_id, notes = _start(source, everything, given)
    for each in others[:MOST_NAMED]:
        notes.append(_hint(each.session, each in fitting and bool(mirror(each.pool))))
    return Opened(session_id, notes)


def _reads(earlier: Earlier, given: dict[str, Any]) -> bool:
    """Whether asking for these columns' labels and guesses can mean to go on with this session."""
    session, column = earlier.session, given.get("labels_column")
    has_column = NameIndex(each.name for each in earlier.pool.columns).get
    if not all(map(has_column, given.get("guess_columns", ()))):
        return False
    if column is None or session.labels_column is None:
        return column is None or bool(session.last_event)
    return name_key(column) == name_key(session.labels_column)


def _hint(other: SessionRecord, can_resume: bool) -> str:
    go_on = f"To go on there, add --session {other.id}. " if can_resume else ""
    return (
        f"This is a new session. {other.name!r} has {other.labeled:,} labels and may be the same "
        f"work, but differs in its question, columns or rows. {go_on}"
        f"To start from its labels that fit, add --labels-session {other.id}."
    )


def _resume(source: LocalFile, session_id: str, given: dict[str, Any]) -> Opened:
    context = source.context
    before, pool = session_and_pool(context, session_id)
    info, notes = show_session(context, session_id), []
    if not source.is_in(pool):
        addition = source.update(info.pool_id)
        info = show_session(context, session_id)
        notes += [*addition.warnings, *_news(addition, info)]
        notes += [d.message for d in addition.drift if d.alarm and d.session_id == session_id]
        after, _ = session_and_pool(context, session_id)
        if before.finds and before.labeled and after.intake != before.intake:
            notes.append("The labels are kept, but the evidence for stopping starts afresh.")
    return Opened(session_id, [*notes, *_unheeded(info, given)])


def _news(addition: Addition, info: SessionInfo) -> Iterator[str]:
    counts = {
        "added": addition.added,
        "edited": addition.changed,
        "moved": addition.moved,
        "removed": addition.removed,
        "back again": addition.restored,
        "labeled from its column": addition.labeled,
    }
    if told := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
        yield f"The file has changed. Rows: {told}."
    if addition.removed:
        yield "Removed rows keep their answers, which come back if the rows do."
    if addition.changed and info.edited:
        yield f"Labeled rows that changed much, and wait under Review: {info.edited:,}."


def _unheeded(info: SessionInfo, given: dict[str, Any]) -> Iterator[str]:
    if "labels_column" in given and not info.labels_column:
        yield "The session has labels of its own already, so none are taken from the column."
    if given.get("recall", info.recall) != info.recall:
        yield f"The session keeps the target recall that it started with, {info.recall}."


def _start(source: LocalFile, everything: Sequence[Earlier], settings: dict[str, Any]) -> Opened:
    context = source.context
    same = (
        each.session.id for each in everything if source.is_in(each.pool) and not each.pool.revision
    )
    if other := next(same, None):
        pool = show_pool(context, show_session(context, other).pool_id)
    else:
        pool = source.import_anew()
    try:
        with _as_input_error():
            request = NewSession(pool_id=pool.id, **settings)
        session_id = create_session(context, pool.id, request, None)
    except SparsebandError:
        with suppress(ConflictError):  # it is another session's
            delete_pool(context, pool.id)
        raise
    seeding = show_session(context, session_id).seeding
    return Opened(session_id, [*pool.warnings, *([seeding.summary] if seeding else [])])


def explain(
    context: Context, session_id: str, descriptions: dict[str, str], instructions: str | None
) -> None:
    """What is not given stays as it was. A class may be named in any case, or as it once was."""
    info = show_session(context, session_id)
    known = NameIndex([*info.classes, *(change.name for change in info.class_changes)])
    descriptions = {known.get(name) or name: text for name, text in descriptions.items()}
    if given := without_nones({"descriptions": descriptions or None, "instructions": instructions}):
        with _as_input_error():
            change = SessionChange(**given)
        change_session(context, session_id, change)


def take_guesses(context: Context, session_id: str, columns: list[str]) -> list[str]:
    """A session that is resumed takes these too. Returns a note on each that has odd values."""
    if not columns:
        return []
    with _as_input_error():
        change = SessionChange(guess_columns=columns)
    change_session(context, session_id, change)
    session, pool = session_and_pool(context, session_id)
    counts = count_odd_values(context, pool, session.question.guess_columns(session.guess_columns))
    return [
        f"In {name!r}, {odd.total():,} {'value is' if odd.total() == 1 else 'values are'} no "
        f"{session.question.noun}, and so no guess: {commonest(odd)}."
        for name, odd in zip(session.guess_columns, counts, strict=True)
        if odd
    ]


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
