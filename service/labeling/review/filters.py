"""Narrowing a list of answers to an annotator, a class, or items with some words."""

from dataclasses import dataclass

import sqlalchemy as sa

from sparseband.service.pools.items import containing
from sparseband.service.storage.schema import items, votes
from sparseband.service.storage.sessions import SessionRecord


@dataclass(frozen=True)
class Filter:
    annotator: str | None = None
    label: str | None = None
    words: str = ""

    def is_vote(self, session: SessionRecord) -> sa.ColumnElement[bool]:
        """Whether a row of `votes` is a label by the annotator, and of the class."""
        return sa.and_(
            votes.c.label == session.class_named(self.label)
            if self.label
            else votes.c.label.is_not(None),
            votes.c.annotator == self.annotator if self.annotator else sa.true(),
        )

    def has_words(self, session: SessionRecord, item_id: sa.Column[str]) -> sa.ColumnElement[bool]:
        if not self.words:
            return sa.true()
        its_item = (items.c.pool_key == session.pool_key, items.c.item_id == item_id)
        return sa.exists().where(*its_item, *containing(self.words))
