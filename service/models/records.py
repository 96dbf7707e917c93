"""Finding and opening published models. Their scores never change, so they can be cached."""

from typing import Any, NamedTuple

import sqlalchemy as sa

from sparseband.errors import InputError
from sparseband.learner.decision import Decision
from sparseband.model.classifier import Model
from sparseband.model.decision_rule import NO_NOVELTY, NO_PROBABILITIES, Rule, positive_class
from sparseband.model.guesses import Weighing
from sparseband.model.storage import calibration_from_document, decision_from_bytes
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError, NotFoundError
from sparseband.service.guesses.columns import columns_of
from sparseband.service.models.novelty import load_detector
from sparseband.service.models.tags import named_thresholds, open_tag_model
from sparseband.service.paging import Paging
from sparseband.service.pools.features import load_featurizer
from sparseband.service.storage.schema import models, pins
from sparseband.service.storage.sessions import FeatureSpace, SessionRecord
from sparseband.wire.audits import NewAudit
from sparseband.wire.models import Pin, PredictionRule

NEWEST = "newest"  # stands for a model's id
DECISION_EXPANSION = 6  # its size in memory over its size as stored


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
    guesses: dict[str, Any] | None  # see `fits.guesses.weighing_record`
    reference: str | None  # its id among `novelty_references`
    threshold: float | None  # that it is served with, while it is pinned
    positive: int | None  # the number of the threshold's class
    min_confidence: float | None  # the cut-offs that it routes with
    max_novelty: float | None
    thresholds: dict[str, float] | None  # by the number of its tag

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
        _PINNED.with_only_columns(sa.case((pins.c.epoch == models.c.epoch, column)))
        .correlate(models)
        .scalar_subquery()
        for column in (
            pins.c.threshold,
            pins.c.positive,
            pins.c.min_confidence,
            pins.c.max_novelty,
            pins.c.thresholds,
        )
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


def present_classes(session: SessionRecord, summary: ModelRow) -> list[str]:
    """Today's name for each of the model's class numbers. Merged classes share one."""
    return [
        session.question.present_name(name, since=summary.class_revision)
        for name in summary.classes
    ]


def present_tags(session: SessionRecord, summary: ModelRow) -> list[str | None]:
    """The same for tags, with None for one that has been removed."""
    return session.require_tags().heirs(summary.classes, summary.class_revision)


def served_rule(session: SessionRecord, summary: ModelRow) -> Rule:
    positive = None
    if summary.threshold is not None and summary.positive is not None:
        positive = present_classes(session, summary)[summary.positive]
    return Rule(summary.threshold, positive, summary.min_confidence, summary.max_novelty)


def rule_of(request: PredictionRule | Pin | NewAudit) -> Rule:
    return Rule(request.threshold, request.positive, request.min_confidence, request.max_novelty)


def class_number(session: SessionRecord, summary: ModelRow, rule: Rule) -> int | None:
    """Of the rule's class, among the model's. Refuses a rule that could not be applied."""
    if summary.calibration is None and rule != Rule() and not session.tags:
        raise InputError(NO_PROBABILITIES)
    if summary.reference is None and rule.max_novelty is not None:
        raise InputError(NO_NOVELTY)
    if rule.threshold is None or session.tags:
        return None
    names = present_classes(session, summary)
    return names.index(positive_class(names, rule.positive))


def feature_space_of(session: SessionRecord, summary: ModelRow) -> FeatureSpace:
    return FeatureSpace(session.pool_key, summary.featurizer, tuple(summary.dropped_columns))


def load_decision(context: Context, session: SessionRecord, model_id: str) -> Decision:
    def load() -> tuple[Decision, int]:
        with context.database.read() as db:
            stored = db.scalar(sa.select(models.c.decision).where(models.c.id == model_id))
        if stored is None:
            raise NotFoundError("The session has just been deleted.")
        return decision_from_bytes(stored), DECISION_EXPANSION * len(stored)

    return context.cache.get(("decision", session.key), model_id, load, kept=2)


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
    parts: dict[str, Any] = {
        "featurizer": load_featurizer(context, feature_space_of(session, summary)),
        "decision": load_decision(context, session, summary.id),
        "about": about,
        "rule": served_rule(session, summary),
        "detector": load_detector(context, session, summary.id, summary.reference),
    }
    if question := session.tag_question:
        heirs = present_tags(session, summary)
        pinned = named_thresholds(heirs, summary.thresholds)
        return open_tag_model(question, heirs, summary.guess_columns, pinned, **parts)
    return Model(
        classes=present_classes(session, summary),
        calibration=calibration_from_document(summary.calibration),
        weighing=_weighing_of(session, summary),
        **parts,
    )


def _weighing_of(session: SessionRecord, summary: ModelRow) -> Weighing | None:
    """It also knows its classes by the names that they have been given since."""
    if (stored := summary.weighing) is None:
        return None
    numbers = {name: n for n, name in enumerate(present_classes(session, summary))}
    meant = {name: session.classes[n] for name, n in columns_of(session).numbers.items()}
    later = {name: numbers[now] for name, now in meant.items() if now in numbers}
    return Weighing.from_document(stored | {"classes": later | stored["classes"]})


def _first(db: sa.Connection, query: sa.Executable, **values: object) -> ModelRow | None:
    found = db.execute(query, values).first()
    return ModelRow(*found) if found else None
