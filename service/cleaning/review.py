"""One list of what may be wrong: the guesses that nobody has checked, and the doubted labels."""

from itertools import islice
from typing import Literal, NamedTuple

import sqlalchemy as sa

from sparseband.model.decision_rule import Rule
from sparseband.service import jobs
from sparseband.service.cleaning.tags import TagSources
from sparseband.service.context import Context
from sparseband.service.guesses.columns import named_guesses
from sparseband.service.guesses.ranking import Order, Ranking, find_ranking, load_order
from sparseband.service.labeling.candidates.suspects import unchecked_in
from sparseband.service.labeling.review.labels import with_answers
from sparseband.service.labeling.state.program_votes import answers_by_program, check_of
from sparseband.service.labeling.state.votes import by_original, load_votes
from sparseband.service.models.live import look_up
from sparseband.service.models.records import NEWEST, find_model, open_model
from sparseband.service.models.views import doubts_of
from sparseband.service.paging import Paging
from sparseband.service.pools.items import StoredItem, fetch_rows, places_of, to_batch
from sparseband.service.pools.records import ReadyPool, ready_pool
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.guesses import Ranked, Suspect, SuspectPage
from sparseband.wire.labeling import in_words


class _Entry(NamedTuple):
    row: int
    kind: Literal["guess", "label"]
    current: str
    chance_wrong: float
    suggestion: str
    current_tags: list[str] | None = None
    suggested_tags: list[str] | None = None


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
    slips = _doubted_labels(context, session_id)
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        pool, ranking = ready_pool(context, db, session.pool_key), find_ranking(db, session)
        entries, cursor = slips, None
        if ranking and not session.finds:
            order = load_order(context, db, session, ranking)
            entries, cursor = _page(db, session, order, slips, paging)
        stored = fetch_rows(db, pool.key, [entry.row for entry in entries])
        items, state = with_answers(db, session, pool, stored, None), state_of(db, session, ranking)
    if session.tags and stored:
        entries = _with_tags(context, session, pool, stored, entries)
    suspects = [
        Suspect(**dict(item), **entry._asdict(), guesses=guesses)
        for item, entry, guesses in zip(
            items, entries, named_guesses(session, pool, stored), strict=True
        )
    ]
    for suspect in suspects:
        if suspect.kind == "guess" and state.model_id is None:
            suspect.chance_wrong = None
    return SuspectPage(**dict(state), items=suspects, next_cursor=cursor)


def _with_tags(
    context: Context,
    session: SessionRecord,
    pool: ReadyPool,
    stored: list[StoredItem],
    entries: list[_Entry],
) -> list[_Entry]:
    """A ranking of tags keeps no guess, so those are read now."""
    with context.database.read() as db:
        summary = find_model(db, session, NEWEST)
        programs = answers_by_program(load_votes(db, session.key, {at.original for at in stored}))
    sources = TagSources.of(context, session, pool, programs, summary)
    has_guesses = bool(session.guess_columns or programs)
    found = sources.suggestions(stored) if has_guesses else [([], [])] * len(stored)
    return [
        entry
        if entry.kind == "label"
        else _tag_entry(entry.row, "guess", entry.chance_wrong, *tags)
        for entry, tags in zip(entries, found, strict=True)
    ]


def _tag_entry(
    row: int, kind: Literal["guess", "label"], chance: float, tags: list[str], better: list[str]
) -> _Entry:
    return _Entry(row, kind, in_words(tags), chance, in_words(better), tags, better)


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
    entries = [slip for slip in slips if least <= slip.chance_wrong < most] + [
        _Entry(
            int(order.rows[place]),
            "guess",
            session.classes[order.guesses[place]],
            float(order.chances[place]),
            session.classes[order.suggestions[place]],
        )
        for place in places
    ]
    entries.sort(key=lambda entry: -entry.chance_wrong)
    return entries, str(places[-1]) if has_more else None


def _doubted_labels(context: Context, session_id: str) -> list[_Entry]:
    """People's and imported ones. A program's doubted labels are among the guesses."""
    served = look_up(context, session_id, NEWEST)
    session, doubts = served.session, doubts_of(context, served)
    with context.database.snapshot() as db:
        pool = ready_pool(context, db, session.pool_key)
        places = places_of(db, pool.key, [doubt.item_id for doubt in doubts])
        groups = by_original(load_votes(db, session.key, {at.original for at in places.values()}))
        doubts = [
            doubt
            for doubt in doubts
            if (at := places.get(doubt.item_id)) and check_of(at.row, groups[at.original])
        ]
        stored = fetch_rows(db, pool.key, [places[doubt.item_id].row for doubt in doubts])
    if not doubts or served.summary is None:
        return []
    if question := session.tag_question:
        checks = (check_of(item.row, groups[item.original]) for item in stored)
        given = [question.names_in(str(check.label)) for check in checks if check]
        return [
            _tag_entry(
                item.row,
                "label",
                doubt.chance_wrong,
                tags,
                [tag for tag in question.names if (tag in tags) != (tag == doubt.tag)],
            )
            for item, doubt, tags in zip(stored, doubts, given, strict=True)
        ]
    model = open_model(context, session, served.summary)
    chances = model.judge_batch(to_batch(pool, stored), Rule()).probabilities

    def rival(label: str, place: int) -> str:
        others = (name for name in session.classes if name != label)
        return max(others, key=lambda name: chances[name][place] if name in chances else 0)

    return [
        _Entry(item.row, "label", doubt.label, doubt.chance_wrong, rival(doubt.label, place))
        for place, (item, doubt) in enumerate(zip(stored, doubts, strict=True))
    ]
