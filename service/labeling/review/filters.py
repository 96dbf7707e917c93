"""Narrowing a list of answers to an annotator, a class, or items with some words."""

from dataclasses import dataclass

import sqlalchemy as sa

from sparseband.service.context import Context
from sparseband.service.pools.records import ready_pool
from sparseband.service.pools.search import containing, visible_hits
from sparseband.service.storage.schema import items, votes
from sparseband.service.storage.sessions import SessionRecord
from sparseband.service.storage.statements import among


@dataclass(frozen=True)
class Filter:
    annotator: str | None = None
    label: str | None = None
    words: str = ""

    def is_vote(self, session: SessionRecord) -> sa.ColumnElement[bool]:
        """Whether a row of `votes` is a label by the annotator, and has the class or tag."""
        return sa.and_(
            session.question.vote_has(votes.c.label, self.label)
            if self.label
            else votes.c.label.is_not(None),
            votes.c.annotator == self.annotator if self.annotator else sa.true(),
        )

    def has_words(
        self, context: Context, db: sa.Connection, session: SessionRecord, item_id: sa.Column[str]
    ) -> sa.ColumnElement[bool]:
        """`item_id` is a column of one of the session's tables."""
        if not self.words:
            return sa.true()
        if not session.hidden_columns:
            its_item = (items.c.pool_key == session.pool_key, items.c.item_id == item_id)
            return sa.exists().where(*its_item, *containing(self.words))
        listed = sa.select(item_id).where(item_id.table.c.session_key == session.key)
        pool, hidden = ready_pool(context, db, session.pool_key), session.hidden_columns
        hits = visible_hits(db, pool, self.words, hidden, [items.c.item_id.in_(listed)])
        return among(item_id, "hits").unique_params(hits={hit.item_id for hit in hits})
