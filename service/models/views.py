"""Published models as the API shows them, under today's class names."""

from collections import defaultdict
from dataclasses import asdict, replace
from itertools import compress

import sqlalchemy as sa

from sparseband.features.categories import CategoryEncoder
from sparseband.features.featurizer import Featurizer
from sparseband.learner.decision import Multiclass, is_plain, kernel_of, scorers_of
from sparseband.model.classifier import Model
from sparseband.model.pruning import prune
from sparseband.model.tags.tag_model import TagModel
from sparseband.model.weights import describe_weights
from sparseband.service.context import Context
from sparseband.service.errors import ForbiddenError
from sparseband.service.labeling.candidates.doubts import open_doubts
from sparseband.service.models.effects import effects_on_pool
from sparseband.service.models.live import Served
from sparseband.service.models.records import (
    ModelRow,
    feature_space_of,
    open_model,
    page_of_models,
    present_names,
    require_model,
)
from sparseband.service.paging import Paging
from sparseband.service.pools.features import load_featurizer
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.access import Role
from sparseband.wire.models import (
    Doubt,
    InputColumn,
    ModelInfo,
    ModelPage,
    ModelSummary,
    SqlRequest,
)

MOST_WEIGHTS_A_CLASS = 200  # listed, of more than two classes
HOLDS_ROWS = "A kernel model holds rows of its pool, so only an admin may download it."
READS_A_DROPPED_COLUMN = (
    "This model reads a column that has since been dropped, so only an admin sees what it holds."
)
HOLDS_RARE_WORDS = (
    "This model has the features of an earlier release, which hold rare words and values. A reader "
    "gets neither its file nor its weights and effects. Ask an admin for a newer model."
)


def model_json(context: Context, _id: str, served: Served, doubts: list[Doubt], role: Role) -> str:
    model = _show_model(context, served.session, served.summary)
    model.doubts = doubts
    if role != "admin":  # like the doubts, these give away other people's votes
        model.support_vectors = []
    if role == "reader":
        model.typical_rows = {}  # an id may be an address
    if served.summary and (cause := _why_withheld(context, served.session, served.summary, role)):
        model.weights, model.effects, model.notes = [], [], [cause]
        model.columns = [each.model_copy(update={"categories": None}) for each in model.columns]
    return model.model_dump_json()


def _why_withheld(
    context: Context, session: SessionRecord, summary: ModelRow, role: Role
) -> str | None:
    """Why this role may not see what the model holds."""
    if role != "admin" and set(session.hidden_columns) - set(summary.dropped_columns):
        return READS_A_DROPPED_COLUMN
    if (
        role == "reader"
        and not load_featurizer(context, feature_space_of(session, summary)).discreet
    ):
        return HOLDS_RARE_WORDS
    return None


def _model_to_take(
    context: Context, session: SessionRecord, summary: ModelRow, role: Role
) -> Model:
    model = open_model(context, session, summary)
    if role == "reader" and kernel_of(model.decision):
        raise ForbiddenError(HOLDS_ROWS)
    if cause := _why_withheld(context, session, summary, role):
        raise ForbiddenError(cause)
    return model


def model_sql(context: Context, _id: str, served: Served, role: Role, request: SqlRequest) -> str:
    assert served.summary is not None
    return _model_to_take(context, served.session, served.summary, role).to_sql(
        schema=request.table_schema,
        **request.model_dump(exclude={"table_schema", "model_id", "wait"}),
    )


def model_file(context: Context, _id: str, served: Served, role: Role) -> bytes:
    session, summary = served.session, served.summary
    assert summary is not None
    model = _model_to_take(context, session, summary, role)
    if len(set(model.classes_)) < len(model.classes_):  # a file needs a name for each scorer
        model.classes_[:] = list(compress(summary.classes, present_names(session, summary)))
        if summary.positive is not None:
            model.rule = replace(model.rule, positive=summary.classes[summary.positive])
    model.effects = effects_on_pool(context, session, summary, model).effects
    model.featurizer, model.decision = prune(model.featurizer, model.decision, model.detector)
    return model.to_bytes()


def _show_model(context: Context, session: SessionRecord, summary: ModelRow | None) -> ModelInfo:
    if summary is None:
        return ModelInfo(classes=session.classes, warning=session.warning)
    model = open_model(context, session, summary)
    with context.database.read() as db:
        report = db.execute(sa.select(models.c.report).filter_by(id=summary.id)).scalar_one()
    decision, classes = model.decision, model.classes_.tolist()
    machine, many = kernel_of(decision), isinstance(decision, Multiclass)
    intercepts = {classes[number]: each.intercept for number, each in scorers_of(decision).items()}
    most = MOST_WEIGHTS_A_CLASS if many else None
    weights = describe_weights(model.featurizer, decision, classes, most)
    on_pool = effects_on_pool(context, session, summary, model)
    shown = ModelInfo(
        **_summary(session, summary).model_dump(),
        **report | {"doubts": []},
        effects=[*map(asdict, on_pool.effects)],
        typical_rows=on_pool.typical_rows,
        plain=is_plain(decision),
        classes=list(dict.fromkeys(classes)),
        unseen_classes=[name for name in dict.fromkeys(classes) if many and name not in intercepts],
        columns=_input_columns(model.featurizer),
        kernel=machine.kernel if machine else "linear",
        intercept=0.0 if many else intercepts[classes[1]],
        intercepts=intercepts,
        weights=[*map(asdict, weights)],
        warning=session.warning,
        has_probabilities=bool(model.probability_names),
        thresholds=model.thresholds if isinstance(model, TagModel) else {},
    )
    for vector in shown.support_vectors:
        if vector.label is None:  # the first release had two classes, and kept only the sign
            vector.label = classes[vector.coefficient > 0]
        else:
            vector.label = session.question.present_name(vector.label, since=summary.class_revision)
    return shown


def doubts_of(context: Context, served: Served) -> list[Doubt]:
    """Those of the model's doubts that are still open."""
    session, summary = served.session, served.summary
    if summary is None:
        return []
    with context.database.read() as db:
        stored = db.scalar(sa.select(models.c.report["doubts"]).where(models.c.id == summary.id))
        doubts = [Doubt(**doubt) for doubt in stored or ()]
        question, since = session.question, summary.class_revision
        for doubt in doubts:
            doubt.label = question.present_label(doubt.label, since)
            doubt.tag = doubt.tag and question.present_name(doubt.tag, since)
        doubts = open_doubts(db, session, [d for d in doubts if d.tag in (None, *session.classes)])
    return [d.model_copy(update={"label": question.in_words(d.label)}) for d in doubts]


def show_summary(context: Context, session_id: str, model_id: str) -> ModelSummary:
    with context.database.read() as db:
        session = find_session(db, session_id)
        return _summary(session, require_model(db, session, model_id))


def list_models(context: Context, session_id: str, paging: Paging) -> ModelPage:
    with context.database.read() as db:
        session = find_session(db, session_id)
        page, cursor = page_of_models(db, session, paging)
    return ModelPage(models=[_summary(session, model) for model in page], next_cursor=cursor)


def _summary(session: SessionRecord, model: ModelRow) -> ModelSummary:
    shares: dict[str, float] = defaultdict(float)
    for name, share in zip(present_names(session, model), model.class_shares, strict=True):
        if name:  # of merged tags the sum is a bound, since a row may have had both
            shares[name] = min(shares[name] + share, 1.0)
    derived = {
        "class_shares": shares,
        "sharpened": model.sharpens_epoch is not None,
        "fitted_classes": model.classes,
        "guess_columns": model.guess_columns if model.weighing or session.tags else [],
    }
    return ModelSummary.model_validate(model._asdict() | derived)


def _input_columns(featurizer: Featurizer) -> list[InputColumn]:
    known = {
        encoder.column: [value for value in encoder.values if value is not None]
        for encoder in featurizer.encoders
        if isinstance(encoder, CategoryEncoder) and encoder.part is None
    }
    return [
        InputColumn(name=c.name, kind=c.kind, width=c.width, categories=known.get(c.name))
        for c in featurizer.columns
    ]
