"""What is worth a second look: the labels that a fit doubts, and programs' abstentions."""

from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from sparseband.service.labeling.candidates.training import Candidate
from sparseband.service.labeling.state.holdout import held_among
from sparseband.service.labeling.state.open_rows import open_to
from sparseband.service.labeling.state.votes import Vote, by_original, load_votes, verdict_for
from sparseband.service.pools.items import places_of
from sparseband.service.storage.schema import models
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.models import Doubt


def open_doubts(db: sa.Connection, session: SessionRecord, doubts: Sequence[Doubt]) -> list[Doubt]:
    """Those whose label is still in force, and that no person has confirmed."""
    places = places_of(db, session.pool_key, [doubt.item_id for doubt in doubts])
    groups = by_original(load_votes(db, session.key, {at.original for at in places.values()}))

    def is_open(doubt: Doubt) -> bool:
        _, row, original = places[doubt.item_id]
        verdict = verdict_for(row, groups[original])
        if verdict is None or verdict.label != doubt.label:
            return False
        return not _is_confirmed(verdict, groups[original])

    return [doubt for doubt in doubts if doubt.item_id in places and is_open(doubt)]


def _is_confirmed(verdict: Vote, group: Sequence[Vote]) -> bool:
    """Whether the label in force is a ruling, or a person has given it a second time."""
    if verdict.final:
        return True
    same = [vote for vote in group if vote.row == verdict.row and vote.label == verdict.label]
    return any(vote.by_a_person and (vote.confirmed or len(same) > 1) for vote in same)


def rows_for_review(
    db: sa.Connection, session: SessionRecord, annotator: str, most: int
) -> Iterator[Candidate]:
    """Each comes without its votes, since a program's label leaves a person's seat free here."""
    yield from _doubted(db, session, annotator)
    for rows in open_to(db, session, "abstained", annotator, most + session.held_out):
        held = held_among(db, session, rows)
        yield from (Candidate(row, False) for row in rows if row not in held)


def _doubted(db: sa.Connection, session: SessionRecord, annotator: str) -> Iterator[Candidate]:
    """The newest model's doubts, the worst first, on rows that no person has answered."""
    newest = sa.select(models.c.report["doubts"]).where(models.c.session_key == session.key)
    doubts = db.scalar(newest.order_by(models.c.epoch.desc()).limit(1)) or []
    places = places_of(db, session.pool_key, [doubt["item_id"] for doubt in doubts])
    rows = [places[doubt["item_id"]].original for doubt in doubts if doubt["item_id"] in places]
    groups = by_original(load_votes(db, session.key, rows))
    for row in rows:
        seen = (v.by_a_person or v.final or v.annotator == annotator for v in groups[row])
        if groups[row] and not any(seen):
            yield Candidate(row, False)
