"""A session as stored, and what follows from it."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.learner.settings import Settings
from sparseband.service.errors import NoSessionError
from sparseband.service.questions.classes import ClassQuestion
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.schema import learner_states, sessions
from sparseband.service.storage.statements import replace_row, select_fields


class FeatureSpace(NamedTuple):
    """Names one featurizer. Weights and warm starts mean nothing outside their own space."""

    pool_key: int
    revision: int
    dropped: tuple[str, ...] = ()  # columns, in order


@dataclass(frozen=True)
class SessionRecord:
    key: int
    id: str
    digest: bytes | None
    pool_key: int
    name: str
    classes: list[str]  # or tags
    tags: dict[str, Any] | None  # the `first` ones, and any `columns` that hold one each
    descriptions: dict[str, str]  # by class
    instructions: str | None
    class_changes: list[dict[str, Any]]  # only ever appended to; see `wire.sessions.ClassChange`
    settings: dict[str, Any]
    plan: list[int] | None
    seats: int  # how many annotators are asked about a row
    budget: int | None
    distinct_rows: int
    featurizer: int  # its revision
    dropped_columns: list[str]
    guess_columns: list[str]
    show_guesses: bool
    giveaway: dict[str, str] | None  # see `wire.sessions.Giveaway`
    seeding: dict[str, Any] | None  # see `wire.sessions.Seeding`
    labels_column: str | None  # whose labels are taken in, of later rows too
    pool_revision: int
    intake: int  # the revision that last brought rows which could not have been drawn before
    created_at: float
    epoch: int
    half_width: float | None
    quota: int | None
    band_reason: str | None
    warning: str | None
    at_chance: bool  # the last fit did no better than that
    seeks_new_kinds: bool  # the band is among rows that raised an alarm
    labeled_at_fit: int  # what `labeled` was when the last fit ended
    classes_met: list[str]  # in the last fit's labels, or given since
    ended: bool  # the strategy has no further epoch
    last_event: int
    labeled: int  # items with a label, audits aside
    tied: int  # those of them that have none in force
    half_voted: int  # distinct rows that have a label and need further votes, audits aside
    closed: int  # distinct rows that need no further vote, audits aside
    skipped: int  # those of the closed rows that have no label
    abstained: int  # distinct rows on which programs abstained, and nobody else answered
    held_out: int  # distinct rows that belong to an audit
    open_audit: int | None  # the key of the audit that takes answers

    @property
    def hidden_columns(self) -> list[str]:
        """Those that are no features, and that no item shows."""
        return sorted({*self.dropped_columns, *self.guess_columns})

    @property
    def feature_space(self) -> FeatureSpace:
        return FeatureSpace(self.pool_key, self.featurizer, tuple(self.hidden_columns))

    @cached_property
    def question(self) -> Question:
        if self.tags is None:
            return ClassQuestion(self.classes, self.class_changes)
        return TagQuestion(self.classes, self.class_changes, self.tags["first"])

    def require_tags(self) -> TagQuestion:
        if not isinstance(self.question, TagQuestion):
            raise InputError("This session has classes, and no tags.")
        return self.question

    @property
    def finds(self) -> bool:
        return self.settings.get("goal") == "find"

    @property
    def can_refit(self) -> bool:
        """If not, each epoch asks a quota of its band's rows, and builds on the last."""
        return self.quota is None

    @property
    def rows_left(self) -> int:
        """The distinct rows that training could still ask about."""
        return max(0, self.distinct_rows - self.closed - self.held_out)

    @property
    def budget_spent(self) -> bool:
        return self.budget is not None and self.labeled >= self.budget

    @property
    def waits_for_budget(self) -> bool:
        """Whether it is finished, and a larger budget would let it go on."""
        return self.budget_spent and not (self.half_voted or self.ended) and bool(self.rows_left)

    @property
    def finish_reason(self) -> str | None:
        """Why there is nothing more to ask; None while there is."""
        if self.ended:
            return "The last epoch is complete."
        if not self.rows_left:
            or_held = ", or is held out for an audit" if self.held_out else ""
            skips = f" Skipped rows, which can be asked again: {self.skipped:,}."
            return f"Every row of the pool has been answered{or_held}.{skips * bool(self.skipped)}"
        if self.waits_for_budget:
            return f"The budget of {self.budget} labels is spent. Raise it to go on."
        return None


def learner_settings(stored: dict[str, Any]) -> Settings:
    return Settings(**stored | ({"sparsity": None} if stored["sparsity"] == "auto" else {}))


_SESSIONS = select_fields(sessions, SessionRecord)
_BY_ID = _SESSIONS.where(sessions.c.id == sa.bindparam("id"))
_BY_KEY = _SESSIONS.where(sessions.c.key == sa.bindparam("key"))
_LOCKED_BY_ID, _LOCKED_BY_KEY = (by.with_for_update(key_share=True) for by in (_BY_ID, _BY_KEY))
_UPDATE = sessions.update().where(sessions.c.key == sa.bindparam("session"))


def find_session(db: sa.Connection, session_id: str) -> SessionRecord:
    return _one(db, _BY_ID, session_id)


def lock_session(db: sa.Connection, session_id: str) -> SessionRecord:
    """Every write to a session starts here, so they happen one at a time on any number of servers.

    SQLite ignores FOR UPDATE, but there the transaction already holds the only write lock.
    """
    return _one(db, _LOCKED_BY_ID, session_id)


def session_by_key(db: sa.Connection, key: int, lock: bool = False) -> SessionRecord:
    return SessionRecord(*db.execute(_LOCKED_BY_KEY if lock else _BY_KEY, {"key": key}).one())


def update_session(db: sa.Connection, session: SessionRecord, **changes: Any) -> SessionRecord:
    if changes:
        db.execute(_UPDATE, {"session": session.key, **changes})
    return replace(session, **changes)


def change_classes(
    db: sa.Connection, session: SessionRecord, change: dict[str, Any], **fields: Any
) -> SessionRecord:
    """Append a change to `class_changes`, and set the fields that it gives."""
    if len(fields["classes"]) != len(session.classes):  # warm starts go by class number
        forget_learner_state(db, session)
    entry = {"to": None, "key": None, "after_event": session.last_event, "at": time.time()} | change
    return update_session(db, session, class_changes=[*session.class_changes, entry], **fields)


def load_learner_state(db: sa.Connection, session: SessionRecord) -> bytes | None:
    stored = sa.select(learner_states.c.content).filter_by(session_key=session.key)
    return db.execute(stored).scalar_one_or_none()


def store_learner_state(db: sa.Connection, session: SessionRecord, content: bytes) -> None:
    replace_row(db, learner_states, session.key, content=content)


def forget_learner_state(db: sa.Connection, session: SessionRecord) -> None:
    db.execute(learner_states.delete().filter_by(session_key=session.key))


def _one(db: sa.Connection, query: sa.Executable, session_id: str) -> SessionRecord:
    if session := db.execute(query, {"id": session_id}).first():
        return SessionRecord(*session)
    raise NoSessionError(f"There is no session {session_id!r}. GET /v1/sessions lists them.")
