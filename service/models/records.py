"""Finding and opening published models. Their scores never change, so they can be cached."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.learner.decision import Decision
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import NO_NOVELTY, NO_PROBABILITIES, Rule
from sparseband.model.guesses import Weighing
from sparseband.model.novelty.detector import Detector, Reference, Scale
from sparseband.model.storage import calibration_from_document, decision_from_bytes
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NotFoundError
from sparseband.service.models.tags import named_thresholds, open_tag_model
from sparseband.service.paging import Paging
from sparseband.service.pools.features import load_featurizer
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.schema import models, novelty_references, pins
from sparseband.service.storage.sessions import FeatureSpace, SessionRecord
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import Pin, PredictionRule

NEWEST = "newest"  # stands for a model's id
DECISION_EXPANSION = 6  # its size in memory over its size as stored


_SCALE_EXPANSION = 4


class PinChoice(NamedTuple):
    """The live model, and how it is served."""

    epoch: int | None = None  # None follows the newest
    threshold: float | None = None
    positive: int | None = None  # the number of the threshold's class
    min_confidence: float | None = None
    max_novelty: float | None = None
    thresholds: dict[str, float] | None = None  # by the number of the model's tag


class ModelRow(NamedTuple):
    """A stored model without its two large parts, the report and the decision."""

    id: str
    epoch: int
    featurizer: int
    dropped_columns: list[str]
    pool_revision: int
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
    guesses: dict[str, Any] | None  # see `fits.fitter.Fitter.record`
    reference: str | None  # its id among `novelty_references`
    threshold: float | None  # this and the rest are its `PinChoice`, while it is pinned
    positive: int | None
    min_confidence: float | None
    max_novelty: float | None
    thresholds: dict[str, float] | None

    @property
    def guess_columns(self) -> list[str]:
        return self.guesses["columns"] if self.guesses else []

    @property
    def programs(self) -> list[str]:
        """Those whose answers it took for guesses, in the order of its sources."""
        return self.guesses["programs"] if self.guesses else []

    @property
    def weighing(self) -> dict[str, Any] | None:
        return self.guesses["weighing"] if self.guesses else None


_SESSION = sa.bindparam("session", type_=sa.Integer)
_PINNED = (
    sa.select(pins.c.epoch)
    .where(pins.c.session_key == _SESSION)
    .order_by(pins.c.number.desc())
    .limit(1)
)
_SUMMARIES = sa.select(
    *(models.c[name] for name in ModelRow._fields if name in models.c),
    *(
        _PINNED.with_only_columns(sa.case((pins.c.epoch == models.c.epoch, pins.c[name])))
        .correlate(models)
        .scalar_subquery()
        for name in ModelRow._fields
        if name not in models.c
    ),
).where(models.c.session_key == _SESSION)
_NEWEST = _SUMMARIES.order_by(models.c.epoch.desc()).limit(1)
_BY_ID = _SUMMARIES.where(models.c.id == sa.bindparam("id"))
_BY_EPOCH = _SUMMARIES.where(models.c.epoch == sa.bindparam("epoch"))


def page_of_models(
    db: sa.Connection, session: SessionRecord, paging: Paging
) -> tuple[list[ModelRow], str | None]:
    page, cursor = paging.fetch(db, _SUMMARIES.params(session=session.key), models.c.epoch)
    return [ModelRow(*summary) for summary in page], cursor


def pinned_epoch(db: sa.Connection, session: SessionRecord) -> int | None:
    epoch: int | None = db.scalar(_PINNED, {"session": session.key})
    return epoch


def model_of_epoch(db: sa.Connection, session: SessionRecord, epoch: int) -> ModelRow | None:
    return _first(db, _BY_EPOCH, session=session.key, epoch=epoch)


def find_model(db: sa.Connection, session: SessionRecord, model_id: str | None) -> ModelRow | None:
    """The summary of this model, or by default the live one's; None if there has been no fit."""
    if model_id is None and (pinned := pinned_epoch(db, session)) is not None:
        return model_of_epoch(db, session, pinned)
    if model_id in (None, NEWEST):
        return _first(db, _NEWEST, session=session.key)
    if model := _first(db, _BY_ID, session=session.key, id=model_id):
        return model
    raise NotFoundError(f"This session has no model {model_id!r}. GET …/models lists them.")


def require_model(db: sa.Connection, session: SessionRecord, model_id: str | None) -> ModelRow:
    if model := find_model(db, session, model_id):
        return model
    raise ConflictError(
        "There is no model yet. Label more items, of at least two classes. "
        "GET …/model?wait=30 waits for the fit."
    )


def present_names(session: SessionRecord, summary: ModelRow) -> list[str]:
    """Today's name for each of the model's classes or tags. See `Question.heirs`."""
    return session.question.heirs(summary.classes, summary.class_revision)


def has_probabilities(session: SessionRecord, summary: ModelRow) -> bool:
    """Those of the first release have none. A model of tags has its own in its decision."""
    return bool(summary.calibration or session.tags)


def served_rule(session: SessionRecord, summary: ModelRow) -> Rule:
    positive = None
    if summary.threshold is not None and summary.positive is not None:
        positive = present_names(session, summary)[summary.positive]
    return Rule(summary.threshold, positive, summary.min_confidence, summary.max_novelty)


def rule_of(request: PredictionRule | Pin | NewAudit) -> Rule:
    return Rule(request.threshold, request.positive, request.min_confidence, request.max_novelty)


def check_rule(session: SessionRecord, summary: ModelRow, rule: Rule) -> Rule:
    """With its threshold's class named. Refuses a rule that could not be applied."""
    if rule != Rule() and not has_probabilities(session, summary):
        raise InputError(NO_PROBABILITIES)
    if summary.reference is None and rule.max_novelty is not None:
        raise InputError(NO_NOVELTY)
    if rule.threshold is None or (session.tags and not rule.positive):  # then it is for every tag
        return rule
    names = present_names(session, summary)
    return replace(rule, positive=session.question.positive(names, rule.positive))


def feature_space_of(session: SessionRecord, summary: ModelRow) -> FeatureSpace:
    return FeatureSpace(session.pool_key, summary.featurizer, tuple(summary.dropped_columns))


def load_decision(context: Context, session: SessionRecord, model_id: str) -> Decision:
    def load() -> tuple[Decision, int]:
        stored = _fetch(context, models.c.decision, id=model_id)
        return decision_from_bytes(stored), DECISION_EXPANSION * len(stored)

    return context.cache.get(("decision", session.key), model_id, load, kept=2)


def _load_detector(context: Context, session: SessionRecord, summary: ModelRow) -> Detector:
    def load_reference() -> tuple[Reference, int]:
        key = {"session_key": session.key, "id": summary.reference}
        found = Reference.from_bytes(_fetch(context, novelty_references.c.content, **key))
        return found, found.bytes_in_use

    def load_scale() -> tuple[Scale, int]:
        stored = _fetch(context, models.c.novelty, id=summary.id)
        return Scale.from_bytes(stored), _SCALE_EXPANSION * len(stored)

    cached = partial(context.cache.get, kept=2)
    return Detector(
        reference=cached(("known", session.key), summary.reference, load_reference),
        scale=cached(("scale", session.key), summary.id, load_scale),
    )


def _fetch(context: Context, column: sa.Column[bytes], **key: object) -> bytes:
    with context.database.read() as db:
        if (stored := db.scalar(sa.select(column).filter_by(**key))) is None:
            raise NotFoundError("The session has just been deleted.")
    return stored


def open_model(
    context: Context, session: SessionRecord, summary: ModelRow, novelty: bool = True
) -> Model:
    """The same object that a model file gives, so online and offline scores cannot differ.

    Without `novelty` it is quicker, and has no cut-offs: every row gets a label.
    """
    about = {
        "model_id": summary.id,
        "session_id": session.id,
        "session_name": session.name,
        "strategy": session.settings["strategy"],
        "epoch": summary.epoch,
        "labels_used": summary.labels_used,
    }
    names, rule = present_names(session, summary), served_rule(session, summary)
    parts: dict[str, Any] = {
        "featurizer": load_featurizer(context, feature_space_of(session, summary)),
        "decision": load_decision(context, session, summary.id),
        "about": about,
        "rule": rule if novelty else rule.for_all_rows,
    }
    if novelty and summary.reference:
        parts["detector"] = _load_detector(context, session, summary)
    if isinstance(question := session.question, TagQuestion):
        pinned = named_thresholds(names, summary.thresholds)
        return open_tag_model(question, names, summary.guess_columns, pinned, **parts)
    if stored := summary.weighing:  # it also knows its classes by the names given to them since
        numbers = {name: number for number, name in enumerate(names)}
        later = {name: numbers[now] for name, now in question.meanings.items() if now in numbers}
        parts["weighing"] = Weighing.from_document(stored | {"classes": later | stored["classes"]})
    return Model(classes=names, calibration=calibration_from_document(summary.calibration), **parts)


def _first(db: sa.Connection, query: sa.Executable, **values: object) -> ModelRow | None:
    found = db.execute(query, values).first()
    return ModelRow(*found) if found else None
