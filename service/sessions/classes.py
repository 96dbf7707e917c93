"""Adding, renaming and merging the classes or tags of a running session, and removing tags.

Votes take the new names. The history and published models keep theirs, and `class_changes` leads
from those to the present ones.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.learner.strategies import strategy_for
from sparseband.service.audits.management import keep_figures
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, KeyReusedError
from sparseband.service.labeling.schedules import schedule_refit
from sparseband.service.labeling.state import ledger
from sparseband.service.pools.records import ready_pool
from sparseband.service.storage.sessions import (
    SessionRecord,
    change_classes,
    learner_settings,
    lock_session,
)
from sparseband.wire.common import MOST_CLASSES, look_of
from sparseband.wire.sessions import ClassMerger, ClassRenaming, NewClass, TagRemoval

Sequel = Callable[[sa.Connection, SessionRecord], None]  # the rest of a change's transaction


class _Change(NamedTuple):
    kind: str
    name: str
    to: str | None


def add_class(
    context: Context, session_id: str, new: NewClass, key: str | None, then: Sequel | None = None
) -> None:
    def add(db: sa.Connection, session: SessionRecord) -> dict[str, Any]:
        _require_free(session, new.name)
        if len(session.classes) >= MOST_CLASSES:
            raise InputError(
                f"A session can have at most {MOST_CLASSES} {session.question.plural}."
            )
        settings = learner_settings(session.settings)
        dimension = ready_pool(context, db, session.pool_key).dimension
        strategy_for(settings).plan(settings, dimension, len(session.classes) + 1)
        described = {new.name: new.description} if new.description else {}
        return {
            "classes": [*session.classes, new.name],
            "descriptions": session.descriptions | described,
        }

    _apply(context, session_id, key, _Change("add", new.name, None), add, then)


def rename_class(context: Context, session_id: str, wish: ClassRenaming, key: str | None) -> None:
    def rename(db: sa.Connection, session: SessionRecord) -> dict[str, Any]:
        _require_present(session, wish.name)
        _require_free(session, wish.to, but_for=wish.name)

        def renamed(name: str) -> str:
            return wish.to if name == wish.name else name

        return {
            "classes": [renamed(name) for name in session.classes],
            "descriptions": {renamed(name): text for name, text in session.descriptions.items()},
        }

    _apply(context, session_id, key, _Change("rename", wish.name, wish.to), rename)


def merge_classes(context: Context, session_id: str, wish: ClassMerger, key: str | None) -> None:
    def merge(db: sa.Connection, session: SessionRecord) -> dict[str, Any]:
        _require_present(session, wish.name)
        _require_present(session, wish.into)
        if wish.name == wish.into:
            raise InputError(f"A {session.question.noun} cannot be merged into itself.")
        if session.question.is_binary:
            raise ConflictError("A session needs two classes. Add another before you merge these.")
        descriptions = dict(session.descriptions)
        if text := descriptions.pop(wish.name, None):
            descriptions[wish.into] = f"{descriptions.get(wish.into, '')}\n{text}".lstrip()
        return {
            "classes": [name for name in session.classes if name != wish.name],
            "descriptions": descriptions,
        }

    _apply(context, session_id, key, _Change("merge", wish.name, wish.into), merge)


def remove_tag(context: Context, session_id: str, wish: TagRemoval, key: str | None) -> None:
    def remove(db: sa.Connection, session: SessionRecord) -> dict[str, Any]:
        if not session.tags:
            raise InputError("A class's rows would be left with none. Merge it into another.")
        _require_present(session, wish.name)
        if len(session.classes) == 1:
            raise ConflictError("A session needs a tag. Add another before you remove this one.")
        return {
            "classes": [name for name in session.classes if name != wish.name],
            "descriptions": {n: text for n, text in session.descriptions.items() if n != wish.name},
        }

    _apply(context, session_id, key, _Change("remove", wish.name, None), remove)


def _apply(
    context: Context,
    session_id: str,
    key: str | None,
    change: _Change,
    new_fields: Callable[[sa.Connection, SessionRecord], dict[str, Any]],
    then: Sequel | None = None,
) -> None:
    with context.database.write() as db:
        session = lock_session(db, session_id)
        for earlier in session.class_changes:
            if key and earlier["key"] == key:
                if not change._asdict().items() <= earlier.items():
                    raise KeyReusedError
                return
        fields = new_fields(db, session)
        if change.kind == "merge":
            session = keep_figures(db, session)
        if change.to is not None and not session.tags:
            ledger.rename_label(db, session, change.name, change.to)
        session = change_classes(db, session, change._asdict() | {"key": key}, **fields)
        if session.tags and change.kind in ("merge", "remove"):
            ledger.fold_tag(db, session, session.require_tags().folds[-1])
        schedule_refit(db, session)
        if then:
            then(db, session)


def _require_present(session: SessionRecord, name: str) -> None:
    if (present := session.question.named(name)) != name:
        raise ConflictError(f"The {session.question.noun} {name!r} is now {present!r}.")


def _require_free(session: SessionRecord, name: str, but_for: str | None = None) -> None:
    """A class may be renamed to another case, but no other may differ from it only so."""
    for known in session.classes:
        alike = look_of(known).casefold() == look_of(name).casefold()
        if known == name or (alike and known != but_for):
            raise ConflictError(
                f"There is a {session.question.noun} {known!r} already. "
                "A name must differ by more than case, spaces or invisible characters."
            )
