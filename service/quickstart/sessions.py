"""Starting or resuming a session on a file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.pools.records import delete_pool
from sparseband.service.quickstart import versions
from sparseband.service.quickstart.local_file import LocalFile
from sparseband.service.quickstart.versions import Earlier
from sparseband.service.sessions.creation import create_session
from sparseband.service.sessions.management import change_session, show_session
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.names import NameIndex
from sparseband.tables.schema import FEATURE_KINDS
from sparseband.wire.common import without_nones
from sparseband.wire.pools import Pool
from sparseband.wire.sessions import LearnerSettings, NewSession, SessionChange, SessionInfo

CARRIED_OVER = {
    *LearnerSettings.model_fields,
    "name",
    "descriptions",
    "instructions",
    "budget",
    "votes",
}


class Opened(NamedTuple):
    session_id: str
    notes: list[str]


def open_session(source: LocalFile, classes: list[str], **settings: Any) -> Opened:
    """Resume the session on this file, or on an earlier version of it, or else start one."""
    context, given, pool = source.context, without_nones(settings), source.open_pool()
    everything = versions.sessions_on_versions_of(context, pool.id)
    alike = [each for each in everything if versions.asks(each.session, classes, given.get("goal"))]
    reused = given.get("labels_session")
    # The same command is run to resume, and must not start over from those labels each time.
    if not reused or any(reused in (each.session.id, _reused(each.session)) for each in alike):
        for earlier in alike:
            if opened := _go_on(source, pool, earlier, given):
                return Opened(opened.session_id, [*pool.warnings, *opened.notes])

    session_id, notes = _start(context, pool.id, classes, given)
    if not reused and (other := next((s for s, _ in everything if s.labeled), None)):
        notes.append(
            f"A file of this name has {other.labeled:,} labels, but for another question or mostly "
            f"on other rows. To start from those that fit, add --labels-session {other.id}."
        )
    return Opened(session_id, [*pool.warnings, *notes])


def _go_on(source: LocalFile, pool: Pool, earlier: Earlier, given: dict[str, Any]) -> Opened | None:
    context, session = source.context, earlier.session
    if "labels_column" in given and not session.last_event:
        return None
    info = show_session(context, str(session.id))
    added = versions.rows_added(context, earlier.pool, pool.id)
    if added == 0 or (added and source.grow(info.pool_id)):
        with suppress(ConflictError):  # it is in use, as when it is the session's own
            delete_pool(context, pool.id)
        rows_were = "row was" if added == 1 else "rows were"
        grown = [f"{added:,} new {rows_were} added.", *_lost_evidence(info)] if added else []
        if added and "labels_column" in given:
            grown.append("Their labels are not taken from the column, so they may be asked about.")
        return Opened(info.id, [*grown, *_unheeded(info, given)])
    if not versions.shares_labels(context, earlier, pool.id):
        return None
    # A pool's rows never change, since labels, models and audits speak for them.
    settings = given | info.model_dump(include=CARRIED_OVER) | {"labels_session": info.id}
    features = {column.name for column in pool.columns if column.kind in FEATURE_KINDS}
    settings["dropped_columns"] = [name for name in info.dropped_columns if name in features]
    session_id, notes = _start(context, pool.id, info.classes, settings)
    edited = (
        "The file's rows or the way to read them have changed, so labeling goes on at a new "
        f"address. The earlier version stays in session {info.id}."
    )
    return Opened(session_id, [edited, *notes, *_lost_evidence(info)])


def _lost_evidence(info: SessionInfo) -> Iterator[str]:
    if info.goal == "find" and info.labeled:
        yield "The labels are kept, but the evidence for stopping starts afresh with these rows."


def _unheeded(info: SessionInfo, given: dict[str, Any]) -> Iterator[str]:
    if "labels_column" in given and not info.seeding:
        yield "The session has labels of its own already, so none are taken from the column."
    if given.get("recall", info.recall) != info.recall:
        yield f"The session keeps the target recall that it started with, {info.recall}."


def _start(context: Context, pool_id: str, classes: list[str], settings: dict[str, Any]) -> Opened:
    with _as_input_error():
        request = NewSession(pool_id=pool_id, classes=classes, **settings)
    session_id = create_session(context, pool_id, request, None)
    seeding = show_session(context, session_id).seeding
    return Opened(session_id, [seeding.summary] if seeding else [])


def _reused(session: SessionRecord) -> str | None:
    reuse = (session.seeding or {}).get("reuse")
    return reuse["session_id"] if reuse else None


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


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(error.errors()[0]["msg"]) from None
