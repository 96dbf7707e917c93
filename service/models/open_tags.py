"""Answered rows on which a tag is unknown, as it is where the tag was added later."""

import numpy as np

from sparseband.learner.tags import UNKNOWN
from sparseband.model.decision_rule import Rule
from sparseband.service.context import Context
from sparseband.service.labeling.review.labels import with_answers
from sparseband.service.labeling.state.votes import for_training, load_votes, verdicts
from sparseband.service.models.records import NEWEST, find_model, open_model, present_names
from sparseband.service.pools.items import fetch_batches, fetch_rows
from sparseband.service.pools.records import viewing
from sparseband.service.questions.marks import TIED
from sparseband.service.storage.sessions import find_session
from sparseband.wire.labeling import OpenTag, OpenTags

MOST_SCORED = 25_000  # rows, the last answered


def list_open_tags(context: Context, session_id: str, tag: str | None, limit: int) -> OpenTags:
    """By default for the newest tag that has any. A tie is no such row: it wants a ruling."""
    with viewing(context, session_id) as (db, session, pool):
        summary = find_model(db, session, NEWEST)
        labels = verdicts(for_training(load_votes(db, session.key)))
    question = session.require_tags()
    said = [str(vote.label).replace(TIED, "+") for vote in labels]
    unknown = question.as_array(said) == UNKNOWN
    open_at = dict(zip(question.names, map(np.flatnonzero, unknown.T), strict=True))
    counts = {name: len(places) for name, places in open_at.items() if len(places)}
    tag = question.named(tag) if tag else next(reversed(counts), None)
    if tag not in counts or not limit:
        return OpenTags(counts=counts, tag=tag, items=[])
    rows = [labels[at].row for at in open_at[tag][-MOST_SCORED:]]
    chances: list[float | None] = [None] * len(rows)
    if summary and tag in present_names(session, summary):
        model = open_model(context, session, summary, novelty=False)
        judged = (model.judge_batch(b, Rule()) for b in fetch_batches(context.database, pool, rows))
        chances = [chance for each in judged for chance in each.probabilities[tag].tolist()]
    best = sorted(zip(rows, chances, strict=True), key=lambda pair: -(pair[1] or 0))[:limit]
    with context.database.snapshot() as db:
        stored = fetch_rows(db, pool.key, [row for row, _ in best])
        items = with_answers(db, find_session(db, session_id), pool, stored, None)
    found = [
        OpenTag(**dict(item), probability=chance)
        for item, (_, chance) in zip(items, best, strict=True)
    ]
    return OpenTags(counts=counts, tag=tag, items=found)
