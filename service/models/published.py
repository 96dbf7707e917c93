"""Finding and opening published models. Their scores never change, so they can be cached."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.learner.decision import Decision
from sparseband.model.classifier import Model
from sparseband.model.storage import calibration_from_document, decision_from_bytes
from sparseband.service.context import Context
from sparseband.service.paging import Paging
from sparseband.service.pools.features import load_featurizer
from sparseband.service.refusals import ConflictError, NotFoundError
from sparseband.service.storage.prepared import Query, select_fields
from sparseband.service.storage.schema import models, pins, sessions
from sparseband.service.storage.sessions import FeatureSpace, SessionRecord, find_session

NEWEST = "newest"  # stands for a model's id
_RECORD_EXPANSION = 6  # its size in memory over its length as text
_DECISION_EXPANSION = 6  # its size in memory over its size as stored


class ModelRow(NamedTuple):
    """A stored model without its two large parts, the report and the decision."""

    id: str
    epoch: int
    featurizer: int
    dropped_columns: list[str]
    labels_used: int
    size: int
    movement: float | None
    band: float | None
    guide: str | None
    labels_changed: bool
    fit_seconds: float
    created_at: float
    classes: list[str]
    class_shares: list[float]
    class_revision: int
    labeled: int
    calibration: dict[str, Any] | None
    sharpens_epoch: int | None


_SESSION = sa.bindparam("session", type_=sa.Integer)
_SUMMARIES = select_fields(models, ModelRow).where(models.c.session_key == _SESSION)


def _pin_of(session_key: sa.ColumnElement[int]) -> sa.Select[Any]:
    theirs = sa.select(pins.c.epoch).where(pins.c.session_key == session_key)
    return theirs.order_by(pins.c.number.desc()).limit(1).correlate_except(pins)


def _is_live(session_key: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
    fitted = models.alias()
    last = sa.select(sa.func.max(fitted.c.epoch)).where(fitted.c.session_key == session_key)
    epochs = _pin_of(session_key), last.correlate_except(fitted)
    return models.c.epoch == sa.func.coalesce(*(epoch.scalar_subquery() for epoch in epochs))


_PINNED: Query[int | None] = Query(_pin_of(_SESSION), lambda epoch: epoch)
_LIVE = Query(_SUMMARIES.where(_is_live(_SESSION)), ModelRow)
# The changes to classes are only appended to, so their length tells whether there is a new one.
_LIVE_VERSION: Query[tuple[str, int]] = Query(
    sa.select(models.c.id, sa.func.length(sa.cast(sessions.c.class_changes, sa.Text)))
    .where(sessions.c.id == sa.bindparam("id"), models.c.session_key == sessions.c.key)
    .where(_is_live(sessions.c.key)),
    lambda *version: version,
)
_NEWEST = Query(_SUMMARIES.order_by(models.c.epoch.desc()).limit(1), ModelRow)
_BY_ID = Query(_SUMMARIES.where(models.c.id == sa.bindparam("id")), ModelRow)
_BY_EPOCH = Query(_SUMMARIES.where(models.c.epoch == sa.bindparam("epoch")), ModelRow)


def page_of_models(
    db: sa.Connection, session: SessionRecord, paging: Paging
) -> tuple[list[ModelRow], str | None]:
    page, cursor = paging.fetch(db, _SUMMARIES.params(session=session.key), models.c.epoch)
    return [ModelRow(*summary) for summary in page], cursor


def pinned_epoch(db: sa.Connection, session: SessionRecord) -> int | None:
    return _PINNED.first(db, session=session.key)


def model_of_epoch(db: sa.Connection, session: SessionRecord, epoch: int) -> ModelRow | None:
    return _BY_EPOCH.first(db, session=session.key, epoch=epoch)


def find_model(db: sa.Connection, session: SessionRecord, model_id: str | None) -> ModelRow | None:
    """The summary of this model, or by default the live one's; None if there has been no fit."""
    if model_id in (None, NEWEST):
        return (_NEWEST if model_id else _LIVE).first(db, session=session.key)
    if model := _BY_ID.first(db, session=session.key, id=model_id):
        return model
    raise NotFoundError(f"This session has no model {model_id!r}. GET …/models lists them.")


def require_model(db: sa.Connection, session: SessionRecord, model_id: str | None) -> ModelRow:
    if model := find_model(db, session, model_id):
        return model
    raise ConflictError(
        "There is no model yet. Label more items, of at least two classes. "
        "GET …/model?wait=30 waits for the fit."
    )


def model_to_score_with(
    context: Context, session_id: str, model_id: str | None
) -> tuple[SessionRecord, ModelRow]:
    """Of the session, only the names of the classes are sure to be up to date."""

    def load(wanted: str | None) -> tuple[SessionRecord, ModelRow]:
        with context.database.read() as db:
            session = find_session(db, session_id)
            return session, require_model(db, session, wanted)

    def weigh(found: tuple[SessionRecord, ModelRow]) -> tuple[tuple[SessionRecord, ModelRow], int]:
        return found, _RECORD_EXPANSION * len(repr(found))

    if model_id is None:
        with context.database.read() as db:
            live = _LIVE_VERSION.first(db, id=session_id)
        if live:
            return context.cache.get(("live", *live), lambda: weigh(load(live[0])))
    return load(model_id)


def present_classes(session: SessionRecord, summary: ModelRow) -> list[str]:
    """Today's name for each of the model's class numbers. Merged classes share one."""
    return [session.present_name(name, since=summary.class_revision) for name in summary.classes]


def feature_space_of(session: SessionRecord, summary: ModelRow) -> FeatureSpace:
    return FeatureSpace(session.pool_key, summary.featurizer, tuple(summary.dropped_columns))


def load_decision(context: Context, model_id: str) -> Decision:
    def load() -> tuple[Decision, int]:
        with context.database.read() as db:
            stored = db.scalar(sa.select(models.c.decision).where(models.c.id == model_id))
        if stored is None:
            raise NotFoundError("The session has just been deleted.")
        return decision_from_bytes(stored), _DECISION_EXPANSION * len(stored)

    return context.cache.get(("decision", model_id), load)


def open_model(context: Context, session: SessionRecord, summary: ModelRow) -> Model:
    """The same object that a model file gives, so online and offline scores cannot differ."""
    about = {
        "model_id": summary.id,
        "session_id": session.id,
        "session_name": session.name,
        "strategy": session.settings["strategy"],
        "epoch": summary.epoch,
        "labels_used": summary.labels_used,
    }
    return Model(
        load_featurizer(context, feature_space_of(session, summary)),
        load_decision(context, summary.id),
        present_classes(session, summary),
        about,
        calibration_from_document(summary.calibration),
    )
