"""An audit's draws with their answers, which follow the labels in force until classes merge."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import sqlalchemy as sa

from sparseband.arrays import Indices
from sparseband.learner.audits.answers import Answer, Counted, count_answers
from sparseband.learner.audits.estimates import Estimates, estimate
from sparseband.service.audits.records import AuditRecord, DrawRecord, load_draws, update_audit
from sparseband.service.labeling.state.audit_votes import audit_votes, waiting_rows
from sparseband.service.labeling.state.votes import verdict_for
from sparseband.service.storage.sessions import SessionRecord
from sparseband.wire.common import Source


class Reply(NamedTuple):
    answer: Answer
    annotator: str | None = None
    source: Source | None = None


@dataclass(frozen=True)
class AuditAnswers:
    audit: AuditRecord
    class_names: list[str]
    draws: list[DrawRecord]
    replies: list[Reply]

    def first(self, count: int) -> Self:
        return type(self)(self.audit, self.class_names, self.draws[:count], self.replies[:count])

    @property
    def stratum_of(self) -> Indices:
        return np.array([draw.stratum for draw in self.draws], dtype=np.intp)

    @property
    def classes(self) -> int:
        """A class that was added later comes in only once a drawn row has it."""
        answers = (reply.answer for reply in self.replies if isinstance(reply.answer, int))
        return max(self.audit.classes, 1 + max(answers, default=0))

    @property
    def remaining(self) -> int:
        """Duplicates are asked about once."""
        pairs = zip(self.draws, self.replies, strict=True)
        return len({draw.original for draw, reply in pairs if reply.answer is None})

    @cached_property
    def counted(self) -> Counted | None:
        answers = [reply.answer for reply in self.replies]
        return count_answers(self.audit.strata, self.stratum_of, answers)

    @cached_property
    def estimates(self) -> Estimates | None:
        return estimate(self.counted, self.classes) if self.counted else None


def load_answers(
    db: sa.Connection, session: SessionRecord, audit: AuditRecord, count: int | None = None
) -> AuditAnswers:
    """The draws in force or, to look ahead, the first `count`."""
    if audit.kept:
        replies = [Reply(*reply) for reply in audit.kept["replies"]]
        return AuditAnswers(
            audit, audit.kept["classes"], load_draws(db, audit, audit.size), replies
        )
    draws = load_draws(db, audit, count or audit.size)
    groups = audit_votes(db, session, audit.key, {draw.original for draw in draws})
    waiting = set(waiting_rows(db, session, audit.key, count))
    numbers = {name: number for number, name in enumerate(session.classes)}
    replies = []
    for draw in draws:
        group = groups[draw.original]
        if draw.kept:
            replies.append(Reply(*draw.kept))
        elif draw.original in waiting:
            replies.append(Reply(None))
        elif (verdict := verdict_for(draw.row, group)) and verdict.label is not None:
            replies.append(Reply(numbers[verdict.label], verdict.annotator, verdict.source))
        else:
            replies.append(Reply("skipped"))  # a tie is as unknown
    return AuditAnswers(audit, session.classes, draws, replies)


def keep_answers(db: sa.Connection, session: SessionRecord, audit: AuditRecord) -> None:
    """Store the answers as they stand, so that no later change reaches the figures."""
    sample = load_answers(db, session, audit)
    update_audit(db, audit.key, kept={"classes": sample.class_names, "replies": sample.replies})
