"""One list of what may be wrong: the guesses that nobody has checked, and the doubted labels."""

from itertools import islice
from typing import NamedTuple

import sqlalchemy as sa

from sparseband.service import jobs
from sparseband.service.cleaning.checkers import checker_for
from sparseband.service.context import Context
from sparseband.service.guesses.columns import named_guesses
from sparseband.service.guesses.ranking import Order, Ranking, find_ranking, load_order
from sparseband.service.labeling.candidates.suspects import unchecked_in
from sparseband.service.labeling.review.labels import with_answers
from sparseband.service.labeling.state.program_votes import answers_by_program, check_of
from sparseband.service.labeling.state.votes import by_original, load_votes
from sparseband.service.models.live import look_up
from sparseband.service.models.records import NEWEST
from sparseband.service.models.views import doubts_of
from sparseband.service.paging import Paging
from sparseband.service.pools.items import fetch_rows, places_of, to_batch
from sparseband.service.pools.records import viewing
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.guesses import Ranked, Suspect, SuspectPage
from sparseband.wire.models import Doubt


class _Entry(NamedTuple):
    row: int
    chance_wrong: float
    label: str | None = None  # that is doubted. Without one, the row's guess is
    tag: str | None = None  # of that label, the one that is doubted most


def state_of(db: sa.Connection, session: SessionRecord, ranking: Ranking | None) -> Ranked:
    job = jobs.pending(db, "rank", session.key)
    return Ranked(
        model_id=ranking.basis.newest_model if ranking and ranking.basis.scored else None,
        ranking_due=job is not None,
        ranking_progress=job.progress if job else None,
        ranking_error=job.error if job else None,
    )


def list_suspects(context: Context, session_id: str, paging: Paging) -> SuspectPage:
    """`limit` counts guesses. A doubted label comes on the page that its chance falls on."""
    served = look_up(context, session_id, NEWEST)
    doubts = doubts_of(context, served)
    with viewing(context, session_id) as (db, session, pool):
        ranking = find_ranking(db, session)
        entries, cursor = _doubted_labels(db, session, doubts), None
        if ranking and not session.finds:
            order = load_order(context, db, session, ranking)
            entries, cursor = _page(db, session, order, entries, paging)
        stored = fetch_rows(db, pool.key, [entry.row for entry in entries])
        items, state = with_answers(db, session, pool, stored, None), state_of(db, session, ranking)
        votes = load_votes(db, session.key, {item.original for item in stored})
    page = SuspectPage(**dict(state), items=[], next_cursor=cursor)
    if not stored:
        return page
    checker, question = checker_for(session, pool, answers_by_program(votes)), session.question
    checker.consult(context, served.summary)
    batch, named = to_batch(pool, stored), named_guesses(session, pool, stored)
    guesses, beliefs = checker.sources.of_items(stored, batch), checker.beliefs(stored, batch)
    for place, (item, entry) in enumerate(zip(items, entries, strict=True)):
        current = entry.label or next(filter(None, map(question.from_array, guesses[place])), None)
        if current is None:  # a program's answer has been withdrawn since the ranking
            continue
        better = checker.alternative(question.as_array([current])[0], beliefs[place], entry.tag)
        said, suggested = question.shown(current), question.shown(question.from_array(better))
        suspect = Suspect(
            **dict(item),
            kind="label" if entry.label else "guess",
            current=said["label"],
            current_tags=said.get("tags"),
            suggestion=suggested["label"],
            suggested_tags=suggested.get("tags"),
            chance_wrong=entry.chance_wrong if entry.label or state.model_id else None,
            guesses=named[place],
        )
        page.items.append(suspect)
    return page


def _page(
    db: sa.Connection, session: SessionRecord, order: Order, slips: list[_Entry], paging: Paging
) -> tuple[list[_Entry], str | None]:
    start = 0 if paging.after is None else paging.after + 1
    unchecked = unchecked_in(db, session, order, start)
    places = [row.position for row in islice(unchecked, paging.limit)]
    has_more = next(unchecked, None) is not None
    if start > len(order.rows):  # the cursor is of a longer ranking
        return [], None
    most = float(order.chances[start - 1]) if start else 2.0
    least = float(order.chances[places[-1]]) if has_more else 0.0
    entries = [slip for slip in slips if least <= slip.chance_wrong < most]
    entries += (_Entry(int(order.rows[place]), float(order.chances[place])) for place in places)
    entries.sort(key=lambda entry: -entry.chance_wrong)
    return entries, str(places[-1]) if has_more else None


def _doubted_labels(db: sa.Connection, session: SessionRecord, doubts: list[Doubt]) -> list[_Entry]:
    """People's and imported ones. A program's doubted labels are among the guesses."""
    places = places_of(db, session.pool_key, [doubt.item_id for doubt in doubts])
    groups = by_original(load_votes(db, session.key, {at.original for at in places.values()}))
    return [
        _Entry(at.row, doubt.chance_wrong, check.label, doubt.tag)
        for doubt in doubts
        if (at := places.get(doubt.item_id)) and (check := check_of(at.row, groups[at.original]))
    ]
