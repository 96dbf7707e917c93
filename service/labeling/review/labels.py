"""Reading answers back: the labels in force, and where annotators differ.

Where `annotator` is given, the answer holds their votes alone. That is how votes stay blind.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.labeling.review.filters import Filter
from sparseband.service.labeling.review.notes import load_notes
from sparseband.service.labeling.state.votes import (
    Vote,
    by_item,
    by_original,
    is_tie,
    label_in_force,
    load_votes,
    verdicts,
)
from sparseband.service.paging import Paging
from sparseband.service.pools.items import StoredItem, to_items
from sparseband.service.pools.records import ReadyPool, viewing
from sparseband.service.pools.search import search_items
from sparseband.service.questions.marks import differ
from sparseband.service.questions.question import Question
from sparseband.service.storage.schema import votes
from sparseband.service.storage.sessions import SessionRecord, find_session
from sparseband.wire.common import MOST_ITEMS
from sparseband.wire.labeling import (
    AnsweredItem,
    AnsweredItemPage,
    Disagreement,
    DisagreementPage,
    Label,
    LabelPage,
)


def list_labels(
    context: Context, session_id: str, annotator: str | None, paging: Paging
) -> LabelPage:
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        labeled = _voted_rows(session).where(votes.c.label.is_not(None))
        if annotator is not None:
            labeled = labeled.where(votes.c.annotator == annotator)
        found, cursor = _page_of_votes(db, session, labeled, paging)
    in_force = sorted(verdicts(_of(annotator, found)), key=lambda vote: (vote.original, vote.row))
    return LabelPage(labels=_labels(session.question, in_force), next_cursor=cursor)


def list_disagreements(
    context: Context,
    session_id: str,
    wanted: Filter,
    tied: bool | None,
    ruled: bool | None,
    paging: Paging,
) -> DisagreementPage:
    """Only the votes tell a tie, so rows are read in steps until a page of the wanted is full."""
    step = Paging(paging.after, paging.limit if tied is None else MOST_ITEMS)
    page: list[Disagreement] = []
    with context.database.snapshot() as db:
        session = find_session(db, session_id)
        has_words = wanted.has_words(context, db, session, votes.c.item_id)
        disputed = _disputed_rows(session, wanted.is_vote(session) & has_words, ruled)
        while True:
            found, cursor = _page_of_votes(db, session, disputed, step)
            for original, group in by_original(found).items():
                page += _disagreements(session.question, group, tied)
                if len(page) >= paging.limit and original != found[-1].original:
                    return DisagreementPage(disagreements=page, next_cursor=str(original))
            if cursor is None or len(page) >= paging.limit:
                return DisagreementPage(disagreements=page, next_cursor=cursor)
            step = Paging(int(cursor), step.limit)


def _disputed_rows(
    session: SessionRecord, wanted: sa.ColumnElement[bool], ruled: bool | None
) -> sa.Select[*tuple[Any, ...]]:
    def any_vote(condition: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
        return sa.func.count().filter(condition) > 0

    rows = _voted_rows(session).having(sa.func.min(votes.c.label) != sa.func.max(votes.c.label))
    if ruled is not None:
        rows = rows.having(any_vote(votes.c.final) if ruled else ~any_vote(votes.c.final))
    return rows.having(any_vote(wanted))


def _disagreements(
    question: Question, group: Sequence[Vote], tied: bool | None
) -> list[Disagreement]:
    return [
        Disagreement(
            item_id=cast[0].item_id,
            **question.shown(label_in_force(row, group)),
            votes=_labels(question, cast),
        )
        for row, cast in by_item(group).items()
        if differ(vote.label for vote in cast if vote.label)
        and tied in (None, is_tie(label_in_force(row, group)))
    ]


def search_with_labels(
    context: Context,
    session_id: str,
    annotator: str | None,
    words: str,
    item_ids: Sequence[str],
    paging: Paging,
) -> AnsweredItemPage:
    with viewing(context, session_id) as (db, session, pool):
        stored, cursor = search_items(db, pool, words, item_ids, paging, session.hidden_columns)
        return AnsweredItemPage(
            items=with_answers(db, session, pool, stored, annotator), next_cursor=cursor
        )


def with_answers(
    db: sa.Connection,
    session: SessionRecord,
    pool: ReadyPool,
    stored: Sequence[StoredItem],
    annotator: str | None,
) -> list[AnsweredItem]:
    cast = load_votes(db, session.key, {hit.original for hit in stored})
    notes = load_notes(db, session, [hit.row for hit in stored], annotator)
    groups, question = by_original(_of(annotator, cast)), session.question
    return [
        AnsweredItem(
            id=item.id,
            data=item.data,
            **question.shown(label_in_force(hit.row, groups[hit.original])),
            votes=_labels(question, groups[hit.original]),
            notes=[note._asdict() for note in notes.get(hit.row, ())],
        )
        for item, hit in zip(to_items(pool, stored, session.hidden_columns), stored, strict=True)
    ]


def _voted_rows(session: SessionRecord) -> sa.Select[*tuple[Any, ...]]:
    ours = votes.c.session_key == session.key
    return sa.select(votes.c.original).where(ours).group_by(votes.c.original)


def _page_of_votes(
    db: sa.Connection, session: SessionRecord, rows: sa.Select[*tuple[Any, ...]], paging: Paging
) -> tuple[list[Vote], str | None]:
    """The votes on one page of rows. A row's duplicates stay on its page."""
    page, cursor = paging.fetch(db, rows, votes.c.original)
    found = load_votes(db, session.key, [row.original for row in page])
    return sorted(found, key=lambda vote: (vote.original, vote.row, vote.event)), cursor


def _of(annotator: str | None, cast: Sequence[Vote]) -> list[Vote]:
    return [vote for vote in cast if annotator in (None, vote.annotator)]


def _labels(question: Question, cast: Sequence[Vote]) -> list[Label]:
    return [Label(**vote._asdict() | question.shown(vote.label)) for vote in cast if vote.label]
