"""An audit row by row: its draws, its mistakes, and how another model does on them."""

from collections.abc import Sequence
from dataclasses import asdict

from sparseband.learner.audits.checks import compare
from sparseband.learner.audits.sampling import chances
from sparseband.service.audits.answers import load_answers
from sparseband.service.audits.classes import AuditAnswers
from sparseband.service.audits.judges import Judges
from sparseband.service.audits.records import find_audit
from sparseband.service.context import Context
from sparseband.service.errors import ConflictError
from sparseband.service.models.records import NEWEST, require_model
from sparseband.service.paging import Paging
from sparseband.service.pools.items import blocks_at, fetch_rows, to_items
from sparseband.service.pools.records import viewing
from sparseband.service.storage.sessions import find_session
from sparseband.wire import audits as wire


def list_draws(context: Context, session_id: str, audit_id: str, paging: Paging) -> wire.DrawPage:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        draws = _shown(load_answers(db, session, find_audit(db, session, audit_id)))
    page, cursor = _page(range(len(draws)), paging)
    return wire.DrawPage(draws=[draws[position] for position in page], next_cursor=cursor)


def list_mistakes(
    context: Context,
    session_id: str,
    audit_id: str,
    label: str | None,
    prediction: str | None,
    paging: Paging,
) -> wire.MistakePage:
    with viewing(context, session_id) as (db, session, pool):
        sample = load_answers(db, session, find_audit(db, session, audit_id))
        draws = _shown(sample)
        wrong = [
            position
            for position, draw in enumerate(draws)
            if sample.is_mistake(position)
            and label in (None, draw.label, *(draw.tags or ()))
            and prediction in (None, draw.prediction, *(draw.predicted_tags or ()))
        ]
        page, cursor = _page(wrong, paging)
        stored = fetch_rows(db, pool.key, [sample.draws[position].row for position in page])
    mistakes = [
        wire.Mistake(**draws[position].model_dump(), data=item.data)
        for position, item in zip(page, to_items(pool, stored, session.hidden_columns), strict=True)
    ]
    return wire.MistakePage(mistakes=mistakes, next_cursor=cursor)


def compare_model(
    context: Context, session_id: str, audit_id: str, model_id: str | None
) -> wire.Comparison:
    with viewing(context, session_id) as (db, session, pool):
        other = require_model(db, session, model_id or NEWEST)
        sample = load_answers(db, session, find_audit(db, session, audit_id))
        audited = require_model(db, session, sample.audit.model_id)
    if sample.audit.kept:
        raise ConflictError("Classes have been merged since this audit. Start a new one.")
    if sample.audit.trained_on:
        raise ConflictError("Models have been let learn from this audit's labels. Start a new one.")
    counted = sample.require_counted()
    rows = [draw.row for draw in sample.draws[: len(counted.labels)]]
    blocks = list(blocks_at(context.database, pool, rows))
    old, new = (sample.predictions(Judges(context, session, m), blocks) for m in (audited, other))
    found = asdict(compare(counted, old, new))
    return wire.Comparison(model_id=other.id, answered=int(counted.answered.sum()), **found)


def _shown(sample: AuditAnswers) -> list[wire.Draw]:
    chance_in = chances(sample.audit.strata, sample.stratum_of).tolist()
    return [
        wire.Draw(
            item_id=draw.item_id,
            stratum=draw.stratum,
            chance=chance_in[draw.stratum],
            **sample.shown(position),
            skipped=reply.answer == "skipped",
            annotator=reply.annotator,
            source=reply.source,
        )
        for position, (draw, reply) in enumerate(zip(sample.draws, sample.replies, strict=True))
    ]


def _page(positions: Sequence[int], paging: Paging) -> tuple[list[int], str | None]:
    rest = [position for position in positions if paging.after is None or position > paging.after]
    page = rest[: paging.limit]
    return page, str(page[-1]) if len(rest) > len(page) else None
